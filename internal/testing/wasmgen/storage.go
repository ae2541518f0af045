package wasmgen

import "github.com/pfx-mod/pfx/internal/wasm"

// address pushes an address for a load or store, and returns its offset.
func (f *function) address() (offset uint32) {
	const half = dataSize / 2
	offset = f.Uint32N(half) &^ pick[uint32](f.generator, 0, 15, 15, half-1)
	switch {
	case f.risky && f.oneIn(400):
		offset += pick[uint32](f.generator, wasm.PageSize-half, 1<<31-half, 1<<31, 1<<32-half)
	case f.oneIn(10): // too far for most addressing modes
		offset += wasm.PageSize - 2*dataSize
	}
	f.choose(
		option{4, func() { f.LocalGet(f.base) }},
		option{2, func() { f.LocalGet(f.base).I32Const(f.Int32N(64)).Op(wasm.OpI32Add) }},
		option{4, func() { f.bounded(half) }},
		// A sum that wraps is in bounds, though the same two as base and offset are not.
		option{1, func() { f.LocalGet(f.base).I32Const(-half).Op(wasm.OpI32Or).I32Const(half).Op(wasm.OpI32Add) }},
		option{1, func() {
			offset = 0
			back := int32(16)
			if !f.guarded() {
				back = f.Int32N(16)
			}
			f.Op(wasm.OpMemorySize).I32Const(16).Op(wasm.OpI32Shl).I32Const(back).Op(wasm.OpI32Sub)
		}},
	)
	return offset
}

func (f *function) moveBase() {
	f.bounded(dataSize / 2)
	f.LocalSet(f.base)
}

func (f *function) refType() wasm.ValType {
	return pick(f.generator, wasm.FuncRef, wasm.FuncRef, wasm.ExternRef)
}

func tableOf(t wasm.ValType) uint32 {
	if t == wasm.FuncRef {
		return leafTable
	}
	return externTable
}

// bulkOperands pushes the operands and sets the immediates of an instruction on
// whole memories, tables or segments.
func (f *function) bulkOperands(in *wasm.Instr) {
	operands := func(bounds ...int32) {
		for _, n := range bounds {
			f.bounded(n)
		}
	}
	switch in.Op {
	case wasm.OpMemoryGrow:
		if f.standalone {
			f.I32Const(0)
		} else {
			f.growth()
		}
	case wasm.OpMemoryFill:
		operands(dataSize, 1<<30, pick[int32](f.generator, 1, 8, 64))
	case wasm.OpMemoryCopy:
		operands(dataSize, dataSize, pick[int32](f.generator, 1, 16, 512))
	case wasm.OpMemoryInit:
		in.Index = f.segment()
		operands(dataSize, 4*segmentSize, 4*segmentSize)
	case wasm.OpTableInit:
		in.Table, in.Index = leafTable, f.segment()
		operands(tableSize/2, segmentSize/2, segmentSize/2)
	case wasm.OpTableCopy:
		in.Table = tableOf(f.refType())
		in.Index = in.Table
		operands(tableSize/2, tableSize/2, tableSize/2)
	case wasm.OpTableSize:
		in.Table = tableOf(f.refType())
	case wasm.OpDataDrop, wasm.OpElemDrop:
		in.Index = spareSegment
	}
}

func (f *function) segment() uint32 {
	if f.guarded() {
		return passiveSegment
	}
	return f.Uint32N(spareSegment + 1)
}

// growth pushes an amount to grow by, at times one far past any maximum.
func (f *function) growth() {
	if !f.standalone && f.oneIn(6) {
		f.I32Const(pick[int32](f.generator, 100, 1<<16, -1))
	} else {
		f.expr(wasm.I32, 0)
		f.mask(4)
	}
}

// changeTable adds one of the instructions whose types depend on their table.
func (f *function) changeTable() {
	t := f.refType()
	switch op := pick(f.generator, wasm.OpTableSet, wasm.OpTableFill, wasm.OpTableGrow); op {
	case wasm.OpTableSet:
		f.bounded(tableSize)
		f.expr(t, 1)
		f.Table(op, tableOf(t))
	case wasm.OpTableFill:
		f.bounded(tableSize / 2)
		f.expr(t, 1)
		f.bounded(tableSize / 2)
		f.Table(op, tableOf(t))
	default:
		f.expr(t, 1)
		f.growth()
		f.Table(op, tableOf(t)).LocalSet(f.variable(wasm.I32))
	}
}
