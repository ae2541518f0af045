package parallel

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// groups gives, for a mod's id, that of another in its group. Following them ends
// at the one that stands for the group, which has no entry.
type groups map[string]string

// linked groups each mod with those that it calls, and those whose stopping would
// hold it. Passive and stopped mods count too.
func linked(mods runtime.Mods) groups {
	g, set := groups{}, inner.Of(mods)
	for i := range set.Len() {
		m := set.At(i)
		for _, id := range dependencies(m) {
			if other := set.Find(id); other == nil || other.Package().Manifest().Entry != "" || dependencies(other) != nil {
				g.join(id, m.ID())
			}
		}
	}
	return g
}

func dependencies(m *runtime.Mod) []string {
	terms := inner.Of(m.Package())
	return slices.Concat(terms.Calls, terms.Needs)
}

func (g groups) join(a, b string) {
	if a, b = g.root(a), g.root(b); a != b {
		g[b] = a
	}
}

func (g groups) root(id string) string {
	next, ok := g[id]
	if !ok {
		return id
	}
	root := g.root(next)
	g[id] = root
	return root
}
