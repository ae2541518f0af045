package wit

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Side is one half of a world, seen from the mod.
type Side uint8

// The sides of a world.
const (
	Import Side = iota // the game provides it
	Export             // the mod provides it
)

// String returns "import" or "export".
func (s Side) String() string { return [...]string{"import", "export"}[s] }

// Items returns the world's imports or its exports.
func (w *World) Items(side Side) []*WorldItem {
	if side == Export {
		return w.Exports
	}
	return w.Imports
}

// Limits of the component model, past which no toolchain can build a mod.
const (
	maxFlags     = 32
	maxTypeDepth = 100
)

// A Lowered is a world in the terms of package schema, with the way there from
// each of its types and functions.
//
// An interface that is both imported and exported is there twice, and so are its
// types and resources. So the methods take the side on which a thing is mentioned:
// that of the world item that it occurs in. They return nil for what is not in
// the world.
type Lowered struct {
	World *schema.World
	// Warnings point at types with no members. Older WIT allows them and they have
	// a layout, but a component cannot hold one, so no mod can use them. They also
	// point at annotations that have no effect in this world, and at a `save` or a
	// `restore` that pfx cannot use.
	Warnings []*Error

	source     *World
	exported   map[*Interface]bool
	interfaces map[sided[Interface]]*schema.Interface
	funcs      map[sided[Func]]*schema.Func
	types      map[sided[Type]]*schema.Type
	resources  map[sided[Type]]*schema.Resource
}

type sided[T any] struct {
	of   *T
	side Side
}

// Schema returns the world as a mod is checked against it. It is short for
// [World.Lower], for callers who need nothing more.
func (w *World) Schema() (*schema.World, error) {
	l, err := w.Lower()
	if err != nil {
		return nil, err
	}
	return l.World, nil
}

// Lower lays the world out for the canonical ABI. It refuses a world that uses a
// feature that pfx turns off, with an [*Error] whose Feature names it, and one
// with an annotation that is misspelt or does not fit.
func (w *World) Lower() (_ *Lowered, err error) {
	defer catch(&err)
	l := &Lowered{
		World:      &schema.World{Name: w.Name, Package: w.Package.Unversioned(), Version: w.Package.Version},
		source:     w,
		exported:   map[*Interface]bool{},
		interfaces: map[sided[Interface]]*schema.Interface{},
		funcs:      map[sided[Func]]*schema.Func{},
		types:      map[sided[Type]]*schema.Type{},
		resources:  map[sided[Type]]*schema.Resource{},
	}
	checkCase(w.Package)
	for _, item := range w.Exports {
		if item.Interface != nil {
			l.exported[item.Interface] = true
		}
	}
	l.World.Imports = l.lowerSide(Import)
	l.World.Exports = l.lowerSide(Export)
	l.checkAnnotations()
	return l, nil
}

// checkCase refuses a package with capitals in its name, which WIT's grammar allows
// and a component's does not.
func checkCase(p *Package) {
	if name := p.Unversioned(); name != strings.ToLower(name) {
		fail(p.Pos, "a component cannot name the package `%s`, so no mod could use it; write it in lower case, as `%s`",
			name, strings.ToLower(name))
	}
}

// Side returns the side whose copy of t is meant where t is mentioned on the side
// from. It is Export only if from is, and t is anonymous or belongs to an interface
// that the world exports. To follow an alias, ask again at each step.
func (l *Lowered) Side(t *Type, from Side) Side {
	if t.Name != "" && !l.exported[t.Interface] {
		return Import
	}
	return from
}

// Interface returns the imported or exported copy of i. For a nil i, it returns
// the one with no name, which holds the world's own types and functions.
func (l *Lowered) Interface(i *Interface, side Side) *schema.Interface {
	return l.interfaces[sided[Interface]{i, side}]
}

// Func returns the imported or exported copy of f.
func (l *Lowered) Func(f *Func, side Side) *schema.Func { return l.funcs[sided[Func]{f, side}] }

