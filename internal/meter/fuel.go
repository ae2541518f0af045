package meter

import (
	"bytes"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// entryFuel is the cost of entering a function.
const entryFuel = 1

// fuelOf returns the fixed cost of an instruction.
func fuelOf(op wasm.Op) int64 {
	switch op {
	case wasm.OpNop, wasm.OpDrop, wasm.OpBlock, wasm.OpLoop, wasm.OpUnreachable, wasm.OpReturn, wasm.OpElse, wasm.OpEnd:
		return 0
	}
	return 1
}

// isBulk reports whether an instruction also costs as much as its last operand.
func isBulk(op wasm.Op) bool {
	switch op {
	case wasm.OpMemoryCopy, wasm.OpMemoryFill, wasm.OpMemoryInit,
		wasm.OpTableCopy, wasm.OpTableFill, wasm.OpTableInit, wasm.OpTableGrow:
		return true
	}
	return false
}

const (
	// maxStretch is the most fuel that a function's own code uses between checks.
	maxStretch = 1024
	// callStretch is what a call adds to a stretch. A callee uses at most
	// maxStretch before its first check and after its last, so this bounds the
	// fuel of a run of calls.
	callStretch = 64
)

// placeChecks marks the checks that keep every stretch short. The others need no
// mark: they are at each loop, bulk instruction and import, and on the way into
// and out of a function that calls.
func placeChecks(b *body) {
	// A stretch is the most fuel used on any path since the last check.
	type block struct {
		loop bool
		// other is the stretch for the arm of an if that is not yet taken, and end
		// the longest of those that reach the block's end.
		other, end int64
	}
	open := blocks[block]{{}}
	stretch := int64(entryFuel)
	if b.calls {
		stretch = 0
	}
	for i := range b.code {
		in := &b.code[i]
		cost := fuelOf(in.Op)
		if isBulk(in.Op) || in.isTailCall() {
			stretch = 0
			continue
		}
		if cost > 0 && stretch >= maxStretch {
			in.check, stretch = true, 0
		}
		if in.isCall() {
			cost = callStretch
		}
		stretch += cost
		in.targets(len(open), func(label uint32) {
			if to := open.at(label); !to.loop {
				to.end = max(to.end, stretch)
			}
		})
		if !in.live {
			stretch = 0
		}
		switch in.Op {
		case wasm.OpBlock:
			open.push(block{})
		case wasm.OpLoop:
			open.push(block{loop: true})
			stretch = 0
		case wasm.OpIf:
			open.push(block{other: stretch})
		case wasm.OpElse:
			top := open.at(0)
			top.end, top.other, stretch = max(top.end, stretch), 0, top.other
		case wasm.OpEnd:
			top := open.pop()
			stretch = max(stretch, top.end, top.other)
		}
	}
}

// flattenLoops turns into a block each loop that nothing branches to, if it opens straight
// after another. Its check would only repeat that one's.
func flattenLoops(b *body) {
	checked := false
	for i := range b.code {
		in := &b.code[i]
		if in.Op == wasm.OpLoop && in.branches == 0 && checked {
			in.Op = wasm.OpBlock
		}
		checked = in.Op == wasm.OpLoop || checked && in.Op == wasm.OpBlock
	}
}

// A function keeps its fuel in a local, and does not subtract from it until it has
// to. The fuel that is pending at each instruction is a constant, emitter.pending.

// flushFuel changes the local so that the given amount is pending.
func (e *emitter) flushFuel(pending int64) {
	// wazero makes only a positive constant part of the instruction.
	if e.pending > pending {
		e.LocalGet(e.fuel).I64Const(e.pending - pending).Op(wasm.OpI64Sub).LocalSet(e.fuel)
	} else if e.pending < pending {
		e.LocalGet(e.fuel).I64Const(pending - e.pending).Op(wasm.OpI64Add).LocalSet(e.fuel)
	}
	e.pending = pending
}

// storeFuel puts the fuel where a callee, a caller or the report of a trap finds it.
func (e *emitter) storeFuel() {
	e.flushFuel(0)
	e.LocalGet(e.fuel).GlobalSet(e.group.fuel)
}

// checkFuel stops the call, at an offset in the mod's module, if it has overspent.
func (e *emitter) checkFuel(offset uint32) {
	e.LocalGet(e.fuel).I64Const(e.pending)
	if !e.group.Yield {
		// The trap blocks are at the end of the function, so the path that goes on is straight.
		e.Op(wasm.OpI64LtS).BrIf(e.level + uint32(len(e.checks)))
		e.checks = append(e.checks, offset)
		return
	}
	// Where two arms meet, wazero has its registers as the first left them.
	e.Op(wasm.OpI64GeS).If(wasm.Void).Else()
	e.refuel(offset, e.pending)
	e.End()
}

func (e *emitter) refuel(offset uint32, pending int64) {
	e.LocalGet(e.fuel).I64Const(pending).Op(wasm.OpI64Sub)
	e.markSite(offset)
	e.Call(e.group.service(refuelService)).I64Const(pending).Op(wasm.OpI64Add).LocalSet(e.fuel)
}

// addTrapBlocks puts a block for each check around the code from start on, which holds
// every site so far.
func (e *emitter) addTrapBlocks(start int) {
	code := bytes.Clone(e.Bytes())
	e.Reset()
	e.Raw(code[:start])
	for range e.checks {
		e.Block(wasm.Void)
	}
	moved := uint32(e.Len() - start)
	for i := range e.sites {
		e.sites[i].At += moved
	}
	for i := range e.inlined {
		e.inlined[i].From += moved
		e.inlined[i].To += moved
	}
	e.Raw(code[start:])
	for i, offset := range e.checks {
		e.End().I64Const(^int64(offset)).Br(uint32(len(e.checks)-1-i) + outOfFuelLabel)
	}
}

// bulk writes an instruction for which [isBulk] holds. It is paid for first.
func (e *emitter) bulk(in *instr) {
	u, count := e.unit, e.scratch(wasm.I32, 0)
	e.LocalTee(count).LocalGet(e.fuel).LocalGet(count).Op(wasm.OpI64ExtendI32U, wasm.OpI64Sub).LocalSet(e.fuel)
	e.checkFuel(in.Offset)
	e.markSite(in.Offset)
	switch in.Op {
	case wasm.OpMemoryInit:
		e.guardSegment(u.datas[in.Index])
		e.Index(in.Op, u.datas[in.Index].index)
	case wasm.OpTableInit:
		e.guardSegment(u.elems[in.Index])
		u.copyElements(&e.assembler, in.Index, in.Table)
	case wasm.OpTableCopy:
		e.Instr(&wasm.Instr{Op: in.Op, Table: u.tables[in.Table], Index: u.tables[in.Index]})
	case wasm.OpTableFill:
		e.Table(in.Op, u.tables[in.Table])
	case wasm.OpTableGrow:
		e.LocalGet(count).I32Const(int32(e.group.planned[u.extern(wasm.KindTable, in.Table)]))
		e.Call(e.group.service(growTableService)).Table(in.Op, u.tables[in.Table])
	default:
		e.bulkMemory(in.Op)
	}
}

// bulkMemory writes a memory.copy or memory.fill. Go cannot interrupt one, so code
// that yields leaves the long ones to Go.
func (e *emitter) bulkMemory(op wasm.Op) {
	if !e.group.Yield {
		e.Op(op)
		return
	}
	args := e.spill(op.Info().In)
	operands := func() *wasm.Code { return e.LocalGet(args[0]).LocalGet(args[1]).LocalGet(args[2]) }
	var fill int32
	if op == wasm.OpMemoryFill {
		fill = 1
	}
	e.LocalGet(args[2]).I32Const(BulkChunk).Op(wasm.OpI32LeU).If(wasm.Void)
	operands().Op(op).Else()
	operands().I32Const(int32(e.group.plan.Units[e.unit.index].Memory)).I32Const(fill).Call(e.group.service(bulkService)).End()
}
