package rustgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/wit"
)

// Outline returns what a mod has in [Bindings], and the functions that it writes.
func Outline(model *wit.Model, world *wit.World) (outline.Outline, error) {
	w, err := newWriter(model, world)
	if err != nil {
		return nil, err
	}
	o, used := outline.Outline{}, usedTypes(model, world)
	for _, part := range outline.Parts(world) {
		m := &module{writer: w, side: part.Side, name: "bindings", lifetime: "'a"}
		if part.Interface != nil {
			path := w.modulePath(part.Interface, part.Side)
			m.name = path[len(path)-1]
			o.Set(part.Decl, part.Side, "use bindings::"+strings.Join(path, "::")+";")
		}
		for _, t := range part.Types {
			code := "// No function uses this type, so the bindings leave it out."
			if used[t] || t.Kind == wit.Resource || t.Kind == wit.Enum || t.Kind == wit.Flags {
				code = m.declaration(t)
			}
			o.Set(&t.Decl, part.Side, code)
		}
		if m.lifetime = "'_"; part.Side == wit.Export {
			m.prefix = m.name + "::"
		}
		for _, f := range part.Funcs {
			o.Set(&f.Decl, part.Side, m.function(f))
		}
	}
	return o, nil
}

// usedTypes returns those that occur in a function of any world, which is all that the macro declares.
func usedTypes(model *wit.Model, own *wit.World) map[*wit.Type]bool {
	used := map[*wit.Type]bool{}
	var visit func([]*wit.Type)
	visit = func(types []*wit.Type) {
		for _, t := range types {
			if !used[t] {
				used[t] = true
				visit(t.Parts())
			}
		}
	}
	worlds := []*wit.World{own}
	for _, pkg := range model.Packages {
		worlds = append(worlds, pkg.Worlds...)
	}
	for _, world := range worlds {
		for _, part := range outline.Parts(world) {
			for _, f := range part.Funcs {
				visit(outline.Signature(f))
			}
		}
	}
	return used
}

// A module spells things as the macro does in one of its modules, where every
// type that the interface mentions has a name.
type module struct {
	*writer
	side     wit.Side
	name     string
	prefix   string // of those names
	lifetime string
}

func (m *module) declaration(t *wit.Type) string {
	name := rustType(t.Name)
	if t.Kind == wit.Resource {
		return "pub struct " + name + " { /* a handle */ }"
	}
	whole := m.passing(t, false)
	if whole.borrows {
		name += "<'a>"
	}
	var body strings.Builder
	for n, f := range t.Fields {
		switch {
		case t.Kind == wit.Record:
			fmt.Fprintf(&body, "    pub %s: %s,\n", rustName(f.Name), m.inner(f.Type, whole))
		case t.Kind == wit.Flags:
			fmt.Fprintf(&body, "    const %s = 1 << %d;\n", strings.ToUpper(snake(f.Name)), n)
		case t.Kind == wit.Variant && f.Type != nil:
			fmt.Fprintf(&body, "    %s(%s),\n", camel(f.Name), m.inner(f.Type, whole))
		case t.Kind != wit.Tuple:
			fmt.Fprintf(&body, "    %s,\n", camel(f.Name))
		}
	}
	switch t.Kind {
	case wit.Record:
		return fmt.Sprintf("pub struct %s {\n%s}", name, &body)
	case wit.Flags:
		return fmt.Sprintf("pub struct %s: u%d { // with bitflags!\n%s}", name, 8*layout.Of(m.lowered.Type(t, m.side)).Size(), &body)
	case wit.Variant, wit.Enum:
		return fmt.Sprintf("pub enum %s {\n%s}", name, &body)
	case wit.Alias:
		if outline.IsTaken(t) {
			path := strings.Join(m.modulePath(t.Elem.Interface, m.lowered.Side(t.Elem, m.side)), "::")
			return fmt.Sprintf("pub type %s = bindings::%s::%s;", name, path, m.spell(t.Elem, whole))
		}
	}
	return fmt.Sprintf("pub type %s = %s;", name, m.structure(t, whole))
}

