package build

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/spell"
)

// goHandlers finds the handlers that a Go mod has, and returns the export that each
// one's core function is to be. A method that was meant as one and cannot be is an
// error, and one that may have been gets a warning.
func (p *project) goHandlers(ctx context.Context, in invocation) (map[string]string, error) {
	s, err := loadGo(ctx, in)
	if err != nil || s.export == nil {
		return nil, err
	}
	r := goReview{project: p, goSource: s, reached: map[types.Object]bool{}}
	rename := map[string]string{}
	for _, t := range s.exportedTypes() {
		for _, h := range s.handlers {
			if r.has(t, h) {
				rename[handler.GoPrefix+h.export] = h.export
			}
		}
	}
	for _, f := range s.own {
		for _, decl := range f.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				r.checkUnreached(s.info.Defs[fn.Name])
			}
		}
	}
	for _, warning := range sortedSet(r.warnings) {
		p.notef("warning: %s", warning)
	}
	if r.errors != nil {
		return nil, errors.New(strings.Join(sortedSet(r.errors), "\n"))
	}
	return rename, nil
}

func sortedSet(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

// A goReview compares a mod's methods with the handlers.
type goReview struct {
	*project
	*goSource
	// reached has the methods of the exported types that have a handler's name.
	reached          map[types.Object]bool
	warnings, errors []string
}

// has reports whether a value of type t has the handler.
func (r *goReview) has(t types.Type, h goHandler) bool {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, h.Name())
	method, ok := found.(*types.Func)
	if !ok {
		return false
	}
	r.reached[method.Origin()] = true
	var problem string
	switch {
	case !types.Identical(method.Type(), h.Type()):
		problem = fmt.Sprintf("to be called for `%s`, it must be %s%s", h.export, h.Name(), strings.TrimPrefix(spellType(h.Type()), "func"))
	case types.NewMethodSet(t).Lookup(nil, h.Name()) == nil:
		problem = fmt.Sprintf("it has a pointer receiver, but Export is given a %s; give it a pointer", spellType(t))
	default:
		return true
	}
	// One that the mod itself uses may be older than the event, and have the name by chance.
	if r.mentioned[h.Name()] {
		r.warnings = append(r.warnings, r.never(method, problem))
	} else {
		r.errors = append(r.errors, r.never(method, problem))
	}
	return false
}

var eventLike = regexp.MustCompile(`^On[A-Z]`)

// checkUnreached warns of a function that nothing uses, if it looks like a handler.
func (r *goReview) checkUnreached(fn types.Object) {
	if fn == nil || r.reached[fn] || r.mentioned[fn.Name()] {
		return
	}
	var names, longer []string
	for _, h := range r.goSource.handlers {
		names = append(names, h.Name())
		// The name of an event may need its interface's before it, and keeps its "on".
		if strings.HasSuffix(h.Name(), fn.Name()) && ast.IsExported(fn.Name()) {
			longer = append(longer, h.Name())
		}
	}
	var problem string
	switch meant := spell.Slip(fn.Name(), names); {
	case meant == fn.Name():
		problem = "it is not a method of the value that is given to Export"
	case longer != nil:
		problem = "did you mean " + strings.Join(longer, " or ") + "?"
	case meant != "":
		problem = "did you mean " + meant + "?"
	case eventLike.MatchString(fn.Name()):
		problem = "this world has no such event"
	default:
		return
	}
	r.warnings = append(r.warnings, r.never(fn, problem))
}

func (r *goReview) never(fn types.Object, problem string) string {
	at := r.fset.Position(fn.Pos())
	if below, err := filepath.Rel(r.dir, at.Filename); err == nil && filepath.IsLocal(below) {
		at.Filename = filepath.Join(r.Source, below)
	}
	return fmt.Sprintf("%s: the game will never call %s: %s", at, fn.Name(), problem)
}

func spellType(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
