package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A body is one function, as a list of instructions for the passes to mark. Code
// that validation shows to be unreachable is left out.
type body struct {
	unit  *unit
	index uint32 // in the unit's space
	fn    *wasm.Func
	typ   wasm.FuncType
	// locals include the parameters.
	locals []wasm.ValType
	code   []instr
	// outer stands for the block that is the function's body.
	outer instr
	// calls is set unless the function is a leaf.
	calls bool
	// blocks counts its blocks, loops and ifs.
	blocks int
	// makesNaNs is set if it has arithmetic on floats.
	makesNaNs bool
	// frame is what the function takes from the [StackBudget].
	frame StackBudget
	// weight bounds its frame, and slack is the part of that which the passes may still use.
	weight, slack uint64
	// merges are what [estimate] leaves to [estimateMerges].
	merges []merge
}

// An instr is an instruction, its effect on the stack, and the passes' marks.
type instr struct {
	// Instr has the Type of every select filled in.
	wasm.Instr
	// The instruction takes all but base values off the stack, and pushes some.
	// Control instructions take and push the values that they pass on.
	base, pushes int32
	// live is false for an else or end that control cannot fall into.
	live bool
	// hasElse is set on an if that has one, and inTable on a block, loop or if
	// that a br_table can branch to.
	hasElse, inTable bool
	// fallsOut is set on a block, loop or if whose end is live.
	fallsOut bool
	// For a block, loop or if, branches counts those to it, and assigned the
	// different locals that are set within it.
	branches, assigned int32
	// predecessors counts the places from which control reaches its label. A br_table is
	// one place, however often it names the label; lastBranch is one past the latest.
	predecessors, lastBranch int32
	// threadedBranches counts the branches to a loop that are threaded.
	threadedBranches int32
	// phis counts the values that are merged at the label, and phiBytes sums their sizes.
	phis     int32
	phiBytes uint64
	// opener is, for an end, the position of its block, loop or if.
	opener int32

	// check asks for a fuel check before the instruction.
	check bool
	// nans asks for NaNs of that width to be made canonical in the value pushed.
	nans taint
	// opaque asks for the value pushed to be hidden from the engine's pattern matching.
	opaque bool
	// negated asks for a comparison's opposite, and folded for no code, since an
	// earlier comparison does its work.
	negated, folded bool
	// inlineShim asks for the [shim] that a call names to be inlined.
	inlineShim bool
	// stubbed asks for a call to the host to go through its stub.
	stubbed bool
	// splitEdge asks for a br_if to have an edge block, and edgeBlocks counts those of a label.
	splitEdge  bool
	edgeBlocks int32
	// threaded asks for a br to a loop to go to the block that many levels within it.
	threaded int32
	// discarded counts the values that it pushes which nothing uses.
	discarded int32
}

// targets calls visit with each label that the instruction can branch to, given the
// number of open blocks. The body is one of them.
func (in *instr) targets(depth int, visit func(label uint32)) {
	if in.Op-wasm.OpBr <= wasm.OpReturn-wasm.OpBr { // apart, so that this test is inlined
		in.branchTargets(depth, visit)
	}
}

func (in *instr) branchTargets(depth int, visit func(label uint32)) {
	switch in.Op {
	case wasm.OpBrTable:
		for _, label := range in.Labels {
			visit(label)
		}
		visit(in.Index)
	case wasm.OpBr, wasm.OpBrIf:
		visit(in.Index)
	case wasm.OpReturn:
		visit(uint32(depth - 1))
	}
}

func (in *instr) opens() bool {
	return in.Op == wasm.OpBlock || in.Op == wasm.OpLoop || in.Op == wasm.OpIf
}

// isMove reports whether the instruction pushes a value that needs no register of its own.
func (in *instr) isMove() bool {
	return in.Op == wasm.OpLocalGet || in.Op == wasm.OpLocalTee || wasm.OpI32Const <= in.Op && in.Op <= wasm.OpF64Const
}

func (in *instr) isTailCall() bool {
	return in.Op == wasm.OpReturnCall || in.Op == wasm.OpReturnCallIndirect
}

func (in *instr) isCall() bool {
	return in.Op == wasm.OpCall || in.Op == wasm.OpCallIndirect || in.isTailCall()
}

// calleeType returns the type of the function that a call names.
func (b *body) calleeType(in *instr) wasm.FuncType {
	if in.Op == wasm.OpCall || in.Op == wasm.OpReturnCall {
		return b.unit.Func(in.Index)
	}
	return b.unit.Types[in.Index]
}

// pushedType returns the type of the one value that an instruction pushes, if that is
// not a call or a control instruction. Every reference is taken for a funcref.
func (b *body) pushedType(in *instr) wasm.ValType {
	switch in.Op {
	case wasm.OpLocalGet, wasm.OpLocalTee:
		return b.locals[in.Index]
	case wasm.OpGlobalGet:
		return b.unit.Globals[in.Index].Type
	case wasm.OpSelect, wasm.OpSelectTyped:
		return in.Type
	case wasm.OpRefIsNull, wasm.OpTableGrow:
		return wasm.I32
	case wasm.OpRefNull, wasm.OpRefFunc, wasm.OpTableGet:
		return wasm.FuncRef
	}
	return in.Op.Info().Out[0]
}

// blocks is a stack with an element for each open block.
type blocks[T any] []T

func (b *blocks[T]) push(v T) { *b = append(*b, v) }

func (b *blocks[T]) pop() T {
	v := *b.at(0)
	*b = (*b)[:len(*b)-1]
	return v
}

// at returns the element for the block that a label names.
func (b *blocks[T]) at(label uint32) *T { return &(*b)[len(*b)-1-int(label)] }

