package gen

import (
	"go/token"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/wit"
)

// hostPackage writes one package of a game's bindings.
func (e *emitter) hostPackage() {
	e.packageDoc("the game's side of")
	e.declare(abiFile, doc("If this does not compile, pfx has changed: run go generate again.").
		Const().Id("_").Op("=").Add(e.support("SupportsBindingsV1")))
	imports, exports := e.pkg.parts[wit.Import], e.pkg.parts[wit.Export]
	if e.pkg == e.root() {
		e.describeWorld()
	}
	e.declareTypes(e.hostResource)
	e.describePackage()
	if imports.callable() {
		e.declareHost(imports)
		e.addToLinker(imports)
		e.declareTables(imports)
	}
	switch {
	case e.pkg == e.root():
		e.declareNewHost()
		e.declareMod()
	case exports != nil && len(exports.funcs) > 0:
		e.declareExports(exports)
	}
	if exports != nil {
		e.declareEvents(exports)
	}
}

func ctxParam() jen.Code { return jen.Id("ctx").Qual("context", "Context") }

func ifErr(results ...jen.Code) jen.Code {
	return jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(append(results, jen.Err())...))
}

// withError returns the results of f, in a game's bindings.
func (e *emitter) withError(f *function) jen.Code {
	if f.result == nil {
		return jen.Error()
	}
	return jen.Params(e.goType(f.result), jen.Error())
}

func (e *emitter) hostResource(r *typ) {
	if !r.ofMod {
		e.declare(apiFile, commented(docsOf(&r.decl.Decl, "%s is the WIT resource %s, which the game stands for by an integer of its choice.",
			r.name, r.decl.Name)).Type().Id(r.name).Uint64())
		return
	}
	e.declare(apiFile, commented(docsOf(&r.decl.Decl, "%s is a handle to the WIT resource %s, which lives in a mod.",
		r.name, r.decl.Name)).Type().Id(r.name).Add(e.support("Handle")))
	receiver, handle := jen.Id("self").Id(r.name), e.support("Handle").Call(jen.Id("self"))
	for _, f := range r.methods {
		m := e.beside(f, "m")
		e.callExport(f, receiver, m, jen.Id(m).Op(":=").Add(handle).Dot("Callee").Call())
	}
	e.declare(apiFile, doc("Drop has the mod destroy the resource. It does nothing if the game no longer holds it.").
		Func().Params(receiver).Id("Drop").Params(ctxParam()).Error().Block(
		jen.Return(jen.Add(handle).Dot("Drop").Call(jen.Id("ctx"), e.resourceVar(r))),
	))
}

func (e *emitter) liftHostHandle(t *typ, core jen.Code) jen.Code {
	handle := onCall("Lift"+exported(t.kind.String()), e.resourceVar(t.parts[0].real()), core)
	if !t.ofMod {
		handle.Dot("ID").Call()
	}
	return e.goType(t).Call(handle)
}

func (e *emitter) lowerHostHandle(t *typ, v jen.Code) jen.Code {
	handle := e.support("HandleOf").Call(jen.Uint64().Call(v))
	if t.ofMod {
		handle = e.support("Handle").Call(v)
	}
	return onCall("Lower"+exported(t.kind.String()), e.resourceVar(t.parts[0].real()), handle)
}

// signatureNames names the parameters of a function that has no body to mind.
func signatureNames(f *function) []string {
	return paramNames(f, func(name string) bool { return token.IsKeyword(name) || name == "ctx" })
}

func (e *emitter) declareHost(pt *part) {
	var methods block
	for _, f := range pt.funcs {
		params := append([]jen.Code{ctxParam()}, e.paramList(f, signatureNames(f), 0)...)
		methods.add(docsOf(&f.Decl, ""), jen.Id(f.member).Params(params...).Add(e.withError(f)))
	}
	for _, r := range pt.resources {
		methods.add(commentLines(r.drop+" is called when the mod that owns self drops it, or stops."),
			jen.Id(r.drop).Params(ctxParam(), jen.Id("self").Id(r.name)).Error())
	}
	e.declare(apiFile, doc("Host is what the game does for a mod. An error or a panic in a method stops that mod.").
		Type().Id("Host").Interface(methods...))
}

