package wit

import (
	"container/heap"
	"slices"
	"sort"
)

// An edge says that one declaration mentions another, by its index, at pos.
type edge struct {
	to  int
	pos Pos
}

// dependencyOrder returns the indices of edges, each after those that it has an edge
// to and otherwise as early as it was. If there is no such order, it returns an
// edge that lies on a cycle instead.
func dependencyOrder(edges [][]edge) (order []int, cycle *edge) {
	waiting := make([]int, len(edges))
	dependents := make([][]int, len(edges))
	ready := &indexHeap{}
	for i, out := range edges {
		if waiting[i] = len(out); len(out) == 0 {
			heap.Push(ready, i)
		}
		for _, e := range out {
			dependents[e.to] = append(dependents[e.to], i)
		}
	}
	for ready.Len() > 0 {
		next := heap.Pop(ready).(int)
		order = append(order, next)
		for _, i := range dependents[next] {
			if waiting[i]--; waiting[i] == 0 {
				heap.Push(ready, i)
			}
		}
	}
	if len(order) == len(edges) {
		return order, nil
	}

	// Whatever still waits has an edge to another that does, so a walk must loop.
	taken := make([]*edge, len(edges))
	i := slices.IndexFunc(waiting, func(n int) bool { return n > 0 })
	for ; taken[i] == nil; i = taken[i].to {
		taken[i] = &edges[i][slices.IndexFunc(edges[i], func(e edge) bool { return waiting[e.to] > 0 })]
	}
	return nil, taken[i]
}

type indexHeap struct{ sort.IntSlice }

func (h *indexHeap) Push(i any) { h.IntSlice = append(h.IntSlice, i.(int)) }

func (h *indexHeap) Pop() any {
	last := h.IntSlice[h.Len()-1]
	h.IntSlice = h.IntSlice[:h.Len()-1]
	return last
}
