package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A flow is the graph along which one function's floats and vectors move.
type flow struct {
	body  *body
	nodes []node
	uses  []use
	// slots gives the position in a [locals] of each local that can hold a NaN.
	slots []int32
}

// A node is a value. It is made by an instruction, or is any one of its sources.
type node struct {
	taint     taint
	maker     int32 // the instruction, if this is arithmetic
	sources   []int32
	canonical bool
}

// The first two nodes stand for all values that owe nothing to arithmetic.
const (
	noNaN = iota
	keptNaN
)

// An operand is a value on the stack, and the instruction that put it there.
type operand struct{ node, pusher int32 }

// A use is an operand whose bits can be seen, but for NaNs of the width ignored.
type use struct {
	operand
	ignores taint
	// waits is set if other code runs between the push and the use.
	waits bool
}

// trace builds the graph. It gives up if following every local through every
// branch would take more than linear time.
func (f *flow) trace() bool {
	b := f.body
	var now locals
	f.slots = make([]int32, len(b.locals))
	for i, t := range b.locals {
		if f.slots[i] = -1; isFloat(t) {
			f.slots[i] = int32(len(now))
			if now = append(now, noNaN); i < len(b.typ.Params) {
				now[len(now)-1] = keptNaN
			}
		}
	}
	const stepsPerInstr = 16
	steps := stepsPerInstr*len(b.code) + 1<<10

	open := blocks[join]{{}}
	var stack []operand
	for i := range b.code {
		in := &b.code[i]
		result := f.step(int32(i), stack[in.base:], now)
		stack = stack[:in.base]
		for range in.pushes {
			stack = append(stack, operand{result, int32(i)})
		}
		if in.opens() || in.Op == wasm.OpElse || in.Op == wasm.OpEnd {
			steps -= len(now)
			f.cross(in, &open, now)
		}
		in.targets(len(open), func(label uint32) {
			if steps -= len(now); steps >= 0 {
				f.arrive(open.at(label), now)
			}
		})
		if steps < 0 {
			return false
		}
	}
	return true
}

// step records what an instruction does with its operands, and returns the node of
// what it pushes.
func (f *flow) step(at int32, operands []operand, now locals) int32 {
	in := &f.body.code[at]
	switch in.Op {
	case wasm.OpDrop:
		return noNaN
	case wasm.OpLocalGet, wasm.OpLocalSet, wasm.OpLocalTee:
		slot := f.slots[in.Index]
		if slot < 0 {
			return keptNaN
		}
		if in.Op != wasm.OpLocalGet {
			now[slot] = operands[0].node
		}
		return now[slot]
	case wasm.OpSelect, wasm.OpSelectTyped:
		if !isFloat(in.Type) {
			return keptNaN
		}
		return f.add(node{sources: []int32{operands[0].node, operands[1].node}})
	case wasm.OpF32Const, wasm.OpF64Const, wasm.OpV128Const:
		return f.add(node{taint: constTaint(&in.Instr)})
	}
	op := floatOps[in.Op]
	if op.passes {
		return f.add(node{taint: kept, sources: []int32{operands[0].node}})
	}
	for _, o := range operands {
		if o.node > keptNaN {
			f.uses = append(f.uses, use{o, op.ignores, o.pusher != at-1})
		}
	}
	if op.computed {
		return f.add(node{taint: op.makes, maker: at})
	}
	return keptNaN
}

func (f *flow) add(n node) int32 {
	f.nodes = append(f.nodes, n)
	return int32(len(f.nodes) - 1)
}

// locals holds the node that is in each float or vector local.
type locals []int32

// A join is where the branches to a label meet.
type join struct {
	loop bool
	// locals is nil until a branch arrives. The nodes that were made for this join,
	// and can be given more sources, are marked in own.
	locals locals
	own    []bool
	// skipped is how things stood at an if whose other arm is yet to come.
	skipped locals
}

func (f *flow) arrive(j *join, now locals) {
	if j.locals == nil {
		j.locals, j.own = slices.Clone(now), make([]bool, len(now))
		return
	}
	for i, n := range now {
		switch have := j.locals[i]; {
		case have == n:
		case j.own[i]:
			f.nodes[have].sources = append(f.nodes[have].sources, n)
		default:
			j.locals[i], j.own[i] = f.add(node{sources: []int32{have, n}}), true
		}
	}
}

// cross updates now for the start, else or end of a block.
func (f *flow) cross(in *instr, open *blocks[join], now locals) {
	switch in.Op {
	case wasm.OpBlock:
		open.push(join{})
	case wasm.OpIf:
		open.push(join{skipped: slices.Clone(now)})
	case wasm.OpLoop:
		for i, n := range now {
			now[i] = f.add(node{sources: []int32{n}})
		}
		open.push(join{loop: true, locals: slices.Clone(now), own: slices.Repeat([]bool{true}, len(now))})
	case wasm.OpElse:
		top := open.at(0)
		if in.live {
			f.arrive(top, now)
		}
		copy(now, top.skipped)
		top.skipped = nil
	case wasm.OpEnd:
		if top := open.pop(); !top.loop {
			if in.live {
				f.arrive(&top, now)
			}
			if top.skipped != nil {
				f.arrive(&top, top.skipped)
			}
			copy(now, top.locals)
		}
	}
}

// spread gives each node the taints of all its sources.
func (f *flow) spread() {
	feeds := make([][]int32, len(f.nodes))
	var changed []int32
	for i, n := range f.nodes {
		for _, source := range n.sources {
			feeds[source] = append(feeds[source], int32(i))
		}
		if n.taint != 0 {
			changed = append(changed, int32(i))
		}
	}
	for len(changed) > 0 {
		from := changed[len(changed)-1]
		changed = changed[:len(changed)-1]
		for _, to := range feeds[from] {
			if n := &f.nodes[to]; f.nodes[from].taint&^n.taint != 0 {
				n.taint |= f.nodes[from].taint
				changed = append(changed, to)
			}
		}
	}
}

// canonicalizeSources has all the arithmetic that feeds a node make its result canonical.
func (f *flow) canonicalizeSources(start int32) {
	for todo := []int32{start}; len(todo) > 0; {
		n := &f.nodes[todo[len(todo)-1]]
		todo = todo[:len(todo)-1]
		if n.canonical || n.taint&arithmetic == 0 {
			continue
		}
		if n.canonical = true; n.sources == nil {
			f.body.code[n.maker].nans = n.taint & arithmetic
		}
		todo = append(todo, n.sources...)
	}
}
