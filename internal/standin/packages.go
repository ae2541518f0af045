package standin

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// isBare reports whether path is a component with no manifest, and not a mod's
// folder or zip.
func isBare(path string) bool {
	return isFile(path) && !modfolder.IsArchive(path) && !modfolder.IsOtherArchive(path)
}

// alone returns a mod that needs no other, and stands in for those that it did.
func (g *Game) alone(e packages.Entry) packages.Entry {
	if len(e.Needs.Dependencies) > 0 {
		g.Use(dependencies{g})
	}
	features := map[string]deps.Feature{}
	for name := range e.Needs.Features {
		features[name] = deps.Feature{}
	}
	e.Needs.Dependencies, e.Needs.Features = nil, features
	return e
}

func (g *Game) loadAlone(e packages.Entry) (*runtime.Package, error) {
	loaded, err := packages.Load(context.Background(), g.Host, []packages.Entry{g.alone(e)})
	switch {
	case err != nil:
		return nil, err
	case len(loaded.Refused) > 0:
		return nil, loaded.Refused[0]
	}
	return loaded.Packages[0], nil
}

// dependencies answers each import that could be from another mod.
type dependencies struct{ game *Game }

func (dependencies) Tables() []string { return nil }

func (d dependencies) Admit(c *runtime.Candidate) error {
	for _, i := range c.World.Imports {
		base, _, _ := strings.Cut(i.Name, "@")
		isGames := slices.ContainsFunc(c.API.Imports, func(own *schema.Interface) bool { return strings.HasPrefix(own.Name+"@", base+"@") })
		hasResources := slices.ContainsFunc(i.Types, func(def schema.TypeDef) bool { return def.Resource != nil })
		if isGames || hasResources || base == "" || strings.HasPrefix(base, "wasi:") || strings.HasPrefix(base, "pfx:mods/") {
			continue
		}
		c.API.Imports = append(c.API.Imports, markedLocal(i))
		for _, f := range i.Funcs {
			c.Linker.Dynamic(f, func(_ context.Context, m *runtime.Mod, _ []abi.Value) (abi.Value, error) {
				return d.game.answer(m, nil, f), nil
			})
		}
	}
	return nil
}

// Alone returns a cast of one mod, and stands in for its dependencies.
func (g *Game) Alone(e packages.Entry) Cast {
	return Cast{Config: manager.Config{Entries: []packages.Entry{g.alone(e)}}, Lead: e.Manifest.ID}
}

// Find returns a cast for the mod at a path, which is a folder, a zip or a .wasm. With
// among set, it has the mod's real dependencies, from the folder around it.
func (g *Game) Find(path string, among bool) (Cast, error) {
	e, err := g.open(path)
	switch {
	case err != nil:
		return Cast{}, err
	case e == nil:
		return Cast{Config: manager.Config{Modules: []live.File{{ID: idFor(path), Path: path}}}, Lead: idFor(path)}, nil
	case !among || len(e.Needs.Dependencies) == 0:
		return g.Alone(*e), nil
	}
	found, err := packages.Scan(g.Limits(), filepath.Join(path, "..")) // path may be "."
	return Cast{Config: manager.Config{Entries: withNeeds(*e, found.Entries)}, Lead: e.Manifest.ID}, err
}

// withNeeds returns e, and those of the others that it may need, however indirectly.
func withNeeds(e packages.Entry, others []packages.Entry) []packages.Entry {
	others = slices.DeleteFunc(others, func(other packages.Entry) bool { return other.Manifest.ID == e.Manifest.ID })
	chosen := []packages.Entry{e}
	for i := 0; i < len(chosen); i++ {
		for _, d := range chosen[i].Needs.Dependencies {
			others = slices.DeleteFunc(others, func(other packages.Entry) bool {
				_, provides := other.Needs.Provides[d.Name]
				needed := d.Kind != deps.Conflict && (provides || other.Manifest.ID == d.Name)
				if needed {
					chosen = append(chosen, other)
				}
				return needed
			})
		}
	}
	return chosen
}
