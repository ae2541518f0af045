package wrap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// usedWorld returns the part of the world that the component has: the exports
// that are present, the imports that its code calls, and the types that those
// mention. So a mod keeps loading when the game changes the rest.
func (l *linking) usedWorld() (imports, exports []*schema.Interface) {
	used := map[*schema.Func]bool{}
	types := newReach()
	for _, u := range l.units {
		for _, s := range u.sources {
			used[s.fn] = true
			types.add(key{resource: s.resource})
		}
	}
	for fn := range l.lifts {
		used[fn] = true
	}

	all := slices.Concat(l.world.Imports, l.world.Exports)
	whole := func(n int) bool { return n >= len(l.world.Imports) && !l.absent[all[n]] }
	kept := make([]*schema.Interface, len(all))
	for n, in := range all {
		kept[n] = &schema.Interface{Name: in.Name, Funcs: filter(in.Funcs, func(f *schema.Func) bool { return used[f] })}
		if whole(n) {
			kept[n].Types = in.Types
		}
		types.addInterface(kept[n])
	}
	// A static function mentions its resource by name alone.
	for n, in := range kept {
		for _, f := range in.Funcs {
			types.add(key{resource: l.staticOf(all[n], f)})
		}
	}

	owned := map[key]bool{}
	for n, in := range kept {
		needed := whole(n) || len(in.Funcs) > 0
		if !whole(n) {
			in.Types = filter(all[n].Types, func(d schema.TypeDef) bool { return types.has[keyOf(d)] })
		}
		for _, d := range in.Types {
			needed = needed || !owned[keyOf(d)]
			owned[keyOf(d)] = true
		}
		switch {
		case !needed:
		case n < len(l.world.Imports):
			imports = append(imports, in)
		default:
			exports = append(exports, in)
		}
	}
	return imports, exports
}

// staticOf returns the resource that f is a static function of, or nil.
func (l *linking) staticOf(in *schema.Interface, f *schema.Func) *schema.Resource {
	rest, ok := strings.CutPrefix(f.Name, "[static]")
	if !ok {
		return nil
	}
	name, _, _ := strings.Cut(rest, ".")
	return cmp.Or(l.imports.resources[member{in, name}], l.exports.resources[member{in, name}])
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}