func (e *emitter) addToLinker(pt *part) {
	method := func(name string) *jen.Statement { return jen.Id("host").Call(jen.Id("state")).Dot(name) }
	var body []jen.Code
	for _, f := range pt.funcs {
		fr := &frame{emitter: e, f: f}
		fr.liftParams()
		fr.checkCall()
		if f.newTable != "" {
			fr.add(jen.If(onCall("Row")).Block(jen.Return(jen.Nil())))
		}
		fr.add(jen.List(jen.Id("ctx"), jen.Err()).Op(":=").Add(onCall("Begin")), ifErr())
		args := append([]jen.Code{jen.Id("ctx")}, ids(e.params[f])...)
		switch call := method(f.member).Call(args...); {
		case annotation.RouteOf(f.schema) == annotation.Queued:
			e.serveRun(fr, args)
		case f.result == nil:
			fr.add(jen.Return(call))
		default:
			fr.add(jen.List(jen.Id("result"), jen.Err()).Op(":=").Add(call), ifErr())
			fr.lowerResult(fr.resultPlace(fr.pointedTo))
			fr.add(jen.Return(jen.Nil()))
		}
		body = append(body, jen.Id("l").Dot("Func").Call(
			jen.Id("Interface").Dot("Func").Call(jen.Lit(f.schema.Name)),
			jen.Func().Params(jen.Id("state").Id("T"), e.callParam()).Error().Block(fr.body...),
		))
	}
	for _, r := range pt.resources {
		body = append(body, jen.Id("l").Dot("Drop").Call(
			e.resourceVar(r),
			jen.Func().Params(ctxParam(), jen.Id("state").Id("T"), jen.Id("id").Uint64()).Error().Block(
				jen.Return(method(r.drop).Call(jen.Id("ctx"), jen.Id(r.name).Call(jen.Id("id")))),
			),
		))
	}
	e.declare(apiFile, doc("AddToLinker lets mods call a [Host], which host finds in the game's state for each mod.").
		Func().Id("AddToLinker").Types(jen.Id("T").Any()).Params(
		jen.Id("l").Op("*").Add(e.support("Linker")).Types(jen.Id("T")),
		jen.Id("host").Func().Params(jen.Id("T")).Id("Host"),
	).Block(body...))
}

// callExport declares the method that calls an export. callee is the mod, once
// the prelude has run.
func (e *emitter) callExport(f *function, receiver jen.Code, callee string, prelude ...jen.Code) {
	name, firstParam := f.member, 0
	if f.Kind == wit.Method {
		name, firstParam = f.direct, 1
	}
	var zero []jen.Code
	if f.result != nil {
		zero = append(zero, e.zero(f.result))
	}
	fr := &frame{emitter: e, f: f, body: prelude}
	fr.add(jen.List(jen.Id("c"), jen.Err()).Op(":=").Id(callee).Dot("Enter").Call(jen.Id("ctx"), jen.Lit(f.export)), ifErr(zero...))
	fr.lowerParams()
	fr.add(onCall("Invoke"))
	leave := jen.Id(callee).Dot("Leave").Call(jen.Id("c"))
	if f.result == nil {
		fr.add(jen.Return(leave))
	} else {
		fr.liftResult(fr.resultPlace(fr.pointedTo))
		fr.add(
			jen.If(jen.Err().Op(":=").Add(leave), jen.Err().Op("!=").Nil()).Block(jen.Return(zero[0], jen.Err())),
			jen.Return(jen.Id("result"), jen.Nil()),
		)
	}
	params := append([]jen.Code{ctxParam()}, e.paramList(f, e.params[f], firstParam)...)
	e.declare(apiFile, commented(docsOf(&f.Decl, "%s calls the mod's %s.", name, f.title())).
		Func().Params(receiver).Id(name).Params(params...).Add(e.withError(f)).Block(fr.body...))
}

// title names the function in a sentence.
func (f *function) title() string {
	switch f.Kind {
	case wit.Freestanding:
		return f.Name
	case wit.Constructor:
		return "constructor of " + f.Resource.Name
	}
	return f.Resource.Name + "." + f.Name
}

// callExports declares a type's methods for the functions of a part. selector
// leads from the receiver to the mod.
func (e *emitter) callExports(pt *part, receiverName string, typ jen.Code, selector string) {
	for _, f := range pt.funcs {
		name := e.beside(f, receiverName)
		receiver, callee := jen.Id(name).Add(typ), name+selector
		if f.Kind != wit.Method {
			e.callExport(f, receiver, callee)
		}
		if f.memberEach != "" {
			e.declareCallEach(f, receiver, callee)
		}
		if mayBeAbsent(f.schema.Meta) || mayBeAbsent(pt.schema.Meta) {
			e.declare(apiFile, doc("%s reports whether the mod has %s, which it may leave out.", f.has, f.title()).
				Func().Params(receiver).Id(f.has).Params().Bool().Block(jen.Return(hasExport(callee, f))))
		}
	}
}

func hasExport(callee string, f *function) jen.Code {
	return jen.Id(callee).Dot("Has").Call(jen.Lit(f.export))
}

