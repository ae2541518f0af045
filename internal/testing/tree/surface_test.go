package tree_test

import (
	"go/types"
	"iter"
	"slices"
	"strings"
	"testing"
)

// forGeneratedCode are the aliases of internal types that bindings need. Games use a Handle
// and its Ref too, but bindings pass one to a Call's methods, so it must be the very same type.
var forGeneratedCode = []string{
	"runtime/abi.Batch", "runtime/abi.Call", "runtime/abi.Callee", "runtime/abi.Span", "runtime/abi.Number",
	"runtime/abi.Handle", "runtime/abi.Ref",
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func TestNoPublicSignatureHasAnInternalType(t *testing.T) {
	for _, p := range shipping() {
		if isInternal(p.PkgPath) {
			continue
		}
		for name, typ := range exported(p.Types) {
			if leak := internalIn(typ); leak != nil {
				t.Errorf("%s.%s has the internal type %s", short(p.PkgPath), name, leak)
			}
		}
	}
}

// exported yields the types that a package's exported names expose, with those of
// their methods and fields, promoted ones included.
func exported(p *types.Package) iter.Seq2[string, types.Type] {
	return func(yield func(string, types.Type) bool) {
		for _, name := range p.Scope().Names() {
			o := p.Scope().Lookup(name)
			if !o.Exported() {
				continue
			}
			exposed := []types.Type{o.Type()}
			if named, ok := o.Type().(*types.Named); ok && named.Obj() == o {
				exposed = append(methods(named), named.Underlying())
				exposed = append(exposed, constraints(named.TypeParams())...)
			}
			for _, t := range exposed {
				if !yield(name, t) {
					return
				}
			}
		}
	}
}

func methods(t *types.Named) (signatures []types.Type) {
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			signatures = append(signatures, m.Type())
		}
	}
	return signatures
}

func constraints(params *types.TypeParamList) (list []types.Type) {
	for p := range params.TypeParams() {
		list = append(list, p.Constraint())
	}
	return list
}

// internalIn returns a type of an internal package that t mentions, or nil.
func internalIn(t types.Type) types.Type {
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() != nil && isInternal(named.Obj().Pkg().Path()) {
		return t
	}
	for _, part := range parts(t) {
		if leak := internalIn(part); leak != nil {
			return leak
		}
	}
	return nil
}

// parts returns the types that a user of t can see it to be made of.
func parts(t types.Type) (list []types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		if pkg := t.Obj().Pkg(); pkg == nil || !slices.Contains(forGeneratedCode, short(pkg.Path())+"."+t.Obj().Name()) {
			list = append(list, t.Rhs())
		}
	case *types.Named:
		list = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		list = append(list, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		list = append(list, t.Elem())
	case *types.Signature:
		list = append(constraints(t.TypeParams()), t.Params(), t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	case *types.Union:
		for term := range t.Terms() {
			list = append(list, term.Type())
		}
	case *types.Interface:
		for m := range t.Methods() {
			if m.Exported() {
				list = append(list, m.Type())
			}
		}
		for e := range t.EmbeddedTypes() {
			if !types.IsInterface(e) {
				list = append(list, e)
			}
		}
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() {
				list = append(list, f.Type())
			} else if f.Embedded() { // only its own exported fields show
				list = append(list, promoted(f.Type())...)
			}
		}
	}
	return list
}

func promoted(embedded types.Type) []types.Type {
	if pointer, ok := embedded.Underlying().(*types.Pointer); ok {
		embedded = pointer.Elem()
	}
	if s, ok := embedded.Underlying().(*types.Struct); ok {
		return parts(s)
	}
	return nil
}
