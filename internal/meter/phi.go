package meter

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A join is a label that control reaches from more than one place. In SSA form it has a
// phi for each value that it is passed, for the fuel, and for each local that is both
// set within its block and live at the label.
//
// Liveness takes one pass backwards, which ignores back edges. What they would add is
// made up for afterwards: a local that is live at the head of a loop is taken to be live
// all through it.

// A localSet is a bit set of the locals that a function both sets and reads.
type localSet []uint64

func (s localSet) add(i int32)    { s[i/64] |= 1 << (i % 64) }
func (s localSet) remove(i int32) { s[i/64] &^= 1 << (i % 64) }

// addAll adds the members of t, which may be nil.
func (s localSet) addAll(t localSet) {
	for i, word := range t {
		s[i] |= word
	}
}

// intersect yields the members of both s and t.
func (s localSet) intersect(t localSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range s {
			for word := s[i] & t[i]; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A scope is what liveness finds out about a block, loop or if.
type scope struct {
	// start and end are the positions of its opener and of its end.
	start, end int
	// assigned has the locals that are set within it, and live those live at its label.
	// For a loop, live is nil until the backward pass reaches its head.
	assigned, live localSet
	// otherArm has the locals that are live as the second arm of an if starts.
	otherArm localSet
}

// countPhis sets phis and phiBytes on the opener of each join.
func countPhis(b *body) {
	b.outer.addPhis(b.typ.Results)
	members, types := b.variables()
	type loop struct {
		end  int
		live localSet
	}
	var loops blocks[loop]
	for _, s := range slices.Backward(findScopes(b, members, (len(types)+63)/64)) {
		for len(loops) > 0 && loops.at(0).end < s.start {
			loops.pop()
		}
		if len(loops) > 0 {
			s.live.addAll(loops.at(0).live)
		}
		opener := &b.code[s.start]
		t := opener.Block.FuncType(b.unit.Types)
		passed := t.Results
		if opener.Op == wasm.OpLoop {
			passed = t.Params
			loops.push(loop{s.end, s.live})
		}
		if !opener.addPhis(passed) {
			continue
		}
		for i := range s.assigned.intersect(s.live) {
			opener.phis++
			opener.phiBytes += sizeOfValue(types[i])
		}
	}
}

// addPhis counts the fuel and the values that are passed to a label, if it is a join.
func (in *instr) addPhis(passed []wasm.ValType) bool {
	if in.predecessors < 2 {
		return false
	}
	in.phis, in.phiBytes = 1+int32(len(passed)), wordWeight+sizeOfValues(passed)
	return true
}

// variables numbers the locals that are both set and read, since no other needs a phi.
// It returns each local's number or -1, and the types by number.
func (b *body) variables() (members []int32, types []wasm.ValType) {
	const read, set = 1, 2
	members = make([]int32, len(b.locals))
	for i := range b.code {
		switch in := &b.code[i]; in.Op {
		case wasm.OpLocalGet:
			members[in.Index] |= read
		case wasm.OpLocalSet, wasm.OpLocalTee:
			members[in.Index] |= set
		}
	}
	for i, uses := range members {
		if members[i] = -1; uses == read|set {
			members[i] = int32(len(types))
			types = append(types, b.locals[i])
		}
	}
	return members, types
}

// findScopes is the backward pass. It returns the scopes with the last to open first.
func findScopes(b *body, members []int32, words int) []scope {
	scopes := make([]scope, 0, b.blocks)
	var arena []uint64
	clone := func(s localSet) localSet {
		if len(arena) < words {
			arena = make([]uint64, 32*words)
		}
		out := arena[:words:words]
		arena = arena[words:]
		copy(out, s)
		return out
	}
	live, open := clone(nil), blocks[scope]{{assigned: clone(nil)}}
	for i := len(b.code) - 2; i >= 0; i-- {
		in := &b.code[i]
		switch top := open.at(0); in.Op {
		case wasm.OpLocalGet:
			if n := members[in.Index]; n >= 0 {
				live.add(n)
			}
		case wasm.OpLocalSet, wasm.OpLocalTee:
			if n := members[in.Index]; n >= 0 {
				live.remove(n)
				top.assigned.add(n)
			}
		case wasm.OpEnd:
			s := scope{start: int(in.opener), end: i, assigned: clone(nil)}
			if b.code[s.start].Op != wasm.OpLoop {
				s.live = clone(live)
				s.otherArm = s.live
			}
			if open.push(s); !in.live {
				clear(live)
			}
		case wasm.OpElse:
			top.otherArm = clone(live)
			if clear(live); in.live {
				copy(live, top.live)
			}
		case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
			s := open.pop()
			switch in.Op {
			case wasm.OpLoop:
				s.live = clone(live)
			case wasm.OpIf:
				live.addAll(s.otherArm)
			}
			open.at(0).assigned.addAll(s.assigned)
			scopes = append(scopes, s)
		case wasm.OpBr, wasm.OpBrIf, wasm.OpBrTable:
			in.targets(len(open), func(label uint32) { live.addAll(open.at(label).live) })
		}
	}
	return scopes
}
