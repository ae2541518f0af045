package abi

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Value is an immutable value of any WIT type, for calls that have no
// generated bindings. It is kept in the canonical ABI's own layout, so a large
// list takes no more room than it does in a mod.
//
// The zero Value stands for no value. As in package reflect, a constructor or
// accessor that is used with the wrong type panics.
type Value struct {
	typ  *schema.Type
	heap *Call
	addr uint32
}

// ZeroValue returns the value of type t that is all zeros: false, empty, the
// first case.
func ZeroValue(t *schema.Type) Value {
	heap := &Call{}
	return Value{t, heap, heap.Alloc(t.Size(), t.Align())}
}

// BoolValue returns a bool.
func BoolValue(b bool) Value { return scalarValue(schema.Bool, LowerBool(b)) }

// IntValue returns n, cut to the width of the signed integer type t.
func IntValue(t *schema.Type, n int64) Value {
	return scalarValue(must(t, signedKinds...), uint64(n))
}

// UintValue returns n, cut to the width of the unsigned integer type t, or a
// set of flags whose first is n's lowest bit.
func UintValue(t *schema.Type, n uint64) Value { return scalarValue(must(t, unsignedKinds...), n) }

// FloatValue returns f, rounded to the float type t.
func FloatValue(t *schema.Type, f float64) Value {
	if must(t, schema.KindF32, schema.KindF64).Kind() == schema.KindF32 {
		return scalarValue(t, LowerF32(float32(f)))
	}
	return scalarValue(t, LowerF64(f))
}

// CharValue returns a char.
func CharValue(r rune) Value { return scalarValue(schema.Char, LowerChar(r)) }

// StringValue returns a string.
func StringValue(s string) Value {
	v := ZeroValue(schema.String)
	v.place().putSpan(v.heap.LowerString(s))
	return v.built()
}

var listOfBytes = schema.List(schema.U8)

// BytesValue returns a list<u8>.
func BytesValue(b []byte) Value {
	v := ZeroValue(listOfBytes)
	v.place().putSpan(LowerNumbers(v.heap, b))
	return v.built()
}

// ListValue returns a list of type t.
func ListValue(t *schema.Type, items ...Value) Value {
	v := ZeroValue(must(t, schema.KindList))
	v.place().putSpan(v.heap.lowerElements(len(items), t.Elem().Size(), t.Elem().Align()))
	return v.built().fill(items)
}

// RecordValue returns a record or tuple of type t, from its fields in order.
func RecordValue(t *schema.Type, fields ...Value) Value {
	if len(fields) != len(must(t, schema.KindRecord, schema.KindTuple).Fields()) {
		panic(fmt.Sprintf("abi: %d fields for a %s", len(fields), t))
	}
	return ZeroValue(t).fill(fields)
}

// CaseValue returns case n of the variant, enum, option or result type t.
// payload is the zero Value if that case has none.
func CaseValue(t *schema.Type, n int, payload Value) Value {
	v := ZeroValue(must(t, caseKinds...))
	v.place().put(t.TagSize(), uint64(n))
	Value{t.Fields()[n].Type, v.heap, t.Offset(0)}.set(payload)
	return v.built()
}

// HandleValue returns an own or borrow of type t.
func HandleValue(t *schema.Type, h Handle) Value {
	v := ZeroValue(must(t, schema.KindOwn, schema.KindBorrow))
	v.place().put(t.Size(), v.heap.keepHandle(h))
	return v
}

func scalarValue(t *schema.Type, core uint64) Value {
	v := ZeroValue(t)
	v.place().put(t.Size(), moveScalar(t, v.heap, v.heap, core))
	return v
}

func (v Value) fill(items []Value) Value {
	// Items nearly always share their types, which the comparer then remembers.
	var types schema.Comparer
	for i, item := range items {
		v.Index(i).setWith(&types, item)
	}
	return v.built()
}

func (v Value) set(from Value) { v.setWith(&schema.Comparer{}, from) }

func (v Value) setWith(types *schema.Comparer, from Value) {
	if v.typ != from.typ && !types.Types(v.typ, from.typ) {
		panic(fmt.Sprintf("abi: %s where %s belongs", from.describe(), v.describe()))
	}
	if v.typ != nil {
		move(v.typ, v.place(), from.place())
	}
}

func (v Value) built() Value {
	if v.heap.err != nil {
		panic("abi: " + v.heap.err.Error())
	}
	return v
}

// Type returns the value's type, or nil for the zero Value.
func (v Value) Type() *schema.Type { return v.typ }

