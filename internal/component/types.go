package component

import (
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A sort is a kind of definition. Each has an index space.
type sort uint8

// The first four have the values of the kinds of [wasm.Extern].
const (
	sortCoreFunc sort = iota
	sortCoreTable
	sortCoreMemory
	sortCoreGlobal
	sortCoreType
	sortCoreInstance
	sortModule
	sortFunc
	sortType
	sortComponent
	sortInstance
	numSorts
)

func (s sort) String() string {
	return [...]string{
		"core function", "core table", "core memory", "core global", "core type", "core instance",
		"core module", "function", "type", "component", "instance",
	}[s]
}

// A class is a kind of type.
type class uint8

const (
	classValue class = iota
	classResource
	classFunc
	classInstance
	classComponent
	classModule
	classCoreInstance
	classCoreExtern // a core function, table, memory or global
)

func (c class) String() string {
	return [...]string{
		"a value type", "a resource type", "a function type", "an instance type", "a component type",
		"a module type", "a core instance type", "a core function type",
	}[c]
}

// A typ is an immutable type as validation sees it, with its resources still
// abstract.
//
// Types are equal by structure, but the pointer matters too. Importing or
// exporting a type makes an alias of it, and the standard lets other imports
// and exports mention a record or a resource only through such an alias.
type typ struct {
	class class
	kind  schema.Kind // of a value type
	measure

	// name is what an alias is imported or exported as, and origin the first
	// alias of the same type, if that is another.
	name   string
	origin *typ

	// fields are a value type's parts, a handle's resource, or a function's
	// parameters and then its result.
	fields    []field
	resource  *resource
	signature *signature
	module    *moduleType
	extern    *wasm.ExternType
}

// A field is a part of a type. Its typ is nil where there is no payload.
type field struct {
	name string
	typ  *typ
}

// A measure sums up what a type contains.
type measure struct {
	borrows, resources bool
	depth              uint8 // of the parts
	size               int32 // of the parts, counting each every time that it occurs
}

// include adds a part to a measure, and refuses a type that grows too large.
func (d *decoder) include(m *measure, part *typ) {
	if part == nil {
		return
	}
	m.borrows = m.borrows || part.borrows
	m.resources = m.resources || part.resources
	m.depth = max(m.depth, part.depth+1)
	d.limit(int(m.depth)+1, MaxTypeDepth, "levels of nesting in a type")
	d.addSize(m, part)
}

func (d *decoder) addSize(m *measure, part *typ) {
	m.size += part.size + 1
	d.limit(int(m.size)+1, MaxTypeSize, "parts in a type")
}

// A resource is an abstract resource type. It stands for another concrete one
// each time that its scope is instantiated.
type resource struct {
	scope *scope // that introduces it
	from  provenance
}

// A provenance is how a scope came by a resource.
type provenance uint8

const (
	imported  provenance = iota
	defined              // by a resource type definition
	generated            // by an instantiation or an export with a bound
)

// A signature is the type of a component or, without imports, of an instance.
type signature struct {
	imports, exports table[entity]
	// given are the resources that the imports introduce, and made those that
	// the exports do. They occur nowhere outside the signature: each use of it
	// replaces them.
	given, made []*resource
}

// An entity is the type of a definition.
type entity struct {
	sort   sort
	offset int32 // of its import or export, if it has one
	typ    *typ
	// bound is the type that an imported or exported type is an alias of.
	bound *typ
}

func (e entity) isResource() bool { return e.sort == sortType && e.typ.class == classResource }

func (t *typ) is(kind schema.Kind) bool { return t != nil && t.kind == kind }

func (t *typ) params() []field { return t.fields[:len(t.fields)-1] }

func (t *typ) result() *typ { return t.fields[len(t.fields)-1].typ }

// nominal reports whether t must have a name wherever an import or an export
// mentions it.
func (t *typ) nominal() bool {
	switch t.kind {
	case schema.KindRecord, schema.KindVariant, schema.KindEnum, schema.KindFlags:
		return true
	}
	return t.class == classResource
}

// alias returns a type that is equal to t and has an identity of its own.
func (t *typ) alias(name string) *typ {
	a := *t
	a.name = name
	if t.origin == nil && t.name != "" {
		a.origin = t
	}
	return &a
}

// describe says what t is in a few words.
func (t *typ) describe() string {
	switch {
	case t == nil:
		return "no type"
	case t.class == classValue:
		return t.kind.String()
	}
	return t.class.String()
}

func resourceType(r *resource, name string) *typ {
	return &typ{class: classResource, measure: measure{resources: true}, name: name, resource: r}
}
