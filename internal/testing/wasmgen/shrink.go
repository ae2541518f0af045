package wasmgen

import (
	"cmp"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A piece is a statement or an expression. Its code can give way to zeros of its
// results, and the program stays valid and still terminates.
type piece struct {
	unit, fn   int // indexes Graph.Units and Module.Funcs
	start, end int
	results    []wasm.ValType
}

// piece notes that emit adds a piece.
func (f *function) piece(results []wasm.ValType, emit func()) {
	start := f.Len()
	emit()
	f.cost += 2 * f.repeats
	f.pieces = append(f.pieces, piece{f.unit, len(f.Funcs), start, f.Len(), results})
}

// Shrink returns p with as much code taken out as can go while fails holds.
func (p *Program) Shrink(fails func(*Program) bool) *Program {
	left := slices.Clone(p.pieces)
	slices.SortStableFunc(left, piece.compare)
	var cut []piece
	// Trying long runs of pieces first takes most of a program out in a few steps.
	for run := len(left); ; run = max(run/2, 1) {
		before := len(left)
		var kept []piece
		for len(left) > 0 {
			n := min(run, len(left))
			if fails(p.without(slices.Concat(cut, left[:n]))) {
				cut = append(cut, left[:n]...)
				left = slices.DeleteFunc(left[n:], func(x piece) bool { return slices.ContainsFunc(cut[len(cut)-n:], x.within) })
			} else {
				kept, left = append(kept, left[:n]...), left[n:]
			}
		}
		if left = kept; run <= 1 && len(left) == before {
			return p.without(cut)
		}
	}
}

// compare orders pieces by place, each before those that it contains.
func (a piece) compare(b piece) int {
	return cmp.Or(a.unit-b.unit, a.fn-b.fn, a.start-b.start, b.end-a.end)
}

func (a piece) within(b piece) bool {
	return a.unit == b.unit && a.fn == b.fn && a.start >= b.start && a.end <= b.end
}

// without returns a copy of p that lacks the given pieces.
func (p *Program) without(cut []piece) *Program {
	slices.SortStableFunc(cut, piece.compare)
	graph := &wasm.Graph{Units: slices.Clone(p.Graph.Units), Hosts: p.Graph.Hosts}
	for u := range graph.Units {
		m := *graph.Units[u].Module
		m.Funcs = slices.Clone(m.Funcs)
		for i, f := range m.Funcs {
			var c wasm.Code
			done := 0
			for ; len(cut) > 0 && cut[0].unit == u && cut[0].fn == i; cut = cut[1:] {
				if cut[0].start < done {
					continue
				}
				c.Raw(f.Code[done:cut[0].start])
				for _, t := range cut[0].results {
					c.Zero(t)
				}
				done = cut[0].end
			}
			m.Funcs[i].Code = c.Raw(f.Code[done:]).Bytes()
		}
		graph.Units[u].Module = &m
	}
	return &Program{Graph: graph, Memories: p.Memories, Calls: p.Calls}
}
