package wit

import (
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Model is a root package and the packages that came with it.
type Model struct {
	Root *Package
	// Packages holds all of them, each after those that it depends on.
	Packages []*Package
}

// A PackageName identifies a package.
type PackageName struct {
	Namespace, Name string
	Version         string // empty if it has none
}

// String returns the name as WIT writes it: "my-game:play@0.1.0".
func (n PackageName) String() string { return n.Unversioned() + n.at() }

// Unversioned returns the name without its version: "my-game:play".
func (n PackageName) Unversioned() string { return n.Namespace + ":" + n.Name }

// Qualify returns the full name of one of the package's interfaces or worlds:
// "my-game:play/game@0.1.0".
func (n PackageName) Qualify(item string) string { return n.Unversioned() + "/" + item + n.at() }

func (n PackageName) at() string {
	if n.Version == "" {
		return ""
	}
	return "@" + n.Version
}

// A Package is a named set of interfaces and worlds.
type Package struct {
	PackageName
	Docs string
	Pos  Pos
	// Each interface and world comes after those that it mentions.
	Interfaces []*Interface
	Worlds     []*World
}

// Builtin reports whether the package is pfx's own, whose text is in [Builtins].
func (p *Package) Builtin() bool { return p.Unversioned() == builtinPackage }

// A Decl is what all declared things have.
type Decl struct {
	Name string // without the % that escapes a keyword
	// Docs is the text of the comments before it, without their markers. It may
	// hold tabs and newlines, but no other control character.
	Docs       string
	Gate       Gate
	ExternalID string // from @external-id
	Pos        Pos    // of the name

	// notes are comments that are not Docs but may hold annotations, which must
	// never be lost in silence: those after a gate, for instance.
	notes []string
}

// Annotations returns the lines of the doc comment that have the form "@name text".
func (d *Decl) Annotations() []schema.Annotation {
	var all []schema.Annotation
	for line := range strings.Lines(d.Docs + "\n" + strings.Join(d.notes, "\n")) {
		// The lines of a block comment often start with a star.
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "*"))
		if words := strings.Fields(line); len(words) > 0 && len(words[0]) > 1 && line[0] == '@' {
			all = append(all, schema.Annotation{Name: words[0][1:], Text: strings.TrimSpace(line[len(words[0]):])})
		}
	}
	return all
}

// A Gate says when an item is part of its package. An item whose feature is not
// in [Options] is left out of the model.
type Gate struct {
	Since      string // the version in @since
	Feature    string // the feature in @unstable
	Deprecated string // the version in @deprecated
}

// An Interface is a group of types and functions. One that is written inside a
// world has no Name: its [WorldItem] names it.
type Interface struct {
	Decl
	Package *Package
	// Types holds the names taken with `use`, and then the interface's own, each
	// after those that it mentions.
	Types []*Type
	// Funcs is in the order of the text, and includes the resources' functions.
	Funcs []*Func
	// Uses lists the interfaces that it takes types from, once each.
	Uses []*Interface
}

// ID returns the interface's full name, such as "my-game:play/game@0.1.0", or ""
// if it is written inside a world.
func (i *Interface) ID() string {
	if i.Name == "" {
		return ""
	}
	return i.Package.Qualify(i.Name)
}

// A World is all that a component imports and exports. What it includes has been
// copied into it, and the interfaces that its items use have been added.
type World struct {
	Decl
	Package *Package
	// Imports holds interfaces, then types, then functions. Exports holds
	// functions, then interfaces. Every item comes after those that it mentions.
	Imports, Exports []*WorldItem
	// Includes lists the worlds that it includes directly.
	Includes []*World

	includeLines []*Decl // for their comments
}

// ID returns the world's full name, such as "my-game:play/play@0.1.0".
func (w *World) ID() string { return w.Package.Qualify(w.Name) }

// A WorldItem is one import or export. Its Name is the one that a component knows
// it by: an interface's ID, or a plain label. Exactly one of Interface, Func and
// Type is set. A world's types, and the functions of its resources, are imports.
type WorldItem struct {
	Decl
	Interface *Interface
	Func      *Func
	Type      *Type

	// since is the version of the world's package in which the item joined the
	// world. Gate cannot say that: it may have come from another package's world,
	// or from the item that made this one necessary.
	since string
}

// implements reports whether the item gives a named interface another name, as
// `import cache: store;` does.
func (w *WorldItem) implements() bool {
	return w.Interface != nil && w.Interface.Name != "" && !strings.Contains(w.Name, ":")
}

// A FuncKind says how a function belongs to a resource.
type FuncKind uint8

// The kinds of function.
const (
	Freestanding FuncKind = iota
	Constructor
	Method
	Static
)

