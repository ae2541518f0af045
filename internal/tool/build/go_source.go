package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
)

// A goSource is a Go mod's packages, with their types.
//
// The standard library is left out, and the errors that follow are passed over: the
// mod has compiled, and no handler mentions a standard type. So nothing here depends
// on the version of Go that the author has.
type goSource struct {
	fset     *token.FileSet
	info     *types.Info
	packages map[string]*types.Package
	// own are the files of the mod's module, but for generated ones.
	own []*ast.File
	// handlers are in the order of the bindings, whose function Export is export.
	handlers []goHandler
	export   *types.Func
	// mentioned has each name that the module uses, other than to declare a function.
	mentioned map[string]bool
}

// A goHandler is a method of the bindings' interface Handlers.
type goHandler struct {
	*types.Func
	export string
}

func loadGo(ctx context.Context, in invocation) (*goSource, error) {
	out, err := goTool.run(ctx, in, "list", "-deps", "-buildvcs=false", "-json=ImportPath,Dir,GoFiles,Standard,Module", ".")
	if err != nil {
		return nil, err
	}
	s := &goSource{
		fset: token.NewFileSet(), packages: map[string]*types.Package{}, mentioned: map[string]bool{},
		info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
	for list := json.NewDecoder(bytes.NewReader(out)); list.More(); { // each comes after those that it imports
		var pkg struct {
			ImportPath, Dir string
			GoFiles         []string
			Standard        bool
			Module          struct{ Main bool }
		}
		if err := list.Decode(&pkg); err != nil {
			return nil, err
		}
		if pkg.Standard {
			continue
		}
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			f, err := parser.ParseFile(s.fset, filepath.Join(pkg.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
			if f == nil {
				return nil, err
			}
			files = append(files, f)
		}
		// Only a package that comes after the bindings can call them.
		config := types.Config{Importer: s, Error: func(error) {}, IgnoreFuncBodies: s.export == nil}
		s.packages[pkg.ImportPath], _ = config.Check(pkg.ImportPath, s.fset, files, s.info)
		for _, f := range files {
			s.add(f, pkg.Module.Main)
		}
	}
	return s, nil
}

// Import implements [types.Importer].
func (s *goSource) Import(path string) (*types.Package, error) {
	if pkg := s.packages[path]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("%s is left out", path)
}

// add notes the handlers that a file lists, and the names that it mentions.
func (s *goSource) add(f *ast.File, ofMod bool) {
	generated := ast.IsGenerated(f)
	if ofMod && !generated {
		s.own = append(s.own, f)
	}
	var declaring *ast.Ident
	ast.Inspect(f, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			declaring = n.Name
			return !generated // the bindings call every handler
		case *ast.ValueSpec:
			return !generated // and keep each in a variable
		case *ast.Field:
			return !s.addHandler(n)
		case *ast.Ident:
			s.mentioned[n.Name] = s.mentioned[n.Name] || n != declaring && ofMod
		}
		return true
	})
}

func (s *goSource) addHandler(method *ast.Field) bool {
	if method.Doc == nil || len(method.Names) != 1 {
		return false
	}
	export, marked := strings.CutPrefix(method.Doc.List[len(method.Doc.List)-1].Text, handler.GoDirective)
	fn, ok := s.info.Defs[method.Names[0]].(*types.Func)
	if marked && ok {
		s.handlers = append(s.handlers, goHandler{fn, export})
		s.export, _ = fn.Pkg().Scope().Lookup("Export").(*types.Func)
	}
	return marked && ok
}

// exportedTypes returns the type of each value that the mod may give to Export. Where the
// source does not say, those are all its types that would do.
func (s *goSource) exportedTypes() (exported []types.Type) {
	unknown := 0
	for _, used := range s.info.Uses {
		if used == s.export {
			unknown++
		}
	}
	for e := range s.info.Types {
		call, ok := e.(*ast.CallExpr)
		if !ok || len(call.Args) != 1 || s.callee(call) != s.export {
			continue
		}
		if t := s.info.TypeOf(call.Args[0]); t != nil && t != types.Typ[types.Invalid] && !types.IsInterface(t) {
			exported, unknown = append(exported, t), unknown-1
		}
	}
	if unknown == 0 {
		return exported
	}
	wanted := s.export.Signature().Params().At(0).Type()
	for _, def := range s.info.Defs {
		if name, ok := def.(*types.TypeName); ok && !types.IsInterface(name.Type()) && types.AssignableTo(types.NewPointer(name.Type()), wanted) {
			exported = append(exported, types.NewPointer(name.Type()))
		}
	}
	return exported
}

func (s *goSource) callee(call *ast.CallExpr) types.Object {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.SelectorExpr:
		return s.info.Uses[fun.Sel]
	case *ast.Ident:
		return s.info.Uses[fun]
	}
	return nil
}
