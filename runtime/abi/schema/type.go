// Package schema is pfx's one model of component types: what a value looks
// like, and which functions make up a world.
//
// Generated bindings, the WIT resolver and the component decoder all describe
// their types here, so checking a mod against a game is a comparison of two
// values. The package links none of the engine.
package schema

import "slices"

// A Kind is the shape of a [Type].
type Kind uint8

// The kinds of type.
const (
	KindBool Kind = iota + 1
	KindS8
	KindU8
	KindS16
	KindU16
	KindS32
	KindU32
	KindS64
	KindU64
	KindF32
	KindF64
	KindChar
	KindString
	KindList
	KindRecord
	KindTuple
	KindVariant
	KindEnum
	KindOption
	KindResult
	KindFlags
	KindOwn
	KindBorrow
)

var kindNames = [...]string{
	"invalid", "bool", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64", "char",
	"string", "list", "record", "tuple", "variant", "enum", "option", "result", "flags", "own", "borrow",
}

// String returns the kind's WIT keyword.
func (k Kind) String() string { return kindNames[k] }

// A Type is an immutable value type. Its layout is worked out when it is made,
// so a type that mentions another many times costs no more than its own fields.
type Type struct {
	kind         Kind
	name         string
	fields       []Field
	elem         *Type
	resource     *Resource
	hiddenLayout //nolint:unused // layout.Of opens it
}

// A Field is a named part of something: a record's field, a variant's case, a
// flag or a function's parameter. Type is nil where there is no payload.
type Field struct {
	Name string
	Type *Type
	// Default is the @default of a record's field or a parameter, in WAVE: the value
	// that a mod which is older than the field is taken to give.
	Default string
	// Fallback is the @fallback of a case: what a mod which is older than it gets instead.
	Fallback string
}

// A Resource is an abstract type, used through handles. Resources are told
// apart by pointer: an interface that a world both imports and exports has two
// of each, the game's and the mod's.
type Resource struct {
	Name string
}

// The primitive types.
var (
	Bool   = build(Type{kind: KindBool})
	S8     = build(Type{kind: KindS8})
	U8     = build(Type{kind: KindU8})
	S16    = build(Type{kind: KindS16})
	U16    = build(Type{kind: KindU16})
	S32    = build(Type{kind: KindS32})
	U32    = build(Type{kind: KindU32})
	S64    = build(Type{kind: KindS64})
	U64    = build(Type{kind: KindU64})
	F32    = build(Type{kind: KindF32})
	F64    = build(Type{kind: KindF64})
	Char   = build(Type{kind: KindChar})
	String = build(Type{kind: KindString})
)

// List returns list<elem>.
func List(elem *Type) *Type { return build(Type{kind: KindList, elem: elem}) }

// Record returns a record. Here and below, name is only for messages and may
// be empty.
func Record(name string, fields ...Field) *Type {
	return build(Type{kind: KindRecord, name: name, fields: fields})
}

// Tuple returns tuple<types...>.
func Tuple(types ...*Type) *Type {
	fields := make([]Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return build(Type{kind: KindTuple, fields: fields})
}

// Variant returns a variant.
func Variant(name string, cases ...Field) *Type {
	return build(Type{kind: KindVariant, name: name, fields: cases})
}

// Enum returns an enum.
func Enum(name string, cases ...string) *Type {
	return build(Type{kind: KindEnum, name: name, fields: labels(cases)})
}

// WithFallbacks returns a copy of a variant or an enum whose cases have the given
// [Field.Fallback], by their names.
func (t *Type) WithFallbacks(fallbacks map[string]string) *Type {
	out := *t
	out.fields = slices.Clone(t.fields)
	for i, c := range out.fields {
		out.fields[i].Fallback = fallbacks[c.Name]
	}
	return &out
}

// Flags returns a set of at most 32 flags.
func Flags(name string, flags ...string) *Type {
	return build(Type{kind: KindFlags, name: name, fields: labels(flags)})
}

// Option returns option<some>, whose cases are none and some.
func Option(some *Type) *Type {
	return build(Type{kind: KindOption, elem: some, fields: []Field{{Name: "none"}, {Name: "some", Type: some}}})
}

// Result returns result<ok, err>, whose cases are ok and err. Either may be nil.
func Result(ok, err *Type) *Type {
	return build(Type{kind: KindResult, fields: []Field{{Name: "ok", Type: ok}, {Name: "err", Type: err}}})
}

// Own returns a handle that owns a resource.
func Own(r *Resource) *Type { return build(Type{kind: KindOwn, resource: r}) }

// Borrow returns a handle that is lent for the length of a call.
func Borrow(r *Resource) *Type { return build(Type{kind: KindBorrow, resource: r}) }

func labels(names []string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return fields
}

// Kind returns the type's shape.
func (t *Type) Kind() Kind { return t.kind }

// Name returns the name of a record, variant, enum or flags, if it has one.
func (t *Type) Name() string { return t.name }

// Fields returns the fields of a record or tuple, the cases of a variant,
// enum, option or result, or the flags. The caller must not change them.
func (t *Type) Fields() []Field { return t.fields }

// Elem returns the element of a list or the payload of an option.
func (t *Type) Elem() *Type { return t.elem }

// Resource returns the resource behind a handle.
func (t *Type) Resource() *Resource { return t.resource }

// HasCases reports whether a value is one of the type's Fields, as for a
// variant, enum, option or result.
func (t *Type) HasCases() bool { return t.kind >= KindVariant && t.kind <= KindResult }
