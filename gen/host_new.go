package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/wit"
)

// served returns the parts whose Host the game implements.
func (p *plan) served() []*part {
	return slices.DeleteFunc(slices.Clone(p.parts[wit.Import]), func(pt *part) bool { return pt.pkg.external || !pt.callable() })
}

// hostMethods returns the names of the methods of an imported part's Host.
func (pt *part) hostMethods() (names []string) {
	for _, f := range pt.funcs {
		names = append(names, f.member)
	}
	for _, r := range pt.resources {
		names = append(names, r.drop)
	}
	return names
}

// claimImportAccessors gives an accessor to each interface that shares a method's
// name with another, since one method could not tell which of them a mod called.
// The world's own functions have no name to be reached by, and stay as they are.
func (p *plan) claimImportAccessors() {
	uses := map[string]int{}
	for _, pt := range p.served() {
		for _, name := range pt.hostMethods() {
			uses[name]++
		}
	}
	members := scope{reserved: slices.Clone(vetMethods)}
	for _, pt := range p.served() {
		methods := pt.hostMethods()
		if pt.item != nil && slices.ContainsFunc(methods, func(name string) bool { return uses[name] > 1 }) {
			want, from := p.wantedAccessor(pt)
			members.claim(&pt.accessor, want, pt.schema.Since, from...).late = true
		} else {
			members.foreign = append(members.foreign, methods...)
		}
	}
	members.settle()
}

// declareNewHost declares the function that links every import, and what it asks of the game.
func (e *emitter) declareNewHost() {
	limits, options := e.beside(nil, "limits"), e.beside(nil, "options")
	var methods block
	body := []jen.Code{
		jen.List(jen.Id("host"), jen.Err()).Op(":=").Qual(runtimePath, "NewHost").Types(jen.Id("T")).Call(
			jen.Id("API"), jen.Id(limits), jen.Id(options).Op("...")),
		ifErr(jen.Nil()),
	}
	for _, pt := range e.served() {
		impl := jen.Id("state")
		if pt.accessor == "" {
			methods.add(nil, e.qual(pt.pkg, "Host"))
		} else {
			methods.add(commentLines(pt.accessor+" serves "+pt.label()+", which shares a method's name with another import."),
				jen.Id(pt.accessor).Params().Add(e.qual(pt.pkg, "Host")))
			impl.Dot(pt.accessor).Call()
		}
		body = append(body, e.qual(pt.pkg, "AddToLinker").Call(
			jen.Id("host").Dot("Linker").Call(),
			jen.Func().Params(jen.Id("state").Id("T")).Add(e.qual(pt.pkg, "Host")).Block(jen.Return(impl)),
		))
	}
	e.declare(apiFile,
		doc("%s is all that mods may call on the game's state for each of them.", e.constraint).Type().Id(e.constraint).Interface(methods...),
		doc("%s returns a host for the world, with every import linked but those of\npfx:mods, which pfx serves. T is the game's state for one mod.", e.newHost).
			Func().Id(e.newHost).Types(jen.Id("T").Id(e.constraint)).
			Params(jen.Id(limits).Qual(runtimePath, "Limits"), jen.Id(options).Op("...").Qual(runtimePath, "Option")).
			Params(jen.Op("*").Qual(runtimePath, "Host").Types(jen.Id("T")), jen.Error()).
			Block(append(body, jen.Return(jen.Id("host"), jen.Nil()))...),
	)
}
