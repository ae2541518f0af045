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
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// isBare reports whether path is a component with no manifest, and not a mod's
// folder or zip.
func isBare(path string) bool { return isFile(path) && !modfolder.IsArchive(path) }

// LoadAlone loads a mod without its dependencies, and stands in for them too.
func (g *Game) LoadAlone(e packages.Entry) (*runtime.Package, error) {
	var options []packages.Option
	if len(e.Needs.Dependencies) > 0 {
		options = append(options, packages.WithExtensions(dependencies{g}))
	}
	e.Needs.Dependencies, e.Features = nil, []string{}
	loaded, err := packages.Load(context.Background(), g.Host, []packages.Entry{e}, options...)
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
		c.API.Imports = append(c.API.Imports, i)
		for _, f := range i.Funcs {
			c.Linker.Dynamic(f, func(context.Context, *runtime.Mod, []abi.Value) (abi.Value, error) {
				return d.game.answer(nil, f), nil
			})
		}
	}
	return nil
}

// LoadAmong is [Game.LoadPath] with the mod's real dependencies, which it finds in
// the folder around it. The mod is the last of the packages, unless there are
// refusals: then they are its own and those of its dependencies.
func (g *Game) LoadAmong(ctx context.Context, path string) ([]*runtime.Package, []error) {
	e, err := packages.Open(path, g.Limits())
	if isBare(path) || err != nil || len(e.Needs.Dependencies) == 0 {
		pkg, err := g.LoadPath(path)
		if err != nil {
			return nil, []error{err}
		}
		return []*runtime.Package{pkg}, nil
	}
	found, err := packages.Scan(g.Limits(), filepath.Join(path, "..")) // path may be "."
	if err != nil {
		return nil, []error{err}
	}
	loaded, err := packages.Load(ctx, g.Host, withNeeds(e, found.Entries))
	if err != nil {
		return nil, []error{err}
	}
	if i := slices.IndexFunc(loaded.Packages, func(p *runtime.Package) bool { return p.Manifest().ID == e.Manifest.ID }); i >= 0 {
		return loaded.Packages[:i+1], nil
	}
	refused := make([]error, len(loaded.Refused))
	for i, r := range loaded.Refused {
		refused[i] = r
	}
	return nil, refused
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
