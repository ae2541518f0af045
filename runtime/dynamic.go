package runtime

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An exportList is the functions that an API asks of a mod, by number.
type exportList struct {
	funcs   []*schema.Func
	names   []string
	numbers map[string]int
	starts  []int // those marked @start
}

func listExports(api API) *exportList {
	l := &exportList{numbers: map[string]int{}}
	for _, i := range api.Exports {
		for _, f := range i.Funcs {
			if _, ok := f.Annotation("start"); ok && len(f.Params) == 0 && f.Result == nil {
				l.starts = append(l.starts, len(l.funcs))
			}
			l.numbers[i.Qualify(f.Name)] = len(l.funcs)
			l.funcs, l.names = append(l.funcs, f), append(l.names, i.Qualify(f.Name))
		}
	}
	return l
}

// Call calls an export without generated bindings. name is "bump" for one of
// the world's own functions, and "my-game:play/events@0.1.0#hit" for one of an
// interface's. The result is the zero Value if the function has none.
//
// A name that is not in the API, or arguments of the wrong types, give an error
// and leave the mod as it was.
func (m *Mod) Call(ctx context.Context, name string, args ...abi.Value) (abi.Value, error) {
	pkg := m.Package()
	n, ok := pkg.exports.numbers[name]
	if !ok {
		return abi.Value{}, fmt.Errorf("the `%s` API has no export %s", pkg.host.api.Name, text.Quote(name))
	}
	if err := canon.CheckArgs(pkg.exports.funcs[n], args); err != nil {
		return abi.Value{}, err
	}
	c, err := m.Enter(ctx, n)
	if err != nil {
		return abi.Value{}, err
	}
	result := canon.InvokeDynamic(c, args)
	if err := m.Leave(c); err != nil {
		return abi.Value{}, err
	}
	return result, nil
}
