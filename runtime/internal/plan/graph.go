package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A node is a mod on its way to being loaded.
type node struct {
	Mod
	needs []*need
	// after are the mods whose fate decides its own. They never lead back to it.
	after []*node

	needed bool // whether another mod may import from it

	done chan struct{} // closed once the fields below are set
	*outcome
	supposed bool // whether [Order] takes it to have loaded
}

// A graph is the mods to load, in the order of their ids.
type graph struct {
	nodes     []*node
	byID      map[string]*node
	providers map[string][]*node // of each capability
	// absent says what became of the mods that were found and are not nodes.
	absent map[string]string
}

const wasRefused = "was refused"

// absence completes the sentence "It needs that mod, which …".
func (g *graph) absence(id string) string {
	if g.byID[id] != nil {
		return wasRefused
	}
	return cmp.Or(g.absent[id], "is not among the mods")
}

func newGraph(mods []Mod, absent map[string]string) *graph {
	g := &graph{byID: map[string]*node{}, providers: map[string][]*node{}, absent: absent}
	for _, e := range slices.SortedFunc(slices.Values(mods), func(a, b Mod) int { return cmp.Compare(a.ID(), b.ID()) }) {
		n := &node{Mod: e, outcome: &outcome{mod: e}, done: make(chan struct{})}
		g.nodes, g.byID[e.ID()] = append(g.nodes, n), n
		for capability := range e.Needs.Provides {
			g.providers[capability] = append(g.providers[capability], n)
		}
	}
	for _, n := range g.nodes {
		g.findNeeds(n)
	}
	g.connect()
	return g
}

// connect fills in each node's after. It takes the needs by [precedence], and leaves
// out any that would close a cycle, so an optional dependency never causes one.
func (g *graph) connect() {
	safe := map[*node]bool{} // those that lead to no cycle, which spares them the search
	for _, n := range inOrder(g.nodes, (*node).named) {
		safe[n] = true
	}
	for precedence := range precedences {
		for _, n := range g.nodes {
			for _, need := range n.needs {
				if need.precedence() == precedence {
					n.connect(need, safe[n])
				}
			}
		}
	}
}

func (n *node) connect(need *need, safe bool) {
	for i := range need.candidates {
		c := &need.candidates[i]
		c.needed = c.needed || need.Kind != deps.Conflict
		if !safe {
			c.cycle = c.pathTo(n, map[*node]bool{})
		}
		if c.cycle == nil {
			n.after = append(n.after, c.node)
		}
	}
}

// pathTo returns the ids on a way from n to end, last first, or nil if there is none.
func (n *node) pathTo(end *node, seen map[*node]bool) []string {
	if n == end {
		return []string{n.ID()}
	}
	seen[n] = true
	for _, next := range n.after {
		if seen[next] {
			continue
		}
		if path := next.pathTo(end, seen); path != nil {
			return append(path, n.ID())
		}
	}
	return nil
}

// named returns every mod that one of n's needs is about.
func (n *node) named() (nodes []*node) {
	for _, need := range n.needs {
		for _, c := range need.candidates {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

// met returns the mods that meet n's needs, once it is done.
func (n *node) met() (nodes []*node) {
	for _, need := range n.needs {
		if need.met != nil {
			nodes = append(nodes, need.met)
		}
	}
	return nodes
}

// inOrder is a topological sort, by Kahn's algorithm. It returns each node after those that first
// gives for it, and otherwise in the order given. It leaves out those that lead to a cycle.
func inOrder(nodes []*node, first func(*node) []*node) (order []*node) {
	waiting := make([]int, len(nodes))
	waiters := map[*node][]int{}
	var ready []int // sorted
	for i, n := range nodes {
		for _, other := range first(n) {
			waiting[i]++
			waiters[other] = append(waiters[other], i)
		}
		if waiting[i] == 0 {
			ready = append(ready, i)
		}
	}
	for len(ready) > 0 {
		n := nodes[ready[0]]
		order, ready = append(order, n), ready[1:]
		for _, i := range waiters[n] {
			if waiting[i]--; waiting[i] == 0 {
				at, _ := slices.BinarySearch(ready, i)
				ready = slices.Insert(ready, at, i)
			}
		}
	}
	return order
}

// enableFeatures returns for each loaded mod its own features, and those that the others
// have asked of it.
func enableFeatures(loaded []*node) map[*node][]string {
	asked := map[*node]map[string]bool{}
	for _, n := range loaded {
		asked[n] = map[string]bool{}
	}
	for _, n := range loaded {
		for _, need := range n.needs {
			for _, feature := range need.Features {
				if need.met != nil {
					asked[need.met][feature] = true
				}
			}
		}
	}
	on := map[*node][]string{}
	for _, n := range loaded {
		on[n], _ = n.Needs.Enable(slices.AppendSeq(slices.Clone(n.features()), maps.Keys(asked[n]))...)
	}
	return on
}

func (n *node) facts(features []string) *Facts {
	f := &Facts{Mod: n.Mod, Features: features, Providers: map[string]string{}}
	for _, d := range n.admission.dependencies {
		f.Dependencies = append(f.Dependencies, d.id)
	}
	for _, need := range n.needs {
		if need.met != nil && need.asker == nil && deps.IsCapability(need.Name) {
			f.Providers[need.Name] = need.met.ID()
		}
	}
	return f
}

// version returns the version under which n answers to name, its id or a capability.
func (n *node) version(name string) deps.Version {
	if deps.IsCapability(name) {
		return n.Needs.Provides[name]
	}
	return n.Needs.Version
}
