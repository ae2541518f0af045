package wasmgen

import (
	"math"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// expr pushes one value, by an expression that nests up to depth.
func (f *function) expr(t wasm.ValType, depth int) {
	f.piece([]wasm.ValType{t}, func() {
		if depth <= 0 {
			f.atom(t)
			return
		}
		depth--
		f.choose(
			option{4, func() { f.atom(t) }},
			option{when(!t.IsRef(), 24), func() { f.apply(pick(f.generator, f.favorites[t]...), depth) }},
			option{when(t != wasm.ExternRef, 6), func() { f.apply(pick(f.generator, producers[t]...), depth) }},
			option{f.selects, func() { f.selection(t, depth) }},
			option{1, func() { f.expr(t, depth); f.LocalTee(f.variable(t)) }},
			option{when(f.size > 0, 1), func() { f.construct([]wasm.ValType{t}) }},
			option{1, func() { f.values([]wasm.ValType{t}, depth) }},
			option{when(t.IsRef(), 8), func() { f.bounded(tableSize); f.Table(wasm.OpTableGet, tableOf(t)) }},
			option{when(t == wasm.I32, 1), func() { f.expr(f.refType(), depth); f.Op(wasm.OpRefIsNull) }},
		)
	})
}

func (f *function) atom(t wasm.ValType) {
	f.choose(
		option{when(len(f.vars[t]) > 0, 16), func() { f.LocalGet(f.variable(t)) }},
		option{2, func() { f.constant(&f.Code, t) }},
		option{1, func() { f.GlobalGet(pick(f.generator, f.variables[t]...)) }},
		option{1, func() { f.initial(t) }},
	)
}

// values pushes values of the given types, at times by one call.
func (f *function) values(types []wasm.ValType, depth int) {
	if target, ok := f.callable(types); ok && f.oneIn(4) {
		f.call(target, false)
		return
	}
	for _, t := range types {
		f.expr(t, depth)
	}
}

// consume takes values off the stack, mostly into locals.
func (f *function) consume(types []wasm.ValType) {
	for _, t := range slices.Backward(types) {
		f.choose(
			option{20, func() { f.LocalSet(f.variable(t)) }},
			option{1, func() { f.GlobalSet(pick(f.generator, f.variables[t]...)) }},
			option{1, func() { f.Op(wasm.OpDrop) }},
		)
	}
}

func (f *function) selection(t wasm.ValType, depth int) {
	f.expr(t, depth)
	f.expr(t, depth)
	f.condition()
	if t.IsRef() || f.oneIn(4) {
		f.Instr(&wasm.Instr{Op: wasm.OpSelectTyped, Type: t})
	} else {
		f.Op(wasm.OpSelect)
	}
}

// comparisons are the instructions that compilers fuse with a branch or select.
var comparisons = slices.DeleteFunc(slices.Clone(fixedOps), func(op wasm.Op) bool {
	return (op < wasm.OpI32Eqz || op > wasm.OpF64Ge) && !strings.HasSuffix(op.String(), "_true")
})

// condition pushes an i32 that is often zero, and often not.
func (f *function) condition() {
	f.choose(
		option{5, func() { f.LocalGet(f.bits).I32Const(1 << f.IntN(31)).Op(wasm.OpI32And) }},
		option{3, func() { f.apply(pick(f.generator, comparisons...), 0) }},
		option{2, f.idiom},
		option{1, func() { f.expr(wasm.I32, 0); f.mask(2) }},
		option{1, func() { f.apply(pick(f.generator, wasm.OpI32WrapI64, pick(f.generator, producers[wasm.I32]...)), 0) }},
	)
}

// idiom compares a result with a constant, which a compiler may do by the flags
// of the arithmetic, or with an immediate.
func (f *function) idiom() {
	op := pick(f.generator, comparisons...)
	in := op.Info().In
	t := in[0]
	constantAt := f.IntN(2)
	for i := range in {
		switch {
		case i == constantAt && f.oneIn(3):
			f.constant(&f.Code, t)
		case i == constantAt:
			f.Zero(t)
		case t == wasm.I32:
			f.apply(pick(f.generator, wasm.OpI32And, wasm.OpI32Add+wasm.Op(f.IntN(15))), 0)
		case t == wasm.I64:
			f.apply(pick(f.generator, wasm.OpI64And, wasm.OpI64Add+wasm.Op(f.IntN(15))), 0)
		default:
			f.expr(t, 1)
		}
		if f.oneIn(4) { // hide where the value came from, but not from a compiler
			local := f.addLocal(t)
			f.LocalSet(local)
			f.statements()
			f.LocalGet(local)
		}
	}
	f.Op(op)
	for f.oneIn(2) {
		f.Op(pick(f.generator, []wasm.Op{wasm.OpI32Eqz}, []wasm.Op{wasm.OpI64ExtendI32U, wasm.OpI64Eqz})...)
	}
}

// bounded pushes an i32 below n, a power of two, unless it takes a risk.
func (f *function) bounded(n int32) {
	if f.oneIn(3) {
		f.I32Const(f.Int32N(n))
		return
	}
	f.expr(wasm.I32, 0)
	if f.guarded() {
		f.mask(n)
	}
}

// apply adds an instruction of a fixed type, with its operands.
func (f *function) apply(op wasm.Op, depth int) {
	info := op.Info()
	in := wasm.Instr{Op: op}
	if info.Lanes > 0 {
		in.Lane = uint8(f.IntN(int(info.Lanes)))
	}
	switch info.Imm {
	case wasm.ImmNone, wasm.ImmLane, wasm.ImmShuffle:
		for _, t := range info.In {
			f.expr(t, depth)
		}
		if op == wasm.OpI8x16Shuffle {
			in.Vec = f.shuffle()
		}
		f.guardOperand(op)
	case wasm.ImmMemArg, wasm.ImmMemLane:
		in.MemOffset = f.address()
		for 2<<in.Align <= info.Width && !f.oneIn(4) {
			in.Align++
		}
		for _, t := range info.In[1:] {
			f.expr(t, depth)
		}
	case wasm.ImmI32, wasm.ImmI64, wasm.ImmF32, wasm.ImmF64:
		in.Bits = f.scalar(info.Out[0])
	case wasm.ImmV128:
		in.Vec = f.vector()
	case wasm.ImmFunc:
		in.Index = pick(f.generator, f.leaves...)
	default:
		f.bulkOperands(&in)
	}
	f.Instr(&in)
}

// shuffle returns lanes that move bytes alone or in groups, which compilers
// match with different instructions.
func (f *function) shuffle() (lanes [16]byte) {
	width := 1 << f.IntN(4)
	for i := range lanes {
		if i%width == 0 {
			lanes[i] = byte(width * f.IntN(32/width))
		} else {
			lanes[i] = lanes[i-1] + 1
		}
	}
	return lanes
}

// guardOperand mends the top operand if op could trap on it.
func (f *function) guardOperand(op wasm.Op) {
	name := op.String()
	divides := strings.Contains(name, ".div_") || strings.Contains(name, ".rem_")
	if !divides && !strings.Contains(name, ".trunc_f") || !f.guarded() {
		return
	}
	t := op.Info().In[0]
	x := f.variable(t)
	switch {
	case op == wasm.OpI32DivS: // -1 could overflow
		f.I32Const(2).Op(wasm.OpI32Or).I32Const(-2).Op(wasm.OpI32And)
	case op == wasm.OpI64DivS:
		f.I64Const(2).Op(wasm.OpI64Or).I64Const(-2).Op(wasm.OpI64And)
	case t == wasm.I32:
		f.LocalTee(x).LocalGet(x).Op(wasm.OpI32Eqz, wasm.OpI32Sub)
	case t == wasm.I64:
		f.LocalTee(x).LocalGet(x).Op(wasm.OpI64Eqz, wasm.OpI64ExtendI32U, wasm.OpI64Sub)
	case t == wasm.F32:
		f.Op(wasm.OpF32Abs).LocalTee(x).Zero(t).LocalGet(x).F32Const(math.Float32bits(1<<31)).Op(wasm.OpF32Lt, wasm.OpSelect)
	default:
		f.Op(wasm.OpF64Abs).LocalTee(x).Zero(t).LocalGet(x).F64Const(math.Float64bits(1<<31)).Op(wasm.OpF64Lt, wasm.OpSelect)
	}
}
