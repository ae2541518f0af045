package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// Bugs is a set of the ways in which wazero 1.12.0's compilers give wrong results.
// Each has a test that fails when wazero no longer has it.
type Bugs uint8

const (
	// AMD64Registers is a bug of the register allocator. Some instructions become
	// several machine instructions that change a temporary in place. If an operand has
	// to be loaded in the middle, into the register where later code wants it, the
	// temporary is thrown out and comes back without the change.
	AMD64Registers Bugs = 1 << iota
	// ARM64Registers is the same bug, which there reaches other instructions.
	ARM64Registers
	// MaskCompare is a bug on both. A branch on a comparison of zero with the
	// result of an `and` takes its flags from the `and`, which is right only for
	// equality and for some of the orderings.
	MaskCompare
	// TailJump is a bug on arm64, and a way out of the sandbox. Where registers are
	// short, an indirect tail call keeps its target in one that is then restored to
	// what the caller had in it.
	TailJump
)

// BugsOf returns the bugs of the compiler for a GOARCH.
func BugsOf(arch string) Bugs {
	switch arch {
	case "amd64":
		return AMD64Registers | MaskCompare
	case "arm64":
		return ARM64Registers | MaskCompare | TailJump
	}
	return 0
}

// workAround writes code that does what in does, or returns false if in itself will do.
// It may have written code that changes in's operands for equal ones.
func (e *emitter) workAround(in *instr) bool {
	return e.group.Workarounds&AMD64Registers != 0 && e.workAroundAMD64(in) || e.group.Workarounds&ARM64Registers != 0 && e.workAroundARM64(in)
}

func (e *emitter) workAroundAMD64(in *instr) bool {
	switch in.Op {
	case wasm.OpSelect, wasm.OpSelectTyped:
		if !isFloat(in.Type) {
			return false
		}
		e.selectFloat(in.Type)
	case wasm.OpV128Bitselect:
		e.bitselect()
	case wasm.OpF32Copysign:
		v := e.spill(in.Op.Info().In)
		e.LocalGet(v[0]).Op(wasm.OpI32ReinterpretF32).I32Const(1<<31 - 1).Op(wasm.OpI32And)
		e.LocalGet(v[1]).Op(wasm.OpI32ReinterpretF32).I32Const(-1<<31).Op(wasm.OpI32And, wasm.OpI32Or, wasm.OpF32ReinterpretI32)
	case wasm.OpF64Copysign:
		v := e.spill(in.Op.Info().In)
		e.LocalGet(v[0]).Op(wasm.OpI64ReinterpretF64).I64Const(1<<63 - 1).Op(wasm.OpI64And)
		e.LocalGet(v[1]).Op(wasm.OpI64ReinterpretF64).I64Const(-1<<63).Op(wasm.OpI64And, wasm.OpI64Or, wasm.OpF64ReinterpretI64)
	case wasm.OpF64x2ReplaceLane:
		e.Op(wasm.OpI64ReinterpretF64).Lane(wasm.OpI64x2ReplaceLane, in.Lane)
	case wasm.OpI64x2Abs:
		v, sign := e.scratch(wasm.V128, 0), e.scratch(wasm.V128, 1)
		e.LocalTee(v).Zero(wasm.V128).Op(wasm.OpI64x2LtS).LocalTee(sign).LocalGet(v).Op(wasm.OpV128Xor).LocalGet(sign).Op(wasm.OpI64x2Sub)
	case wasm.OpI64x2Mul, wasm.OpI8x16Popcnt, wasm.OpF32x4Min, wasm.OpF32x4Max, wasm.OpF64x2Min, wasm.OpF64x2Max,
		wasm.OpF32x4ConvertI32x4U, wasm.OpF64x2ConvertLowI32x4U, wasm.OpF32ConvertI64U, wasm.OpF64ConvertI64U,
		wasm.OpI32Clz, wasm.OpI32Ctz, wasm.OpI64Clz, wasm.OpI64Ctz: // these four on CPUs without BMI
		e.copyOperands(in.Op)
		return false
	default:
		return false
	}
	return true
}

func (e *emitter) workAroundARM64(in *instr) bool {
	switch in.Op {
	case wasm.OpI32RemS, wasm.OpI32RemU, wasm.OpI64RemS, wasm.OpI64RemU:
		e.remainder(in.Op)
	case wasm.OpI64x2Bitmask:
		v := e.scratch(wasm.V128, 0)
		e.LocalTee(v).Lane(wasm.OpI32x4ExtractLane, 1).I32Const(31).Op(wasm.OpI32ShrU)
		e.LocalGet(v).Lane(wasm.OpI32x4ExtractLane, 3).I32Const(31).Op(wasm.OpI32ShrU).I32Const(1).Op(wasm.OpI32Shl, wasm.OpI32Or)
	case wasm.OpF32x4ReplaceLane:
		e.Op(wasm.OpI32ReinterpretF32).Lane(wasm.OpI32x4ReplaceLane, in.Lane)
	case wasm.OpF64x2ReplaceLane:
		e.Op(wasm.OpI64ReinterpretF64).Lane(wasm.OpI64x2ReplaceLane, in.Lane)
	case wasm.OpI8x16NarrowI16x8S, wasm.OpI8x16NarrowI16x8U, wasm.OpI16x8NarrowI32x4S, wasm.OpI16x8NarrowI32x4U, wasm.OpI64x2Mul:
		e.copyOperands(in.Op)
		return false
	default:
		return false
	}
	return true
}

