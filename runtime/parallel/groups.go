package parallel

import "github.com/pfx-mod/pfx/runtime"

// groups gives, for a mod's id, that of another in its group. Following them ends
// at the one that stands for the group, which has no entry.
type groups map[string]string

// linked groups each mod with those that it calls, passive and stopped ones too.
func linked[M Mod](mods *runtime.Set[M]) groups {
	g := groups{}
	for m := range mods.All() {
		for _, id := range m.Package().Calls() {
			g.join(id, m.ID())
		}
	}
	return g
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