// Type returns the layout of t. A named type and its aliases share one pointer on
// each side. A resource has no layout, but a handle to it has.
func (l *Lowered) Type(t *Type, from Side) *schema.Type {
	if t == nil {
		return nil
	}
	return l.types[sided[Type]{t, l.Side(t, from)}]
}

// Resource returns the resource that t is, is an alias of, or is a handle to.
func (l *Lowered) Resource(t *Type, from Side) *schema.Resource {
	if handle := l.Type(t, from); handle != nil {
		return handle.Resource()
	}
	return l.resources[sided[Type]{t, l.Side(t, from)}]
}

func (l *Lowered) lowerSide(side Side) []*schema.Interface {
	var all []*schema.Interface
	own := &schema.Interface{}
	for _, item := range l.source.Items(side) {
		l.checkDecl(&item.Decl)
		switch {
		case item.Interface != nil:
			all = append(all, l.lowerInterface(item, side))
		case item.Type != nil:
			own.Types = append(own.Types, l.lowerTypeDef(item.Type, side))
		default:
			f := l.lowerFunc(item.Func, side)
			f.Since = later(f.Since, item.since)
			own.Funcs = append(own.Funcs, f)
		}
	}
	if own.Types != nil || own.Funcs != nil {
		l.interfaces[sided[Interface]{nil, side}] = own
		all = append(all, own)
	}
	return all
}

func (l *Lowered) lowerInterface(item *WorldItem, side Side) *schema.Interface {
	if item.implements() {
		l.refuse(item.Pos, "implements", "an interface under another name (`implements`)")
	}
	in := item.Interface
	out := &schema.Interface{Name: item.Name, Meta: schema.Meta{Since: item.since, Annotations: item.Annotations()}}
	if in.Name != "" { // otherwise the item and the interface are one declaration
		checkCase(in.Package)
		out.Since = later(out.Since, l.since(in.Gate, in.Package))
		out.Annotations = slices.Concat(out.Annotations, in.Annotations())
	}
	names := nameSet{} // WIT lets a resource and its function share a name, but a component does not
	for _, t := range in.Types {
		names.add("name", t.ident())
		out.Types = append(out.Types, l.lowerTypeDef(t, side))
	}
	_, ofEvents := out.Annotation("event")
	for _, f := range in.Funcs {
		names.add("function", ident{f.ComponentName(), f.Pos})
		lowered := l.lowerFunc(f, side)
		if _, own := lowered.Annotation("event"); !own && ofEvents && side == Export {
			lowered.Annotations = append(lowered.Annotations, schema.Annotation{Name: "event"})
		}
		out.Funcs = append(out.Funcs, lowered)
	}
	l.interfaces[sided[Interface]{in, side}] = out
	return out
}

func (l *Lowered) lowerFunc(f *Func, side Side) *schema.Func {
	l.checkDecl(&f.Decl)
	if f.Async {
		l.refuse(f.Pos, "async", "an `async` function")
	}
	out := &schema.Func{
		Name:   f.ComponentName(),
		Params: l.lowerFields(f.Params, side),
		Result: l.lowerType(f.Result, side),
		Meta:   schema.Meta{Since: l.since(f.Gate, f.pkg), Annotations: f.Annotations()},
	}
	if f.Resource != nil {
		out.Since = later(out.Since, l.since(f.Resource.Gate, f.pkg))
		out.Annotations = append(out.Annotations, inherited(f.Resource)...)
	}
	l.funcs[sided[Func]{f, side}] = out
	return out
}

func (l *Lowered) since(g Gate, of *Package) string {
	if of != l.source.Package {
		return ""
	}
	return g.Since
}

