package wit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
)

// World chooses a world. The name may be that of a world in the root package
// ("play"), or the full name of one in any package ("wasi:cli/command@0.2.0"),
// without the version if only one is loaded. An empty name chooses the root
// package's only world. The errors list the choices.
func (m *Model) World(name string) (*World, error) {
	var found []*World
	var local, foreign []string
	bare := strings.ReplaceAll(name, "%", "")
	for _, pkg := range m.Packages {
		for _, w := range pkg.Worlds {
			switch {
			case bare == w.ID():
				return w, nil
			case bare == pkg.Unversioned()+"/"+w.Name, pkg == m.Root && (name == "" || bare == w.Name):
				found = append(found, w)
			}
			if pkg == m.Root {
				local = append(local, w.Name)
			} else {
				foreign = append(foreign, w.ID())
			}
		}
	}
	all := slices.Concat(local, foreign)
	switch {
	case len(found) == 1:
		return found[0], nil
	case all == nil:
		return nil, errorf(Pos{}, "package `%s` has no world", m.Root.PackageName)
	case name == "" && local == nil:
		return nil, errorf(Pos{}, "package `%s` has no world of its own; choose %s", m.Root.PackageName, oneOf(foreign))
	case name == "":
		return nil, errorf(Pos{}, "package `%s` has %d worlds; choose %s", m.Root.PackageName, len(local), oneOf(local))
	case found != nil:
		ids := make([]string, len(found))
		for i, w := range found {
			ids[i] = w.ID()
		}
		return nil, errorf(Pos{}, "`%s` is there in %d versions; choose %s", name, len(ids), oneOf(ids))
	}
	return nil, errorf(Pos{}, "unknown world `%s`%s", name, cmp.Or(spell.DidYouMean(name, all), "; choose "+oneOf(all)))
}