// A Func is a function. Its Name is the bare one, which is "constructor" for a
// constructor.
type Func struct {
	Decl
	Kind     FuncKind
	Resource *Type // nil if Freestanding
	Async    bool
	Params   []Field // a method's first is self
	Result   *Type   // nil for none; a constructor's is an Own, or a Result of one

	pkg *Package // the one whose versions Gate speaks of
}

// ComponentName returns the function's name in a component: "bump",
// "[constructor]car", "[method]car.steer" or "[static]car.nearest".
func (f *Func) ComponentName() string {
	switch f.Kind {
	case Constructor:
		return "[constructor]" + f.Resource.Name
	case Method:
		return "[method]" + f.Resource.Name + "." + f.Name
	case Static:
		return "[static]" + f.Resource.Name + "." + f.Name
	}
	return f.Name
}

// A Field is a record's field, a tuple's member (with no Name), a case, a flag or
// a parameter. Type is nil where there is no payload.
type Field struct {
	Name string
	Type *Type
	Docs string
	Pos  Pos
}

// A Kind is the shape of a [Type].
type Kind uint8

// The kinds of type. The comments name the fields of [Type] that each one uses.
const (
	Bool Kind = iota + 1
	S8
	U8
	S16
	U16
	S32
	U32
	S64
	U64
	F32
	F64
	Char
	String

	List     // Elem
	Record   // Fields
	Tuple    // Fields
	Variant  // Fields
	Enum     // Fields
	Option   // Elem
	Result   // Ok and Err, either of which may be nil
	Flags    // Fields
	Own      // Elem, which is a Resource or an Alias of one
	Borrow   // the same
	Resource // Funcs
	Alias    // Elem: `type a = b;`, `type a = u32;`, or a name taken with `use`

	// A world that uses one of these cannot be lowered.

	FixedList    // Elem and Len
	Map          // Key and Elem
	Future       // Elem, which may be nil
	Stream       // the same
	ErrorContext // none
)

var kindNames = [...]string{
	"invalid", "bool", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64", "char", "string",
	"list", "record", "tuple", "variant", "enum", "option", "result", "flags", "own", "borrow", "resource", "type",
	"fixed-length list", "map", "future", "stream", "error-context",
}

// String returns the kind's name, which for most is its keyword.
func (k Kind) String() string { return kindNames[k] }

// A Type is a named type, or an anonymous one such as u32 or list<point>.
//
// A named type is one *Type wherever it is mentioned, and is owned by an Interface
// or a World. `type path = list<point>;` is a named List, not an Alias. An
// anonymous type is a new *Type at each mention, with only Pos set in its Decl.
//
// A resource's name stands for an owned handle, so a parameter, result, field or
// element is never a Resource or an alias of one, but an Own whose Elem is.
type Type struct {
	Decl
	Kind      Kind
	Interface *Interface
	World     *World

	Elem    *Type
	Key     *Type
	Ok, Err *Type
	Len     uint32
	Fields  []Field
	Funcs   []*Func

	underlying *Type // of an Alias
	borrows    bool  // a Borrow occurs in it
}

// unaliased returns the type at the end of a chain of aliases, which for any
// other kind is t itself.
func (t *Type) unaliased() *Type {
	if t.Kind == Alias {
		return t.underlying
	}
	return t
}

// isUsed reports whether t is a name taken from another interface with `use`.
func (t *Type) isUsed() bool {
	return t.Kind == Alias && t.Elem.Interface != nil && t.Elem.Interface != t.Interface
}

// Parts returns the types that t mentions directly.
func (t *Type) Parts() []*Type {
	var parts []*Type
	for _, part := range []*Type{t.Key, t.Elem, t.Ok, t.Err} {
		if part != nil {
			parts = append(parts, part)
		}
	}
	for _, f := range t.Fields {
		if f.Type != nil {
			parts = append(parts, f.Type)
		}
	}
	return parts
}

// replaceParts replaces each type that t mentions directly with what with makes of
// it. It passes the field that holds the part, if one does.
func (t *Type) replaceParts(with func(part *Type, in *Field) *Type) {
	for _, part := range []**Type{&t.Key, &t.Elem, &t.Ok, &t.Err} {
		if *part != nil {
			*part = with(*part, nil)
		}
	}
	for i := range t.Fields {
		if f := &t.Fields[i]; f.Type != nil {
			f.Type = with(f.Type, f)
		}
	}
}

// finish works out what follows from t's parts, which must be finished already.
func (t *Type) finish() *Type {
	if t.Kind == Alias {
		t.underlying = t.Elem.unaliased()
	}
	t.borrows = t.Kind == Borrow
	for _, part := range t.Parts() {
		t.borrows = t.borrows || part.borrows
	}
	return t
}
