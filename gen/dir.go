package gen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
)

const generatedSuffix = ".gen.go"

// Locate returns the Go package that the folder dir holds or would hold, going
// by the go.mod above it. The folder need not exist. If it has Go files that
// pfxgen did not write, the bindings join their package.
func Locate(dir string) (Target, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Target{}, err
	}
	below := ""
	for root := abs; ; root = filepath.Dir(root) {
		goMod := filepath.Join(root, "go.mod")
		if info, err := os.Stat(goMod); err == nil && !info.IsDir() {
			importPath, err := importPathBelow(goMod, below)
			name, declared := existingPackage(abs)
			return Target{ImportPath: importPath, Name: name, declared: strings.Join(declared, " ")}, err
		}
		if root == filepath.Dir(root) {
			return Target{}, fmt.Errorf("%s is not in a Go module, so its packages would have no import path; run `go mod init` first", dir)
		}
		below = path.Join(filepath.Base(root), below)
	}
}

func importPathBelow(goMod, below string) (string, error) {
	text, err := os.ReadFile(goMod)
	if err != nil {
		return "", err
	}
	modulePath := modfile.ModulePath(text)
	if modulePath == "" {
		return "", fmt.Errorf("%s does not name its module", goMod)
	}
	importPath := path.Join(modulePath, below)
	if err := module.CheckImportPath(importPath); err != nil {
		return "", fmt.Errorf("the bindings cannot go in that folder: %w", err)
	}
	return importPath, nil
}

// existingPackage returns the package name of the Go files that someone else put
// in dir, or "", and the names that they declare.
func existingPackage(dir string) (pkg string, declared []string) {
	entries, _ := os.ReadDir(dir) // Write reports a folder that cannot be read
	for _, entry := range entries {
		name := entry.Name()
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, generatedSuffix) {
			continue
		}
		if built, _ := build.Default.MatchFile(dir, name); built {
			if f, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution); f != nil {
				pkg, declared = cmp.Or(pkg, f.Name.Name), append(declared, exportedNames(f)...)
			}
		}
	}
	return pkg, declared
}

// exportedNames returns what a file adds to its package's API.
func exportedNames(f *ast.File) (names []string) {
	ast.FileExports(f)
	ast.Inspect(f, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				names = append(names, n.Name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, n.Name.Name)
		case *ast.ValueSpec:
			for _, name := range n.Names {
				names = append(names, name.Name)
			}
		}
		return false
	})
	return names
}

// Write makes dir hold files, and deletes what an earlier Write to the same
// folder made that is no longer among them. It leaves alone a file that is
// already right, and changes nothing if it would have to overwrite a file that
// it did not make.
func Write(dir string, files Files) error {
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := filepath.Join(dir, filepath.FromSlash(name))
		switch old, err := os.ReadFile(file); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case bytes.Equal(old, files[name]):
			continue
		case !bytes.HasPrefix(old, []byte(header(name))):
			return fmt.Errorf("%s is in the way, and is not part of these bindings; move it, or choose another folder", file)
		}
		changed = append(changed, name)
	}
	for _, name := range changed {
		if err := replaceFile(filepath.Join(dir, filepath.FromSlash(name)), files[name]); err != nil {
			return err
		}
	}
	return removeStale(dir, files)
}

// replaceFile never leaves a file cut short, which without its header would be
// taken for someone else's.
func replaceFile(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteFile(file, text)
}

func removeStale(dir string, keep Files) error {
	fsys := os.DirFS(dir)
	var stale []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // a folder that cannot be read is not one of ours
		case entry.IsDir() && name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case !strings.HasSuffix(name, generatedSuffix) || keep[name] != nil || filekind.Of(fsys, name, entry.Type()) != filekind.File:
			return nil
		}
		text, err := fs.ReadFile(fsys, name)
		if bytes.HasPrefix(text, []byte(header(name))) {
			stale = append(stale, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range stale {
		if err := os.Remove(filepath.Join(dir, filepath.FromSlash(name))); err != nil {
			return err
		}
		// Removing a folder fails unless it is empty.
		folder := path.Dir(name)
		for folder != "." && os.Remove(filepath.Join(dir, filepath.FromSlash(folder))) == nil {
			folder = path.Dir(folder)
		}
	}
	return nil
}
