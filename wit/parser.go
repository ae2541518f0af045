package wit

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
)

type parser struct {
	lexer
	depth int // of the type being read
}

// parse returns a file's top level, and the packages nested in it.
func parse(src *source) (top *block, nested []*block) {
	src.checkCharacters()
	p := &parser{lexer: lexer{src: src}}
	p.next()
	top = &block{pos: p.tok.pos}
	for first := true; p.tok.kind != tokenEOF; first = false {
		if !p.is("package") {
			top.items = append(top.items, p.packageItem())
			continue
		}
		b := p.packageHeader()
		if first && p.eat(";") {
			top = b
			continue
		}
		if p.is(";") {
			fail(p.tok.pos, "expected `{`: only the first line of a file may be `package …;`")
		}
		for p.expect("{"); !p.eat("}"); {
			if p.is("package") {
				fail(p.packageHeader().pos, "a package cannot be inside another; move it to the top level of the file")
			}
			b.items = append(b.items, p.packageItem())
		}
		nested = append(nested, b)
	}
	return top, nested
}

func (p *parser) is(symbol string) bool { return p.tok.kind == tokenSymbol && p.tok.text == symbol }

func (p *parser) eat(symbol string) bool {
	ok := p.is(symbol)
	if ok {
		p.next()
	}
	return ok
}

func (p *parser) expect(symbol string) {
	if !p.eat(symbol) {
		p.unexpected(symbol)
	}
}

// unexpected fails at the current token, which is none of the wanted ones.
func (p *parser) unexpected(wanted ...string) {
	hint := ""
	if p.tok.kind == tokenName {
		hint = spell.DidYouMean(p.tok.text, wanted)
	}
	fail(p.tok.pos, "expected %s, found %s%s", oneOf(wanted), p.tok, hint)
}

// list reads items up to the closing symbol. A comma may follow the last.
func (p *parser) list(open, closing string, item func()) {
	for p.expect(open); !p.eat(closing); {
		item()
		if !p.eat(",") && !p.is(closing) {
			p.unexpected(",", closing)
		}
	}
}

func (p *parser) ident() ident {
	switch {
	case p.tok.isKeyword():
		fail(p.tok.pos, "expected a name, found %s; to use it as a name, write `%%%s`", p.tok, p.tok.text)
	case p.tok.kind != tokenName:
		fail(p.tok.pos, "expected a name, found %s", p.tok)
	}
	name := strings.TrimPrefix(p.tok.text, "%")
	if len(name) > maxName {
		fail(p.tok.pos, "this name is longer than %d characters", maxName)
	}
	if !validLabel(name) {
		failLabel(name, p.tok.pos)
	}
	return ident{name, p.next().pos}
}

func (p *parser) name(d *Decl) {
	id := p.ident()
	d.Name, d.Pos = id.name, id.pos
}

func (p *parser) packageHeader() *block {
	keyword := p.next()
	namespace := p.ident()
	b := &block{pos: namespace.pos, docs: keyword.docs(), docsPos: keyword.docsPos}
	if !p.eat(":") {
		fail(p.tok.pos, "expected `:`, found %s; a package's name has two parts, such as `my-game:%s`", p.tok, namespace.name)
	}
	b.name = PackageName{Namespace: namespace.name, Name: p.ident().name}
	if p.eat("@") {
		b.name.Version = p.version()
	}
	if !p.is(";") && !p.is("{") {
		p.unexpected(";", "{")
	}
	return b
}

const (
	externalID          = "external-id"
	misplacedExternalID = "`@external-id` belongs on an import, an export, or an item of an interface"
)

// attributes reads the comments and gates before an item. It also returns where
// each attribute is.
func (p *parser) attributes() (Decl, map[string]Pos) {
	d := Decl{Docs: p.tok.docs()}
	if !p.is("@") {
		return d, nil
	}
	seen := map[string]Pos{}
	for p.eat("@") {
		id := p.ident()
		if _, ok := seen[id.name]; ok {
			fail(id.pos, "duplicate `@%s`", id.name)
		}
		seen[id.name] = id.pos
		p.attribute(id, &d)
		if note := p.tok.docs(); note != "" {
			d.notes = append(d.notes, note)
		}
	}
	switch g := d.Gate; {
	case g.Since != "" && g.Feature != "":
		fail(seen["since"], "an item cannot be both `@since` and `@unstable`")
	case g.Deprecated != "" && g.Since == "" && g.Feature == "":
		fail(seen["deprecated"], "`@deprecated` needs `@since` or `@unstable` beside it")
	}
	return d, seen
}

func (p *parser) attribute(id ident, d *Decl) {
	argument := func(key string) {
		p.expect("(")
		if p.tok.kind != tokenName || p.tok.text != key {
			p.unexpected(key)
		}
		p.next()
		p.expect("=")
	}
	switch id.name {
	case "since":
		argument("version")
		d.Gate.Since = p.version()
	case "deprecated":
		argument("version")
		d.Gate.Deprecated = p.version()
	case "unstable":
		argument("feature")
		d.Gate.Feature = p.ident().name
	case externalID:
		if p.expect("("); p.tok.kind != tokenString {
			fail(p.tok.pos, "expected a string, found %s", p.tok)
		}
		d.ExternalID = p.next().text
	default:
		hint := spell.DidYouMean(id.name, []string{"since", "deprecated", "unstable", externalID})
		if hint == "" {
			hint = "; an annotation goes in a doc comment: `/// @" + id.name + "`"
		}
		fail(id.pos, "unknown attribute `@%s`%s", id.name, hint)
	}
	p.expect(")")
}

