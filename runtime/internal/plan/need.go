package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A need is a line of a mod's [dependencies], or what a feature that it asks of
// another mod needs in turn. The asker bears that, and not the mod that was asked:
// else one mod could have a framework refused, and so all that are built on it.
type need struct {
	deps.Dependency
	// asker is the need that asked for the feature, and nil for a mod's own line.
	asker   *need
	feature string
	// candidates are the mods that it names, whatever their versions.
	candidates []candidate
	met        *node
}

type candidate struct {
	*node
	// cycle is set if it leads back to the mod in need, which then cannot wait for it.
	cycle []string
}

// A precedence says which needs get their edges in the graph first. Of those that would form a
// cycle, the last loses its edge.
type precedence int

const (
	byName      precedence = iota // a required mod, named in the mod's own manifest
	indirect                      // required too, but by way of a capability or another mod's feature
	optional                      // it may be absent
	conflicting                   // it must be absent
	precedences                   // how many there are
)

func (n *need) precedence() precedence {
	switch {
	case n.Kind == deps.Conflict:
		return conflicting
	case n.Kind == deps.Optional:
		return optional
	case n.asker != nil:
		return max(indirect, n.asker.precedence())
	case deps.IsCapability(n.Name):
		return indirect
	}
	return byName
}

// findNeeds lists n's needs, each after its asker.
func (g *graph) findNeeds(n *node) {
	_, own := n.Needs.Enable(n.features()...)
	for _, d := range own {
		n.needs = append(n.needs, &need{Dependency: d, candidates: g.candidates(n, d)})
	}
	for _, root := range n.needs { // only its own, since range reads the slice once
		seen := map[[2]string]bool{}
		for queue := []*need{root}; len(queue) > 0; queue = queue[1:] {
			for _, further := range g.asked(n, queue[0], seen) {
				n.needs, queue = append(n.needs, further), append(queue, further)
			}
		}
	}
}

// asked returns what the features that asker asks for need, but for those seen.
func (g *graph) asked(n *node, asker *need, seen map[[2]string]bool) (needs []*need) {
	of := g.byID[asker.Name]
	if of == nil {
		return nil
	}
	for _, feature := range asker.Features {
		on, _ := of.Needs.Enable(feature)
		for _, name := range on {
			if seen[[2]string{of.ID(), name}] {
				continue
			}
			seen[[2]string{of.ID(), name}] = true
			for _, d := range of.Needs.Features[name].Requires {
				candidates := g.candidates(of, d)
				// A feature may want the very mod that asks for it.
				if !slices.ContainsFunc(candidates, func(c candidate) bool { return c.node == n && d.Range.Contains(n.version(d.Name)) }) {
					needs = append(needs, &need{Dependency: d, asker: asker, feature: feature, candidates: candidates})
				}
			}
		}
	}
	return needs
}

// candidates returns the mods that a line of n's names.
func (g *graph) candidates(n *node, d deps.Dependency) (list []candidate) {
	// What one player has must not change how a shared mod runs.
	visible := func(other *node) bool { return n.Manifest.Local || !other.Manifest.Local || d.Kind == deps.Conflict }
	if other := g.byID[d.Name]; other != nil && visible(other) {
		return []candidate{{node: other}}
	}
	chosen, isChosen := n.Providers[d.Name]
	for _, other := range g.providers[d.Name] {
		if other != n && visible(other) && (!isChosen || other.ID() == chosen || d.Kind == deps.Conflict) {
			list = append(list, candidate{node: other})
		}
	}
	return list
}

// judge decides each of n's needs, once all of n.after are done.
func (g *graph) judge(n *node) *runtime.Refusal {
	for _, feature := range n.features() {
		if _, ok := n.Needs.Features[feature]; !ok {
			return n.owning(RefusedDependency.Because("has no feature %s to turn on", text.Quote(feature)))
		}
	}
	for _, need := range n.needs {
		if need.asker != nil && need.asker.met == nil {
			continue // it asked an optional dependency, which is absent
		}
		if r := g.decide(need); r != nil {
			return n.owning(r)
		}
		if n.Manifest.Local && need.met != nil && !need.met.Manifest.Local && len(need.Features) > 0 {
			return n.owning(RefusedDependency.Because("is local, so it cannot turn on features of `%s`, which peers share", need.met.ID()))
		}
	}
	return nil
}

// present reports whether c has loaded, or for all that can be known will.
func (c candidate) present() bool { return c.cycle != nil || c.pkg != nil || c.supposed }

func (g *graph) decide(n *need) *runtime.Refusal {
	if n.Kind == deps.Conflict {
		return n.conflict()
	}
	var first *runtime.Refusal
	for _, c := range n.candidates {
		r := n.unfit(c)
		switch {
		case r == nil && c.cycle == nil:
			n.met = c.node
			return nil
		case n.Kind == deps.Optional && (r == nil || !c.present() || deps.IsCapability(n.Name)):
			continue
		case r == nil:
			slices.Reverse(c.cycle)
			r = RefusedCycle.Because("%s, which leads back to it: `%s` needs `%s`", n, c.cycle[len(c.cycle)-1], strings.Join(c.cycle, "`, which needs `"))
		}
		if first == nil {
			first = r
		}
	}
	switch {
	case first != nil || n.Kind == deps.Optional:
		return first
	case deps.IsCapability(n.Name):
		return RefusedDependency.Because("%s, which none of the mods provides", n)
	case g.byID[n.Name] != nil:
		return RefusedDependency.Because("%s, which is local, and a mod that peers share cannot depend on one player's own", n)
	}
	return RefusedDependency.Because("%s, which %s", n, g.absence(n.Name))
}

// unfit says why c cannot meet the need.
func (n *need) unfit(c candidate) *runtime.Refusal {
	if !n.Range.Contains(c.version(n.Name)) {
		if deps.IsCapability(n.Name) {
			return RefusedDependency.Because("%s, but `%s` provides version %s", n, c.ID(), c.version(n.Name))
		}
		return RefusedDependency.Because("%s, but the one among the mods is version %s", n, c.Needs.Version)
	}
	for _, feature := range n.Features {
		if _, ok := c.Needs.Features[feature]; !ok {
			return RefusedDependency.Because("%s with the feature `%s`, which version %s does not have", n, feature, c.Needs.Version)
		}
	}
	switch {
	case c.present():
		return nil
	case deps.IsCapability(n.Name):
		return RefusedDependency.Because("%s, whose provider `%s` was refused", n, c.ID())
	}
	return RefusedDependency.Because("%s, which was refused", n)
}

func (n *need) conflict() *runtime.Refusal {
	for _, c := range n.candidates {
		if c.present() && n.Range.Contains(c.version(n.Name)) {
			return RefusedConflict.Because("conflicts with %s, and `%s` %s is among the mods; remove one of them", n.Dependency, c.ID(), c.Needs.Version)
		}
	}
	return nil
}

// String starts a refusal's reason.
func (n *need) String() string {
	switch {
	case n.asker != nil:
		return fmt.Sprintf("asks for the feature `%s` of `%s`, and so needs %s", n.feature, n.asker.Name, n.Dependency)
	case n.Kind == deps.Optional:
		return fmt.Sprintf("can run alone or with %s", n.Dependency)
	}
	return fmt.Sprintf("needs %s", n.Dependency)
}
