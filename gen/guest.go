package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/wit"
)

// guestPackage writes one package of a mod's bindings.
func (e *emitter) guestPackage() {
	if u := e.pkg.unit; u != nil {
		e.nameParams(u.funcs)
	}
	if e.pkg == e.root() {
		e.nameParams(e.handlerFuncs())
	}
	if e.pkg == e.root() || e.pkg.unit == nil {
		e.packageDoc("a mod's side of")
	}
	e.declareTypes(e.guestResource)
	if imports := e.pkg.parts[wit.Import]; imports.callable() {
		e.guestImports(imports)
	}
	if exports := e.pkg.parts[wit.Export]; e.pkg != e.root() && exports.hasMembers() {
		e.declare(apiFile, doc("Exports is what a mod implements for the interface.").
			Type().Id("Exports").Interface(e.exportMethods(exports)...))
	}
	if e.pkg.unit != nil {
		e.guestExports(e.pkg.unit)
	}
}

// signature returns the parameters and result of f, in a mod's bindings.
func (e *emitter) signature(f *function, names []string, from int) *jen.Statement {
	s := jen.Params(e.paramList(f, names, from)...)
	if f.result != nil {
		s.Add(e.goType(f.result))
	}
	return s
}

// returning returns a statement that makes a call and returns its result, if f has one.
func returning(f *function, call jen.Code) jen.Code {
	if f.result == nil {
		return call
	}
	return jen.Return(call)
}

func (e *emitter) guestResource(r *typ) {
	if r.ofMod {
		var methods block
		for _, f := range r.methods {
			if !optional(f.schema.Meta) {
				methods.add(docsOf(&f.Decl, ""), jen.Id(f.direct).Add(e.signature(f, signatureNames(f), 1)))
			}
		}
		e.declare(apiFile, commented(docsOf(&r.decl.Decl, "%s is the WIT resource %s, which the mod implements.", r.name, r.decl.Name)).
			Comment("//").Line().Add(doc("If a value also has a method Drop(), that is called when the game drops it.")).
			Type().Id(r.name).Interface(methods...))
		return
	}
	e.declare(apiFile, commented(docsOf(&r.decl.Decl, "%s is a handle to the WIT resource %s, which lives in the game.", r.name, r.decl.Name)).
		Type().Id(r.name).Uint32())
	receiver := jen.Id("self").Id(r.name)
	for _, f := range r.methods {
		e.forwardImport(f, jen.Params(receiver), 1)
	}
	e.declare(apiFile, doc("Drop gives up a handle that the mod owns. Using it again stops the mod.").
		Func().Params(receiver).Id("Drop").Params().Block(jen.Id("host").Call().Dot(r.drop).Call(jen.Id("self"))))
}

func (e *emitter) liftGuestHandle(t *typ, core jen.Code) jen.Code {
	switch r := t.parts[0].real(); {
	case t.ofMod && t.kind == wit.Own:
		return e.support("Take").Types(e.goType(t)).Call(core, e.builtin("rep", r), e.builtin("drop", r))
	case t.ofMod:
		return e.support("Lent").Types(e.goType(t)).Call(core)
	case t.kind == wit.Borrow:
		return e.support("LiftBorrow").Types(e.goType(t)).Call(jen.Id("c"), core)
	}
	return e.goType(t).Call(core)
}

func (e *emitter) lowerGuestHandle(t *typ, v jen.Code) jen.Code {
	if t.ofMod {
		return e.support("Give").Call(v, e.builtin("new", t.parts[0].real()))
	}
	return jen.Uint64().Call(v)
}

// coreModule returns the name of the core module that a part's imports come from.
func (pt *part) coreModule() string {
	switch {
	case pt.item == nil:
		return "$root"
	case pt.side == wit.Export:
		return "[export]" + pt.schema.Name
	}
	return pt.schema.Name
}

// builtin refers to the core function new, rep or drop of a resource.
func (e *emitter) builtin(op string, r *typ) *jen.Statement {
	return e.helper("wasm"+exported(op), r, func(name string) jen.Code {
		s := directive("wasmimport %s [resource-%s]%s", r.part.coreModule(), op, r.decl.Name).Func().Id(name).Params(jen.Uint32())
		if op != "drop" {
			s.Uint32()
		}
		return s
	})
}

func directive(format string, args ...any) *jen.Statement {
	return jen.Comment("//go:" + fmt.Sprintf(format, args...)).Line()
}

// forwardImport declares the function or method by which a mod calls an import.
func (e *emitter) forwardImport(f *function, receiver jen.Code, firstParam int) {
	e.declare(apiFile, commented(docsOf(&f.Decl, "%s calls the game's %s.", f.direct, f.title())).
		Func().Add(receiver).Id(f.direct).Add(e.signature(f, e.params[f], firstParam)).Block(
		returning(f, jen.Id("host").Call().Dot(f.member).Call(ids(e.params[f])...)),
	))
}

