package wasm

import (
	"fmt"
	"iter"
	"strings"
)

// An Op names an instruction. Ops are dense enough to index an array.
type Op uint16

const (
	miscOps   Op = 0x100
	vectorOps Op = 0x200

	// NumOps is greater than every Op.
	NumOps = 0x300
)

// The first bytes of the opcodes that go on with a number.
const (
	prefixGC     = 0xfb
	prefixMisc   = 0xfc
	prefixVector = 0xfd
	prefixAtomic = 0xfe
)

// Ops yields every accepted instruction, in the order of their opcodes.
func Ops() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for op := range Op(NumOps) {
			if op.accepted() && !yield(op) {
				return
			}
		}
	}
}

func (op Op) accepted() bool { return op < NumOps && infos[op].Name != "" }

// Info describes the instruction. The result is shared: do not change it.
func (op Op) Info() *Info { return &infos[op] }

// String returns the instruction's name in the text format.
func (op Op) String() string {
	if !op.accepted() {
		return fmt.Sprintf("Op(%#x)", uint16(op))
	}
	return infos[op].Name
}

// Info describes an instruction.
type Info struct {
	Name string
	// In and Out are the types of the operands and results, unless Dynamic says
	// that they depend on the immediates or on the stack.
	In, Out []ValType
	Dynamic bool
	Imm     Imm
	// Width is the number of bytes that a load or store touches.
	Width uint8
	// Lanes is the number of lanes that [Instr.Lane] chooses from.
	Lanes uint8
}

// An Imm says which immediates an instruction has.
type Imm byte

// The forms of immediates, each with the fields of [Instr] that hold it.
const (
	ImmNone       Imm = iota
	ImmBlock          // Block
	ImmLabel          // Index
	ImmLabels         // Labels, and Index is the default
	ImmFunc           // Index
	ImmTypeTable      // Index is the type, and Table
	ImmTypes          // Type
	ImmRefType        // Type
	ImmLocal          // Index
	ImmGlobal         // Index
	ImmTable          // Table
	ImmTables         // Table is the destination, and Index the source
	ImmElem           // Index
	ImmElemTable      // Index is the segment, and Table
	ImmData           // Index
	ImmDataMemory     // Index is the segment; the memory is always 0
	ImmMemory         // none: the memory is always 0
	ImmMemories       // none: both memories are always 0
	ImmMemArg         // Align and MemOffset
	ImmMemLane        // Align, MemOffset and Lane
	ImmLane           // Lane
	ImmI32            // Bits, with the upper half zero
	ImmI64            // Bits
	ImmF32            // Bits, with the upper half zero
	ImmF64            // Bits
	ImmV128           // Vec
	ImmShuffle        // Vec
)

func dynamic(name string, imm Imm) Info { return Info{Name: name, Imm: imm, Dynamic: true} }

func plain(name, types string) Info { return fixed(name, types, ImmNone) }

func fixed(name, types string, imm Imm) Info {
	in, out, _ := strings.Cut(types, ">")
	return Info{Name: name, Imm: imm, In: sig(in), Out: sig(out)}
}

func access(name, types string, width uint8) Info {
	info := fixed(name, types, ImmMemArg)
	info.Width = width
	return info
}

func laneAccess(name, types string, width uint8) Info {
	info := fixed(name, types, ImmMemLane)
	info.Width, info.Lanes = width, 16/width
	return info
}

func lane(name, types string, lanes uint8) Info {
	info := fixed(name, types, ImmLane)
	info.Lanes = lanes
	return info
}

// sig expands one letter for each type: i and f are 32 bits wide, I and F are
// 64, v is a vector and r a funcref.
func sig(letters string) []ValType {
	types := make([]ValType, len(letters))
	for i, c := range letters {
		types[i] = [...]ValType{I32, I64, F32, F64, V128, FuncRef}[strings.IndexRune("iIfFvr", c)]
	}
	return types
}
