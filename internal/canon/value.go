package canon

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Value is a value of any type, in a heap of its own or within a larger value's.
// The zero Value stands for no value. Its methods trust their caller to know its type,
// and those that set it are only for a value that is still being built.
type Value struct {
	typ  *schema.Type
	heap *Call
	addr uint32
}

// NewValue returns the value of type t that is all zeros.
func NewValue(t *schema.Type) Value { return newValueIn(&Call{}, t) }

// newValueIn is [NewValue] at the end of a heap.
func newValueIn(heap *Call, t *schema.Type) Value {
	return Value{t, heap, heap.Alloc(layout.Of(t).Size(), layout.Of(t).Align())}
}

// ValueOf returns the value that some WAVE stood for.
func ValueOf(l literal.Value) Value {
	v := NewValue(l.Type)
	v.setLiteral(l)
	return v
}

func (v Value) setLiteral(l literal.Value) {
	switch kind := v.typ.Kind(); {
	case kind == schema.KindString:
		v.SetText(l.Text)
	case v.typ.HasCases():
		if payload := v.SetCase(int(l.Core)); l.Items != nil {
			payload.setLiteral(l.Items[0])
		}
	case kind == schema.KindList:
		v.SetLen(len(l.Items))
		fallthrough
	case kind == schema.KindRecord || kind == schema.KindTuple:
		for i, item := range l.Items {
			v.Index(i).setLiteral(item)
		}
	default:
		v.SetCore(l.Core)
	}
}

// Type returns the value's type, or nil for the zero Value.
func (v Value) Type() *schema.Type { return v.typ }

// Err returns what went wrong in building the value, such as its being too large.
func (v Value) Err() error { return v.heap.err }

// Size returns the bytes of the heap that the value lies in.
func (v Value) Size() int { return len(v.heap.mem) }

// PieceBytes stands for the fuel and memory that it takes a mod to allocate once.
const PieceBytes = 256

// Weight returns the bytes of the value's strings and lists, with PieceBytes more for each.
func (v Value) Weight() (weight int64) {
	t := v.typ
	switch {
	case t == nil || !layout.Of(t).Contains(layout.Pointers):
		return 0
	case t.Kind() == schema.KindString:
		return PieceBytes + int64(len(v.Contents()))
	case t.HasCases():
		_, payload := v.Case()
		return payload.Weight()
	case t.Kind() == schema.KindList:
		weight = PieceBytes + int64(v.Len())*int64(layout.Of(t.Elem()).Size())
		if !layout.Of(t.Elem()).Contains(layout.Pointers) {
			return weight
		}
	}
	for i := range v.Len() {
		weight += v.Index(i).Weight()
	}
	return weight
}

// Core returns a scalar as a core value.
func (v Value) Core() uint64 { return v.place().get(layout.Of(v.typ).Size()) }

// SetCore sets a scalar from a core value, as lifting it would.
func (v Value) SetCore(core uint64) {
	v.place().put(layout.Of(v.typ).Size(), moveScalar(v.typ, v.heap, v.heap, core))
}

// Contents returns the bytes of a string or a list<u8>, which must not be changed.
func (v Value) Contents() []byte {
	s := v.place().span()
	return v.heap.mem[s.Addr:][:s.Len]
}

// SetText sets a string.
func (v Value) SetText(s string) { v.place().putSpan(v.heap.LowerString(s)) }

// SetBytes sets a list<u8>.
func (v Value) SetBytes(b []byte) { v.place().putSpan(LowerNumbers(v.heap, b)) }

// Len returns the number of items in a list, or of fields in a record or tuple.
func (v Value) Len() int {
	if v.typ.Kind() == schema.KindList {
		return int(v.place().span().Len)
	}
	return len(v.typ.Fields())
}

// SetLen gives a list n items that are all zeros.
func (v Value) SetLen(n int) {
	v.place().putSpan(v.heap.lowerElements(n, layout.Of(v.typ.Elem()).Size(), layout.Of(v.typ.Elem()).Align()))
}

// Index returns item i of a list, or field i of a record or tuple.
func (v Value) Index(i int) Value {
	if elem := v.typ.Elem(); elem != nil {
		return Value{elem, v.heap, v.place().span().Addr + uint32(i)*layout.Of(elem).Size()}
	}
	return Value{v.typ.Fields()[i].Type, v.heap, v.addr + layout.Of(v.typ).Offset(i)}
}

// Case returns the case of a variant, enum, option or result, and its payload if any.
func (v Value) Case() (n int, payload Value) {
	n = int(v.place().get(layout.Of(v.typ).TagSize()))
	return n, v.payload(n)
}

// SetCase chooses case n, and returns its payload to be set.
func (v Value) SetCase(n int) Value {
	v.place().put(layout.Of(v.typ).TagSize(), uint64(n))
	return v.payload(n)
}

func (v Value) payload(n int) Value {
	if t := v.typ.Fields()[n].Type; t != nil {
		return Value{t, v.heap, v.addr + layout.Of(v.typ).Offset(0)}
	}
	return Value{}
}

// Handle returns an own or a borrow.
func (v Value) Handle() Handle { return v.heap.heapHandle(v.Core()) }

// SetHandle sets an own or a borrow.
func (v Value) SetHandle(h Handle) { v.place().put(layout.Of(v.typ).Size(), v.heap.keepHandle(h)) }

// Set copies from, which has the same type, into v.
func (v Value) Set(from Value) {
	if v.typ != nil {
		move(v.typ, v.place(), from.place())
	}
}

// Equal reports whether v and w have the same type and the same bits.
func (v Value) Equal(w Value) bool {
	if !v.is(w.typ) || v.typ == nil {
		return v.typ == w.typ
	}
	// Copying a value lays it out in the one order that move has.
	a, aHandles := v.Pack()
	b, bHandles := w.Pack()
	return bytes.Equal(a, b) && slices.Equal(aHandles, bHandles)
}

// Describe names the value's type for a message, as in "a `u32`".
func (v Value) Describe() string {
	if v.typ == nil {
		return "no value"
	}
	return fmt.Sprintf("a `%s`", v.typ)
}

func (v Value) is(t *schema.Type) bool { return v.typ == t || new(functype.Comparer).Types(v.typ, t) }

func (v Value) place() place { return place{c: v.heap, addr: v.addr} }