// function returns an import's signature, or an export's in its trait.
func (m *module) function(f *wit.Func) string {
	name, owner := rustName(f.Name), m.prefix+"Guest for Mod"
	switch h := m.handlers.For(f); {
	case h != nil:
		name, owner = rustName(h.Method), "bindings::Guest for Mod"
	case f.Resource != nil && m.side == wit.Export:
		owner = m.prefix + "Guest" + camel(f.Resource.Name) + " for My" + rustType(f.Resource.Name)
	case f.Resource != nil:
		owner = rustType(f.Resource.Name)
	}
	params := make([]string, len(f.Params))
	for n, p := range f.Params {
		if params[n] = rustName(p.Name) + ": " + m.spell(p.Type, m.passing(p.Type, m.side == wit.Import)); n == 0 && f.Kind == wit.Method {
			params[n] = "&self"
		}
	}
	result := ""
	switch {
	case f.Kind == wit.Constructor && f.Result.Kind == wit.Result:
		name, result = "new", " -> Result<Self, "+m.spell(f.Result.Err, passing{})+">"
	case f.Kind == wit.Constructor:
		name, result = "new", " -> Self"
	case f.Result != nil:
		result = " -> " + m.spell(f.Result, passing{})
	}
	code := "fn " + name + "(" + strings.Join(params, ", ") + ")" + result
	if m.side == wit.Import {
		if code = "pub " + code; f.Resource == nil {
			return code
		}
	}
	return "impl " + owner + " {\n    " + code + "\n}"
}

// A passing says how a value is handed over. An import takes whatever holds a string or
// a list by reference, unless it also holds a handle that the call gives away.
type passing struct {
	borrows   bool // the type has a lifetime
	slice     bool // a list is a slice
	outermost bool // the reference is still to be written
}

func (m *module) passing(t *wit.Type, argument bool) passing {
	var has contents
	if t != nil {
		has = m.contents(t)
	}
	borrows := has.borrow || argument && has.list && !has.own
	return passing{borrows, borrows && argument, argument && !has.own}
}

// contents says what occurs in a type, at any depth. A string is a list.
type contents struct{ list, own, borrow bool }

func (w *writer) contents(t *wit.Type) contents {
	has, ok := w.known[t]
	if ok {
		return has
	}
	has = contents{t.Kind == wit.List || t.Kind == wit.String, t.Kind == wit.Own, t.Kind == wit.Borrow}
	for _, part := range t.Parts() {
		in := w.contents(part)
		has = contents{has.list || in.list, has.own || in.own, has.borrow || in.borrow}
	}
	w.known[t] = has
	return has
}

func (m *module) inner(t *wit.Type, outer passing) string {
	if !outer.borrows {
		return m.spell(t, passing{})
	}
	return m.spell(t, m.passing(t, false))
}

func (m *module) spell(t *wit.Type, how passing) string {
	if t == nil {
		return "()"
	}
	if base := outline.Unaliased(t); t.Name == "" || how.borrows && slices.Contains([]wit.Kind{wit.List, wit.String}, base.Kind) {
		return m.structure(base, how)
	}
	name := m.prefix + rustType(t.Name)
	if how.borrows && how.outermost {
		name, how = "&"+name, m.passing(t, false)
	}
	if how.borrows {
		name += "<" + m.lifetime + ">"
	}
	return name
}

// structure spells a type without its own name.
func (m *module) structure(t *wit.Type, how passing) string {
	part := func(t *wit.Type) string {
		if how.outermost {
			return m.spell(t, how)
		}
		return m.inner(t, how)
	}
	switch t.Kind {
	case wit.String:
		if how.borrows {
			return "&str"
		}
	case wit.List:
		if how.slice {
			return "&[" + m.inner(t.Elem, how) + "]"
		}
		return "Vec<" + m.inner(t.Elem, how) + ">"
	case wit.Option:
		return "Option<" + part(t.Elem) + ">"
	case wit.Result:
		return "Result<" + part(t.Ok) + ", " + part(t.Err) + ">"
	case wit.Tuple:
		return rustTuple(t, part)
	case wit.Alias, wit.Own:
		return m.spell(t.Elem, how)
	case wit.Borrow:
		name := m.spell(t.Elem, passing{})
		if _, owner := m.resolve(t.Elem, m.side); owner == wit.Export {
			return strings.TrimSuffix(name, "_") + "Borrow<" + m.lifetime + ">"
		}
		return "&" + strings.TrimPrefix(m.lifetime+" ", "'_ ") + name
	}
	return rustPrimitives[t.Kind].name
}
