package runtime

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An export is one of the functions that the API asks of a mod.
type export struct {
	iface *schema.Interface
	fn    *schema.Func
}

func listExports(api API) (exports []export) {
	for _, i := range api.Exports {
		for _, f := range i.Funcs {
			exports = append(exports, export{i, f})
		}
	}
	return exports
}

func (e export) name() string { return e.iface.Qualify(e.fn.Name) }

// Call calls an export without generated bindings. name is "bump" for one of
// the world's own functions, and "my-game:play/events@0.1.0#hit" for one of an
// interface's. The result is the zero Value if the function has none.
//
// A name that is not in the API, or arguments of the wrong types, give an error
// and leave the mod as it was.
func (m *Mod) Call(ctx context.Context, name string, args ...abi.Value) (abi.Value, error) {
	host := m.pkg.host
	n, ok := host.numbers[name]
	if !ok {
		return abi.Value{}, fmt.Errorf("the `%s` API has no export %s", host.api.Name, text.Quote(name))
	}
	tuple, err := abi.Args(host.exports[n].fn, args...)
	if err != nil {
		return abi.Value{}, err
	}
	c, err := m.Enter(ctx, n)
	if err != nil {
		return abi.Value{}, err
	}
	result := c.InvokeDynamic(tuple)
	if err := m.Leave(c); err != nil {
		return abi.Value{}, err
	}
	return result, nil
}