// Bool returns a bool.
func (v Value) Bool() bool { return LiftBool(v.core(schema.KindBool)) }

// Int returns a signed integer.
func (v Value) Int() int64 {
	core := v.core(signedKinds...)
	unused := 64 - 8*v.typ.Size()
	return int64(core<<unused) >> unused
}

// Uint returns an unsigned integer, or a set of flags as bits.
func (v Value) Uint() uint64 { return v.core(unsignedKinds...) }

// Float returns an f32 or f64.
func (v Value) Float() float64 {
	core := v.core(schema.KindF32, schema.KindF64)
	if v.typ.Kind() == schema.KindF32 {
		return float64(LiftF32(core))
	}
	return LiftF64(core)
}

// Char returns a char.
func (v Value) Char() rune { return rune(v.core(schema.KindChar)) }

// Text returns a string.
func (v Value) Text() string {
	must(v.typ, schema.KindString)
	return string(v.contents())
}

// Bytes returns a copy of a list<u8>.
func (v Value) Bytes() []byte {
	must(must(v.typ, schema.KindList).Elem(), schema.KindU8)
	return bytes.Clone(v.contents())
}

// Len returns the number of items in a list, or of fields in a record or tuple.
func (v Value) Len() int {
	if must(v.typ, schema.KindList, schema.KindRecord, schema.KindTuple).Kind() == schema.KindList {
		return int(v.place().span().Len)
	}
	return len(v.typ.Fields())
}

// Index returns item i of a list, or field i of a record or tuple.
func (v Value) Index(i int) Value {
	if n := v.Len(); i < 0 || i >= n {
		panic(fmt.Sprintf("abi: index %d in a %s of %d", i, v.typ.Kind(), n))
	}
	if elem := v.typ.Elem(); elem != nil {
		return Value{elem, v.heap, v.place().span().Addr + uint32(i)*elem.Size()}
	}
	return Value{v.typ.Fields()[i].Type, v.heap, v.addr + v.typ.Offset(i)}
}

// Items returns every [Value.Index] of v.
func (v Value) Items() []Value {
	items := make([]Value, v.Len())
	for i := range items {
		items[i] = v.Index(i)
	}
	return items
}

// Case returns which case a variant, enum, option or result is, and its
// payload: the zero Value if it has none.
func (v Value) Case() (n int, payload Value) {
	n = int(v.place().get(must(v.typ, caseKinds...).TagSize()))
	if t := v.typ.Fields()[n].Type; t != nil {
		payload = Value{t, v.heap, v.addr + v.typ.Offset(0)}
	}
	return n, payload
}

// Handle returns an own or a borrow.
func (v Value) Handle() Handle { return v.heap.heapHandle(v.core(schema.KindOwn, schema.KindBorrow)) }

// Equal reports whether v and w have the same type and the same bits. So a NaN
// equals a NaN, and 0 does not equal -0.
func (v Value) Equal(w Value) bool {
	if !v.is(w.typ) || v.typ == nil {
		return v.typ == w.typ
	}
	// Copying a value lays it out in the one order that move has.
	a, b := ZeroValue(v.typ), ZeroValue(v.typ)
	a.set(v)
	b.set(w)
	return bytes.Equal(a.heap.mem, b.heap.mem) && slices.Equal(a.heap.handles, b.heap.handles)
}

func (v Value) is(t *schema.Type) bool { return v.typ == t || new(schema.Comparer).Types(v.typ, t) }

func (v Value) place() place { return place{c: v.heap, addr: v.addr} }

func (v Value) core(kinds ...schema.Kind) uint64 { return v.place().get(must(v.typ, kinds...).Size()) }

func (v Value) contents() []byte {
	s := v.place().span()
	return v.heap.mem[s.Addr:][:s.Len]
}

func (v Value) describe() string {
	if v.typ == nil {
		return "no value"
	}
	return fmt.Sprintf("a `%s`", v.typ)
}

var (
	signedKinds   = []schema.Kind{schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64}
	unsignedKinds = []schema.Kind{schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64, schema.KindFlags}
	caseKinds     = []schema.Kind{schema.KindVariant, schema.KindEnum, schema.KindOption, schema.KindResult}
)

func must(t *schema.Type, kinds ...schema.Kind) *schema.Type {
	if t == nil || !slices.Contains(kinds, t.Kind()) {
		panic(fmt.Sprintf("abi: %s where one of %v is needed", Value{typ: t}.describe(), slices.Clone(kinds)))
	}
	return t
}
