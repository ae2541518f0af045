package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/wit"
)

// A Go program cannot export a function only if a type has some method. So the
// bindings have a core function for every handler, under a name that is no export
// of the world's, and `pfxgen build` gives its real name to each that the mod has.

// claimHandlers names the handlers, which are all methods of the mod's own value.
func (p *plan) claimHandlers(members *scope) {
	for _, f := range p.handlerFuncs() {
		members.claim(&f.method, exported(f.handler.Method), "", f.handler.Method).late = true
	}
}

func (p *plan) handlerFuncs() (funcs []*function) {
	for _, pt := range p.parts[wit.Export] {
		for _, f := range pt.funcs {
			if f.handler != nil {
				funcs = append(funcs, f)
			}
		}
	}
	return funcs
}

func (e *emitter) handlerMethod(f *function) *jen.Statement {
	return jen.Id(f.method).Add(e.signature(f, signatureNames(f), 0))
}

// declareHandlers declares the list that people and the build read, and the core functions.
// It returns the statements by which Export finds the handlers that impl has, since to ask
// in each call would cost more than the call.
func (e *emitter) declareHandlers() (lookups []jen.Code) {
	var methods block
	var fields []jen.Code
	found := e.private.unique("foundHandlers")
	for _, f := range e.handlerFuncs() {
		decl := f.Decl
		decl.Docs = handler.Prose(decl.Docs)
		comment := docsOf(&decl, "Is called for %s.", f.Name)
		methods.add(append(comment, handler.GoDirective+f.handler.Export), e.handlerMethod(f))
		only := jen.Interface(e.handlerMethod(f))
		fields = append(fields, jen.Id(f.method).Add(only))
		lookups = append(lookups, jen.List(jen.Id(found).Dot(f.method), jen.Id("_")).Op("=").Id("impl").Assert(only))
		e.serveHandler(f, jen.Id(found).Dot(f.method))
	}
	e.declare(apiFile, doc("%s lists the methods that the value given to [Export] may have as well.\n"+
		"The game calls each that it has, and the others cost nothing.", e.handlersName).Type().Id(e.handlersName).Interface(methods...),
		jen.Var().Id(found).Struct(fields...))
	return lookups
}

// serveHandler declares a handler's core function. A mod may choose its value as it
// starts, and one that lacks the method then does nothing.
func (e *emitter) serveHandler(f *function, found jen.Code) {
	e.coreExport(f, handler.GoPrefix+f.handler.Export, "wasmHandle"+f.method, func(fr *frame) {
		h := e.beside(f, "h")
		call := jen.Id(h).Dot(f.method).Call(ids(e.params[f])...)
		if f.result != nil {
			fr.add(jen.Var().Id("result").Add(e.goType(f.result)))
			call = jen.Id("result").Op("=").Add(call)
		}
		fr.add(
			onCall("Begin"),
			jen.Id(h).Op(":=").Add(found),
			jen.If(jen.Id(h).Op("!=").Nil()).Block(call).Else().Block(jen.Id("impl").Call().Comment("panics unless Export was called")),
			endExport(),
		)
		if f.result == nil {
			return
		}
		to := fr.resultPlace(fr.allocated)
		if fr.lowerResult(to); f.handler.IsFilter() {
			fr.add(jen.If(jen.Id(h).Op("==").Nil()).Block(
				to.put(1, jen.Lit(1)),
				e.lower(f.params[0], to.payload(f.result.layout), jen.Id(e.params[f][0])),
			))
		}
	})
}