// guestImports declares a part's functions, which go to whatever host returns. In
// a built mod that is a concrete type, so the linker drops the imports that the
// mod never calls.
func (e *emitter) guestImports(pt *part) {
	wasmHost := e.private.unique("wasmHost")
	e.declare(abiFile,
		jen.Type().Id(wasmHost).Struct(),
		jen.Func().Id("host").Params().Id(wasmHost).Block(jen.Return(jen.Id(wasmHost).Values())),
	)
	var methods block
	for _, f := range pt.funcs {
		if f.Kind != wit.Method {
			e.forwardImport(f, jen.Null(), 0)
		}
		methods.add(nil, jen.Id(f.member).Add(e.signature(f, signatureNames(f), 0)))
		e.callImport(f, wasmHost)
	}
	for _, r := range pt.resources {
		self := jen.Id("self").Id(r.name)
		methods.add(nil, jen.Id(r.drop).Params(self))
		e.declare(abiFile, jen.Func().Params(jen.Id(wasmHost)).Id(r.drop).Params(self).Block(
			jen.Id("c").Op(":=").Add(e.support("Import")).Call(),
			e.builtin("drop", r).Call(jen.Uint32().Call(jen.Id("self"))),
			onCall("Finish"),
		))
	}
	e.declare(apiFile,
		doc("Host is the game's part, for a test to stand in for with [Fake].").Type().Id("Host").Interface(methods...),
		jen.Var().Id("fake").Id("Host"),
		doc("Fake has h answer this package's calls to the game, until restore is called. It\nis for `go test`, and has no effect in a built mod.").
			Func().Id("Fake").Params(jen.Id("h").Id("Host")).Params(jen.Id("restore").Func().Params()).Block(
			jen.Id("before").Op(":=").Id("fake"),
			jen.Id("fake").Op("=").Id("h"),
			jen.Return(jen.Func().Params().Block(jen.Id("fake").Op("=").Id("before"))),
		),
	)
	e.declare(nativeFile, required("host", "fake", jen.Id("Host"),
		fmt.Sprintf("there is no game to call outside a built mod: call %s.Fake first", e.pkg.name)))
}

// required declares a function that returns a variable, or panics if that is nil.
func required(name, variable string, typ jen.Code, message string) jen.Code {
	return jen.Func().Id(name).Params().Add(typ).Block(
		jen.If(jen.Id(variable).Op("==").Nil()).Block(jen.Panic(jen.Lit(message))),
		jen.Return(jen.Id(variable)),
	)
}

// callImport declares the method that crosses to the game, and its core function.
func (e *emitter) callImport(f *function, wasmHost string) {
	params, results := functype.Lowered(f.schema)
	core := e.private.unique("wasm" + f.member)
	body := e.framedImport
	if f.isDirect() {
		body = e.directImport
	}
	e.declare(abiFile,
		jen.Func().Params(jen.Id(wasmHost)).Id(f.member).Add(e.signature(f, e.params[f], 0)).Block(body(f, core)...),
		directive("wasmimport %s %s", f.part.coreModule(), f.schema.Name).Func().Id(core).Params(coreTypes(params)...).Add(coreTypes(results)...),
	)
}

// framedImport returns the body of a method that crosses through a Call.
func (e *emitter) framedImport(f *function, core string) []jen.Code {
	params, results := functype.Lowered(f.schema)
	fr := &frame{emitter: e, f: f}
	fr.add(jen.Id("c").Op(":=").Add(e.support("Import")).Call())
	fr.lowerParams()
	result := fr.resultPlace(fr.allocated)
	args := make([]jen.Code, len(params))
	for i, t := range params {
		args[i] = e.fromSlot(t, callFlat.slot(i))
	}
	call := jen.Id(core).Call(args...)
	if len(args) > 4 {
		call = jen.Id(core).Add(lines("(", ")", args...))
	}
	if len(results) > 0 {
		call = callFlat.slot(0).Op("=").Add(e.toSlot(results[0], call))
	}
	fr.add(call)
	if f.result == nil {
		fr.add(onCall("Finish"))
	} else {
		fr.liftResult(result)
		fr.add(onCall("Finish"), jen.Return(jen.Id("result")))
	}
	return fr.body
}

var coreTypeNames = map[layout.Core]string{
	layout.I32: "uint32", layout.I64: "uint64", layout.F32: "float32", layout.F64: "float64",
}

func coreTypes(types []layout.Core) []jen.Code {
	list := make([]jen.Code, len(types))
	for i, t := range types {
		list[i] = jen.Id(coreTypeNames[t])
	}
	return list
}

// fromSlot returns the core value whose bits are in a slot.
func (e *emitter) fromSlot(t layout.Core, slot jen.Code) jen.Code {
	switch t {
	case layout.I32:
		return jen.Uint32().Call(slot)
	case layout.F32:
		return e.support("LiftF32").Call(slot)
	case layout.F64:
		return e.support("LiftF64").Call(slot)
	}
	return slot
}

// toSlot returns the bits of a core value.
func (e *emitter) toSlot(t layout.Core, v jen.Code) jen.Code {
	switch t {
	case layout.I32:
		return jen.Uint64().Call(v)
	case layout.F32:
		return e.support("LowerF32").Call(v)
	case layout.F64:
		return e.support("LowerF64").Call(v)
	}
	return v
}
