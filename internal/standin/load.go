package standin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// open returns the mod in a folder or a zip, or nil if path is a component or a core
// module that has no manifest. That is named for its file, and taken to be made for the
// game's API.
func (g *Game) open(path string) (*packages.Entry, error) {
	if isBare(path) && strings.EqualFold(filepath.Ext(path), ".lua") {
		return nil, &runtime.Refusal{Kind: runtime.RefusedLayout, Folder: path, Reason: "is only a script; name the folder that holds it and a mod.toml"}
	}
	if isBare(path) && filepath.Base(path) != "mod.toml" {
		return nil, nil
	}
	e, err := packages.Open(path, g.Limits())
	switch _, statErr := os.Lstat(path); {
	case err == nil: // if nothing is there, it is installed and has no data yet
		return &e, nil
	case errors.Is(statErr, fs.ErrNotExist):
		return nil, &runtime.Refusal{Kind: runtime.RefusedUnreadable, Folder: path, Reason: "cannot be loaded, since there is no such file or folder", Err: statErr}
	case filepath.Base(path) == "mod.toml":
		return nil, &runtime.Refusal{Kind: runtime.RefusedLayout, Folder: path, Reason: "is only a manifest; name the folder that holds it"}
	}
	return nil, err
}

// LoadPath loads the mod at a path with no manager, and stands in for its dependencies.
func (g *Game) LoadPath(path string) (*runtime.Package, error) {
	switch e, err := g.open(path); {
	case err != nil:
		return nil, err
	case e != nil:
		return g.loadAlone(*e)
	}
	var pkg *runtime.Package
	s, err := g.readBare(path)
	if err == nil {
		pkg, err = g.LoadSource(context.Background(), s, coremodule.Adapter{})
	}
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		refusal.Folder = path
	}
	return pkg, err
}

// Read reads the mod at a path, and does not load it.
func (g *Game) Read(path string) (*runtime.Source, error) {
	switch e, err := g.open(path); {
	case err != nil:
		return nil, err
	case e != nil:
		return e.Read(g.Limits())
	}
	return g.readBare(path)
}

func (g *Game) readBare(path string) (*runtime.Source, error) {
	binary, err := modfolder.ReadFile(path, g.Limits().ComponentBytes)
	if err != nil {
		return nil, &runtime.Refusal{
			Kind: runtime.RefusedUnreadable, Folder: path, Reason: "cannot be read: " + text.Safe(err.Error()), Err: err,
		}
	}
	return coremodule.Source(g.Host, idFor(path), binary)
}

var notInID = regexp.MustCompile(`[^a-z0-9_-]+`)

// idFor returns the valid id that is nearest to a file's name.
func idFor(path string) string {
	const longest = 64
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	id := strings.TrimLeft(notInID.ReplaceAllString(strings.ToLower(name), "-"), "-_")
	return cmp.Or(text.Cut(id, longest), "mod")
}

// OwnAPI returns the API that the mod at path fits: whatever it imports and
// exports, but for WASI, which no game offers. Only a game's WIT has annotations, so they
// are whatever its manifest needs. If the mod cannot be read the API
// is empty, and loading the mod says what is wrong with it.
func OwnAPI(path string, limits runtime.Limits) runtime.API {
	api := runtime.API{Name: idFor(path)}
	if world, err := ownWorld(path, limits); err == nil {
		api.Exports = world.Exports
		api.Imports = slices.DeleteFunc(world.Imports, func(i *schema.Interface) bool {
			return strings.HasPrefix(i.Name, "wasi:")
		})
	}
	return api
}

func ownWorld(path string, limits runtime.Limits) (*schema.World, error) {
	if isBare(path) {
		binary, err := modfolder.ReadFile(path, limits.ComponentBytes)
		if err == nil && wasm.IsModule(binary) {
			binary, err = coremodule.Component(binary, limits)
		}
		if err != nil {
			return nil, err
		}
		return worldOf(binary)
	}
	e, err := packages.Open(path, limits)
	if err != nil {
		return nil, err
	}
	source, err := e.Read(limits)
	if err != nil {
		return nil, err
	}
	world, err := worldOf(source.Entry(), Capabilities(e.Manifest))
	if err != nil {
		return nil, err
	}
	for n, i := range world.Imports {
		world.Imports[n] = markedLocal(i)
	}
	markEvents(world, e.Manifest)
	return world, nil
}

// markedLocal returns a copy of an interface that a local mod may import.
func markedLocal(i *schema.Interface) *schema.Interface {
	i = new(*i)
	i.Annotations = append(slices.Clip(i.Annotations), schema.Annotation{Name: "local"})
	return i
}

// markEvents takes each export that a manifest gives a priority for an event.
func markEvents(world *schema.World, m runtime.Manifest) {
	doc, err := tomlfile.Parse(m.Bytes())
	if err != nil {
		return
	}
	for _, key := range doc.Keys("events") {
		for _, i := range world.Exports {
			if f := i.Func(spell.Hyphenated(key)); f != nil {
				f.Annotations = append(f.Annotations, schema.Annotation{Name: "event"})
			}
		}
	}
}

// worldOf returns a component's world, with more imports.
func worldOf(binary []byte, more ...*schema.Interface) (*schema.World, error) {
	plan, err := component.Decode(binary)
	if err != nil {
		return nil, err
	}
	plan.World.Imports = append(plan.World.Imports, more...)
	return plan.World, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filekind.IsFile(info)
}
