package schema

import "slices"

// A World is everything that a component imports and exports. A game's mod API
// is one.
type World struct {
	Name    string // "play"
	Package string // "my-game:play"
	Version string // of the package, such as "0.1.2"; empty if it has none

	// Each interface comes after those whose types it uses. The world's own
	// functions and types are gathered in one with no name, on each side that
	// has any.
	Imports, Exports []*Interface
}

// An Interface is a named group of types and functions.
type Interface struct {
	// Name is the name that a component imports or exports it by:
	// "my-game:play/game@0.1.0", or a plain label for one written in the world.
	Name string
	// Types holds every type name in the interface, those that it takes from
	// other interfaces too, each after the ones that it mentions. A type or
	// resource belongs to the first interface of the world that lists it.
	Types []TypeDef
	Funcs []*Func
	Meta
}

// A TypeDef gives a name to either a value type or a resource.
type TypeDef struct {
	Name     string
	Type     *Type
	Resource *Resource
}

// A Func is a function's name and type.
type Func struct {
	// Name is the name in the component model: "bump", "[constructor]car",
	// "[method]car.steer" or "[static]car.nearest".
	Name   string
	Params []Field // a method's first is self
	Result *Type   // nil for none
	Meta
}

// Meta is what WIT says about a function or an interface beyond its type.
type Meta struct {
	// Since is the version in its @since gate. It is set only where that is a
	// version of the world's own package, so that it compares with a mod's api.
	Since string
	// Annotations are the lines of its doc comment that start with "@".
	Annotations []Annotation
}

// An Annotation is a doc comment's line "@name text".
type Annotation struct {
	Name, Text string
}

// Annotation returns the text of the first annotation with the given name.
func (m Meta) Annotation(name string) (text string, ok bool) {
	for _, a := range m.Annotations {
		if a.Name == name {
			return a.Text, true
		}
	}
	return "", false
}

// Qualify returns the name of one of the interface's functions or types together
// with its own, as "my-game:play/game@0.1.0#seed".
func (i *Interface) Qualify(name string) string {
	if i.Name == "" {
		return name
	}
	return i.Name + "#" + name
}

// Func returns the function with the given name, or nil.
func (i *Interface) Func(name string) *Func {
	if n := slices.IndexFunc(i.Funcs, func(f *Func) bool { return f.Name == name }); n >= 0 {
		return i.Funcs[n]
	}
	return nil
}

// Type returns the value type with the given name, or nil.
func (i *Interface) Type(name string) *Type { return i.def(name).Type }

// Resource returns the resource with the given name, or nil.
func (i *Interface) Resource(name string) *Resource { return i.def(name).Resource }

func (i *Interface) def(name string) TypeDef {
	for _, def := range i.Types {
		if def.Name == name {
			return def
		}
	}
	return TypeDef{}
}

// ParamsType returns the tuple of the function's parameters, which is the type of
// the arguments that a hook sees.
func (f *Func) ParamsType() *Type {
	types := make([]*Type, len(f.Params))
	for i, p := range f.Params {
		types[i] = p.Type
	}
	return Tuple(types...)
}
