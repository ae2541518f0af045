package wasm

import "math/bits"

// Code builds a sequence of instructions. Its zero value is empty, and its
// methods chain:
//
//	body := new(Code).LocalGet(0).I32Const(1).Op(OpI32Add).End().Bytes()
type Code struct {
	b []byte
}

// Bytes returns the instructions so far.
func (c *Code) Bytes() []byte { return c.b }

// Len returns the number of bytes so far.
func (c *Code) Len() int { return len(c.b) }

// Reset empties c and reuses its memory, which Bytes may have given out.
func (c *Code) Reset() { c.b = c.b[:0] }

// Raw adds instructions that are already encoded.
func (c *Code) Raw(code []byte) *Code {
	c.b = append(c.b, code...)
	return c
}

// Instr adds any instruction.
func (c *Code) Instr(in *Instr) *Code {
	c.b = AppendInstr(c.b, in)
	return c
}

// Op adds instructions whose immediates, if they have any, are all zero.
func (c *Code) Op(ops ...Op) *Code {
	for _, op := range ops {
		c.Instr(&Instr{Op: op})
	}
	return c
}

// Index adds an instruction whose immediate is [Instr.Index].
func (c *Code) Index(op Op, index uint32) *Code { return c.Instr(&Instr{Op: op, Index: index}) }

// Table adds an instruction whose immediate is [Instr.Table].
func (c *Code) Table(op Op, table uint32) *Code { return c.Instr(&Instr{Op: op, Table: table}) }

// Lane adds an instruction whose immediate is [Instr.Lane].
func (c *Code) Lane(op Op, lane uint8) *Code { return c.Instr(&Instr{Op: op, Lane: lane}) }

// Mem adds a load or a store, with its natural alignment.
func (c *Code) Mem(op Op, offset uint32) *Code {
	return c.Instr(&Instr{Op: op, Align: op.Info().maxAlign(), MemOffset: offset})
}

func (info *Info) maxAlign() uint32 { return uint32(bits.TrailingZeros8(info.Width)) }

// Block adds a block.
func (c *Code) Block(t BlockType) *Code { return c.Instr(&Instr{Op: OpBlock, Block: t}) }

// Loop adds a loop.
func (c *Code) Loop(t BlockType) *Code { return c.Instr(&Instr{Op: OpLoop, Block: t}) }

// If adds an if.
func (c *Code) If(t BlockType) *Code { return c.Instr(&Instr{Op: OpIf, Block: t}) }

// Else adds an else.
func (c *Code) Else() *Code { return c.Op(OpElse) }

// End adds an end.
func (c *Code) End() *Code { return c.Op(OpEnd) }

// Br adds a br.
func (c *Code) Br(label uint32) *Code { return c.Index(OpBr, label) }

// BrIf adds a br_if.
func (c *Code) BrIf(label uint32) *Code { return c.Index(OpBrIf, label) }

// BrTable adds a br_table.
func (c *Code) BrTable(labels []uint32, otherwise uint32) *Code {
	return c.Instr(&Instr{Op: OpBrTable, Labels: labels, Index: otherwise})
}

// Call adds a call.
func (c *Code) Call(fn uint32) *Code { return c.Index(OpCall, fn) }

// CallIndirect adds a call_indirect.
func (c *Code) CallIndirect(typ, table uint32) *Code {
	return c.Instr(&Instr{Op: OpCallIndirect, Index: typ, Table: table})
}

// LocalGet adds a local.get.
func (c *Code) LocalGet(local uint32) *Code { return c.Index(OpLocalGet, local) }

// LocalSet adds a local.set.
func (c *Code) LocalSet(local uint32) *Code { return c.Index(OpLocalSet, local) }

// LocalTee adds a local.tee.
func (c *Code) LocalTee(local uint32) *Code { return c.Index(OpLocalTee, local) }

// GlobalGet adds a global.get.
func (c *Code) GlobalGet(global uint32) *Code { return c.Index(OpGlobalGet, global) }

// GlobalSet adds a global.set.
func (c *Code) GlobalSet(global uint32) *Code { return c.Index(OpGlobalSet, global) }

// I32Const adds an i32.const.
func (c *Code) I32Const(v int32) *Code { return c.Instr(&Instr{Op: OpI32Const, Bits: uint64(v)}) }

// I64Const adds an i64.const.
func (c *Code) I64Const(v int64) *Code { return c.Instr(&Instr{Op: OpI64Const, Bits: uint64(v)}) }

// F32Const adds an f32.const. It takes bits, which keep a NaN's payload.
func (c *Code) F32Const(bits uint32) *Code {
	return c.Instr(&Instr{Op: OpF32Const, Bits: uint64(bits)})
}

// F64Const adds an f64.const. It takes bits, which keep a NaN's payload.
func (c *Code) F64Const(bits uint64) *Code { return c.Instr(&Instr{Op: OpF64Const, Bits: bits}) }

// V128Const adds a v128.const.
func (c *Code) V128Const(v [16]byte) *Code { return c.Instr(&Instr{Op: OpV128Const, Vec: v}) }

// Zero adds the zero or null of a type.
func (c *Code) Zero(t ValType) *Code {
	switch t {
	case I32:
		return c.Op(OpI32Const)
	case I64:
		return c.Op(OpI64Const)
	case F32:
		return c.Op(OpF32Const)
	case F64:
		return c.Op(OpF64Const)
	case V128:
		return c.Op(OpV128Const)
	default:
		return c.Instr(&Instr{Op: OpRefNull, Type: t})
	}
}
