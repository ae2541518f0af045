package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// wazero fuses a comparison with the branch that tests it only if nothing else leads to
// the branch's target. Otherwise it puts the answer in a register and tests that, and a
// branch back to a loop takes two jumps as well. So such a critical edge is split: the
// br_if is given an edge block of its own, which flushes the fuel and goes on to the label:
//
//	block $label
//	  block $first
//	    block $second
//	      ... br_if $first ... br_if $second ... br $label
//	    end
//	    flush; br $label
//	  end
//	  flush
//	end

// splitEdges marks each br_if that is to have an edge block, and counts those of each label.
func splitEdges(b *body) {
	open := blocks[*instr]{&b.outer}
	for i := range b.code {
		switch in := &b.code[i]; {
		case in.opens():
			open.push(in)
		case in.Op == wasm.OpEnd:
			open.pop()
		case in.Op != wasm.OpBrIf || !canSplitEdge(in, *open.at(in.Index)):
		default:
			to := *open.at(in.Index)
			if to.Op == wasm.OpLoop {
				in.splitEdge = true
			} else if to.branches > 1 || to.fallsOut {
				in.splitEdge = true
				to.edgeBlocks++
			}
		}
	}
}

// canSplitEdge reports whether a br_if can have an edge block on its way to a label.
func canSplitEdge(branch, to *instr) bool {
	return branch.pushes == 0 && (to.Op == wasm.OpLoop || to.Op == wasm.OpBlock && to.Block == wasm.Void)
}

// A label is an open block.
type label struct {
	opener *instr
	// level is that of the block in the output. See [emitter.level].
	level uint32
	// pending is what must be pending on every branch to it. The first one to be written
	// chooses, and so has nothing to flush.
	pending int64
	chosen  bool
	// pendingAtIf is what is pending as either arm of an if starts.
	pendingAtIf int64
	// edgeBlocks has what is pending at each edge block that is in use, from the outermost.
	edgeBlocks []int64
}

// label returns what one of the mod's labels is in the output.
func (e *emitter) label(index uint32) uint32 { return e.level - e.open.at(index).level }

// enter opens a block, loop or if that the mod's code can be within.
func (e *emitter) enter(op wasm.Op, t wasm.BlockType) {
	e.Instr(&wasm.Instr{Op: op, Block: t})
	e.level++
}

func (e *emitter) leave() {
	e.End()
	e.level--
}

// arrive flushes the fuel for a branch to a label.
func (e *emitter) arrive(index uint32) {
	to := e.open.at(index)
	if !to.chosen {
		to.pending, to.chosen = e.pending, true
	}
	e.flushFuel(to.pending)
}

// branch writes a br or br_if.
func (e *emitter) branch(op wasm.Op, index uint32) {
	e.arrive(index)
	e.Index(op, e.label(index))
}

// branchToEdgeBlock writes a br_if that has an edge block. What is pending does not change.
func (e *emitter) branchToEdgeBlock(index uint32) {
	to, pending := e.open.at(index), e.pending
	if to.opener.Op != wasm.OpLoop {
		to.edgeBlocks = append(to.edgeBlocks, pending)
		e.BrIf(e.label(index) - uint32(len(to.edgeBlocks)))
		return
	}
	// A branch back is likely to be taken, so its edge block goes in line.
	e.enter(wasm.OpIf, wasm.Void)
	e.branch(wasm.OpBr, index)
	e.leave()
	e.pending = pending
}

func (e *emitter) branchTable(in *instr) {
	labels := make([]uint32, len(in.Labels))
	for i, index := range in.Labels {
		labels[i] = e.label(index)
	}
	e.flushFuel(0)
	e.BrTable(labels, e.label(in.Index))
}

func (e *emitter) openBlock(in *instr) {
	// Nothing is pending at a loop, or at the labels of a br_table, which must agree.
	loop := in.Op == wasm.OpLoop
	l := label{opener: in, chosen: loop || in.inTable}
	skips := in.Op == wasm.OpIf && !in.hasElse // the first branch to its end
	if loop || skips && l.chosen {
		e.flushFuel(0)
	} else if skips {
		l.pending, l.chosen = e.pending, true
	}
	l.pendingAtIf = e.pending

	block := in.Block
	if block >= 0 {
		block = wasm.BlockType(e.unit.types[block])
	}
	if e.outlinesSlowPath(in) {
		l.level = e.openYieldingLoop(block)
	} else {
		e.enter(in.Op, block)
		if l.level = e.level; loop {
			e.checkFuel(in.Offset)
		}
	}
	if e.open.push(l); loop {
		e.loops++
	}
	for range in.edgeBlocks {
		e.enter(wasm.OpBlock, wasm.Void)
	}
}

func (e *emitter) closeBlock(in *instr) {
	top := e.open.at(0)
	loop := top.opener.Op == wasm.OpLoop
	if in.live && !loop {
		e.arrive(0)
	}
	if in.Op == wasm.OpElse {
		e.Else()
		e.pending = top.pendingAtIf
		return
	}
	for _, pending := range slices.Backward(top.edgeBlocks) {
		e.Br(e.label(0))
		e.leave()
		e.pending = pending
		e.arrive(0)
	}
	if e.outlinesSlowPath(top.opener) {
		e.closeYieldingLoop(top.opener)
	} else {
		e.leave()
	}
	if loop {
		e.loops--
	} else {
		e.pending = top.pending
	}
	e.open.pop()
}