// read makes b the ith function that u defines. It reuses b's memory.
func (b *body) read(u *unit, v *wasm.Validator, i int) error {
	fn := &u.module.Funcs[i]
	*b = body{unit: u, index: u.Imported(wasm.KindFunc) + uint32(i), fn: fn, typ: u.Types[fn.Type], code: slices.Grow(b.code[:0], len(fn.Code)/2), merges: b.merges[:0]}
	open := blocks[int]{-1}
	opener := func(label uint32) *instr {
		if at := *open.at(label); at >= 0 {
			return &b.code[at]
		}
		return &b.outer
	}
	for v.Begin(i); v.Next(); {
		op := v.Instr.Op
		closes := (op == wasm.OpEnd || op == wasm.OpElse) && v.Depth() == len(open)
		if !v.Reachable() && !closes {
			continue
		}
		b.code = append(b.code, instr{})
		in := &b.code[len(b.code)-1]
		in.Instr, in.live = v.Instr, v.Reachable()
		in.setEffect(v)
		in.targets(len(open), func(label uint32) {
			to := opener(label)
			if to.branches++; to.lastBranch != int32(len(b.code)) {
				to.predecessors, to.lastBranch = to.predecessors+1, int32(len(b.code))
			}
			to.inTable = to.inTable || op == wasm.OpBrTable
		})
		switch {
		case in.opens():
			open.push(len(b.code) - 1)
			b.blocks++
			if op != wasm.OpBlock {
				in.predecessors = 1 // the way into a loop, or the other arm of an if
			}
		case op == wasm.OpElse:
			if opener(0).hasElse = true; !in.live {
				opener(0).predecessors--
			}
		case op == wasm.OpEnd:
			to := opener(0)
			if to.fallsOut = in.live; in.live && to.Op != wasm.OpLoop {
				to.predecessors++
			}
			in.opener = int32(open.pop())
		case op == wasm.OpBrTable:
			in.Labels = slices.Clone(in.Labels)
		case op == wasm.OpSelect || op == wasm.OpSelectTyped:
			in.Type = v.Operand(1)
		case op == wasm.OpGlobalGet && !u.Globals[in.Index].Mutable && u.constants[in.Index].op != wasm.OpRefFunc:
			in.Instr = u.constants[in.Index].instr(u.Globals[in.Index].Type)
			in.Offset = v.Instr.Offset
		case in.isCall():
			b.calls = true
		case floatOps[op].makes&arithmetic != 0:
			b.makesNaNs = true
		}
	}
	b.locals = v.Locals()
	b.countAssigned()
	return v.Err()
}

// countAssigned fills in each block's count of the locals that it sets.
func (b *body) countAssigned() {
	var open blocks[int]
	lastSet := make([]int, len(b.locals)) // one more than the position
	for i := range b.code {
		switch in := &b.code[i]; {
		case in.opens():
			open.push(i)
		case len(open) == 0:
		case in.Op == wasm.OpLocalSet || in.Op == wasm.OpLocalTee:
			// Counts are added to the block outside as each ends. The local is new
			// only to the blocks that opened since it was last set.
			b.code[*open.at(0)].assigned++
			if older, _ := slices.BinarySearch(open, lastSet[in.Index]); older > 0 {
				b.code[open[older-1]].assigned--
			}
			lastSet[in.Index] = i + 1
		case in.Op == wasm.OpEnd:
			if inner := open.pop(); len(open) > 0 {
				b.code[*open.at(0)].assigned += b.code[inner].assigned
			}
		}
	}
}

// setEffect fills in base and pushes, given a validator that is about to apply in.
func (in *instr) setEffect(v *wasm.Validator) {
	var pops, pushes int
	switch in.Op {
	case wasm.OpBlock, wasm.OpLoop:
		pushes = len(in.Block.FuncType(v.Types).Params)
		pops = pushes
	case wasm.OpIf:
		pushes = len(in.Block.FuncType(v.Types).Params)
		pops = pushes + 1
	case wasm.OpElse:
		pops, pushes = v.Height()-v.Frame(0).Height, len(v.Frame(0).Type.Params)
	case wasm.OpEnd:
		pops, pushes = v.Height()-v.Frame(0).Height, len(v.Frame(0).Type.Results)
	case wasm.OpBr:
		pops = len(v.Frame(in.Index).Label())
	case wasm.OpBrIf:
		pushes = len(v.Frame(in.Index).Label())
		pops = pushes + 1
	case wasm.OpBrTable:
		pops = len(v.Frame(in.Index).Label()) + 1
	case wasm.OpReturn:
		pops = len(v.Frame(uint32(v.Depth() - 1)).Label())
	case wasm.OpCall, wasm.OpReturnCall:
		pops, pushes = len(v.Func(in.Index).Params), len(v.Func(in.Index).Results)
	case wasm.OpCallIndirect, wasm.OpReturnCallIndirect:
		pops, pushes = len(v.Types[in.Index].Params)+1, len(v.Types[in.Index].Results)
	case wasm.OpLocalGet, wasm.OpGlobalGet, wasm.OpRefNull, wasm.OpRefFunc:
		pushes = 1
	case wasm.OpDrop, wasm.OpLocalSet, wasm.OpGlobalSet:
		pops = 1
	case wasm.OpLocalTee, wasm.OpTableGet, wasm.OpRefIsNull:
		pops, pushes = 1, 1
	case wasm.OpSelect, wasm.OpSelectTyped:
		pops, pushes = 3, 1
	case wasm.OpTableSet:
		pops = 2
	case wasm.OpTableGrow:
		pops, pushes = 2, 1
	case wasm.OpTableFill:
		pops = 3
	default:
		pops, pushes = len(in.Op.Info().In), len(in.Op.Info().Out)
	}
	in.base, in.pushes = int32(v.Height()-pops), int32(pushes)
}
