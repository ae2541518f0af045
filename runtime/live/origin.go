package live

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/watch"
	"github.com/pfx-mod/pfx/runtime"
)

// An origin is where builds come from: a project's files, or a mods folder.
type origin interface {
	trees() []watch.Tree
	// affected returns the ids that a change at path may concern, given those that
	// have been read before.
	affected(path string, known []string) ([]string, error)
	// read returns a source, a refusal, a [*missingError] or [errGone].
	read(id string) (*runtime.Source, error)
	// before reports whether one module comes before another in the set.
	before(id, other string) bool
	// holds reports whether pkg was loaded from a folder here, and so goes with it.
	holds(pkg *runtime.Package) bool
	noun() string
}

// errGone is for a mod whose folder is not there, and which should leave the set.
var errGone = errors.New("it is gone")

// A missingError is for a module whose file is not there, as during a build.
type missingError struct {
	path string
	err  error
}

func (e *missingError) Error() string { return e.err.Error() }
func (e *missingError) Unwrap() error { return e.err }

// A project is the origin of gameplay modules.
type project[T any] struct {
	host  *runtime.Host[T]
	files []File
}

func (*project[T]) noun() string { return "module" }

func (*project[T]) holds(*runtime.Package) bool { return false }

func (p *project[T]) trees() (trees []watch.Tree) {
	for _, f := range p.files {
		trees = append(trees, watch.Tree{Path: f.Path, Skip: func([]string) bool { return true }})
	}
	return trees
}

func (p *project[T]) affected(path string, _ []string) (ids []string, err error) {
	for _, f := range p.files {
		if inner, ok := watch.Beneath(f.Path, path); ok && len(inner) == 0 {
			ids = append(ids, f.ID)
		}
	}
	return ids, nil
}

// rank puts a module that has no file after all that do.
func (p *project[T]) rank(id string) uint {
	return uint(slices.IndexFunc(p.files, func(f File) bool { return f.ID == id }))
}

func (p *project[T]) before(id, other string) bool { return p.rank(id) < p.rank(other) }

func (p *project[T]) read(id string) (*runtime.Source, error) {
	path := p.files[p.rank(id)].Path
	module, err := modfolder.ReadFile(path, p.host.Limits().ComponentBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &missingError{path, err}
	case err != nil:
		return nil, &runtime.Refusal{Kind: runtime.RefusedUnreadable, ID: id, Reason: text.Safe("cannot be read: " + err.Error()), Err: err}
	}
	return coremodule.Source(p.host, id, module)
}

// A folder is the origin of mods.
type folder[T any] struct {
	host *runtime.Host[T]
	dir  string
}

func (*folder[T]) noun() string { return "mod" }

func (f *folder[T]) trees() []watch.Tree {
	return []watch.Tree{{Path: f.dir, Each: true, Skip: outsidePackage}}
}

// outsidePackage reports whether a path in a mods folder is no part of any mod's
// package, as its data folder is not.
func outsidePackage(path []string) bool {
	if slices.ContainsFunc(path, func(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" }) {
		return true
	}
	return len(path) > 1 && path[1] != "mod.toml" && path[1] != "assets" && filepath.Ext(path[1]) != ".wasm"
}

func (f *folder[T]) affected(path string, known []string) ([]string, error) {
	switch inner, ok := watch.Beneath(f.dir, path); {
	case !ok || outsidePackage(inner):
		return nil, nil
	case len(inner) > 0:
		return inner[:1], nil
	}
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the mods folder: %w", err)
	}
	for _, e := range entries {
		if !outsidePackage([]string{e.Name()}) {
			known = append(known, e.Name())
		}
	}
	slices.Sort(known)
	return slices.Compact(known), nil
}

func (*folder[T]) before(id, other string) bool { return id < other }

func (f *folder[T]) read(id string) (*runtime.Source, error) {
	path := filepath.Join(f.dir, id)
	s, err := runtime.ReadFolder(path, f.host.Limits())
	if err != nil {
		// Asked afterwards, since the folder may have gone as it was read.
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() || modfolder.OnlyData(path) {
			return nil, errGone
		}
	}
	return s, err
}

func (f *folder[T]) holds(pkg *runtime.Package) bool {
	inner, _ := watch.Beneath(f.dir, pkg.Folder())
	return pkg.Folder() != "" && slices.Equal(inner, []string{pkg.Manifest().ID})
}
