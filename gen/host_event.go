package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/layout"
)

// declareEvents declares the function that raises each of a part's events.
func (e *emitter) declareEvents(pt *part) {
	for _, f := range pt.funcs {
		if f.emit != "" {
			e.declareEmit(f)
		}
	}
}

func (e *emitter) declareEmit(f *function) {
	mods, d, event := e.beside(f, "mods"), e.beside(f, "d"), e.private.unique("event"+exported(f.Name))
	e.declare(abiFile, jen.Var().Id(event).Op("=").Add(e.interfaceVar(f.part)).Dot("Func").Call(jen.Lit(f.schema.Name)))

	begin := jen.List(jen.Id(d), jen.Id("c")).Op(":=").Id(mods).Dot("Emit").Call(jen.Id("ctx"), jen.Id(event), jen.Lit(f.export))
	more := jen.Id("c").Op("!=").Nil()
	call := &frame{emitter: e, f: f}
	call.lowerParams()
	call.add(onCall("Invoke"))

	summary, results := fmt.Sprintf("%s tells the mods that listen for %s.", f.emit, f.Name), jen.Null()
	body := []jen.Code{jen.If(jen.Id(mods).Op("==").Nil()).Block(jen.Id(mods).Op("=").Add(e.support("EmitterOf")).Call(jen.Id("ctx")))}
	if f.result == nil {
		body = append(body, jen.For(begin, more, jen.Id("c").Op("=").Id(d).Dot("Next").Call()).Block(call.body...))
	} else {
		value := e.params[f][0]
		summary = fmt.Sprintf("%s passes %s through the mods that filter %s, and\nreturns what they made of it, or false if it was cancelled.", f.emit, value, f.Name)
		results = jen.Params(e.goType(f.params[0]), jen.Bool())
		call.takeAnswer(d)
		body = append(body,
			begin,
			jen.For(more).Block(call.body...),
			jen.If(jen.Id(d).Op("!=").Nil().Op("&&").Id(d).Dot("Cancelled").Call()).Block(jen.Return(e.zero(f.params[0]), jen.False())),
			jen.Return(jen.Id(value), jen.True()),
		)
	}

	own := f.Decl
	own.Docs = summary + "\nIn an import, " + mods + " may be nil.\n\n" + handler.Prose(f.Docs)
	params := append([]jen.Code{ctxParam(), jen.Id(mods).Add(e.support("Emitter"))}, e.paramList(f, e.params[f], 0)...)
	e.declare(apiFile, commented(docsOf(&own, "")).Func().Id(f.emit).Params(params...).Add(results).Block(body...))
	if f.emitEach != "" {
		e.declareEmitEach(f, event)
	}
}

// liftAnswer lifts a filter's result into two new variables, and returns their names. It lifts
// the payload as the parameter's type, which Go may tell apart from the result's.
func (fr *frame) liftAnswer() (answer, some string) {
	f := fr.f
	some, answer = fr.beside(f, "some"), fr.beside(f, "answer")
	from, option := fr.resultPlace(fr.pointedTo), f.result.layout
	fr.add(
		jen.Var().Id(answer).Add(fr.goType(f.params[0])),
		jen.Id(some).Op(":=").Add(onCall("LiftCase", from.get(layout.Of(option).TagSize()), jen.Lit(2))).Op("==").Lit(1),
		jen.If(jen.Id(some)).Block(jen.Id(answer).Op("=").Add(fr.lift(f.params[0], from.payload(option)))),
	)
	return answer, some
}

// takeAnswer lifts a filter's result, and hands it to the delivery d.
func (fr *frame) takeAnswer(d string) {
	f := fr.f
	answer, some := fr.liftAnswer()
	replace := fr.beside(f, "replace")
	fr.add(
		jen.Var().Id(replace).Bool(),
		jen.If(jen.List(jen.Id("c"), jen.Id(replace)).Op("=").Id(d).Dot("Filtered").Call(jen.Id(some)), jen.Id(replace)).Block(
			jen.Id(fr.params[f][0]).Op("=").Id(answer),
		),
	)
}
