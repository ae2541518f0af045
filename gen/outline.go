package gen

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/wit"
)

func init() { outline.Go = outlineGuest }

// outlineGuest quotes what a mod can use from the bindings themselves, and what it
// must write as [Stub] would.
func outlineGuest(world *wit.World, importPath string) (outline.Outline, error) {
	p, err := newPlan(world, world.Package, Target{ImportPath: importPath}, true)
	if err != nil {
		return nil, err
	}
	files, err := p.emit(p.packages, (*emitter).guestPackage)
	if err != nil {
		return nil, err
	}
	quoted := map[*goPackage]map[string]string{}
	for _, pkg := range p.packages {
		if quoted[pkg], err = publicDecls(files[path.Join(pkg.dir, apiFile)]); err != nil {
			return nil, err
		}
	}

	o := outline.Outline{}
	for _, side := range []wit.Side{wit.Import, wit.Export} {
		for _, pt := range p.parts[side] {
			decl := &world.Decl
			if pt.item != nil {
				decl = &pt.item.Decl
			}
			o.Set(decl, side, importLine(pt.pkg))
			for _, decl := range pt.types {
				o.Set(&decl.Decl, side, p.typeOf(decl, side).quote(quoted[pt.pkg]))
			}
			for _, f := range pt.funcs {
				name := f.direct
				if f.Kind == wit.Method {
					name = f.resource.name + "." + name
				}
				o.Set(&f.Decl, side, quoted[pt.pkg][name]) // of an export, nothing yet
			}
		}
	}
	return o, p.outlineExports(o, world)
}

func importLine(pkg *goPackage) string {
	if pkg.alias != path.Base(pkg.path) {
		return fmt.Sprintf("import %s %q", pkg.alias, pkg.path)
	}
	return fmt.Sprintf("import %q", pkg.path)
}

// quote returns the declarations that make up a named type.
func (t *typ) quote(decls map[string]string) string {
	names := []string{t.name, t.name + ".Drop", t.kindName, "const " + t.name, "const " + t.kindName}
	var code []string
	if t.kind == wit.Variant {
		code, names = []string{"type " + t.name + " struct{ /* unexported */ }"}, append(names[1:], t.name+".Kind")
		for _, c := range t.cases {
			names = append(names, c.constructor, t.name+"."+c.accessor)
		}
	}
	for _, name := range names {
		if decls[name] != "" {
			code = append(code, decls[name])
		}
	}
	return strings.Join(code, "\n")
}

// outlineExports adds the methods and functions that a mod writes.
func (p *plan) outlineExports(o outline.Outline, world *wit.World) error {
	e := p.newEmitter(&goPackage{name: "main"})
	var funcs []*function
	for _, pt := range p.parts[wit.Export] {
		for _, f := range pt.funcs {
			head, first := jen.Params(jen.Id(pt.implName())).Id(f.member), 0
			switch {
			case f.handler != nil:
				head = jen.Params(jen.Id("mod")).Id(f.method)
			case optional(f.schema.Meta):
				head = jen.Id("export" + f.member)
			case f.Kind == wit.Method:
				head, first = jen.Params(jen.Op("*").Id(f.resource.implName())).Id(f.direct), 1
			}
			e.declare(apiFile, jen.Func().Add(head, e.signature(f, signatureNames(f), first)))
			funcs = append(funcs, f)
		}
	}
	text, err := e.render(e.file(apiFile))
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for i, decl := range file.Decls[len(file.Decls)-len(funcs):] {
		o.Set(&funcs[i].Decl, wit.Export, printed(decl))
	}

	// What is not a method of the mod's own value has to be handed to the bindings.
	add := func(d *wit.Decl, format string, args ...any) {
		o[outline.Key{Decl: d, Side: wit.Export}] += fmt.Sprintf(format, args...)
	}
	const register = "\n\n%s\nfunc init() { %s.Export(%s) }"
	if own := p.root().parts[wit.Export]; own != nil {
		add(&world.Decl, "\nfunc init() { %s.Export(mod{}) }", p.root().alias)
	}
	for _, pt := range p.parts[wit.Export] {
		if pt.hasAccessor() {
			add(&pt.item.Decl, "\nfunc (mod) %s() %s.Exports { return %s{} }", pt.accessor, pt.pkg.alias, pt.implName())
		}
	}
	for _, u := range p.units[1:] {
		switch {
		case u.function == nil && u.part.hasMembers():
			add(&u.part.item.Decl, register, importLine(u.pkg), u.pkg.alias, u.part.implName()+"{}")
		case u.function == nil:
			add(&u.part.item.Decl, "\nimport _ %q", u.pkg.path)
		case u.function.handler == nil:
			add(&u.function.Decl, register, importLine(u.pkg), u.pkg.alias, "export"+u.function.member)
		}
	}
	return nil
}

// publicDecls returns the exported declarations of a Go file, without their comments and
// bodies. A method is under "Type.Name", and a type's constants under "const Type".
func publicDecls(source []byte) (map[string]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	ast.FileExports(file)
	decls := map[string]string{}
	for _, decl := range file.Decls {
		var name string
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if name, decl.Body = decl.Name.Name, nil; decl.Recv != nil {
				name = printed(decl.Recv.List[0].Type) + "." + name
			}
		case *ast.GenDecl:
			switch spec := decl.Specs[0].(type) {
			case *ast.TypeSpec:
				name = spec.Name.Name
			case *ast.ValueSpec:
				name = fmt.Sprint("const ", spec.Type)
			}
		}
		if name != "" {
			decls[name] = printed(decl)
		}
	}
	return decls, nil
}

// printed formats a node without its positions, which would leave gaps where its comments were.
func printed(node ast.Node) string {
	var s strings.Builder
	_ = format.Node(&s, token.NewFileSet(), node) // it has just been parsed, and s cannot fail
	return strings.TrimSpace(s.String())
}
