package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// Go and wasm pass values in slots of 64 bits. A narrower value is extended with
// zeros, and a vector takes two slots, the low half first.

// slots returns the types of the slots that hold the given values.
func slots(types []wasm.ValType) []wasm.ValType {
	out := make([]wasm.ValType, 0, len(types))
	for _, t := range types {
		switch {
		case t.IsRef():
			out = append(out, t)
		case t == wasm.V128:
			out = append(out, wasm.I64, wasm.I64)
		default:
			out = append(out, wasm.I64)
		}
	}
	return out
}

// toSlots pushes the slots for values that are in locals.
func (a *assembler) toSlots(types []wasm.ValType, locals []uint32) {
	for i, t := range types {
		a.LocalGet(locals[i])
		switch t {
		case wasm.I32:
			a.Op(wasm.OpI64ExtendI32U)
		case wasm.F32:
			a.Op(wasm.OpI32ReinterpretF32, wasm.OpI64ExtendI32U)
		case wasm.F64:
			a.Op(wasm.OpI64ReinterpretF64)
		case wasm.V128:
			a.Lane(wasm.OpI64x2ExtractLane, 0).LocalGet(locals[i]).Lane(wasm.OpI64x2ExtractLane, 1)
		}
	}
}

// fromSlots pushes the values for slots that are in locals.
func (a *assembler) fromSlots(types []wasm.ValType, locals []uint32) {
	for _, t := range types {
		a.LocalGet(locals[0])
		switch locals = locals[1:]; t {
		case wasm.I32:
			a.Op(wasm.OpI32WrapI64)
		case wasm.F32:
			a.Op(wasm.OpI32WrapI64, wasm.OpF32ReinterpretI32)
		case wasm.F64:
			a.Op(wasm.OpF64ReinterpretI64)
		case wasm.V128:
			a.Op(wasm.OpI64x2Splat).LocalGet(locals[0]).Lane(wasm.OpI64x2ReplaceLane, 1)
			locals = locals[1:]
		}
	}
}

// firstLocals returns the indices of the first n locals.
func firstLocals(n int) []uint32 {
	locals := make([]uint32, n)
	for i := range locals {
		locals[i] = uint32(i)
	}
	return locals
}

func i64s(n int) []wasm.ValType { return slices.Repeat([]wasm.ValType{wasm.I64}, n) }
