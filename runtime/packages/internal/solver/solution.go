package solver

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/pubgrub"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// An edge says that a mod requires another, when the terms are true.
type edge struct {
	to   *mod
	when []pubgrub.Term
}

func (e edge) holds(versions []int) bool {
	return !slices.ContainsFunc(e.when, func(t pubgrub.Term) bool { return !t.Set.Has(versions[t.Package]) })
}

func (m *mod) chosen(versions []int) bool { return m.pkg >= 0 && versions[m.pkg] != pubgrub.Absent }

func (g *graph) chosen(versions []int) (mods []*mod) {
	for _, id := range slices.Sorted(maps.Keys(g.mods)) {
		if m := g.mods[id]; m.chosen(versions) {
			mods = append(mods, m)
		}
	}
	return mods
}

// forbidCycles adds a rule against each circle of mods that it finds requiring
// each other, since none of them could start first. It reports whether there was
// one. Circles are rare, and there are too many possible ones to rule out ahead.
func (g *graph) forbidCycles(versions []int) (found bool) {
	const done = -1
	var path []edge
	depth := map[*mod]int{}
	var visit func(m *mod)
	visit = func(m *mod) {
		depth[m] = len(path)
		for _, e := range m.edges {
			if !e.holds(versions) || found && g.problem.Work < 0 {
				continue
			}
			path = append(path, e)
			if start, seen := depth[e.to]; !seen {
				visit(e.to)
			} else if start != done {
				found = true
				g.forbidCycle(path[start:])
			}
			path = path[:len(path)-1]
		}
		depth[m] = done
	}
	for _, m := range g.chosen(versions) {
		if _, seen := depth[m]; !seen {
			visit(m)
		}
	}
	return found
}

// forbidCycle widens each edge to every version that has one like it, whatever
// its range, so that one rule does for them all.
func (g *graph) forbidCycle(cycle []edge) {
	var f fact
	var terms []pubgrub.Term
	from := cycle[len(cycle)-1].to
	for _, e := range cycle {
		if len(e.when) == 1 {
			lacking := from.none().Not()
			for _, like := range from.edges {
				if g.problem.Work--; like.to == e.to && len(like.when) == 1 {
					lacking = lacking.And(like.when[0].Set.Not())
				}
			}
			e.when = []pubgrub.Term{g.is(from, lacking.Not())}
		}
		f.cycle, terms, from = append(f.cycle, from), append(terms, e.when...), e.to
	}
	g.forbid(f, terms)
}

func (g *graph) choices(versions []int) []Choice {
	var choices []Choice
	for _, m := range g.chosen(versions) {
		var features []string
		for name, pkg := range m.features {
			if pkg == always || versions[pkg] != pubgrub.Absent {
				features = append(features, name)
			}
		}
		picked := m.candidates[versions[m.pkg]]
		c := Choice{ID: m.id, Candidate: picked.index}
		var needs []deps.Dependency
		c.Features, needs = picked.Needs.Enable(features...)
		for _, d := range needs {
			other := g.supplier(m, d, versions)
			if other == nil {
				continue
			}
			c.Dependencies = append(c.Dependencies, other.id)
			if deps.IsCapability(d.Name) {
				if c.Providers == nil {
					c.Providers = map[string]string{}
				}
				c.Providers[d.Name] = other.id
			}
		}
		slices.Sort(c.Dependencies)
		c.Dependencies = slices.Compact(c.Dependencies)
		choices = append(choices, c)
	}
	return choices
}

// supplier returns the chosen mod that meets a need of m's, or nil.
func (g *graph) supplier(m *mod, d deps.Dependency, versions []int) *mod {
	others := g.providers[d.Name]
	switch {
	case d.Kind == deps.Conflict:
		return nil
	case !deps.IsCapability(d.Name):
		others = []*mod{g.mod(d.Name)}
	case d.Kind == deps.Required:
		c := m.providers[keyOf(d)]
		return c.among[versions[c.pkg]]
	case m.inUse[d.Name] != "":
		others = append([]*mod{g.mod(m.inUse[d.Name])}, others...)
	}
	for _, other := range others {
		if other != m && other.chosen(versions) && fits(other.candidates[versions[other.pkg]].Needs, d) {
			return other
		}
	}
	return nil
}
