// Package wasm reads, validates and writes core WebAssembly modules.
//
// It accepts WebAssembly 2.0, tail calls and extended constant expressions, and
// refuses every other feature by name. Its input is a stranger's, so nothing
// here recurses, and time and memory are linear in the size of the input.
package wasm

// A Module is a core module. One that [Decode] returns is valid and shares
// memory with the bytes that it came from.
type Module struct {
	Types   []FuncType
	Imports []Import
	// Funcs, Tables, Memories and Globals are what the module defines. In each
	// index space they follow the imports of their kind: see [Module.Spaces].
	Funcs    []Func
	Tables   []TableType
	Memories []Limits
	Globals  []Global
	Exports  []Export
	// Start is the index of the start function, or nil.
	Start *uint32
	Elems []Elem
	Datas []Data
	// Customs are the custom sections, in order.
	Customs []Custom
	// CodeOffset is where the contents of the code section start in the module
	// that was decoded. Addresses in DWARF count from there.
	CodeOffset uint32
}

// An Import is something that a module needs.
type Import struct {
	Module, Name string
	Desc
}

// A Desc is an [ExternType] as a module writes it, with the type of a function
// given by index. Only the field for Kind is set.
type Desc struct {
	Kind ExternKind
	// Func indexes [Module.Types].
	Func   uint32
	Table  TableType
	Memory Limits
	Global GlobalType
}

// An Export is something that a module offers.
type Export struct {
	Name  string
	Kind  ExternKind
	Index uint32
}

// A Func is a function that a module defines.
type Func struct {
	// Type indexes [Module.Types].
	Type uint32
	// Offset is where Code starts in the module that was decoded.
	Offset uint32
	// Locals follow the parameters.
	Locals []Locals
	// Code is the instructions as shipped, with their final end.
	Code []byte
}

// DeclaredLocals counts f's locals, without its parameters.
func (f Func) DeclaredLocals() (n uint64) {
	for _, run := range f.Locals {
		n += uint64(run.Count)
	}
	return n
}

// Locals is a run of local variables of one type.
type Locals struct {
	Count uint32
	Type  ValType
}

// A Global is a global that a module defines.
type Global struct {
	Type GlobalType
	Init Expr
}

// An Expr is a constant expression, with its final end. [Decode] gives it the
// canonical encoding.
type Expr []byte

// ConstI32 returns the expression for an i32.
func ConstI32(v int32) Expr { return new(Code).I32Const(v).End().Bytes() }

// ConstI64 returns the expression for an i64.
func ConstI64(v int64) Expr { return new(Code).I64Const(v).End().Bytes() }

// ConstZero returns the expression for the zero or null of a type.
func ConstZero(t ValType) Expr { return new(Code).Zero(t).End().Bytes() }

// A Mode says when a segment is copied.
type Mode byte

// The modes of a segment.
const (
	Active      Mode = iota // at instantiation
	Passive                 // by memory.init or table.init
	Declarative             // never: it only lets ref.func name its functions
)

// An Elem is an element segment.
type Elem struct {
	Mode Mode
	// Type is FuncRef or ExternRef.
	Type ValType
	// Table and Offset place an active segment.
	Table  uint32
	Offset Expr
	Init   []Ref
}

// A Ref is one element of a segment. Without GC, the constant expression of a
// reference is always a single instruction.
type Ref struct {
	// Op is OpRefFunc, OpRefNull or OpGlobalGet.
	Op Op
	// Index is the function or the global.
	Index uint32
}

// FuncRefs returns the elements that refer to the given functions.
func FuncRefs(funcs ...uint32) []Ref {
	refs := make([]Ref, len(funcs))
	for i, f := range funcs {
		refs[i] = Ref{OpRefFunc, f}
	}
	return refs
}

// A Data is a data segment.
type Data struct {
	Mode Mode
	// Offset places an active segment in the module's one memory.
	Offset Expr
	Init   []byte
}

// A Custom is a custom section.
type Custom struct {
	Name string
	Data []byte
}

// Custom returns the contents of the first custom section of that name.
func (m *Module) Custom(name string) ([]byte, bool) {
	for _, c := range m.Customs {
		if c.Name == name {
			return c.Data, true
		}
	}
	return nil, false
}

// AddType returns the index of t in m.Types, and appends it if it is new. It
// searches them all, so it suits a fixed number of additions.
func (m *Module) AddType(t FuncType) uint32 {
	for i, have := range m.Types {
		if have.Equal(t) {
			return uint32(i)
		}
	}
	m.Types = append(m.Types, t)
	return uint32(len(m.Types) - 1)
}
