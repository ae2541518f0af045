package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// An emitter writes out a marked body, in this shape:
//
//	block $outOfFuel (result i64)
//	  block $outOfStack
//	    take the frame
//	    block  one such trap block for each fuel check, unless the code yields
//	      check the fuel
//	      block (result ...)  the mod's code, with each return a branch  end
//	      check the fuel; store it; return
//	    end
//	    br $outOfFuel, with the check's place
//	  end
//	  stop
//	end
//	stop
type emitter struct {
	assembler
	*body
	group *group
	// fuel, stack and depth are locals. The mod's own come shift later than they did,
	// but for its parameters.
	fuel, stack, depth, shift uint32
	// pending is the fuel that has been used but not yet taken from the local.
	pending int64
	open    blocks[label]
	loops   int // how many of the open blocks are loops
	// level counts the open blocks of the output that are within the trap blocks.
	level uint32
	// checks has the offset that each of those reports, from the innermost.
	checks  []uint32
	sites   []site
	inlined []inlined
}

// The labels of the two outer blocks, from just outside the trap blocks.
const (
	outOfStackLabel = iota
	outOfFuelLabel
)

func (e *emitter) function(b *body) {
	g, inRegisters := b.unit.group, b.unit.funcs[b.index].inRegisters
	e.Reset()
	*e = emitter{assembler: assembler{Code: e.Code}, body: b, group: g, pending: entryFuel, open: e.open[:0], sites: e.sites[:0]}
	e.declareLocals(inRegisters)

	e.Block(wasm.BlockOf(wasm.I64)).Block(wasm.Void)
	if !inRegisters {
		e.GlobalGet(g.fuel).LocalSet(e.fuel).GlobalGet(g.stack).LocalSet(e.stack)
	}
	e.takeFrame()
	e.traceEntry()
	start := e.Len()
	if b.calls {
		e.checkFuel(b.fn.Offset)
	}
	e.enter(wasm.OpBlock, b.unit.exits[b.fn.Type])
	e.open.push(label{opener: &b.outer, level: e.level, chosen: b.outer.inTable})
	for i := range b.code {
		e.instruction(&b.code[i])
	}
	e.flushFuel(0)
	if b.calls {
		e.checkFuel(b.code[len(b.code)-1].Offset)
	}
	e.storeFuel()
	e.trace(Leaving)
	e.releaseDepth()
	if inRegisters {
		e.LocalGet(e.fuel)
	}
	e.Op(wasm.OpReturn)
	e.addTrapBlocks(start)
	e.End()

	e.markSite(uint32(OutOfStack))
	e.LocalGet(e.stack).GlobalSet(g.stack).Op(wasm.OpUnreachable).End()
	e.markSite(uint32(OutOfFuel))
	e.GlobalSet(g.fuel).Op(wasm.OpUnreachable).End()
}

func (e *emitter) declareLocals(inRegisters bool) {
	e.fuel = uint32(len(e.typ.Params))
	e.stack, e.next = e.fuel+1, e.fuel
	if inRegisters {
		e.next += 2
	} else {
		e.declare(wasm.I64, 2)
	}
	e.depth = e.declare(wasm.I64, 1)
	e.shift = e.next - e.fuel
	for _, run := range e.fn.Locals {
		e.declare(run.Type, run.Count)
	}
}

// markSite says that what is written next belongs to an offset in the mod's module.
func (e *emitter) markSite(offset uint32) {
	if last := len(e.sites) - 1; last < 0 || e.sites[last].Offset != offset {
		e.sites = append(e.sites, site{uint32(e.Len()), offset})
	}
}

func (e *emitter) finishSites() funcSites {
	return funcSites{Start: Place{e.unit.index, e.index, e.fn.Offset}, Sites: slices.Clone(e.sites), Inlined: e.inlined}
}