func (l *Lowered) lowerTypeDef(t *Type, side Side) schema.TypeDef {
	l.checkDecl(&t.Decl)
	def := schema.TypeDef{Name: t.Name}
	switch {
	case t.Kind == Resource:
		def.Resource = &schema.Resource{Name: t.Name}
	case t.unaliased().Kind == Resource:
		def.Resource = l.Resource(t.Elem, side)
	default:
		def.Type = l.lowerType(t, side)
	}
	l.resources[sided[Type]{t, side}] = def.Resource
	return def
}

// lowerType recurses only through anonymous types, since a named one is lowered
// before anything that mentions it.
func (l *Lowered) lowerType(t *Type, side Side) *schema.Type {
	if out := l.Type(t, side); out != nil || t == nil {
		return out
	}
	out := l.layOut(t, side)
	switch {
	case layout.Of(out).Depth() > maxTypeDepth:
		fail(t.Pos, "this type nests more than %d deep, which a component cannot hold", maxTypeDepth)
	case layout.Of(out).Size() >= layout.MaxSize:
		fail(t.Pos, "a value of this type takes %d MiB or more, which a component cannot hold", layout.MaxSize>>20)
	case len(t.Fields) == 0 && (t.Kind == Record || t.Kind == Tuple || t.Kind == Flags):
		l.Warnings = append(l.Warnings, errorf(t.Pos, "a component cannot hold an empty `%s`, so no mod can use this; give it a member", t.Kind))
	}
	l.types[sided[Type]{t, side}] = out
	return out
}

var primitives = [...]*schema.Type{
	Bool: schema.Bool, Char: schema.Char, String: schema.String, F32: schema.F32, F64: schema.F64,
	S8: schema.S8, S16: schema.S16, S32: schema.S32, S64: schema.S64,
	U8: schema.U8, U16: schema.U16, U32: schema.U32, U64: schema.U64,
}

func (l *Lowered) layOut(t *Type, side Side) *schema.Type {
	switch t.Kind {
	case Alias:
		return l.lowerType(t.Elem, side)
	case List:
		return schema.List(l.lowerType(t.Elem, side))
	case Option:
		return schema.Option(l.lowerType(t.Elem, side))
	case Result:
		return schema.Result(l.lowerType(t.Ok, side), l.lowerType(t.Err, side))
	case Record:
		return schema.Record(t.Name, l.lowerFields(t.Fields, side)...)
	case Variant:
		return l.lowerVariant(t, side)
	case Tuple:
		members := t.Parts()
		types := make([]*schema.Type, len(members))
		for i, member := range members {
			types[i] = l.lowerType(member, side)
		}
		return schema.Tuple(types...)
	case Enum:
		return withFallbacks(schema.Enum(t.Name, fieldNames(t.Fields)...), t.Fields)
	case Flags:
		if len(t.Fields) > maxFlags {
			l.refuse(t.Fields[maxFlags].Pos, "more than 32 flags", "more than 32 flags in `"+t.Name+"`")
		}
		for _, f := range t.Fields {
			f.growthNote("") // neither belongs on a flag
		}
		return schema.Flags(t.Name, fieldNames(t.Fields)...)
	case Own:
		return schema.Own(l.Resource(t.Elem, side))
	case Borrow:
		return schema.Borrow(l.Resource(t.Elem, side))
	case FixedList:
		l.refuse(t.Pos, "fixed-length lists", "a list of a set length (fixed-length lists)")
	case Map, Future, Stream, ErrorContext:
		l.refuse(t.Pos, t.Kind.String(), "`"+t.Kind.String()+"`")
	}
	return primitives[t.Kind]
}

func fieldNames(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

func (l *Lowered) checkDecl(d *Decl) {
	if d.ExternalID != "" {
		l.refuse(d.Pos, "external-id", "`@external-id`")
	}
}

func (l *Lowered) refuse(pos Pos, feature, what string) {
	err := errorf(pos, "world `%s` uses %s, which pfx turns off", l.source.Name, what)
	err.Feature = feature
	panic(err)
}
