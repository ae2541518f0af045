package wrap

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// linkExports finds the core code behind the world's exports.
func (l *linking) linkExports(opts Options) error {
	main, api := l.units[0], cmp.Or(opts.API, l.world.Version)
	have, err := l.exportsByWorldName(main, opts.Rename)
	if err != nil {
		return err
	}
	omitted := map[string]bool{}
	for _, name := range slices.Concat(opts.Omit, omissions(main.Module)) {
		omitted[name], have[name] = true, nil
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
		needed := func(fn *schema.Func) bool { return !fn.MayBeAbsent(api) && !omitted[exportName(in, fn.Name)] }
		unneeded := in.MayBeAbsent(api) || len(in.Funcs) > 0 && !slices.ContainsFunc(in.Funcs, needed) && !hasResources(in)
		if unneeded && !slices.ContainsFunc(in.Funcs, present) {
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
			case needed(fn):
				return fmt.Errorf("the module does not export %s, which world %s needs: %s",
					text.Quote(name), text.Quote(l.world.Name), text.Safe(fn.String()))
			}
		}
	}
	l.initialize, err = l.function(main.exports[initializeName], wasm.FuncType{}, nil)
	return err
}

func hasResources(in *schema.Interface) bool {
	return slices.ContainsFunc(in.Types, func(d schema.TypeDef) bool { return d.Resource != nil })
}

// Omission returns the text by which a module, anywhere in its data, disowns one of its
// exports. It suits a default that the linker keeps only where nothing overrides it.
func Omission(export string) string { return "<pfx-omit " + export + ">" }

var omission = regexp.MustCompile(Omission(`([^<>\s]+)`))

func omissions(m *wasm.Module) (names []string) {
	for _, segment := range m.Datas {
		for _, found := range omission.FindAllSubmatch(segment.Init, -1) {
			names = append(names, string(found[1]))
		}
	}
	return names
}

// exportsByWorldName returns a unit's exports under the names that they would have
// if it had been built for exactly the world's version of each interface.
func (l *linking) exportsByWorldName(u *unit, rename map[string]string) (map[string]*export, error) {
	have := map[string]*export{}
	for _, e := range u.Module.Exports {
		core := u.exports[e.Name]
		if to, ok := rename[e.Name]; ok && u.exports[to] == nil {
			e.Name = to
		}
		have[e.Name] = core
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
			have[current] = core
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
