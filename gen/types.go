package gen

import (
	"fmt"
	"strconv"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A typ is a WIT type on one side of the world.
type typ struct {
	kind   wit.Kind
	layout *schema.Type // nil for a resource
	// parts are the types of its fields or cases, with nil for no payload. A
	// list, option, handle or alias has one, and a result two.
	parts []*typ
	// id is the same for types that are the same in Go and cross the same way.
	id int
	// weight is how many types Go's compiler spells out to name this one.
	weight int
	// ofMod is whether one of the mod's resources occurs in it.
	ofMod bool
	// hasList is whether a list does, which Go cannot compare.
	hasList bool

	// The rest is for named types.
	decl   *wit.Type
	part   *part
	name   string
	target *typ // what an alias comes to in the end

	cases    []caseNames // of an enum, flags or variant
	kindName string      // of a variant
	methods  []*function // of a resource
	drop     string      // the Host's method for one of the game's resources
}

// caseNames are the Go names for one case. Enums and flags have only a constant.
type caseNames struct{ constant, constructor, accessor string }

type sidedType struct {
	*wit.Type
	side wit.Side
}

// maxAliasWeight is the weight past which a named list, option or result is a
// type of its own and not an alias. The compiler spells aliases out in full, so
// a chain of them that each mention the last twice would never compile.
const maxAliasWeight = 200

// real returns the type that t is an alias of, or else t.
func (t *typ) real() *typ {
	if t.kind == wit.Alias {
		return t.target
	}
	return t
}

// typeOf returns the type that is meant where t is mentioned on the given side.
func (p *plan) typeOf(t *wit.Type, side wit.Side) *typ {
	switch {
	case t == nil:
		return nil
	case t.Name != "":
		return p.named[sidedType{t, p.lowered.Side(t, side)}]
	}
	return p.shape(t, side)
}

// shape returns t's structure, without any name that it has.
func (p *plan) shape(t *wit.Type, side wit.Side) *typ {
	out := &typ{kind: t.Kind, layout: p.lowered.Type(t, side), weight: 1, hasList: t.Kind == wit.List}
	switch {
	case t.Kind == wit.Result:
		out.parts = []*typ{p.typeOf(t.Ok, side), p.typeOf(t.Err, side)}
	case t.Elem != nil:
		out.parts = []*typ{p.typeOf(t.Elem, side)}
	}
	for _, f := range t.Fields {
		out.parts = append(out.parts, p.typeOf(f.Type, side))
	}
	key := []byte{byte(t.Kind)}
	for _, part := range out.parts {
		if key = append(key, ' '); part != nil {
			key = strconv.AppendInt(key, int64(part.id), 10)
			out.weight += part.weight
			out.ofMod, out.hasList = out.ofMod || part.ofMod, out.hasList || part.hasList
		}
	}
	if p.shapes[string(key)] == 0 {
		p.shapes[string(key)] = p.newID()
	}
	out.id = p.shapes[string(key)]
	return out
}

func (p *plan) newID() int {
	p.nextID++
	return p.nextID
}

// define adds a named type to its package.
func (p *plan) define(decl *wit.Type, pt *part) {
	t := p.shape(decl, pt.side)
	generic := t.kind == wit.List || t.kind == wit.Option || t.kind == wit.Result
	switch {
	case t.kind == wit.Alias:
		t = aliasOf(t.parts[0])
	case generic && t.weight <= maxAliasWeight, t.kind == wit.Own, t.kind == wit.Borrow, t.kind <= wit.String:
		t = aliasOf(t)
	default:
		t.id, t.weight = p.newID(), 1
	}
	t.decl, t.part = decl, pt
	if t.kind == wit.Resource {
		t.ofMod = pt.side == wit.Export
		pt.resources = append(pt.resources, t)
	}
	// Where an interface is both imported and exported, the two share every type
	// but those that hold a resource of the mod's.
	if t.isSecondCopy() && !t.ofMod {
		t = p.named[sidedType{decl, wit.Import}]
	} else {
		pt.pkg.types = append(pt.pkg.types, t)
	}
	p.named[sidedType{decl, pt.side}] = t
}

func aliasOf(t *typ) *typ {
	return &typ{kind: wit.Alias, layout: t.layout, parts: []*typ{t}, id: t.id, weight: t.weight, ofMod: t.ofMod, hasList: t.hasList, target: t.real()}
}

func (t *typ) isSecondCopy() bool {
	return t.part.side == wit.Export && t.part.pkg.parts[wit.Import] != nil
}

// claimNames asks for the names that a type brings to its package.
func (t *typ) claimNames(top *scope) {
	base := exported(t.decl.Name)
	if t.isSecondCopy() {
		base = "Mod" + base
	}
	claim := func(name *string, want string, from ...string) {
		top.claim(name, want, t.decl.Gate.Since, append([]string{t.decl.Name}, from...)...).late = t.isSecondCopy()
	}
	claim(&t.name, base)
	switch t.kind {
	case wit.Enum, wit.Flags:
		t.cases = make([]caseNames, len(t.parts))
		for i, c := range t.decl.Fields {
			claim(&t.cases[i].constant, base+exported(c.Name), c.Name)
		}
	case wit.Variant:
		claim(&t.kindName, base+"Kind", "")
		t.cases = make([]caseNames, len(t.parts))
		methods := scope{reserved: append([]string{"Kind", "String"}, vetMethods...)}
		for i, c := range t.decl.Fields {
			name := exported(c.Name)
			claim(&t.cases[i].constant, base+"Kind"+name, "", c.Name)
			claim(&t.cases[i].constructor, "New"+base+name, c.Name, "")
			methods.claim(&t.cases[i].accessor, name, "", c.Name)
		}
		methods.settle()
	}
}

// fieldName returns the Go name for field i of a record or tuple.
func (t *typ) fieldName(i int) string {
	if t.kind == wit.Tuple {
		return fmt.Sprintf("F%d", i)
	}
	return exported(t.decl.Fields[i].Name)
}

// slots returns how many core values carry the type, which must fit in them.
func (t *typ) slots() int {
	flat, _ := layout.Of(t.layout).Flat()
	return len(flat)
}

// describe returns a name for the type, to be part of a helper's.
func (t *typ) describe() string {
	const longest = 48
	if t == nil {
		return "Unit"
	}
	if t.decl != nil {
		return t.name
	}
	name := exported(t.kind.String())
	for _, part := range t.parts {
		if len(name) < longest {
			name += part.describe()
		}
	}
	return name[:min(len(name), longest)]
}
