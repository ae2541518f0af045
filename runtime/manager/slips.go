package manager

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pfx-mod/pfx/internal/text"
)

// noteSlips finds the player's choices that have no effect: those that come twice, or name a mod
// as a person might and not by its id. Any other id that is not there may be of a mod that has gone for now.
func (c *core) noteSlips(o *outlook) {
	ids := slices.Concat(c.choices.Off, c.choices.Order)
	entries := map[string]int{}
	for _, s := range c.choices.Settings {
		ids = append(ids, s.Mod)
		if l := o.byID[s.Mod]; l != nil && s.belongTo(l, c.homePaths()) {
			if entries[s.Mod]++; entries[s.Mod] == 2 {
				l.problems = append(l.problems, "has its settings twice in "+choicesName+", and only the first count; merge them")
			}
		}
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

// loosely returns only the letters and digits of an id, in their plainest form.
func loosely(id string) string {
	words := strings.FieldsFunc(norm.NFKC.String(id), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.ToLower(strings.Join(words, "-"))
}
