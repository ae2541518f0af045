package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// The positive canonical NaNs.
const (
	nan32 = 0x7fc00000
	nan64 = 0x7ff8000000000000
)

// canonicalize replaces the NaNs in the value that an instruction has just pushed.
func (e *emitter) canonicalize(in *instr) {
	t := e.pushedType(in)
	v := e.scratch(t, 0)
	e.LocalTee(v)
	switch {
	case t == wasm.V128:
		ordered, nans := wasm.OpF32x4Eq, vector(nan32<<32|nan32, nan32<<32|nan32)
		if in.nans == arithmetic64 {
			ordered, nans = wasm.OpF64x2Eq, vector(nan64, nan64)
		}
		mask := e.scratch(t, 1)
		e.LocalGet(v).Op(ordered).LocalTee(mask).LocalGet(v).Op(wasm.OpV128And)
		e.V128Const(nans).LocalGet(mask).Op(wasm.OpV128Andnot, wasm.OpV128Or)
	case e.loops > 0:
		// A branch that always goes one way adds nothing to a chain of arithmetic. wazero
		// would not join it to a negated comparison, so the first arm is the empty one.
		if t == wasm.F32 {
			e.LocalGet(v).Op(wasm.OpF32Ge).If(wasm.Void).Else().F32Const(nan32)
		} else {
			e.LocalGet(v).Op(wasm.OpF64Ge).If(wasm.Void).Else().F64Const(nan64)
		}
		e.LocalSet(v).End().LocalGet(v)
	// Elsewhere a select is better, since each branch slows compiling. It is one of
	// integers because of [AMD64Registers].
	case t == wasm.F32:
		e.Op(wasm.OpI32ReinterpretF32).I32Const(nan32).LocalGet(v).LocalGet(v).Op(wasm.OpF32Ge, wasm.OpSelect, wasm.OpF32ReinterpretI32)
	default:
		e.Op(wasm.OpI64ReinterpretF64).I64Const(nan64).LocalGet(v).LocalGet(v).Op(wasm.OpF64Ge, wasm.OpSelect, wasm.OpF64ReinterpretI64)
	}
}