// copyOperands makes an instruction safe that reads its operands late: no later code
// wants a value that was made only for it.
func (e *emitter) copyOperands(op wasm.Op) {
	types := op.Info().In
	for i, local := range e.spill(types) {
		e.LocalGet(local)
		e.opaqueCopy(types[i])
	}
}

// opaqueCopy replaces the integer or vector on the stack with an equal one that the
// engine takes for a new value.
func (e *emitter) opaqueCopy(t wasm.ValType) {
	switch t {
	case wasm.I32:
		e.I32Const(0).Op(wasm.OpI32Or)
	case wasm.I64:
		e.I64Const(0).Op(wasm.OpI64Or)
	default:
		v := e.scratch(t, 2)
		e.LocalTee(v).LocalGet(v).Op(wasm.OpV128Or)
	}
}

func (e *emitter) selectFloat(t wasm.ValType) {
	if t == wasm.V128 {
		e.Op(wasm.OpI32Eqz).I32Const(1).Op(wasm.OpI32Sub, wasm.OpI32x4Splat)
		e.bitselect()
		return
	}
	toBits, fromBits := wasm.OpI32ReinterpretF32, wasm.OpF32ReinterpretI32
	if t == wasm.F64 {
		toBits, fromBits = wasm.OpI64ReinterpretF64, wasm.OpF64ReinterpretI64
	}
	v := e.spill([]wasm.ValType{t, wasm.I32})
	e.Op(toBits).LocalGet(v[0]).Op(toBits).LocalGet(v[1]).Op(wasm.OpSelect, fromBits)
}

func (e *emitter) bitselect() {
	v := e.spill([]wasm.ValType{wasm.V128, wasm.V128})
	e.LocalGet(v[1]).Op(wasm.OpV128And).LocalGet(v[0]).LocalGet(v[1]).Op(wasm.OpV128Andnot, wasm.OpV128Or)
}

// remainder writes x - y*(x/y).
func (e *emitter) remainder(op wasm.Op) {
	t := op.Info().Out[0]
	constant, equal, multiply, subtract := wasm.OpI32Const, wasm.OpI32Eq, wasm.OpI32Mul, wasm.OpI32Sub
	minusOne := uint64(1<<32 - 1)
	if t == wasm.I64 {
		constant, equal, multiply, subtract = wasm.OpI64Const, wasm.OpI64Eq, wasm.OpI64Mul, wasm.OpI64Sub
		minusOne = 1<<64 - 1
	}
	v := e.spill(op.Info().In)
	x, y := v[0], v[1]
	if op == wasm.OpI32RemS || op == wasm.OpI64RemS {
		// Dividing by -1 can overflow. Dividing by 1 leaves the same remainder.
		e.Instr(&wasm.Instr{Op: constant, Bits: 1}).LocalGet(y)
		e.LocalGet(y).Instr(&wasm.Instr{Op: constant, Bits: minusOne}).Op(equal, wasm.OpSelect).LocalSet(y)
	}
	divide := op - (wasm.OpI32RemS - wasm.OpI32DivS)
	e.LocalGet(x).LocalGet(x).LocalGet(y).Op(divide).LocalGet(y).Op(multiply, subtract)
}

// hideMasks marks each `and` that [MaskCompare] could affect.
func hideMasks(b *body) {
	// A value is known by the instruction that computed it, if the engine can see
	// that this is so: it looks through locals, and through shifts by nothing.
	const unknown = -1
	var stack []int
	inLocal := make([]int, len(b.locals)) // one more than the instruction
	for i := range b.code {
		in := &b.code[i]
		operands, pushed := stack[in.base:], i
		switch op := in.Op; {
		case op == wasm.OpBlock:
			continue // its parameters stay as they are
		case op == wasm.OpLocalGet:
			pushed = inLocal[in.Index] - 1
		case op == wasm.OpLocalSet || op == wasm.OpLocalTee:
			pushed = operands[0]
			inLocal[in.Index] = pushed + 1
		case wasm.OpI32Shl <= op && op <= wasm.OpI32ShrU || wasm.OpI64Shl <= op && op <= wasm.OpI64ShrU:
			pushed = operands[0]
		case wasm.OpI32LtS <= op && op <= wasm.OpI32GeU || wasm.OpI64LtS <= op && op <= wasm.OpI64GeU:
			for side, at := range operands {
				if at == unknown || b.code[at].Op != wasm.OpI32And && b.code[at].Op != wasm.OpI64And {
					continue
				}
				// Anything but a constant just before might turn out to be zero.
				last := &b.code[i-1]
				if side == 1 || last.Op != wasm.OpI32Const && last.Op != wasm.OpI64Const || last.Bits == 0 {
					b.code[at].opaque = true
				}
			}
		}
		stack = stack[:in.base]
		for range in.pushes {
			stack = append(stack, pushed)
		}
	}
}
