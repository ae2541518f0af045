package wit

import "strconv"

var kindsByKeyword = func() map[string]Kind {
	kinds := map[string]Kind{}
	for k := Bool; k <= ErrorContext; k++ {
		kinds[k.String()] = k
	}
	return kinds
}()

// typeDef reads a declaration of a named type, from its keyword on.
func (p *parser) typeDef(d Decl) *Type {
	t := &Type{Kind: kindsByKeyword[p.next().text]}
	p.name(&d)
	switch t.Kind {
	case Alias:
		p.expect("=")
		if t.Elem = p.typ(); t.Elem.Kind > String && t.Elem.Kind != ErrorContext {
			t = t.Elem
		}
		p.expect(";")
	case Resource:
		if !p.eat(";") {
			for p.expect("{"); !p.eat("}"); {
				t.Funcs = append(t.Funcs, p.resourceFunc(t, d.Name))
			}
		}
	default:
		p.list("{", "}", func() { t.Fields = append(t.Fields, p.field(t.Kind)) })
	}
	t.Decl = d
	return t
}

// field reads one member of the given kind of type. A parameter is like a record's.
func (p *parser) field(of Kind) Field {
	docs := p.tok.docs()
	id := p.ident()
	f := Field{Name: id.name, Pos: id.pos, Docs: docs}
	switch {
	case of == Record:
		p.expect(":")
		f.Type = p.typ()
	case of == Variant && p.eat("("):
		f.Type = p.typ()
		p.expect(")")
	}
	return f
}

func (p *parser) resourceFunc(resource *Type, name string) *Func {
	d, _ := p.attributes()
	var f *Func
	if p.is("constructor") {
		d.Name, d.Pos = "constructor", p.next().pos
		f = p.signature(&Func{Decl: d, Kind: Constructor})
		if f.Result == nil {
			f.Result = referenceTo(ident{name, d.Pos})
		} else {
			checkConstructor(f.Result, name)
		}
	} else {
		if p.tok.kind != tokenName && !p.secondIs(":") {
			fail(p.tok.pos, "expected a function, `constructor` or `}`, found %s", p.tok)
		}
		p.name(&d)
		p.expect(":")
		static := p.eat("static")
		f = p.function(d)
		if f.Kind = Static; !static {
			self := &Type{Decl: Decl{Pos: d.Pos}, Kind: Borrow, Elem: referenceTo(ident{name, d.Pos})}
			f.Kind, f.Params = Method, append([]Field{{Name: "self", Type: self, Pos: d.Pos}}, f.Params...)
		}
	}
	f.Resource = resource
	return f
}

func checkConstructor(result *Type, resource string) {
	wrong := result
	if ok := result.Ok; ok != nil {
		if wrong = ok; ok.Name == resource || ok.Kind == Own && ok.Elem.Name == resource {
			return
		}
	}
	fail(wrong.Pos, "a constructor either states no result, or returns `result<%s>` or `result<%[1]s, …>`", resource)
}

// function reads from `async` or `func` to the semicolon.
func (p *parser) function(d Decl) *Func {
	f := &Func{Decl: d, Async: p.eat("async")}
	p.expect("func")
	return p.signature(f)
}

func (p *parser) signature(f *Func) *Func {
	p.list("(", ")", func() { f.Params = append(f.Params, p.field(Record)) })
	if p.eat("->") {
		if p.is("(") {
			fail(p.tok.pos, "expected a type, found `(`; return a record or a tuple for several values, or leave out `->` for none")
		}
		f.Result = p.typ()
	}
	p.expect(";")
	return f
}

func referenceTo(id ident) *Type {
	return &Type{Decl: Decl{Name: id.name, Pos: id.pos}, Kind: reference}
}

func (p *parser) typ() *Type {
	if p.depth++; p.depth > maxTypeDepth {
		fail(p.tok.pos, "this type nests more than %d deep", maxTypeDepth)
	}
	defer func() { p.depth-- }()

	if p.tok.kind == tokenName {
		return referenceTo(p.ident())
	}
	t := &Type{Decl: Decl{Pos: p.tok.pos}}
	if p.tok.isKeyword() {
		t.Kind = kindsByKeyword[p.tok.text]
	}
	switch t.Kind {
	case reference, Record, Variant, Enum, Flags, Resource, Alias:
		fail(t.Pos, "expected a type, found %s", p.tok)
	}
	p.next()
	switch t.Kind {
	case Tuple:
		p.list("<", ">", func() { t.Fields = append(t.Fields, Field{Pos: p.tok.pos, Type: p.typ()}) })
	case List, Option, Map, Own, Borrow:
		p.typeArguments(t)
	case Result, Future, Stream:
		if p.is("<") {
			p.typeArguments(t)
		}
	}
	return t
}

func (p *parser) typeArguments(t *Type) {
	p.expect("<")
	switch t.Kind {
	case Own, Borrow:
		if p.tok.isKeyword() {
			fail(p.tok.pos, "expected the name of a resource, found %s", p.tok)
		}
		t.Elem = referenceTo(p.ident())
	case Map:
		if t.Key = p.typ(); t.Key.Kind < Bool || t.Key.Kind > String || t.Key.Kind == F32 || t.Key.Kind == F64 {
			fail(t.Pos, "a map's key must be written as an integer type, `bool`, `char` or `string`")
		}
		p.expect(",")
		t.Elem = p.typ()
	case Result:
		if !p.eat("_") {
			t.Ok = p.typ()
		}
		if t.Ok == nil || p.is(",") {
			p.expect(",")
			t.Err = p.typ()
		}
	default:
		if t.Elem = p.typ(); t.Kind == List && p.eat(",") {
			n, err := strconv.ParseUint(p.tok.text, 10, 32)
			if p.tok.kind != tokenInteger || err != nil {
				fail(p.tok.pos, "expected the list's length, a number that fits in 32 bits, found %s", p.tok)
			}
			p.next()
			t.Kind, t.Len = FixedList, uint32(n)
		}
	}
	p.expect(">")
}
