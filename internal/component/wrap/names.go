package wrap

import (
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The names that a core module uses for the parts of a world.
const (
	rootModule     = "$root"    // to import the world's own functions from
	exportedPrefix = "[export]" // on the module of an exported resource's built-ins

	newPrefix        = "[resource-new]"
	repPrefix        = "[resource-rep]"
	dropPrefix       = "[resource-drop]"
	destructorPrefix = "[dtor]"
	postReturnPrefix = "cabi_post_"

	memoryName     = "memory"
	reallocName    = "cabi_realloc"
	initializeName = "_initialize"
)

// Pinned reports whether a core export of this name is a realloc or post-return
// function, during which a call to any of the component's imports traps.
func Pinned(export string) bool {
	return export == reallocName || strings.HasPrefix(export, postReturnPrefix)
}

// exportName returns the core name of something in an exported interface.
func exportName(i *schema.Interface, name string) string {
	if i.Name == "" {
		return name
	}
	return i.Name + "#" + name
}

// maxInterfaces bounds the interfaces on one side of a world, and the names that
// a module has for them, since matching versions compares each with each.
const maxInterfaces = 2000

// A directory finds things by name on one side of a world.
type directory struct {
	list      []*schema.Interface
	found     map[string]*schema.Interface
	funcs     map[member]*schema.Func
	resources map[member]*schema.Resource
}

// A member is a name within an interface.
type member struct {
	in   *schema.Interface
	name string
}

func newDirectory(list []*schema.Interface) *directory {
	d := &directory{list, map[string]*schema.Interface{}, map[member]*schema.Func{}, map[member]*schema.Resource{}}
	for _, i := range list {
		for _, f := range i.Funcs {
			d.funcs[member{i, f.Name}] = f
		}
		for _, def := range i.Types {
			d.resources[member{i, def.Name}] = def.Resource
		}
	}
	return d
}

// find returns the interface of that name or of a compatible version, or nil.
func (d *directory) find(name string) (*schema.Interface, error) {
	i, ok := d.found[name]
	if !ok {
		if len(d.found) == maxInterfaces || len(d.list) > maxInterfaces {
			return nil, &wasm.LimitError{What: "interfaces", Max: maxInterfaces}
		}
		i = schema.FindInterface(d.list, name)
		d.found[name] = i
	}
	return i, nil
}

// signature converts a core signature from package schema, which uses the same encoding.
func signature(params, results []layout.Core) (t wasm.FuncType) {
	for _, c := range params {
		t.Params = append(t.Params, wasm.ValType(c))
	}
	for _, c := range results {
		t.Results = append(t.Results, wasm.ValType(c))
	}
	return t
}

var (
	i32 = []wasm.ValType{wasm.I32}

	takesHandle = wasm.FuncType{Params: i32}
	mapsHandle  = wasm.FuncType{Params: i32, Results: i32}
	reallocType = wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.I32, wasm.I32, wasm.I32}, Results: i32}
)

// inMemory reports which way a call to f passes values through memory.
func inMemory(f *schema.Func) (params, result bool) {
	all := f.ParamsType()
	_, flat := layout.Of(all).Flat()
	return !flat || layout.Of(all).Contains(layout.Pointers), functype.ResultInMemory(f)
}
