package wasm

import (
	"fmt"
	"slices"
	"strings"
)

// A ValType is the type of a value, held as its binary encoding.
type ValType byte

// The types of values.
const (
	I32       ValType = 0x7f
	I64       ValType = 0x7e
	F32       ValType = 0x7d
	F64       ValType = 0x7c
	V128      ValType = 0x7b
	FuncRef   ValType = 0x70
	ExternRef ValType = 0x6f

	// Unknown is the type of an operand that unreachable code takes from an
	// empty stack. It matches every type.
	Unknown ValType = 0
)

var typeNames = [256]string{
	I32: "i32", I64: "i64", F32: "f32", F64: "f64", V128: "v128",
	FuncRef: "funcref", ExternRef: "externref",
}

func (t ValType) valid() bool { return typeNames[t] != "" }

// IsRef reports whether t is a reference type.
func (t ValType) IsRef() bool { return t == FuncRef || t == ExternRef }

// String returns the type's name in the text format.
func (t ValType) String() string {
	if !t.valid() {
		return "unknown"
	}
	return typeNames[t]
}

// A FuncType is the type of a function or a block.
type FuncType struct {
	Params, Results []ValType
}

// Equal reports whether t and u are the same type.
func (t FuncType) Equal(u FuncType) bool {
	return slices.Equal(t.Params, u.Params) && slices.Equal(t.Results, u.Results)
}

// String returns the type in the form "(i32, f32) -> (i64)".
func (t FuncType) String() string { return typeList(t.Params) + " -> " + typeList(t.Results) }

func typeList(types []ValType) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// The sizes of memories.
const (
	PageSize = 1 << 16 // bytes in a page
	MaxPages = 1 << 16 // pages that 32 bits can address
)

// Limits bound the size of a memory, in pages, or of a table, in elements.
type Limits struct {
	Min, Max uint32
	HasMax   bool
}

// Matches reports whether something with the limits l can be imported as want.
func (l Limits) Matches(want Limits) bool {
	return l.Min >= want.Min && (!want.HasMax || l.HasMax && l.Max <= want.Max)
}

// String returns the limits as the text format has them.
func (l Limits) String() string {
	if l.HasMax {
		return fmt.Sprint(l.Min, l.Max)
	}
	return fmt.Sprint(l.Min)
}

// A TableType is the type of a table.
type TableType struct {
	Elem   ValType
	Limits Limits
}

// A GlobalType is the type of a global.
type GlobalType struct {
	Type    ValType
	Mutable bool
}

// An ExternKind is a kind of import or export, held as its binary encoding.
type ExternKind byte

// The kinds of imports and exports.
const (
	KindFunc ExternKind = iota
	KindTable
	KindMemory
	KindGlobal

	numKinds = iota
)

// String returns "function", "table", "memory" or "global".
func (k ExternKind) String() string {
	return [numKinds]string{"function", "table", "memory", "global"}[k]
}

// An ExternType is the type of an import or export. Only the field for Kind is
// set.
type ExternType struct {
	Kind   ExternKind
	Func   FuncType
	Table  TableType
	Memory Limits
	Global GlobalType
}

// Matches reports whether something of type t can be imported as want.
func (t ExternType) Matches(want ExternType) bool {
	if t.Kind != want.Kind {
		return false
	}
	switch t.Kind {
	case KindFunc:
		return t.Func.Equal(want.Func)
	case KindTable:
		return t.Table.Elem == want.Table.Elem && t.Table.Limits.Matches(want.Table.Limits)
	case KindMemory:
		return t.Memory.Matches(want.Memory)
	default:
		return t.Global == want.Global
	}
}

// String returns the kind and the type, as in "table 1 8 funcref".
func (t ExternType) String() string {
	switch {
	case t.Kind == KindFunc:
		return fmt.Sprint(t.Kind, t.Func)
	case t.Kind == KindTable:
		return fmt.Sprint(t.Kind, t.Table.Limits, t.Table.Elem)
	case t.Kind == KindMemory:
		return fmt.Sprint(t.Kind, t.Memory)
	case t.Global.Mutable:
		return fmt.Sprintf("global (mut %v)", t.Global.Type)
	default:
		return fmt.Sprint(t.Kind, t.Global.Type)
	}
}

// A BlockType is the type of a block, loop or if, held as the number that
// encodes it: an index into [Module.Types], or negative for the short forms.
type BlockType int64

// Void is the type of a block that takes and leaves nothing.
const Void BlockType = -0x40

// BlockOf returns the type of a block that takes nothing and leaves one value.
func BlockOf(result ValType) BlockType { return BlockType(result) - 0x80 }

// singles lets a short block type be expanded without allocating.
var singles = func() (s [0x80]ValType) {
	for i := range s {
		s[i] = ValType(i)
	}
	return s
}()

// FuncType expands b, given the module's types.
func (b BlockType) FuncType(types []FuncType) FuncType {
	switch {
	case b >= 0:
		return types[b]
	case b == Void:
		return FuncType{}
	default:
		i := b + 0x80
		return FuncType{Results: singles[i : i+1 : i+1]}
	}
}
