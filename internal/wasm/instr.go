package wasm

import "encoding/binary"

// An Instr is one instruction. The [Imm] of its Op says which fields are in use;
// the others are zero.
type Instr struct {
	Op Op
	// Type is that of a typed select or a ref.null.
	Type ValType
	Lane uint8
	// Offset is where the instruction starts in the module as shipped.
	Offset uint32
	// Index is a label, function, type, local, global or segment, or the source
	// of a table.copy.
	Index uint32
	Table uint32
	// Align is the base-2 logarithm of the alignment that an access expects.
	Align     uint32
	MemOffset uint32
	Block     BlockType
	// Bits is a scalar constant.
	Bits uint64
	// Vec is a vector constant, or the lanes of a shuffle.
	Vec [16]byte
	// Labels are the targets of a br_table, without its default. A decoder
	// reuses their memory for its next br_table.
	Labels []uint32
}

// A Decoder reads instructions one by one, without validating them. It
// allocates only to hold the longest br_table that it has met.
type Decoder struct {
	// Instr is the instruction that Next last read.
	Instr Instr

	r      Reader
	labels []uint32
}

// NewDecoder returns a Decoder of code that starts at offset in its module.
func NewDecoder(code []byte, offset uint32) *Decoder {
	return &Decoder{r: Reader{b: code, base: int(offset)}}
}

// Reset makes d read other code.
func (d *Decoder) Reset(code []byte, offset uint32) { d.r = Reader{b: code, base: int(offset)} }

// Next reads an instruction. It returns false at the end, or on an error.
func (d *Decoder) Next() bool {
	if d.r.Len() == 0 {
		return false
	}
	d.r.instr(&d.Instr, &d.labels)
	return d.r.err == nil
}

// Err returns the error that stopped Next, if any.
func (d *Decoder) Err() error { return d.r.err }

// instr reads an instruction into in, keeping a br_table's labels in *labels.
func (r *Reader) instr(in *Instr, labels *[]uint32) {
	*in = Instr{}
	in.Offset = uint32(r.Offset())
	if r.pos < len(r.b) && infos[r.b[r.pos]].Name != "" {
		in.Op = Op(r.b[r.pos])
		r.pos++
	} else {
		in.Op = r.longOpcode()
	}
	switch infos[in.Op].Imm {
	case ImmNone:
	case ImmLabel, ImmFunc, ImmLocal, ImmGlobal, ImmElem, ImmData:
		in.Index = r.U32()
	case ImmBlock:
		in.Block = r.blockType()
	case ImmLabels:
		*labels = (*labels)[:0]
		for range r.Count() {
			*labels = append(*labels, r.U32())
		}
		in.Labels, in.Index = *labels, r.U32()
	case ImmTypeTable, ImmElemTable:
		in.Index, in.Table = r.U32(), r.U32()
	case ImmTypes:
		if n := r.U32(); n != 1 {
			r.Failf("select must have one type, not %d", n)
		}
		in.Type = r.ValType()
	case ImmRefType:
		in.Type = r.heapType()
	case ImmTable:
		in.Table = r.U32()
	case ImmTables:
		in.Table, in.Index = r.U32(), r.U32()
	case ImmDataMemory:
		in.Index = r.U32()
		r.memoryIndex()
	case ImmMemory:
		r.memoryIndex()
	case ImmMemories:
		r.memoryIndex()
		r.memoryIndex()
	case ImmMemArg:
		r.memArg(in)
	case ImmMemLane:
		r.memArg(in)
		in.Lane = r.Byte()
	case ImmLane:
		in.Lane = r.Byte()
	case ImmI32:
		in.Bits = uint64(uint32(r.S32()))
	case ImmI64:
		in.Bits = uint64(r.S64())
	case ImmF32:
		in.Bits = r.littleEndian(4)
	case ImmF64:
		in.Bits = r.littleEndian(8)
	case ImmV128, ImmShuffle:
		copy(in.Vec[:], r.Take(len(in.Vec)))
	}
}

// longOpcode reads an opcode that has a prefix, or refuses one that is off.
func (r *Reader) longOpcode() Op {
	first := r.Byte()
	if first < prefixGC || first > prefixAtomic {
		r.refuse(opcodeFeature(first, 0), "opcode", first)
		return OpUnreachable
	}
	sub := r.U32()
	switch {
	case first == prefixMisc && sub < 0x100 && (miscOps + Op(sub)).accepted():
		return miscOps + Op(sub)
	case first == prefixVector && sub < 0x100 && (vectorOps + Op(sub)).accepted():
		return vectorOps + Op(sub)
	case opcodeFeature(first, sub) != "":
		r.off(opcodeFeature(first, sub))
	default:
		r.Failf("unknown opcode 0x%02x 0x%02x", first, sub)
	}
	return OpUnreachable
}

func (r *Reader) memoryIndex() {
	if r.Byte() != 0 {
		r.off(multiMemory)
	}
}

func (r *Reader) memArg(in *Instr) {
	const namesMemory = 64 // a flag: an index of a memory follows
	in.Align = r.U32()
	if namesMemory <= in.Align && in.Align < 2*namesMemory {
		r.off(multiMemory)
	}
	in.MemOffset = r.U32()
}

func (r *Reader) littleEndian(size int) uint64 {
	var b [8]byte
	copy(b[:], r.Take(size))
	return binary.LittleEndian.Uint64(b[:])
}

// AppendInstr appends the canonical encoding of in, which pads no number.
func AppendInstr(b []byte, in *Instr) []byte {
	switch {
	case in.Op >= vectorOps:
		b = AppendU32(append(b, prefixVector), uint32(in.Op-vectorOps))
	case in.Op >= miscOps:
		b = AppendU32(append(b, prefixMisc), uint32(in.Op-miscOps))
	default:
		b = append(b, byte(in.Op))
	}
	switch infos[in.Op].Imm {
	case ImmLabel, ImmFunc, ImmLocal, ImmGlobal, ImmElem, ImmData:
		return AppendU32(b, in.Index)
	case ImmBlock:
		return AppendS64(b, int64(in.Block))
	case ImmLabels:
		return AppendU32(AppendVec(b, in.Labels, AppendU32), in.Index)
	case ImmTypeTable, ImmElemTable:
		return AppendU32(AppendU32(b, in.Index), in.Table)
	case ImmTypes:
		return append(b, 1, byte(in.Type))
	case ImmRefType:
		return append(b, byte(in.Type))
	case ImmTable:
		return AppendU32(b, in.Table)
	case ImmTables:
		return AppendU32(AppendU32(b, in.Table), in.Index)
	case ImmDataMemory:
		return append(AppendU32(b, in.Index), 0)
	case ImmMemory:
		return append(b, 0)
	case ImmMemories:
		return append(b, 0, 0)
	case ImmMemArg:
		return AppendU32(AppendU32(b, in.Align), in.MemOffset)
	case ImmMemLane:
		return append(AppendU32(AppendU32(b, in.Align), in.MemOffset), in.Lane)
	case ImmLane:
		return append(b, in.Lane)
	case ImmI32:
		return AppendS64(b, int64(int32(in.Bits)))
	case ImmI64:
		return AppendS64(b, int64(in.Bits))
	case ImmF32:
		return binary.LittleEndian.AppendUint32(b, uint32(in.Bits))
	case ImmF64:
		return binary.LittleEndian.AppendUint64(b, in.Bits)
	case ImmV128, ImmShuffle:
		return append(b, in.Vec[:]...)
	default:
		return b
	}
}
