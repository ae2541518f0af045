package manager

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

// noteSlips finds the player's choices that name a mod as a person might, and not by its
// id. Any other id that is not there may be of a mod that has gone for now.
func (c *core) noteSlips(o *outlook) {
	ids := slices.Concat(c.choices.Off, c.choices.Order)
	for _, s := range c.choices.Settings {
		ids = append(ids, s.Mod)
	}
	loosely := func(id string) string {
		return spell.Hyphenated(strings.ToLower(strings.Join(strings.Fields(id), "-")))
	}
	running := map[string]*listed{}
	for _, pkg := range o.packages {
		running[loosely(pkg.Manifest().ID)] = o.byID[pkg.Manifest().ID]
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if l := running[loosely(id)]; l != nil && o.byID[id] == nil {
			l.problems = append(l.problems, fmt.Sprintf("is not affected by the choices for %s in %s; write its id exactly", text.Quote(id), choicesName))
		}
	}
}
