package wrap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// linkExports finds the core code behind the world's exports.
func (l *linking) linkExports(api string) error {
	main := l.units[0]
	have, err := l.exportsByWorldName(main)
	if err != nil {
		return err
	}
	for _, in := range l.world.Exports {
		for _, def := range in.Types {
			if e := have[exportName(in, destructorPrefix+def.Name)]; e != nil && def.Resource != nil {
				if l.destructors[def.Resource], err = l.function(e, takesHandle, nil); err != nil {
					return err
				}
			}
		}
		present := func(fn *schema.Func) bool { return have[exportName(in, fn.Name)] != nil }
		if in.MayBeAbsent(api) && !slices.ContainsFunc(in.Funcs, present) {
			l.absent[in] = true
			continue
		}
		for _, fn := range in.Funcs {
			name := exportName(in, fn.Name)
			switch {
			case present(fn):
				if l.lifts[fn], err = l.lift(fn, have[name], have[postReturnPrefix+name]); err != nil {
					return err
				}
			case !fn.MayBeAbsent(api):
				return fmt.Errorf("the module does not export %s, which world %s needs: %s",
					text.Quote(name), text.Quote(l.world.Name), text.Safe(fn.String()))
			}
		}
	}
	l.initialize, err = l.function(main.exports[initializeName], wasm.FuncType{}, nil)
	return err
}

// exportsByWorldName returns a unit's exports under the names that they would have
// if it had been built for exactly the world's version of each interface.
func (l *linking) exportsByWorldName(u *unit) (map[string]*export, error) {
	have := map[string]*export{}
	for _, e := range u.Module.Exports {
		have[e.Name] = u.exports[e.Name]
		rest := strings.TrimPrefix(e.Name, postReturnPrefix)
		iface, name, ok := strings.Cut(rest, "#")
		if !ok || iface == "" {
			continue
		}
		in, err := l.exports.find(iface)
		if err != nil {
			return nil, err
		}
		if in == nil {
			continue
		}
		if current := strings.TrimSuffix(e.Name, rest) + exportName(in, name); have[current] == nil {
			have[current] = u.exports[e.Name]
		}
	}
	return have, nil
}

func (l *linking) lift(fn *schema.Func, core, postReturn *export) (out lift, err error) {
	want := signature(functype.Lifted(fn))
	if out.core, err = l.function(core, want, fn); err != nil {
		return out, err
	}
	if out.postReturn, err = l.function(postReturn, wasm.FuncType{Params: want.Results}, fn); err != nil {
		return out, err
	}
	params, result := inMemory(fn)
	out.access, err = l.access(core.unit, fn, params || result, params)
	return out, err
}
