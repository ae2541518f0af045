package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/wit"
)

var primitives = [...]string{
	wit.Bool: "bool", wit.Char: "rune", wit.String: "string", wit.F32: "float32", wit.F64: "float64",
	wit.S8: "int8", wit.S16: "int16", wit.S32: "int32", wit.S64: "int64",
	wit.U8: "uint8", wit.U16: "uint16", wit.U32: "uint32", wit.U64: "uint64",
}

// maxTuple is the longest tuple that package abi has a name for.
const maxTuple = 4

// goType returns the Go type for t, where nil is a result's missing payload.
func (e *emitter) goType(t *typ) *jen.Statement {
	switch {
	case t == nil:
		return e.support("Unit")
	case t.decl != nil:
		return e.qual(t.part.pkg, t.name)
	}
	return e.spell(t)
}

func (e *emitter) goTypes(types []*typ) []jen.Code {
	list := make([]jen.Code, len(types))
	for i, t := range types {
		list[i] = e.goType(t)
	}
	return list
}

// spell returns the Go type for the structure of a type that needs no name.
func (e *emitter) spell(t *typ) *jen.Statement {
	switch t.kind {
	case wit.List:
		if t.parts[0].kind == wit.U8 {
			return jen.Index().Byte()
		}
		return jen.Index().Add(e.goType(t.parts[0]))
	case wit.Option:
		return e.support("Option").Types(e.goTypes(t.parts)...)
	case wit.Result:
		return e.support("Result").Types(e.goTypes(t.parts)...)
	case wit.Tuple:
		if n := len(t.parts); n > 0 && n <= maxTuple {
			return e.support(fmt.Sprint("Tuple", n)).Types(e.goTypes(t.parts)...)
		}
		return e.structOf(t)
	case wit.Own, wit.Borrow:
		return e.goType(t.parts[0])
	}
	return jen.Id(primitives[t.kind])
}

func (e *emitter) structOf(t *typ) *jen.Statement {
	var fields block
	for i, part := range t.parts {
		fields.add(t.fieldDocs(i), jen.Id(t.fieldName(i)).Add(e.goType(part)))
	}
	return jen.Struct(fields...)
}

func (t *typ) fieldDocs(i int) []string {
	if t.decl == nil {
		return nil
	}
	return commentLines(t.decl.Fields[i].Docs)
}

// zero returns the zero value of a type.
func (e *emitter) zero(t *typ) jen.Code {
	switch base := t.real(); {
	case base.kind == wit.Bool:
		return jen.False()
	case base.kind == wit.String:
		return jen.Lit("")
	case base.kind == wit.List:
		return jen.Nil()
	case base.kind < wit.String, base.kind == wit.Enum, base.kind == wit.Flags, base.kind == wit.Own && !base.ofMod:
		return jen.Lit(0)
	}
	return e.goType(t).Values()
}

// declareTypes declares the package's named types. The two sides differ only in
// their resources.
func (e *emitter) declareTypes(resource func(r *typ)) {
	for _, t := range e.pkg.types {
		switch t.kind {
		case wit.Resource:
			resource(t)
		case wit.Alias:
			e.declare(apiFile, startType(t).Op("=").Add(e.goType(t.parts[0])))
		case wit.Record, wit.Tuple:
			e.declare(apiFile, startType(t).Add(e.structOf(t)))
		case wit.List:
			e.declare(apiFile, startType(t).Add(e.spell(t)))
		case wit.Option, wit.Result:
			e.declare(apiFile, startType(t).Struct(e.spell(t)))
		case wit.Enum, wit.Flags:
			e.declareInteger(t, startType(t), t.name, layout.Of(t.layout).Size())
		case wit.Variant:
			e.declareVariant(t)
		}
	}
}

func startType(t *typ) *jen.Statement {
	return commented(docsOf(&t.decl.Decl, "%s is the WIT %s %s.", t.name, t.decl.Kind, t.decl.Name)).Type().Id(t.name)
}

// declareInteger declares an enum, flags or the kind of a variant.
func (e *emitter) declareInteger(t *typ, start *jen.Statement, name string, size uint32) {
	first, toString, what := jen.Iota(), "EnumString", "values"
	if t.kind == wit.Flags {
		first, toString, what = jen.Lit(1).Op("<<").Iota(), "FlagsString", "flags"
	}
	var constants block
	var labels []jen.Code
	for i, c := range t.cases {
		constant := jen.Id(c.constant)
		if i == 0 {
			constant.Id(name).Op("=").Add(first)
		}
		constants.add(t.fieldDocs(i), constant)
		labels = append(labels, jen.Lit(t.decl.Fields[i].Name))
	}
	list := jen.Values(labels...)
	if len(labels) > 6 {
		list = lines("{", "}", labels...)
	}
	names := e.private.unique("namesOf" + name)
	e.helperNames[helperKey{"names", t.id}] = names
	e.declare(apiFile,
		start.Id(fmt.Sprint("uint", 8*size)),
		doc("The %s of [%s].", what, name).Const().Defs(constants...),
		jen.Var().Id(names).Op("=").Index().String().Add(list),
		doc("String returns v as WIT names it.").Func().Params(jen.Id("v").Id(name)).Id("String").Params().String().Block(
			jen.Return(e.support(toString).Call(jen.Uint32().Call(jen.Id("v")), jen.Id(names))),
		),
	)
}
