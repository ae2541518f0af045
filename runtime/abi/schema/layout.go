package schema

import "slices"

// A Core is a core WebAssembly number type. Its value is its binary encoding.
type Core byte

// The core types that values flatten to.
const (
	CoreI32 Core = 0x7f
	CoreI64 Core = 0x7e
	CoreF32 Core = 0x7d
	CoreF64 Core = 0x7c
)

// The canonical ABI's limits.
const (
	// MaxFlatParams is how many core values may carry a function's parameters
	// before they move to memory.
	MaxFlatParams = 16
	// MaxFlatResults is the same for its result.
	MaxFlatResults = 1
	// MaxSize is one more than the largest size of a type, string or list.
	MaxSize = 1 << 28
)

// Contents says what occurs anywhere inside a type.
type Contents uint8

// What a type may contain.
const (
	Pointers Contents = 1 << iota // a string or a list
	Owns
	Borrows
	Floats

	Handles = Owns | Borrows
)

type layout struct {
	size     uint32
	align    uint32
	offsets  []uint32 // of each field, or of the payload alone
	flat     []Core   // nil past MaxFlatParams
	contents Contents
	depth    int
	packed   bool
	floats   uint64 // if packed
}

// Size returns the bytes that a value takes in memory. It stops at [MaxSize],
// which no valid type reaches.
func (t *Type) Size() uint32 { return t.size }

// Align returns a value's alignment in memory.
func (t *Type) Align() uint32 { return t.align }

// Offset returns where field i lies in a record or tuple, or where the payload
// of any case lies.
func (t *Type) Offset(i int) uint32 {
	if t.HasCases() {
		return t.offsets[0]
	}
	return t.offsets[i]
}

// TagSize returns the bytes taken by the number of a value's case.
func (t *Type) TagSize() uint32 {
	switch n := len(t.fields); {
	case n <= 1<<8:
		return 1
	case n <= 1<<16:
		return 2
	}
	return 4
}

// Flat returns the core values that carry the type outside memory, and false
// if it needs more than [MaxFlatParams]. The caller must not change them.
func (t *Type) Flat() ([]Core, bool) { return t.flat, t.flat != nil }

// Contains reports whether any of c occurs in the type.
func (t *Type) Contains(c Contents) bool { return t.contents&c != 0 }

// Depth returns how deeply the type nests: 1 for a primitive.
func (t *Type) Depth() int { return t.depth }

// Packed reports whether the type is a number, or a small record or tuple of
// nothing but numbers with no padding, so that any bytes are a value of it. Bit
// n of floats is set if its nth four bytes hold a float's exponent.
func (t *Type) Packed() (floats uint64, ok bool) { return t.floats, t.packed }

func build(t Type) *Type {
	for _, f := range t.fields {
		t.include(f.Type)
	}
	t.include(t.elem)
	t.depth++

	switch t.kind {
	case KindBool, KindS8, KindU8:
		t.scalar(1, CoreI32, 0)
	case KindS16, KindU16:
		t.scalar(2, CoreI32, 0)
	case KindS32, KindU32, KindChar:
		t.scalar(4, CoreI32, 0)
	case KindS64, KindU64:
		t.scalar(8, CoreI64, 0)
	case KindF32:
		t.scalar(4, CoreF32, Floats)
	case KindF64:
		t.scalar(8, CoreF64, Floats)
	case KindOwn:
		t.scalar(4, CoreI32, Owns)
	case KindBorrow:
		t.scalar(4, CoreI32, Borrows)
	case KindFlags:
		size := uint32(1)
		for int(size)*8 < len(t.fields) && size < 4 {
			size *= 2
		}
		t.scalar(size, CoreI32, 0)
	case KindString, KindList:
		t.size, t.align, t.flat = 8, 4, []Core{CoreI32, CoreI32}
		t.contents |= Pointers
	case KindRecord, KindTuple:
		t.layOutFields()
	case KindVariant, KindEnum, KindOption, KindResult:
		t.layOutCases()
	}
	t.floats, t.packed = t.packing()
	return &t
}

func (t *Type) packing() (floats uint64, ok bool) {
	const word, words = 4, 64
	switch {
	case t.kind == KindF32 || t.kind == KindF64:
		return 1 << (t.size/word - 1), true
	case t.kind != KindRecord && t.kind != KindTuple || t.size > word*words:
		return 0, t.kind >= KindS8 && t.kind <= KindU64
	}
	var size uint32
	for _, f := range t.fields {
		if !f.Type.packed {
			return 0, false
		}
		floats |= f.Type.floats << (size / word)
		size += f.Type.size
	}
	return floats, size == t.size
}

func (t *Type) include(part *Type) {
	if part != nil {
		t.contents |= part.contents
		t.depth = max(t.depth, part.depth)
	}
}

func (t *Type) scalar(size uint32, core Core, c Contents) {
	t.size, t.align, t.flat, t.contents = size, size, []Core{core}, c
}

func (t *Type) layOutFields() {
	t.align, t.flat = 1, []Core{}
	t.offsets = make([]uint32, len(t.fields))
	for i, f := range t.fields {
		t.offsets[i] = alignUp(t.size, f.Type.align)
		t.size = min(t.offsets[i]+f.Type.size, MaxSize)
		t.align = max(t.align, f.Type.align)
		if t.flat == nil || f.Type.flat == nil || len(t.flat)+len(f.Type.flat) > MaxFlatParams {
			t.flat = nil
		} else {
			t.flat = append(t.flat, f.Type.flat...)
		}
	}
	t.size = alignUp(t.size, t.align)
	t.flat = slices.Clip(t.flat)
}

func (t *Type) layOutCases() {
	size, align := uint32(0), uint32(1)
	t.flat = []Core{CoreI32}
	for _, c := range t.fields {
		if c.Type != nil {
			size, align = max(size, c.Type.size), max(align, c.Type.align)
			t.joinCase(c.Type.flat)
		}
	}
	t.offsets = []uint32{alignUp(t.TagSize(), align)}
	t.align = max(align, t.TagSize())
	t.size = min(alignUp(t.offsets[0]+size, t.align), MaxSize)
	t.flat = slices.Clip(t.flat)
}

// joinCase widens the slots after the tag until they can also carry payload.
func (t *Type) joinCase(payload []Core) {
	if t.flat == nil || payload == nil || 1+len(payload) > MaxFlatParams {
		t.flat = nil
		return
	}
	narrow := func(c Core) bool { return c == CoreI32 || c == CoreF32 }
	for i, c := range payload {
		switch slot := i + 1; {
		case slot == len(t.flat):
			t.flat = append(t.flat, c)
		case t.flat[slot] == c:
		case narrow(t.flat[slot]) && narrow(c):
			t.flat[slot] = CoreI32
		default:
			t.flat[slot] = CoreI64
		}
	}
}

func alignUp(n, align uint32) uint32 { return (n + align - 1) &^ (align - 1) }