func (p *parser) packageItem() *item {
	decl, attributes := p.attributes()
	if pos, ok := attributes[externalID]; ok {
		fail(pos, misplacedExternalID)
	}
	it := &item{Decl: decl}
	switch {
	case attributes != nil && (p.is("use") || p.is("package")):
		fail(p.tok.pos, "a top-level `%s` cannot have a gate", p.tok.text)
	case p.eat("interface"):
		p.name(&it.Decl)
		it.kind, it.body = interfaceItem, p.body(p.interfaceItem)
	case p.eat("world"):
		p.name(&it.Decl)
		it.kind, it.body = worldItem, p.body(p.worldItem)
	case p.eat("use"):
		it.kind, it.path = useItem, p.path()
		it.Name, it.Pos = it.path.name, it.path.pos
		if p.eat("as") {
			p.name(&it.Decl)
		}
		p.expect(";")
	default:
		p.unexpected("interface", "world", "use", "package")
	}
	return it
}

func (p *parser) body(fill func(*item)) []*item {
	var items []*item
	for p.expect("{"); !p.eat("}"); {
		it := &item{}
		var attributes map[string]Pos
		it.Decl, attributes = p.attributes()
		if pos, ok := attributes[externalID]; ok && p.is("include") {
			fail(pos, misplacedExternalID)
		}
		fill(it)
		items = append(items, it)
	}
	return items
}

var typeKeywords = []string{"use", "type", "record", "variant", "enum", "flags", "resource"}

// typeOrUse reads an item that both interfaces and worlds may hold, if one is next.
func (p *parser) typeOrUse(it *item) bool {
	switch {
	case p.tok.kind != tokenSymbol || !slices.Contains(typeKeywords, p.tok.text):
		return false
	case p.eat("use"):
		it.kind, it.path = useItem, p.path()
		p.expect(".")
		p.list("{", "}", func() {
			from := p.ident()
			to := from
			if p.eat("as") {
				to = p.ident()
			}
			it.names = append(it.names, rename{from, to})
		})
		p.expect(";")
	default:
		it.kind, it.typ = typeItem, p.typeDef(it.Decl)
	}
	return true
}

func (p *parser) interfaceItem(it *item) {
	if p.typeOrUse(it) {
		return
	}
	if p.tok.kind != tokenName && !p.secondIs(":") {
		fail(p.tok.pos, "expected a function, a type, `use` or `}`, found %s", p.tok)
	}
	p.name(&it.Decl)
	if !p.eat(":") {
		fail(p.tok.pos, "expected `:` after the function name `%s`, found %s%s", it.Name, p.tok,
			spell.DidYouMean(it.Name, typeKeywords))
	}
	it.kind, it.fn = funcItem, p.function(it.Decl)
}

// secondIs reports whether the token after the current one is the given symbol.
func (p *parser) secondIs(symbol string) bool {
	ahead := *p
	ahead.next()
	return ahead.is(symbol)
}

func (p *parser) worldItem(it *item) {
	switch {
	case p.typeOrUse(it):
	case p.eat("import"):
		p.extern(it)
	case p.eat("export"):
		it.side = Export
		p.extern(it)
	case p.eat("include"):
		it.kind, it.path = includeItem, p.path()
		it.Pos = it.path.pos
		if !p.eat("with") {
			p.expect(";")
			return
		}
		p.list("{", "}", func() {
			from := p.ident()
			p.expect("as")
			it.names = append(it.names, rename{from, p.ident()})
		})
	default:
		p.unexpected(slices.Concat([]string{"import", "export", "include"}, typeKeywords, []string{"}"})...)
	}
}

// extern reads what follows `import` or `export`.
func (p *parser) extern(it *item) {
	start := *p
	if id := p.ident(); p.eat(":") && !p.secondIs("/") {
		it.Name, it.Pos = id.name, id.pos
	} else {
		*p = start
	}
	switch {
	case it.Name != "" && p.eat("interface"):
		it.kind, it.body = interfaceItem, p.body(p.interfaceItem)
	case it.Name != "" && (p.is("func") || p.is("async") || p.secondIs("(")):
		it.kind, it.fn = funcItem, p.function(it.Decl)
	default:
		it.kind, it.path = pathItem, p.path()
		if it.Name == "" {
			it.Pos = it.path.pos
		}
		p.expect(";")
	}
}

func (p *parser) path() path {
	first := p.ident()
	if !p.eat(":") {
		return path{ident: first, start: first.pos}
	}
	pkg := PackageName{Namespace: first.name, Name: p.ident().name}
	if p.is("@") {
		fail(p.tok.pos, "expected `/`, found `@`; the version goes last, as in `%s/name@1.0.0`", pkg)
	}
	p.expect("/")
	name := p.ident()
	if p.eat("@") {
		pkg.Version = p.version()
	}
	return path{ident: name, pkg: pkg, start: first.pos}
}
