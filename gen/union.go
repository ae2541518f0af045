package gen

import (
	"fmt"
	"go/token"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/wit"
)

// Go has no unions, and a struct with a field for each payload is as large as all of them.
// That suits only a small variant. A larger one takes each payload apart, through records,
// tuples and options, into leaves, which go in fields that all the cases share:
//
//	variant event { hit(tuple<u32, f32>), said(tuple<u8, string>), … }
//
//	type Event struct { kind EventKind; n uint64; f float32; s string }
//
// So it is about as large as its largest case, needs no allocation, and compares as its
// payloads do. What cannot be shared goes in a field of type any: a payload with too many
// leaves, and lists, results and variants once there are too many types of them.
const (
	maxLeaves    = 24 // in a small variant, or in a payload that is taken apart
	maxLeafTypes = 4  // that have fields of their own
)

// A union lays out the fields of one variant.
type union struct {
	*emitter
	t      *typ
	small  bool
	fields []jen.Code
	names  namer

	// Fields of one class have the same Go type.
	classes map[string][]string
	taken   map[string]int // by the case that is being placed
	typed   map[int]bool   // the types of leaf that are a class
	first   bool           // whether that case is the first
	locals  int
}

func (e *emitter) newUnion(t *typ) *union {
	u := &union{emitter: e, t: t, names: namer{"kind": 1}, classes: map[string][]string{}, typed: map[int]bool{}}
	total, seen := 0, map[int]bool{}
	for _, payload := range t.parts {
		if payload != nil && !seen[payload.id] {
			total, seen[payload.id] = total+payload.leaves(maxLeaves), true
		}
	}
	u.small = total <= maxLeaves
	if !u.small && t.hasList {
		// As when the list is in plain sight, == must not compile, rather than panic.
		u.fields = append(u.fields, jen.Id("_").Index(jen.Lit(0)).Func().Params())
	}
	u.fields = append(u.fields, jen.Id("kind").Id(t.kindName))
	return u
}

// leaves counts the values that t has room for, but stops soon after most.
func (t *typ) leaves(most int) int {
	if t == nil {
		return 0
	}
	if !t.isCompound() {
		return 1
	}
	n := 0
	if kind := t.real().kind; kind != wit.Record && kind != wit.Tuple || len(t.real().parts) == 1 {
		n++ // for the tag, and so that nesting alone counts
	}
	for _, part := range t.real().parts {
		if n <= most {
			n += part.leaves(most - n)
		}
	}
	return n
}

// place returns the statements that put the payload of case i in v, and those that get it back.
func (u *union) place(i int) (put, get []jen.Code) {
	u.taken, u.first, u.locals = map[string]int{}, i == 0, 0
	payload, at := u.t.parts[i], jen.Id("payload")
	switch {
	case u.small:
		name := unexported(u.t.decl.Fields[i].Name)
		if token.IsKeyword(name) {
			name += "_"
		}
		return assignments(u.field(fmt.Sprint(payload.id), name, u.goType(payload)), at)
	case payload.leaves(maxLeaves) > maxLeaves && !u.first:
		return u.box(payload, at)
	case payload.leaves(maxLeaves) > maxLeaves:
		return u.keep(payload, at)
	}
	return u.spread(payload, at)
}

// spread places the leaves of the value at, of type named.
func (u *union) spread(named *typ, at jen.Code) (put, get []jen.Code) {
	switch t := named.real(); {
	case t.kind == wit.Record, t.kind == wit.Tuple:
		for i, part := range t.parts {
			p, g := u.spread(part, jen.Add(at).Dot(t.fieldName(i)))
			put, get = append(put, p...), append(get, g...)
		}
		return put, get
	case t.kind == wit.Option && t.decl == nil:
		u.locals++
		some, value := u.field("bool", "b", jen.Bool()), jen.Id(u.beside(nil, fmt.Sprint("value", u.locals)))
		put, get = u.spread(t.parts[0], value)
		put = append(put, jen.Add(some).Op("=").True())
		get = append([]jen.Code{jen.Var().Add(value, u.goType(t.parts[0]))}, append(get, jen.Add(at).Op("=").Add(u.support("Some")).Call(value))...)
		return []jen.Code{jen.If(jen.List(value, jen.Id("ok")).Op(":=").Add(at).Dot("Get").Call(), jen.Id("ok")).Block(put...)},
			[]jen.Code{jen.If(some).Block(get...)}
	case t.kind == wit.Bool, t.kind == wit.F32, t.kind == wit.F64, t.kind == wit.String:
		name := primitives[t.kind]
		return assignments(u.field(name, name[:1], jen.Id(name)), at)
	case t.kind < wit.String, t.kind == wit.Enum, t.kind == wit.Flags:
		field := u.field("integer", "n", jen.Uint64())
		return []jen.Code{jen.Add(field).Op("=").Uint64().Call(at)}, []jen.Code{jen.Add(at).Op("=").Add(u.goType(named)).Call(field)}
	case u.first, u.typed[t.id], len(u.typed) < maxLeafTypes:
		return u.keep(named, at)
	}
	return u.box(named, at)
}

// keep places a value in a field of its own type. The first case has no other kind,
// so that the zero variant equals that case with a zero payload.
func (u *union) keep(t *typ, at jen.Code) (put, get []jen.Code) {
	u.typed[t.id] = true
	return assignments(u.field(fmt.Sprint(t.id), "v", u.goType(t)), at)
}

// box places a value in a field of type any.
func (u *union) box(t *typ, at jen.Code) (put, get []jen.Code) {
	field := u.field("any", "boxed", jen.Any())
	put, _ = assignments(field, at)
	return put, []jen.Code{jen.List(at, jen.Id("_")).Op("=").Add(field).Assert(u.goType(t))}
}

// field returns a field of a class that the case has not yet taken, which it declares if it must.
func (u *union) field(class, name string, goType jen.Code) jen.Code {
	n := u.taken[class]
	if u.taken[class]++; n == len(u.classes[class]) {
		name = u.names.unique(name)
		u.classes[class], u.fields = append(u.classes[class], name), append(u.fields, jen.Id(name).Add(goType))
	}
	return jen.Id("v").Dot(u.classes[class][n])
}

func assignments(field, at jen.Code) (put, get []jen.Code) {
	return []jen.Code{jen.Add(field).Op("=").Add(at)}, []jen.Code{jen.Add(at).Op("=").Add(field)}
}
