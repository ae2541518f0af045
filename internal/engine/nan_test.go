package engine_test

import (
	"math"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestNaNs(t *testing.T) {
	const (
		odd32 = 0xffa00001 // negative, signalling, and with a payload
		odd64 = 0xfff4000000000001
		sign  = 1 << 63
	)
	// Each is given odd64 in local 0, and 1 in local 1. Locals 2 and 3 are an f64 and a
	// vector. Each leaves an f64.
	x := func() *wasm.Code { return code().LocalGet(0) }
	sum := func(c *wasm.Code) *wasm.Code { return c.LocalGet(0).LocalGet(0).Op(wasm.OpF64Add) }
	sums := func() *wasm.Code { return x().Op(wasm.OpF64x2Splat).LocalTee(3).LocalGet(3).Op(wasm.OpF64x2Add) }
	singles := func() *wasm.Code { return code().F32Const(odd32).Op(wasm.OpF32x4Splat, wasm.OpF32x4Sqrt) }
	maybe := func(not bool) *wasm.Code {
		c := x().LocalSet(2).LocalGet(1)
		if not {
			c.Op(wasm.OpI32Eqz)
		}
		return sum(c.If(void)).LocalSet(2).End().LocalGet(2)
	}
	widen := []wasm.Op{wasm.OpI32ReinterpretF32, wasm.OpI64ExtendI32U, wasm.OpF64ReinterpretI64}
	tests := []struct {
		name string
		body *wasm.Code
		want uint64
	}{
		{"a move keeps bits", x().LocalSet(2).LocalGet(2), odd64},
		{"neg keeps bits", x().Op(wasm.OpF64Neg), odd64 &^ sign},
		{"copysign keeps bits", x().F64Const(0).Op(wasm.OpF64Copysign), odd64 &^ sign},
		{"a result", sum(code()), nan64},
		{"zero over zero", code().F64Const(0).LocalGet(2).Op(wasm.OpF64Div), nan64},
		{"min", x().F64Const(0).Op(wasm.OpF64Min), nan64},
		{"rounding", x().Op(wasm.OpF64Nearest), nan64},
		{"promote", code().F32Const(odd32).Op(wasm.OpF64PromoteF32), nan64},
		{"demote", x().Op(wasm.OpF32DemoteF64).Op(widen...), nan32},
		{"negated", sum(code()).Op(wasm.OpF64Neg), nan64 | sign},
		{"its sign", sum(code().F64Const(math.Float64bits(1))).Op(wasm.OpF64Copysign), math.Float64bits(1)},
		{"stored", sum(consts(0)).Mem(wasm.OpF64Store, 0).I32Const(0).Mem(wasm.OpF64Load, 0), nan64},
		{"in a global", sum(code()).GlobalSet(0).GlobalGet(0), nan64},
		{"an argument", sum(code()).Call(0), nan64},
		{"out of a block", sum(code().Block(wasm.BlockOf(f64))).LocalGet(1).BrIf(0).End(), nan64},
		{"selected", sum(code()).LocalGet(0).LocalGet(1).Op(wasm.OpSelect), nan64},
		{"not selected", sum(x()).LocalGet(1).Op(wasm.OpSelect), odd64},
		{"replaced on one path", maybe(false), nan64},
		{"kept on the other", maybe(true), odd64},
		{"carried round a loop", x().LocalSet(2).Loop(void).LocalGet(2).GlobalSet(0).LocalGet(2).Op(wasm.OpF64Sqrt).LocalSet(2).
			LocalGet(1).I32Const(0).LocalSet(1).BrIf(0).End().GlobalGet(0), nan64},
		{"a lane", sums().Lane(wasm.OpF64x2ExtractLane, 1), nan64},
		{"lanes as integers", sums().Op(wasm.OpV128Not, wasm.OpV128Not).Lane(wasm.OpF64x2ExtractLane, 0), nan64},
		{"narrow lanes", singles().Lane(wasm.OpF64x2ExtractLane, 0), nan32<<32 | nan32},
		{"lanes at the other width", singles().Zero(v128).Op(wasm.OpF64x2Add).Lane(wasm.OpF64x2ExtractLane, 0), nan32<<32 | nan32},
		{"pmin keeps bits", x().Op(wasm.OpF64x2Splat).Zero(v128).Op(wasm.OpF64x2Pmin).Lane(wasm.OpF64x2ExtractLane, 0), odd64},
	}
	m := newModule().memory(1).global(f64).fn(sig(types{f64}, f64), x())
	for _, test := range tests {
		m.fn(sig(types{f64, i32}, f64), test.body, locals(1, f64), locals(1, v128))
	}
	// Following this many locals through this many blocks would be too slow.
	crowd := repeat(sum(code()).LocalSet(2), 100, func(c *wasm.Code, _ uint32) { c.Block(void).End() })
	repeat(crowd, 20, func(c *wasm.Code, _ uint32) { c.LocalGet(1).LocalSet(1) }) // and they need some fuel
	m.fn(sig(types{f64, i32}, f64), crowd.LocalGet(2), locals(500, f64))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		for i, test := range tests {
			if got := r.run(1+i, odd64, 1); got != test.want {
				t.Errorf("%s: got %#x, want %#x", test.name, got, test.want)
			}
		}
		if got := r.run(1+len(tests), odd64, 1); got != nan64 {
			t.Errorf("among many locals: got %#x", got)
		}
	})
}
