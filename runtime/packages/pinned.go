package packages

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// trustPins adjusts the version ranges of mods that one lock pins together, so that each
// accepts the others. The pfx that made the lock found them to fit, and may have read a
// range otherwise than this one does.
func trustPins(pinned []Entry) {
	type version struct {
		of string
		deps.Version
	}
	byName := map[string][]version{}
	for _, e := range pinned {
		byName[e.id()] = []version{{e.id(), e.Needs.Version}}
		for capability, v := range e.Needs.Provides {
			byName[capability] = append(byName[capability], version{e.id(), v})
		}
	}
	for i := range pinned {
		e := &pinned[i]
		adjusted := func(list []deps.Dependency) []deps.Dependency {
			list = slices.Clone(list)
			for i := range list {
				d := &list[i]
				for _, v := range byName[d.Name] {
					if v.of != e.id() && (v.of == d.Name || v.of == e.Providers[d.Name] || d.Kind == deps.Conflict) {
						d.Range = d.Range.With(v.Version, d.Kind != deps.Conflict)
					}
				}
			}
			return list
		}
		e.Needs.Dependencies, e.Needs.Features = adjusted(e.Needs.Dependencies), maps.Clone(e.Needs.Features)
		for name, f := range e.Needs.Features {
			f.Requires = adjusted(f.Requires)
			e.Needs.Features[name] = f
		}
	}
}
