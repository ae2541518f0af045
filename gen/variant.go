package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/layout"
)

// declareVariant declares a variant's struct, its kind, and the functions that make and open it.
func (e *emitter) declareVariant(t *typ) {
	u := e.newUnion(t)
	var constructors, accessors, printed []jen.Code
	method := func(comment *jen.Statement, name string) *jen.Statement {
		return comment.Func().Params(jen.Id("v").Id(t.name)).Id(name).Params()
	}
	kind := func() *jen.Statement { return jen.Id("v").Dot("kind") }
	for i, c := range t.cases {
		label, payload := t.decl.Fields[i].Name, t.parts[i]
		constructor := doc("%s returns the case %s of [%s].", c.constructor, label, t.name).Func().Id(c.constructor)
		empty := jen.Id(t.name).Values(jen.Id("kind").Op(":").Id(c.constant))
		if payload == nil {
			constructors = append(constructors, constructor.Params().Id(t.name).Block(jen.Return(empty)))
			accessors = append(accessors, method(doc("%s reports whether v is the case %s.", c.accessor, label), c.accessor).Bool().Block(
				jen.Return(kind().Op("==").Id(c.constant)),
			))
			continue
		}
		put, get := u.place(i)
		constructors = append(constructors, constructor.Params(jen.Id("payload").Add(e.goType(payload))).Id(t.name).Block(
			slices.Concat([]jen.Code{jen.Id("v").Op(":=").Add(empty)}, put, []jen.Code{jen.Return(jen.Id("v"))})...,
		))
		accessors = append(accessors, method(doc("%s returns the payload of the case %s, and whether v is that case.", c.accessor, label), c.accessor).
			Params(jen.Id("payload").Add(e.goType(payload)), jen.Id("ok").Bool()).Block(slices.Concat(
			[]jen.Code{jen.If(kind().Op("!=").Id(c.constant)).Block(jen.Return(jen.Id("payload"), jen.False()))},
			get, []jen.Code{jen.Return(jen.Id("payload"), jen.True())},
		)...))
		printed = append(printed, jen.Case(jen.Id(c.constant)).Block(
			openCase(c), jen.Return(e.support("CaseString").Call(kind(), jen.Id("payload"))),
		))
	}
	var body []jen.Code
	if printed != nil {
		body = append(body, jen.Switch(kind()).Block(printed...))
	}
	e.declare(apiFile, startType(t).Struct(u.fields...))
	e.declareInteger(t, doc("%s says which case a [%s] is.", t.kindName, t.name).Type().Id(t.kindName), t.kindName, layout.Of(t.layout).TagSize())
	e.declare(apiFile, slices.Concat(
		constructors,
		[]jen.Code{method(doc("Kind returns which case v is."), "Kind").Id(t.kindName).Block(jen.Return(kind()))},
		accessors,
		[]jen.Code{method(doc("String returns the name of v's case, and its payload."), "String").String().Block(
			append(body, jen.Return(kind().Dot("String").Call()))...,
		)},
	)...)
}

// openCase declares payload, as that of the variant v.
func openCase(c caseNames) jen.Code {
	return jen.List(jen.Id("payload"), jen.Id("_")).Op(":=").Id("v").Dot(c.accessor).Call()
}

// maxSwitch is the most cases that a codec has in one function. Its frame grows with each,
// so a wider variant has a table with a function for each case.
const maxSwitch = 8

// liftVariant returns statements that return the variant whose case is tag.
func (e *emitter) liftVariant(t *typ, tag jen.Code, from place) []jen.Code {
	liftCase := func(i int) jen.Code {
		payload := jen.Code(jen.Null())
		if t.parts[i] != nil {
			payload = e.lift(t.parts[i], from.payload(t.layout))
		}
		return jen.Return(e.qual(t.part.pkg, t.cases[i].constructor).Call(payload))
	}
	if len(t.cases) > maxSwitch {
		param, _ := codecPlace(from.flat)
		table := e.caseTable(from.liftJob(), t, jen.Func().Params(e.callParam(), param).Add(e.goType(t)), func(i int) []jen.Code { return []jen.Code{liftCase(i)} })
		return []jen.Code{jen.Return(table.Index(tag).Call(jen.Id("c"), from.code()))}
	}
	cases := make([]jen.Code, len(t.cases))
	for i, c := range t.cases {
		label := jen.Case(e.qual(t.part.pkg, c.constant))
		if i == len(cases)-1 {
			label = jen.Default()
		}
		cases[i] = label.Block(liftCase(i))
	}
	return []jen.Code{jen.Switch(e.qual(t.part.pkg, t.kindName).Call(tag)).Block(cases...)}
}

// lowerVariant returns statements that lower the payload of the variant v.
func (e *emitter) lowerVariant(t *typ, to place) []jen.Code {
	lowerCase := func(i int) []jen.Code {
		if t.parts[i] == nil {
			return nil
		}
		return []jen.Code{openCase(t.cases[i]), e.lower(t.parts[i], to.payload(t.layout), jen.Id("payload"))}
	}
	kind := jen.Id("v").Dot("Kind").Call()
	switch {
	case !slices.ContainsFunc(t.parts, func(payload *typ) bool { return payload != nil }):
		return nil
	case len(t.cases) > maxSwitch:
		param, _ := codecPlace(to.flat)
		table := e.caseTable(to.lowerJob(), t, jen.Func().Params(e.callParam(), param, jen.Id("v").Add(e.goType(t))), lowerCase)
		return []jen.Code{table.Index(kind).Call(jen.Id("c"), to.code(), jen.Id("v"))}
	}
	var cases []jen.Code
	for i, c := range t.cases {
		if body := lowerCase(i); body != nil {
			cases = append(cases, jen.Case(e.qual(t.part.pkg, c.constant)).Block(body...))
		}
	}
	return []jen.Code{jen.Switch(kind).Block(cases...)}
}

// caseTable returns an array of functions, one for each case of t.
func (e *emitter) caseTable(job string, t *typ, signature jen.Code, body func(i int) []jen.Code) *jen.Statement {
	return e.helper(job+"CaseOf", t, func(name string) jen.Code {
		funcs := make([]jen.Code, len(t.cases))
		for i := range funcs {
			funcs[i] = jen.Add(signature).Block(body(i)...)
		}
		return jen.Var().Id(name).Op("=").Index(jen.Op("...")).Add(signature).Add(lines("{", "}", funcs...))
	})
}
