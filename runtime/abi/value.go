package abi

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Value is an immutable value of any WIT type, for calls that have no
// generated bindings. It is kept in the canonical ABI's own layout, so a large
// list takes no more room than it does in a mod.
//
// The zero Value stands for no value. As in package reflect, a constructor or
// accessor that is used with the wrong type panics.
type Value raw

// A raw is a Value with no checks on its type, which can still be changed.
type raw = canon.Value

// ZeroValue returns the value of type t that is all zeros: false, empty, the
// first case.
func ZeroValue(t *schema.Type) Value { return Value(canon.NewValue(t)) }

// BoolValue returns a bool.
func BoolValue(b bool) Value { return scalar(schema.Bool, LowerBool(b)) }

// IntValue returns n, cut to the width of the signed integer type t.
func IntValue(t *schema.Type, n int64) Value { return scalar(must(t, signedKinds...), uint64(n)) }

// UintValue returns n, cut to the width of the unsigned integer type t, or a
// set of flags whose first is n's lowest bit.
func UintValue(t *schema.Type, n uint64) Value { return scalar(must(t, unsignedKinds...), n) }

// FloatValue returns f, rounded to the float type t.
func FloatValue(t *schema.Type, f float64) Value {
	if must(t, schema.KindF32, schema.KindF64).Kind() == schema.KindF32 {
		return scalar(t, LowerF32(float32(f)))
	}
	return scalar(t, LowerF64(f))
}

// CharValue returns a char.
func CharValue(r rune) Value { return scalar(schema.Char, LowerChar(r)) }

// StringValue returns a string.
func StringValue(s string) Value { return build(schema.String, func(v raw) { v.SetText(s) }) }

var listOfBytes = schema.List(schema.U8)

// BytesValue returns a list<u8>.
func BytesValue(b []byte) Value { return build(listOfBytes, func(v raw) { v.SetBytes(b) }) }

// ListValue returns a list of type t.
func ListValue(t *schema.Type, items ...Value) Value {
	return build(must(t, schema.KindList), func(v raw) {
		if v.SetLen(len(items)); v.Err() == nil {
			fill(v, items)
		}
	})
}

// RecordValue returns a record or tuple of type t, from its fields in order.
func RecordValue(t *schema.Type, fields ...Value) Value {
	if len(fields) != len(must(t, schema.KindRecord, schema.KindTuple).Fields()) {
		panic(fmt.Sprintf("abi: %d fields for a %s", len(fields), t))
	}
	return build(t, func(v raw) { fill(v, fields) })
}

// CaseValue returns case n of the variant, enum, option or result type t.
// payload is the zero Value if that case has none.
func CaseValue(t *schema.Type, n int, payload Value) Value {
	return build(must(t, caseKinds...), func(v raw) { set(&functype.Comparer{}, v.SetCase(n), raw(payload)) })
}

// HandleValue returns an own or borrow of type t.
func HandleValue(t *schema.Type, h Handle) Value {
	return build(must(t, schema.KindOwn, schema.KindBorrow), func(v raw) { v.SetHandle(h) })
}

func scalar(t *schema.Type, core uint64) Value { return build(t, func(v raw) { v.SetCore(core) }) }

func build(t *schema.Type, fill func(raw)) Value {
	v := canon.NewValue(t)
	if fill(v); v.Err() != nil {
		panic("abi: " + v.Err().Error())
	}
	return Value(v)
}

func fill(v raw, items []Value) {
	// Items nearly always share their types, which the comparer then remembers.
	var types functype.Comparer
	for i, item := range items {
		set(&types, v.Index(i), raw(item))
	}
}

func set(types *functype.Comparer, to, from raw) {
	if to.Type() != from.Type() && !types.Types(to.Type(), from.Type()) {
		panic(fmt.Sprintf("abi: %s where %s belongs", from.Describe(), to.Describe()))
	}
	to.Set(from)
}

// Type returns the value's type, or nil for the zero Value.
func (v Value) Type() *schema.Type { return raw(v).Type() }

// Bool returns a bool.
func (v Value) Bool() bool { return LiftBool(v.as(schema.KindBool).Core()) }

// Int returns a signed integer.
func (v Value) Int() int64 {
	core := v.as(signedKinds...).Core()
	unused := 64 - 8*layout.Of(v.Type()).Size()
	return int64(core<<unused) >> unused
}

// Uint returns an unsigned integer, or a set of flags as bits.
func (v Value) Uint() uint64 { return v.as(unsignedKinds...).Core() }

// Float returns an f32 or f64.
func (v Value) Float() float64 {
	core := v.as(schema.KindF32, schema.KindF64).Core()
	if v.Type().Kind() == schema.KindF32 {
		return float64(LiftF32(core))
	}
	return LiftF64(core)
}

// Char returns a char.
func (v Value) Char() rune { return rune(v.as(schema.KindChar).Core()) }

// Text returns a string.
func (v Value) Text() string { return string(v.as(schema.KindString).Contents()) }

// Bytes returns a copy of a list<u8>.
func (v Value) Bytes() []byte {
	must(v.as(schema.KindList).Type().Elem(), schema.KindU8)
	return bytes.Clone(raw(v).Contents())
}

// Len returns the number of items in a list, or of fields in a record or tuple.
func (v Value) Len() int { return v.as(schema.KindList, schema.KindRecord, schema.KindTuple).Len() }

// Index returns item i of a list, or field i of a record or tuple.
func (v Value) Index(i int) Value {
	if n := v.Len(); i < 0 || i >= n {
		panic(fmt.Sprintf("abi: index %d in a %s of %d", i, v.Type().Kind(), n))
	}
	return Value(raw(v).Index(i))
}

// Items returns every [Value.Index] of v.
func (v Value) Items() []Value {
	items := make([]Value, v.Len())
	for i := range items {
		items[i] = Value(raw(v).Index(i))
	}
	return items
}

// Case returns which case a variant, enum, option or result is, and its
// payload: the zero Value if it has none.
func (v Value) Case() (n int, payload Value) {
	n, inside := v.as(caseKinds...).Case()
	return n, Value(inside)
}

// Handle returns an own or a borrow.
func (v Value) Handle() Handle { return v.as(schema.KindOwn, schema.KindBorrow).Handle() }

// Equal reports whether v and w have the same type and the same bits. So a NaN
// equals a NaN, and 0 does not equal -0.
func (v Value) Equal(w Value) bool { return raw(v).Equal(raw(w)) }

// as returns v, which must be of one of the kinds.
func (v Value) as(kinds ...schema.Kind) raw {
	must(v.Type(), kinds...)
	return raw(v)
}

var (
	signedKinds   = []schema.Kind{schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64}
	unsignedKinds = []schema.Kind{schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64, schema.KindFlags}
	caseKinds     = []schema.Kind{schema.KindVariant, schema.KindEnum, schema.KindOption, schema.KindResult}
)

func must(t *schema.Type, kinds ...schema.Kind) *schema.Type {
	if t == nil {
		panic(fmt.Sprintf("abi: no value where one of %v is needed", slices.Clone(kinds)))
	}
	if !slices.Contains(kinds, t.Kind()) {
		panic(fmt.Sprintf("abi: a `%s` where one of %v is needed", t, slices.Clone(kinds)))
	}
	return t
}