func (e *emitter) declareExports(pt *part) {
	e.declare(apiFile,
		doc("Exports is the interface as one mod provides it.").Type().Id("Exports").Struct(jen.Id("mod").Add(e.support("Callee"))),
		doc("ExportsOf returns the interface of a mod that was started for this world.").
			Func().Id("ExportsOf").Params(jen.Id("m").Add(e.support("Callee"))).Id("Exports").Block(
			jen.Return(jen.Id("Exports").Values(jen.Id("m"))),
		),
	)
	e.callExports(pt, "e", jen.Id("Exports"), ".mod")
}

// declareMod declares the world's Mod, and the functions that start one.
func (e *emitter) declareMod() {
	rt := func(name string) *jen.Statement { return jen.Qual(runtimePath, name) }
	mod := jen.Op("*").Id("Mod").Types(jen.Id("T"))
	pkg := jen.Id("pkg").Op("*").Add(rt("Package"))
	start := func(comment *jen.Statement, name string, packages jen.Code) *jen.Statement {
		return comment.Func().Id(name).Types(jen.Id("T").Any()).Params(
			ctxParam(), jen.Id("host").Op("*").Add(rt("Host")).Types(jen.Id("T")), packages,
			jen.Id("newState").Func().Params(jen.Op("*").Add(rt("Mod"))).Id("T"),
		)
	}
	e.declare(apiFile,
		doc("A Mod is a running mod, with a method for each of the world's exports. An error\n"+
			"from one is a [*runtime.ModError] and has stopped the mod, unless it is\n"+
			"[runtime.ErrAbsent], [runtime.ErrBusy], [runtime.ErrHeld], or that of a context\nwhich had ended before the call.").
			Type().Id("Mod").Types(jen.Id("T").Any()).Struct(
			jen.Op("*").Add(rt("Mod")),
			doc("Game is the game's state for this mod.").Id("Game").Id("T"),
		),
		start(doc("Start starts the mod in pkg, on a host that was made with [API]. newState makes\nthe game's state for it."), "Start", pkg).
			Params(mod, jen.Error()).Block(
			jen.If(jen.Err().Op(":=").Id("host").Dot("Serves").Call(jen.Id("API")), jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Err())),
			jen.List(jen.Id("m"), jen.Err()).Op(":=").Id("host").Dot("Start").Call(jen.Id("ctx"), jen.Id("pkg"), jen.Id("newState")),
			jen.Return(jen.Parens(mod).Call(jen.Id("m")), jen.Err()),
		),
		start(doc("StartAll is [Start] for many mods. It returns those that started, and an error\nfor each that did not."), "StartAll",
			jen.Id("pkgs").Index().Op("*").Add(rt("Package"))).
			Params(jen.Op("*").Add(rt("Set")).Types(mod), jen.Index().Error()).Block(
			jen.Return(rt("StartAll").Call(jen.Id("pkgs"), jen.Func().Params(pkg).Params(mod, jen.Error()).Block(
				jen.Return(jen.Id("Start").Call(jen.Id("ctx"), jen.Id("host"), jen.Id("pkg"), jen.Id("newState"))),
			))),
		),
	)
	receiver := jen.Id("m").Add(mod)
	for _, pt := range e.parts[wit.Export] {
		switch {
		case pt.item == nil:
			e.callExports(pt, "m", mod, "")
		case len(pt.funcs) > 0:
			e.declareAccessor(pt, receiver)
		}
	}
}

func (e *emitter) declareAccessor(pt *part, receiver jen.Code) {
	e.declare(apiFile, commented(docsOf(&pt.item.Decl, "%s returns the mod's interface %s.", pt.accessor, pt.item.Name)).
		Func().Params(receiver).Id(pt.accessor).Params().Add(e.qual(pt.pkg, "Exports")).Block(
		jen.Return(e.qual(pt.pkg, "ExportsOf").Call(jen.Id("m").Dot("Mod"))),
	))
	if !mayBeAbsent(pt.schema.Meta) {
		return
	}
	// A function that cannot be left out by itself answers for all.
	funcs := pt.funcs
	if i := slices.IndexFunc(funcs, func(f *function) bool { return !mayBeAbsent(f.schema.Meta) }); i >= 0 {
		funcs = funcs[i : i+1]
	}
	has := jen.Add(hasExport("m", funcs[0]))
	for _, f := range funcs[1:] {
		has.Op("||").Add(hasExport("m", f))
	}
	e.declare(apiFile, doc("%s reports whether the mod has the interface %s, which it may leave out.", pt.has, pt.label()).
		Func().Params(receiver).Id(pt.has).Params().Bool().Block(jen.Return(has)))
}
