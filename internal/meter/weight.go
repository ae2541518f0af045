package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A function's weight is an upper bound on the bytes of its frame, on every engine.
//
// wazero's compilers give a spill slot of its own to each SSA value that ever leaves its
// register, and never reuse one. Which values those are depends on the CPU and on the
// options, so the weight counts all that could be: the mod's values, the phis that merge
// them, and those that wazero and the meter add. frames_test.go holds the sum to the frames
// that wazero really makes.
//
// The sum is part of the rules, so changing a row needs a new [RulesVersion]. A value's size
// is 4, 8 or 16 bytes, by its type.
//
//	any function                                           512
//	each parameter, and each value that is computed        its size
//	  a float or vector, unless loaded or a call's result  twice that
//	  local.get, local.tee or a scalar constant            0
//	  an integer that is used at once, not from a global   0
//	a load or store                                        8
//	  the first after a call                               16 more
//	  the second after a join or a fuel check              16 more
//	a br_table, or an if that one names                    8
//	a br_if, other than to a plain block or loop           8
//	a call, a loop, or the check that ends a long stretch  16
//	a bulk instruction or memory.grow                      64
//	room for the passes                                    128, and 1/64 of those rows but the first
//	the call with the most arguments and results           8 for each, or 16 for a vector
//	a join (phi.go)                                        8, and the size of each value that it merges
//	  that is a loop                                       that again, and once more for each branch to it
//	  each way in but the first, if it merges any value    8
//
// An integer is used at once if the next instruction drops it, branches on it, or computes a
// value from it alone or with a constant. Go's threaded jumps (dispatch.go) count as branches
// to where they lead, and together as one branch to their loop. A loop that [flattenLoops]
// makes a block counts as one. The [interpretedWeight] counts instead of the sum if it is larger.
const (
	// baseWeight covers the callee-saved registers, of which arm64 has 23 at 16 bytes
	// each, the return address, and wazero's and the meter's own arguments.
	baseWeight = 512

	wordWeight   = 8              // an address, or one value of the fuel
	checkWeight  = 2 * wordWeight // the fuel, flushed and then refilled
	callWeight   = 2 * wordWeight // the fuel that comes back, and the fuel or the address that goes out
	boundsWeight = 2 * wordWeight // the memory's base and length
	bulkWeight   = 8 * wordWeight // wazero makes a fill a loop around a call

	// The passes may add values up to baseSlack, and 1/slackShare of the code's own.
	baseSlack  = 128
	slackShare = 64
)

// sizeOfValue returns the bytes of a value's spill slot.
func sizeOfValue(t wasm.ValType) uint64 {
	switch t {
	case wasm.I32, wasm.F32:
		return 4
	case wasm.V128:
		return 16
	}
	return 8
}

func sizeOfValues(types []wasm.ValType) (size uint64) {
	for _, t := range types {
		size += sizeOfValue(t)
	}
	return size
}

// sizeOfSlots returns the bytes that values take as arguments, or in the interpreter.
func sizeOfSlots(types []wasm.ValType) (size uint64) {
	for _, t := range types {
		size += max(wordWeight, sizeOfValue(t))
	}
	return size
}

// weighValues sets b.weight to all of the weight but for the phis, and sets b.slack.
func weighValues(b *body) {
	values := sizeOfValues(b.typ.Params) + boundsWeight*countBounds(b) + wordWeight*countFlushes(b)
	var arguments uint64
	for i := range b.code {
		in := &b.code[i]
		if in.check {
			values += checkWeight
		}
		switch {
		case in.isMove():
		case in.isCall():
			t := b.calleeType(in)
			arguments = max(arguments, sizeOfSlots(t.Params)+sizeOfSlots(t.Results))
			values += callWeight + sizeOfValues(t.Results)
		case isBulk(in.Op) || in.Op == wasm.OpMemoryGrow:
			values += bulkWeight
		case in.Op == wasm.OpLoop:
			values += checkWeight
		case in.Op.Info().Width > 0:
			values += wordWeight + b.resultWeight(i)
		case in.pushes > 0 && in.Op > wasm.OpReturn: // control instructions only pass values on
			values += b.resultWeight(i)
		}
	}
	b.slack = baseSlack + values/slackShare
	b.weight = baseWeight + values + arguments + b.slack
}

// countFlushes counts the branches that may have to flush the fuel before they are taken,
// which leaves a new value of it for the code that follows. Any other br_if has its edge split.
func countFlushes(b *body) (n uint64) {
	open := blocks[*instr]{&b.outer}
	for i := range b.code {
		switch in := &b.code[i]; {
		case in.opens():
			if open.push(in); in.Op == wasm.OpIf && in.inTable {
				n++
			}
		case in.Op == wasm.OpEnd:
			open.pop()
		case in.Op == wasm.OpBrTable, in.Op == wasm.OpBrIf && !canSplitEdge(in, *open.at(in.Index)):
			n++
		}
	}
	return n
}

