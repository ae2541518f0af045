// Package outline is how each language's generator tells `pfxgen docs` what a mod's
// author sees of a world.
package outline

import (
	"slices"

	"github.com/pfx-mod/pfx/wit"
)

// An Outline has the declaration, in one language, of each type and function of a world.
// For an interface's [wit.WorldItem], and for the world, it has the line that brings
// their names into scope.
type Outline map[Key]string

// A Key is something that WIT declares, on one side of the world.
type Key struct {
	Decl *wit.Decl
	Side wit.Side
}

// Set gives the code for a declaration.
func (o Outline) Set(d *wit.Decl, side wit.Side, code string) { o[Key{d, side}] = code }

// Go returns the outline of a Go mod's bindings, whose world's package is at importPath.
// Package gen sets it, and so keeps it out of its own API.
var Go func(world *wit.World, importPath string) (Outline, error)

// A Part is an interface, or the world's own types and functions, on one side.
type Part struct {
	Side wit.Side
	// Decl is that of the interface's item, or of the world.
	Decl *wit.Decl
	// Interface is nil for the world's own.
	Interface *wit.Interface
	Types     []*wit.Type
	Funcs     []*wit.Func
}

// Parts returns the parts of a world, each after those whose types it uses: the imported
// interfaces, the world's own imports and exports, and the exported interfaces.
func Parts(world *wit.World) []Part {
	var own [2]Part
	var interfaces [2][]Part
	for _, side := range []wit.Side{wit.Import, wit.Export} {
		own[side] = Part{Side: side, Decl: &world.Decl}
		for _, item := range world.Items(side) {
			switch in := item.Interface; {
			case in != nil:
				interfaces[side] = append(interfaces[side], Part{side, &item.Decl, in, in.Types, in.Funcs})
			case item.Type != nil:
				own[side].Types = append(own[side].Types, item.Type)
			default:
				own[side].Funcs = append(own[side].Funcs, item.Func)
			}
		}
	}
	return slices.Concat(interfaces[wit.Import], own[:], interfaces[wit.Export])
}

// Unaliased returns the type at the end of a chain of aliases, or else t itself.
func Unaliased(t *wit.Type) *wit.Type {
	for t.Kind == wit.Alias {
		t = t.Elem
	}
	return t
}

// IsTaken reports whether t is a name that `use` takes from another interface.
func IsTaken(t *wit.Type) bool {
	return t.Kind == wit.Alias && t.Elem.Interface != nil && t.Elem.Interface != t.Interface
}

// Signature returns the types of a function's parameters and of its result.
func Signature(f *wit.Func) (types []*wit.Type) {
	for _, p := range f.Params {
		types = append(types, p.Type)
	}
	if f.Result != nil {
		types = append(types, f.Result)
	}
	return types
}
