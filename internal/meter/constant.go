package meter

import (
	"encoding/binary"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A constant is the value of a constant expression. The host supplies no globals,
// so every one is known before anything runs, and an immutable global needs no
// storage.
type constant struct {
	// op is the instruction that makes the value: a const, ref.null or ref.func.
	op wasm.Op
	// bits is a number, and high the upper half of a vector.
	bits, high uint64
	fn         wasm.Extern
}

// evaluateGlobals fills in u.constants.
func (p *program) evaluateGlobals(u *unit) {
	for _, x := range u.imports {
		if x.Kind == wasm.KindGlobal {
			u.constants = append(u.constants, p.units[x.Unit].constants[x.Index])
		}
	}
	for _, g := range u.module.Globals {
		u.constants = append(u.constants, u.evaluate(g.Init))
	}
}

func (u *unit) evaluate(e wasm.Expr) constant {
	stack := make([]constant, 0, 4)
	var d wasm.Decoder
	for d.Reset(e, 0); d.Next() && d.Instr.Op != wasm.OpEnd; {
		switch in := &d.Instr; in.Op {
		case wasm.OpGlobalGet, wasm.OpRefFunc, wasm.OpRefNull:
			stack = append(stack, u.reference(wasm.Ref{Op: in.Op, Index: in.Index}))
		case wasm.OpV128Const:
			stack = append(stack, constant{op: in.Op, bits: binary.LittleEndian.Uint64(in.Vec[:]), high: binary.LittleEndian.Uint64(in.Vec[8:])})
		case wasm.OpI32Const, wasm.OpI64Const, wasm.OpF32Const, wasm.OpF64Const:
			stack = append(stack, constant{op: in.Op, bits: in.Bits})
		default:
			top := len(stack) - 1
			stack[top-1].apply(in.Op, stack[top].bits)
			stack = stack[:top]
		}
	}
	return stack[0]
}

// reference evaluates a global.get, ref.func or ref.null.
func (u *unit) reference(r wasm.Ref) constant {
	switch r.Op {
	case wasm.OpGlobalGet:
		return u.constants[r.Index]
	case wasm.OpRefFunc:
		return constant{op: r.Op, fn: u.extern(wasm.KindFunc, r.Index)}
	}
	return constant{op: wasm.OpRefNull}
}

// apply does the arithmetic of an extended constant expression.
func (c *constant) apply(op wasm.Op, operand uint64) {
	switch op {
	case wasm.OpI32Add, wasm.OpI64Add:
		c.bits += operand
	case wasm.OpI32Sub, wasm.OpI64Sub:
		c.bits -= operand
	case wasm.OpI32Mul, wasm.OpI64Mul:
		c.bits *= operand
	}
	if c.op == wasm.OpI32Const {
		c.bits = uint64(uint32(c.bits))
	}
}

// instr returns the instruction for a value of type t that is not a function.
func (c constant) instr(t wasm.ValType) wasm.Instr {
	switch c.op {
	case wasm.OpRefNull:
		return wasm.Instr{Op: c.op, Type: t}
	case wasm.OpV128Const:
		return wasm.Instr{Op: c.op, Vec: vector(c.bits, c.high)}
	}
	return wasm.Instr{Op: c.op, Bits: c.bits}
}

func vector(low, high uint64) (v [16]byte) {
	binary.LittleEndian.PutUint64(v[:], low)
	binary.LittleEndian.PutUint64(v[8:], high)
	return v
}
