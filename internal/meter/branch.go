package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// wazero joins a comparison to the branch that tests it only if nothing else leads to
// the branch's target. Otherwise it puts the answer in a register and tests that, and a
// branch back to a loop takes two jumps as well. So such a br_if is given a target of its
// own, a pad, which settles the fuel and goes on to the label:
//
//	block $label
//	  block $first
//	    block $second
//	      ... br_if $first ... br_if $second ... br $label
//	    end
//	    settle; br $label
//	  end
//	  settle
//	end

// placePads marks each br_if that is to have a pad, and counts a block's.
func placePads(b *body) {
	open := blocks[*instr]{&b.outer}
	for i := range b.code {
		switch in := &b.code[i]; {
		case in.opens():
			open.push(in)
		case in.Op == wasm.OpEnd:
			open.pop()
		case in.Op != wasm.OpBrIf || in.pushes > 0:
		default:
			to := *open.at(in.Index)
			if to.Op == wasm.OpLoop {
				in.padded = true
			} else if to.Op == wasm.OpBlock && to.Block == wasm.Void && (to.branches > 1 || to.fallsOut) {
				in.padded = true
				to.pads++
			}
		}
	}
}

// A label is an open block.
type label struct {
	opener *instr
	// level is that of the block in the output. See [emitter.level].
	level uint32
	// owed is what must be owed on every branch to it. The first one to be written
	// chooses, and so has nothing to settle.
	owed   int64
	chosen bool
	// owedAtIf is what is owed as either arm of an if starts.
	owedAtIf int64
	// pads has what is owed at each pad that is in use, from the outermost.
	pads []int64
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

// arrive settles the fuel for a branch to a label.
func (e *emitter) arrive(index uint32) {
	to := e.open.at(index)
	if !to.chosen {
		to.owed, to.chosen = e.owed, true
	}
	e.settle(to.owed)
}

// branch writes a br or br_if.
func (e *emitter) branch(op wasm.Op, index uint32) {
	e.arrive(index)
	e.Index(op, e.label(index))
}

// branchToPad writes a br_if that has a pad. What is owed does not change.
func (e *emitter) branchToPad(index uint32) {
	to, owed := e.open.at(index), e.owed
	if to.opener.Op != wasm.OpLoop {
		to.pads = append(to.pads, owed)
		e.BrIf(e.label(index) - uint32(len(to.pads)))
		return
	}
	// A branch back is likely to be taken, so its pad goes in line.
	e.enter(wasm.OpIf, wasm.Void)
	e.branch(wasm.OpBr, index)
	e.leave()
	e.owed = owed
}

func (e *emitter) branchTable(in *instr) {
	labels := make([]uint32, len(in.Labels))
	for i, index := range in.Labels {
		labels[i] = e.label(index)
	}
	e.settle(0)
	e.BrTable(labels, e.label(in.Index))
}

func (e *emitter) openBlock(in *instr) {
	// Nothing is owed at a loop, or at the labels of a br_table, which must agree.
	loop := in.Op == wasm.OpLoop
	l := label{opener: in, chosen: loop || in.inTable}
	skips := in.Op == wasm.OpIf && !in.hasElse // the first branch to its end
	if loop || skips && l.chosen {
		e.settle(0)
	} else if skips {
		l.owed, l.chosen = e.owed, true
	}
	l.owedAtIf = e.owed

	block := in.Block
	if block >= 0 {
		block = wasm.BlockType(e.unit.types[block])
	}
	if e.detours(in) {
		l.level = e.openDetour(block)
	} else {
		e.enter(in.Op, block)
		if l.level = e.level; loop {
			e.checkFuel(in.Offset)
		}
	}
	if e.open.push(l); loop {
		e.loops++
	}
	for range in.pads {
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
		e.owed = top.owedAtIf
		return
	}
	for _, owed := range slices.Backward(top.pads) {
		e.Br(e.label(0))
		e.leave()
		e.owed = owed
		e.arrive(0)
	}
	if e.detours(top.opener) {
		e.closeDetour(top.opener)
	} else {
		e.leave()
	}
	if loop {
		e.loops--
	} else {
		e.owed = top.owed
	}
	e.open.pop()
}