func (e *emitter) instruction(in *instr) {
	if in.check {
		e.checkFuel(in.Offset)
	}
	e.pending += fuelOf(in.Op)
	switch in.Op {
	case wasm.OpNop:
	case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
		e.openBlock(in)
	case wasm.OpElse, wasm.OpEnd:
		e.closeBlock(in)
	case wasm.OpBr, wasm.OpBrIf:
		switch {
		case in.splitEdge:
			e.branchToEdgeBlock(in.Index)
		case in.threaded > 0:
			e.branchThreaded(in)
		default:
			e.branch(in.Op, in.Index)
		}
	case wasm.OpBrTable:
		e.branchTable(in)
	case wasm.OpReturn:
		e.branch(wasm.OpBr, uint32(len(e.open)-1))
	case wasm.OpCall, wasm.OpCallIndirect:
		if in.inlineShim && !e.group.Trace { // a profile lists the shim too
			e.callInlinedShim(in)
		} else {
			e.call(in)
		}
	case wasm.OpReturnCall, wasm.OpReturnCallIndirect:
		e.tailCall(in)
	case wasm.OpLocalGet, wasm.OpLocalSet, wasm.OpLocalTee:
		if in.Index < e.fuel {
			e.Index(in.Op, in.Index)
		} else {
			e.Index(in.Op, in.Index+e.shift)
		}
	case wasm.OpGlobalGet, wasm.OpGlobalSet:
		e.global(in)
	case wasm.OpRefFunc:
		e.refFunc(e.unit.extern(wasm.KindFunc, in.Index))
	case wasm.OpTableGet, wasm.OpTableSet, wasm.OpTableSize:
		e.markSite(in.Offset)
		e.Table(in.Op, e.unit.tables[in.Table])
	case wasm.OpDataDrop:
		e.dropSegment(e.unit.datas[in.Index])
	case wasm.OpElemDrop:
		e.dropSegment(e.unit.elems[in.Index])
	default:
		e.operation(in)
	}
	if in.nans != 0 {
		e.canonicalize(in)
	}
	if in.opaque {
		e.opaqueCopy(in.Op.Info().Out[0])
	}
	if in.discarded > 0 {
		e.dropResults(in)
	}
}

// operation writes an instruction that holds no index.
func (e *emitter) operation(in *instr) {
	if isBulk(in.Op) {
		e.bulk(in)
		return
	}
	if canStop(in.Op) {
		e.takeNote(in)
		e.markSite(in.Offset)
	}
	switch {
	case in.folded:
	case in.Op == wasm.OpMemoryGrow:
		e.I32Const(int32(e.group.plan.Units[e.unit.index].Memory)).Call(e.group.service(growMemoryService))
	case in.negated:
		e.negation(in.Op)
	case !e.workAround(in):
		e.Instr(&in.Instr)
	}
}

// canStop reports whether an instruction that holds no index can end a call.
func canStop(op wasm.Op) bool {
	return op.Info().Width > 0 || op == wasm.OpUnreachable || op == wasm.OpMemoryGrow ||
		wasm.OpI32DivS <= op && op <= wasm.OpI32RemU || wasm.OpI64DivS <= op && op <= wasm.OpI64RemU || Truncates(op)
}

// Truncates reports whether an instruction makes an integer of a float, and traps if it does not fit.
func Truncates(op wasm.Op) bool {
	return wasm.OpI32TruncF32S <= op && op <= wasm.OpI32TruncF64U || wasm.OpI64TruncF32S <= op && op <= wasm.OpI64TruncF64U
}

func (e *emitter) global(in *instr) {
	index := e.unit.globals[in.Index]
	switch t := e.unit.Globals[in.Index]; {
	case !t.Mutable: // the other constants are already instructions
		e.refFunc(e.unit.constants[in.Index].fn)
	case t.Type != wasm.V128:
		e.Index(in.Op, index)
	case in.Op == wasm.OpGlobalGet:
		e.GlobalGet(index).Op(wasm.OpI64x2Splat).GlobalGet(index+1).Lane(wasm.OpI64x2ReplaceLane, 1)
	default:
		v := e.scratch(wasm.V128, 0)
		e.LocalTee(v).Lane(wasm.OpI64x2ExtractLane, 0).GlobalSet(index)
		e.LocalGet(v).Lane(wasm.OpI64x2ExtractLane, 1).GlobalSet(index + 1)
	}
}

func (e *emitter) refFunc(x wasm.Extern) {
	e.I32Const(int32(e.group.refSlots[x])).Table(wasm.OpTableGet, e.group.refs)
}
