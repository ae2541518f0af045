package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A survey is what a mods folder holds.
type survey struct {
	// own are the mods that the player put there, and places has the path of every
	// such folder or zip, readable or not, by the id that it takes up.
	own    []packages.Entry
	places map[string]string
	// installed are the current generation's mods, but for any that cannot be read.
	installed []packages.Entry
}

func (t txn) survey() (survey, error) {
	found, err := packages.Scan(t.limits, t.dir)
	s := survey{places: map[string]string{}}
	for _, e := range found.Entries {
		if e.Form == packages.Installed {
			s.installed = append(s.installed, e)
		} else {
			s.own, s.places[e.Manifest.ID] = append(s.own, e), e.Path
		}
	}
	// An installed mod that is refused has the path of its data, which is not listed.
	folders, files, listErr := modfolder.List(t.dir)
	listed := map[string]bool{}
	for _, path := range slices.Concat(folders, files) {
		listed[path] = true
	}
	for _, r := range found.Refused {
		if listed[r.Folder] && r.ID != "" {
			s.places[r.ID] = r.Folder
		}
	}
	for _, path := range folders { // where a mod of that name would keep its data, on some systems in any letter case
		if inside, err := os.ReadDir(path); err != nil || len(inside) > 0 {
			s.places[strings.ToLower(filepath.Base(path))] = path
		}
	}
	return s, cmp.Or(err, listErr)
}

// clash returns an error if id is taken by something of the player's.
func (s survey) clash(id string) error {
	if path, ok := s.places[id]; ok {
		return fmt.Errorf("mod `%s` clashes with %s, which was put there by hand; move that out of the mods folder, or do without the installed one",
			id, text.Safe(filepath.ToSlash(path)))
	}
	return nil
}

// standing returns what the player's own mods ask of the store: that it keep what
// they use, and bring nothing that they rule out. What they need and lack, or ask
// of each other, is for loading to report, and must not hold up an install.
func (s survey) standing() (offers []offer) {
	own, installed := names(s.own), names(s.installed)
	for _, e := range s.own {
		on, needs := e.Needs.Enable(deps.Default)
		needs = slices.DeleteFunc(needs, func(d deps.Dependency) bool { return own[d.Name] })
		for i, d := range needs {
			if d.Kind == deps.Required && !installed[d.Name] {
				needs[i].Kind = deps.Optional
			}
		}
		features := map[string]deps.Feature{}
		for name, f := range e.Needs.Features {
			f.Requires = slices.DeleteFunc(slices.Clone(f.Requires), func(d deps.Dependency) bool {
				return own[d.Name] || !installed[d.Name] && slices.Contains(on, name)
			})
			features[name] = f
		}
		e.Needs.Dependencies, e.Needs.Features = needs, features
		offers = append(offers, offer{Entry: e, origin: byHand})
	}
	return offers
}

// names returns the ids and the capabilities of some mods.
func names(entries []packages.Entry) map[string]bool {
	set := map[string]bool{}
	for _, e := range entries {
		set[e.Manifest.ID] = true
		for capability := range e.Needs.Provides {
			set[capability] = true
		}
	}
	return set
}
