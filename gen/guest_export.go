package gen

import (
	"fmt"
	"path"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/wit"
)

// A unit is a group of exports that a mod has or lacks as one.
//
// A Go program exports whatever is marked so in the packages that it links. So
// the exports that every mod needs are in the world's package, and each function
// or interface that is optional has a package of its own, to import or not.
type unit struct {
	pkg       *goPackage
	funcs     []*function
	resources []*typ

	// What is optional. Neither is set for the world's unit.
	part     *part
	function *function
}

// planUnits divides the exports among the world's package and new ones.
func (p *plan) planUnits() {
	var folders scope
	for _, pkg := range p.packages {
		folders.reserved = append(folders.reserved, pkg.dir)
	}
	add := func(u *unit, dir, name string) *unit {
		u.pkg = &goPackage{name: name, alias: p.alias(name), unit: u}
		folders.claim(&u.pkg.dir, dir, "", dir)
		p.units = append(p.units, u)
		return u
	}
	world := &unit{pkg: p.root()}
	p.units, p.root().unit = []*unit{world}, world
	for _, pt := range p.parts[wit.Export] {
		group, dir := world, path.Join(pt.pkg.dir, "optional")
		if optional(pt.schema.Meta) && pt.callable() {
			group = add(&unit{part: pt}, dir, "optional")
		}
		group.resources = append(group.resources, pt.resources...)
		for _, f := range pt.funcs {
			u := group
			if f.handler != nil && (f.handler.Implied || !optional(f.schema.Meta)) {
				continue
			}
			if optional(f.schema.Meta) {
				label := f.Name
				if f.Resource != nil {
					label = f.Resource.Name + "_" + label
				}
				u = add(&unit{function: f}, path.Join(dir, folderName(label)), packageName(label))
			}
			u.funcs = append(u.funcs, f)
		}
	}
	folders.settle()
	for _, u := range p.units[1:] {
		u.pkg.path = path.Join(p.root().path, u.pkg.dir)
		p.packages = append(p.packages, u.pkg)
	}
}

// isMember reports whether an export is a method of its package's Exports.
func (f *function) isMember() bool {
	return f.Kind != wit.Method && !optional(f.schema.Meta) && f.handler == nil
}

func (pt *part) hasMembers() bool {
	return pt != nil && slices.ContainsFunc(pt.funcs, (*function).isMember)
}

// hasAccessor reports whether the world's Exports leads to the part's.
func (pt *part) hasAccessor() bool {
	return pt.item != nil && pt.hasMembers() && !optional(pt.schema.Meta)
}

func (e *emitter) exportMethods(pt *part) block {
	var methods block
	for _, f := range pt.funcs {
		if f.isMember() {
			methods.add(docsOf(&f.Decl, ""), jen.Id(f.member).Add(e.signature(f, signatureNames(f), 0)))
		}
	}
	return methods
}

// guestExports declares a unit's Export, and its core functions.
func (e *emitter) guestExports(u *unit) {
	var implType jen.Code
	export := []jen.Code{jen.Id("exports").Op("=").Id("impl")}
	switch {
	case u.function != nil:
		e.optionalDoc(u.function.title())
		implType = jen.Func().Add(e.signature(u.function, signatureNames(u.function), 0))
	case u.part != nil:
		e.optionalDoc("the interface " + u.part.schema.Name)
		if u.part.hasMembers() {
			implType = e.qual(u.part.pkg, "Exports")
		}
	default:
		e.declareWorldExports()
		export = append(export, e.declareHandlers()...)
		implType = jen.Id("Exports")
	}
	if implType != nil {
		e.declare(apiFile,
			jen.Var().Id("exports").Add(implType),
			doc("Export has impl answer the game's calls. Call it from an init function, since a\nmod's main never runs.").
				Func().Id("Export").Params(jen.Id("impl").Add(implType)).Block(export...),
		)
		e.declare(abiFile, required("impl", "exports", implType, fmt.Sprintf("the mod must call %s.Export from an init function", e.pkg.name)))
	}
	for _, f := range u.funcs {
		e.serveExport(u, f)
	}
	for _, r := range u.resources {
		e.declare(abiFile, directive("wasmexport %s#[dtor]%s", r.part.schema.Name, r.decl.Name).
			Func().Id(e.private.unique("wasmDestroy"+r.name)).Params(jen.Id("rep").Uint32()).Block(e.support("Destroy").Call(jen.Id("rep"))))
	}
}

func (e *emitter) optionalDoc(what string) {
	e.setPackageDoc(commentLines(fmt.Sprintf("Package %s exports %s, which is optional.\nA mod has it if it imports this package.", e.pkg.name, what)))
}

func (e *emitter) declareWorldExports() {
	var methods block
	if own := e.pkg.parts[wit.Export]; own != nil {
		methods = e.exportMethods(own)
	}
	for _, pt := range e.parts[wit.Export] {
		if pt.hasAccessor() {
			methods.add(docsOf(&pt.item.Decl, "%s returns the mod's interface %s.", pt.accessor, pt.item.Name),
				jen.Id(pt.accessor).Params().Add(e.qual(pt.pkg, "Exports")))
		}
	}
	e.declare(apiFile, doc("Exports is what every mod implements.").Type().Id("Exports").Interface(methods...))
}

// serveExport declares the core function that the game calls for f.
func (e *emitter) serveExport(u *unit, f *function) {
	e.coreExport(f, f.part.schema.Qualify(f.schema.Name), "wasmExport"+f.member, func(fr *frame) {
		call, args := jen.Id("impl").Call(), ids(e.params[f])
		switch {
		case u.function != nil:
		case f.Kind == wit.Method:
			call, args = jen.Add(args[0]).Dot(f.direct), args[1:]
		case f.part.hasAccessor():
			call.Dot(f.part.accessor).Call().Dot(f.member)
		default:
			call.Dot(f.member)
		}
		if call.Call(args...); f.result != nil {
			call = jen.Id("result").Op(":=").Add(call)
		}
		fr.add(onCall("Begin"), call, endExport())
		if f.result != nil {
			fr.lowerResult(fr.resultPlace(fr.allocated))
		}
	})
}

// endExport follows the mod's code. The test is apart from the work, so that Go inlines it.
func endExport() jen.Code {
	return jen.If(onCall("Unsettled")).Block(onCall("Settle")).Line().Add(onCall("End"))
}

// coreExport declares a core function that lifts the arguments of f. serve writes
// the call, and lowers its result.
func (e *emitter) coreExport(f *function, coreName, goName string, serve func(*frame)) {
	params, results := functype.Lifted(f.schema)
	fr := &frame{emitter: e, f: f}
	fr.add(jen.Id("c").Op(":=").Add(e.support("Export")).Call())
	declared := coreTypes(params)
	for i, t := range params {
		name := fmt.Sprint(coreParam, i)
		declared[i] = jen.Id(name).Add(declared[i])
		fr.add(callFlat.slot(i).Op("=").Add(e.toSlot(t, jen.Id(name))))
	}
	fr.liftParams()
	serve(fr)
	if len(results) > 0 {
		fr.add(jen.Return(e.fromSlot(results[0], callFlat.slot(0))))
	}
	start := jen.Null()
	if f.isDirect() { // so its frame is small, and the mod's code checks the stack anyway
		start = directive("nosplit")
	}
	e.declare(abiFile, start.Add(directive("wasmexport %s", coreName)).
		Func().Id(e.private.unique(goName)).Params(declared...).Add(coreTypes(results)...).Block(fr.body...))
}