// countBounds counts the times that wazero holds the memory's base and length while other
// code runs. It loads them after each call, and at the first access after each join.
func countBounds(b *body) (n uint64) {
	type state uint8
	const (
		unloaded state = iota
		loaded
		counted
	)
	type block struct {
		opener *instr
		// label is the state at the latest branch to it, and otherArm that at an if.
		label, otherArm state
	}
	now, open := unloaded, blocks[block]{{opener: &b.outer}}
	for i := range b.code {
		in := &b.code[i]
		if in.check {
			now = unloaded
		}
		in.targets(len(open), func(label uint32) { open.at(label).label = now })
		switch {
		case in.isCall() || isBulk(in.Op) || in.Op == wasm.OpMemoryGrow:
			now = loaded
		case in.Op.Info().Width > 0:
			if now == loaded {
				n++
			}
			now = min(now+1, counted)
		case in.opens():
			if open.push(block{in, unloaded, now}); in.Op == wasm.OpLoop {
				now = unloaded
			}
		case in.Op == wasm.OpElse:
			now = open.at(0).otherArm
		case in.Op == wasm.OpEnd:
			switch top := open.pop(); {
			case top.opener.Op == wasm.OpLoop:
			case top.opener.Op == wasm.OpIf && top.opener.predecessors == 1 && !top.opener.hasElse:
				now = top.otherArm
			case top.opener.Op == wasm.OpIf || top.opener.predecessors > 1 || top.opener.branches > 1:
				now = unloaded
			case !in.live:
				now = top.label
			}
		}
	}
	return n
}

// resultWeight returns the weight of what the instruction at a position pushes, if that
// is not a call.
func (b *body) resultWeight(at int) uint64 {
	in := &b.code[at]
	if in.pushes == 0 {
		return 0
	}
	switch t := b.pushedType(in); {
	case isFloat(t) && in.Op.Info().Width == 0:
		// It may be made twice: to be canonical, or by a workaround.
		return 2 * sizeOfValue(t)
	case isFloat(t), in.Op == wasm.OpGlobalGet, !b.usedAtOnce(at): // wazero keeps what it read from a global
		return sizeOfValue(t)
	}
	return 0
}

// usedAtOnce reports whether the integer that an instruction pushes has its only use
// before anything else needs a register, so that it is never spilled.
func (b *body) usedAtOnce(at int) bool {
	next, operands := &b.code[at+1], 1
	if next.Op == wasm.OpI32Const || next.Op == wasm.OpI64Const {
		if next.check {
			return false
		}
		next, operands = &b.code[at+2], 2
	}
	if next.check {
		return false
	}
	if next.Op == wasm.OpIf || next.Op == wasm.OpBrIf || next.Op == wasm.OpDrop {
		return operands == 1
	}
	info := next.Op.Info()
	return !info.Dynamic && len(info.In) == operands && len(info.Out) == 1 && next.Op != wasm.OpMemoryGrow
}

// weighPhis adds to b.weight the phis that [countPhis] found.
func weighPhis(b *body) {
	b.weight += b.outer.phiWeight()
	for i := range b.code {
		b.weight += b.code[i].phiWeight()
	}
}

func (in *instr) phiWeight() uint64 {
	weight := in.phiBytes
	if in.Op == wasm.OpLoop {
		// Each back edge copies the phis to temporaries first, since one may feed
		// another. The slow path is a back edge too, and threaded jumps meet in it.
		weight += in.phiBytes * uint64(in.branches-in.threadedBranches+1+min(in.threadedBranches, 1))
	}
	if in.phis > 1 {
		// Each edge but the first flushes the fuel, which another phi may then displace.
		weight += wordWeight * uint64(in.predecessors-1)
	}
	return weight
}

// interpretedWeight returns the bytes of a function's frame in wazero's interpreter, which
// keeps every local and every operand, even a mere copy.
func interpretedWeight(b *body) uint64 {
	height, vectors := int32(0), slices.Contains(b.locals, wasm.V128)
	for i := range b.code {
		in := &b.code[i]
		height = max(height, in.base+in.pushes)
		switch {
		case in.isCall():
			vectors = vectors || slices.Contains(b.calleeType(in).Results, wasm.V128)
		case in.pushes > 0 && in.Op > wasm.OpReturn:
			vectors = vectors || b.pushedType(in) == wasm.V128
		}
	}
	operand := uint64(wordWeight)
	if vectors {
		operand = sizeOfValue(wasm.V128)
	}
	return baseWeight + sizeOfSlots(b.locals) + operand*uint64(height)
}

// afford reports whether the slack lets a pass add some bytes to the native frame, and
// takes them from it if so.
func (b *body) afford(bytes uint64) bool {
	if bytes > b.slack {
		return false
	}
	b.slack -= bytes
	return true
}
