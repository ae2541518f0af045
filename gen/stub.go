package gen

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/wit"
)

// Stub returns the main.go that a Go mod starts from, for the bindings that [Guest]
// makes with the same arguments. It has every export but the handlers, each returning
// a zero value.
func Stub(world *wit.World, bindings Target) ([]byte, error) {
	p, err := newPlan(world, world.Package, bindings, true)
	if err != nil {
		return nil, err
	}
	s := stubber{p.newEmitter(&goPackage{name: "main"}), map[*typ]string{}, map[*part]string{}}
	s.write()
	return s.render(s.file(apiFile))
}

// A stubber writes a mod's main package.
type stubber struct {
	*emitter
	// The Go types that implement each resource and each part.
	resourceImpl map[*typ]string
	partImpl     map[*part]string
}

// implName returns the name for the mod's type that implements an exported part.
func (pt *part) implName() string {
	if pt.item == nil {
		return "mod"
	}
	return unexported(pt.label()) + "Exports"
}

// implName returns the name for the mod's type that implements a resource.
func (t *typ) implName() string { return unexported(t.decl.Name) + "Resource" }

func (s stubber) write() {
	exports := s.parts[wit.Export]
	for _, pt := range exports {
		for _, f := range pt.funcs {
			s.nameParamsOf(f, neededInValue)
		}
	}
	for _, pt := range exports {
		if s.partImpl[pt] = pt.implName(); pt.item != nil {
			s.partImpl[pt] = s.private.unique(pt.implName())
		}
		for _, r := range pt.resources {
			s.resourceImpl[r] = s.private.unique(r.implName())
		}
	}
	s.writeInit()

	s.declare(apiFile, doc("mod answers the game's calls.").Type().Id("mod").Struct())
	if own := s.root().parts[wit.Export]; own != nil {
		s.writeMembers(own)
	}
	s.showHandlers()
	for _, pt := range exports {
		if pt.hasAccessor() {
			s.declare(apiFile, jen.Func().Params(jen.Id("mod")).Id(pt.accessor).Params().Add(s.qual(pt.pkg, "Exports")).Block(
				jen.Return(jen.Id(s.partImpl[pt]).Values()),
			))
		}
	}
	for _, pt := range exports {
		if pt.item != nil && pt.hasMembers() {
			s.declare(apiFile, doc("%s implements the interface %s.", s.partImpl[pt], pt.label()).Type().Id(s.partImpl[pt]).Struct())
			s.writeMembers(pt)
		}
		for _, r := range pt.resources {
			s.declare(apiFile, doc("%s implements the resource %s.", s.resourceImpl[r], r.decl.Name).Type().Id(s.resourceImpl[r]).Struct())
			for _, f := range r.methods {
				if !optional(f.schema.Meta) {
					s.writeFunc(f, jen.Params(jen.Op("*").Id(s.resourceImpl[r])).Id(f.direct), 1)
				}
			}
		}
	}
}

func (s stubber) writeInit() {
	body := []jen.Code{s.qual(s.root(), "Export").Call(jen.Id("mod").Values())}
	var funcs []func()
	for _, u := range s.units[1:] {
		var impl jen.Code
		switch {
		case u.function != nil && u.function.handler != nil:
			continue
		case u.function != nil:
			name := s.private.unique("export" + u.function.member)
			impl, funcs = jen.Id(name), append(funcs, func() { s.writeFunc(u.function, jen.Id(name), 0) })
		case u.part.hasMembers():
			impl = jen.Id(s.partImpl[u.part]).Values()
		default:
			s.file(apiFile).Anon(u.pkg.path)
			continue
		}
		body = append(body, s.qual(u.pkg, "Export").Call(impl).Comment("// optional: to leave it out, delete this and its import"))
	}
	s.declare(apiFile,
		jen.Func().Id("init").Params().Block(body...),
		doc("main never runs: the game calls the exports.").Func().Id("main").Params().Block(),
	)
	for _, write := range funcs {
		write()
	}
}

// showHandlers writes a comment on how to listen.
func (s stubber) showHandlers() {
	text := []string{"To hear an event or keep its state, give mod any method of " + s.root().alias + "." + s.handlersName + ":", ""}
	funcs := s.handlerFuncs()
	for _, h := range s.handlers.Examples() {
		f := funcs[slices.IndexFunc(funcs, func(f *function) bool { return f.handler == h })]
		// An emitter of its own keeps what the example mentions from being imported.
		method := jen.Func().Params(jen.Id("mod")).Add(s.newEmitter(s.pkg).handlerMethod(f))
		text = append(text, "    "+strings.Join(strings.Fields(method.GoString()), " "))
	}
	if len(funcs) > 0 {
		s.declare(apiFile, commented(commentLines(strings.Join(text, "\n"))))
	}
}

func (s stubber) writeMembers(pt *part) {
	for _, f := range pt.funcs {
		if f.isMember() {
			s.writeFunc(f, jen.Params(jen.Id(s.partImpl[pt])).Id(f.member), 0)
		}
	}
}

// writeFunc writes a stub, whose receiver and name are in head.
func (s stubber) writeFunc(f *function, head jen.Code, firstParam int) {
	var body []jen.Code
	if f.result != nil {
		body = append(body, jen.Return(s.answer(f.result)))
	}
	s.declare(apiFile, commented(docsOf(&f.Decl, "")).Func().Add(head, s.signature(f, s.params[f], firstParam)).Block(body...))
}

// answer returns the zero value of t, or a new resource for a constructor to return.
func (s stubber) answer(t *typ) jen.Code {
	switch base := t.real(); {
	case base.kind == wit.Own && base.ofMod:
		return jen.Op("&").Id(s.resourceImpl[base.parts[0].real()]).Values()
	case base.kind == wit.Result && base.decl == nil && base.parts[0] != nil && base.parts[0].ofMod:
		return s.support("OK").Types(s.goTypes(base.parts)...).Call(s.answer(base.parts[0]))
	}
	return s.zero(t)
}
