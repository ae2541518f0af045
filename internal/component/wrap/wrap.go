// Package wrap makes a component from a core module and the world that it was
// written for.
//
// The module's imports and exports must have the names that wit-bindgen gives
// them. The component imports only what the module uses, and the same input
// always gives the same bytes. The module may be a stranger's.
package wrap

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Options adjust [Component]. The zero value suits most modules.
type Options struct {
	// Encoding is how the module keeps strings. A module that supplies its own
	// world says that too.
	Encoding component.Encoding
	// API is the version of the world that the module was made for, which
	// decides the exports that it may lack. The default is the world's own.
	API string
	// Adapter, if there is one, answers imports that are not in the world.
	Adapter Adapter
	// Rename gives other names to some of the module's exports, unless it has those too.
	Rename map[string]string
	// Omit names exports of the world that the component is not to have, by their
	// names in a core module. The module adds to them with [Omission].
	Omit []string
}

// An Adapter supplies core modules to link beside the main one.
type Adapter interface {
	// Libraries returns the modules that main needs, in the order that they start.
	Libraries(main *wasm.Module, world *schema.World) ([]Library, error)
}

// A Library is a core module whose exports answer the imports from Name.
//
// It may itself import from [Main], from earlier libraries, and from the world,
// whose functions then use the library's own memory and UTF-8. Where it exports
// one of the main module's [Pinned] names, its function is used in their place.
type Library struct {
	Name   string
	Module *wasm.Module
}

// Main is the name by which a [Library] imports from the main module.
const Main = "[main]"

// Component returns a component that has the given world and holds module. With
// a nil world it uses the module's own, as [World] does.
func Component(module []byte, world *schema.World, opts Options) ([]byte, error) {
	main, err := wasm.Decode(module)
	if err != nil {
		return nil, err
	}
	encoding := func(*schema.Func) component.Encoding { return opts.Encoding }
	if world == nil {
		own, err := readWorlds(main)
		if err != nil {
			return nil, err
		}
		world, encoding = own.world, func(f *schema.Func) component.Encoding { return own.encodings[f] }
	}
	libraries := []Library{{Main, main}}
	if opts.Adapter != nil {
		more, err := opts.Adapter.Libraries(main, world)
		if err != nil {
			return nil, err
		}
		libraries = append(libraries, more...)
	}
	l, err := link(libraries, world, opts)
	if err != nil {
		return nil, err
	}
	out := write(l, module, encoding)
	if err := component.Validate(out); err != nil {
		return nil, fmt.Errorf("no valid component has this world: %w", err)
	}
	return out, nil
}
