// Package layout says how the canonical ABI lays a value out, in memory and as core values.
//
// A schema.Type works out its [Layout] when it is made, from those of its parts, and
// [Of] reads it. No game needs one: generated code has the figures as constants.
package layout

// A Core is a core WebAssembly number type. Its value is its binary encoding.
type Core byte

// The core types that values flatten to.
const (
	I32 Core = 0x7f
	I64 Core = 0x7e
	F32 Core = 0x7d
	F64 Core = 0x7c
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

// A Layout is all that the canonical ABI derives from a type.
type Layout struct {
	size, align uint32
	tagSize     uint32   // 0 for a type with no cases
	offsets     []uint32 // of each field, or of the payload alone
	flat        []Core   // nil past MaxFlatParams
	contents    Contents
	depth       int
	packed      bool
	floats      uint64 // if packed
}

// A Part holds a Layout inside a public type, and adds no exported name to it. It works
// as inner.Part does, which a schema.Type cannot embed because package inner imports it.
type Part struct{ layout Layout }

func (p *Part) part() *Layout { return &p.layout }

// Of returns the layout of a *schema.Type.
func Of(t interface{ part() *Layout }) *Layout { return t.part() }

// Size returns the bytes that a value takes in memory. It stops at [MaxSize],
// which no valid type reaches.
func (l *Layout) Size() uint32 { return l.size }

// Align returns a value's alignment in memory.
func (l *Layout) Align() uint32 { return l.align }

// Offset returns where field i lies in a record or tuple, or where the payload
// of any case lies.
func (l *Layout) Offset(i int) uint32 {
	if l.tagSize != 0 {
		return l.offsets[0]
	}
	return l.offsets[i]
}

// TagSize returns the bytes taken by the number of a value's case.
func (l *Layout) TagSize() uint32 { return l.tagSize }

// Flat returns the core values that carry the type outside memory, and false
// if it needs more than [MaxFlatParams]. The caller must not change them.
func (l *Layout) Flat() ([]Core, bool) { return l.flat, l.flat != nil }

// Contains reports whether any of c occurs in the type.
func (l *Layout) Contains(c Contents) bool { return l.contents&c != 0 }

// Depth returns how deeply the type nests: 1 for a primitive.
func (l *Layout) Depth() int { return l.depth }

// Packed reports whether the type is a number, or a small record or tuple of
// nothing but numbers with no padding, so that any bytes are a value of it. Bit
// n of floats is set if its nth four bytes hold a float's exponent.
func (l *Layout) Packed() (floats uint64, ok bool) { return l.floats, l.packed }
