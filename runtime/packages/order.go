package packages

import "slices"

// StartOrder returns entries of distinct ids in the order that [Load] would give them, if
// nothing were wrong with their code. One whose needs are unmet is not left out.
func StartOrder(entries []Entry) (ordered []Entry) {
	g := newGraph(slices.SortedFunc(slices.Values(entries), byID), nil)
	for _, n := range inOrder(g.nodes, func(n *node) []*node { return n.after }) {
		n.supposed = g.judge(n) == nil
	}
	for _, n := range inOrder(g.nodes, (*node).met) {
		ordered = append(ordered, n.Entry)
	}
	return ordered
}
