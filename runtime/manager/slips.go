package manager

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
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
	note := func(file string, ids iter.Seq[string]) {
		for _, id := range slices.Compact(slices.Sorted(ids)) {
			if l := running[loosely(id)]; l != nil && o.byID[id] == nil {
				l.problems = append(l.problems, fmt.Sprintf("is not affected by the choices for %s in %s; write its id exactly", text.Quote(id), file))
			}
		}
	}
	note(choicesName, slices.Values(ids))
	note(grantsName, maps.Keys(c.grantsByMod()))
}

// noteIdleFiles finds a script or a layer's file that a data-only mod's manifest does not put to use.
func (c *core) noteIdleFiles(l *listed) {
	if l.pkg == nil || l.manifest.Entry != "" {
		return
	}
	if script := inner.Of(c.sourceOf(l.pkg)).IdleScript; script != "" {
		l.problems = append(l.problems, "has "+text.Quote(script)+", which does not run, since its mod.toml has no `entry` that names it")
	}
	files, _ := fs.Glob(l.pkg.Assets(), "layer.*") // the pattern is well formed
	doc, err := tomlfile.Parse(l.manifest.Bytes())
	mayRead := func(key string) bool {
		return doc.IsTable(key) && !slices.Contains([]string{"about", "dependencies", "features", "provides", "sandbox", "settings"}, key)
	}
	if len(files) > 0 && err == nil && !slices.ContainsFunc(doc.Keys(), mayRead) {
		l.problems = append(l.problems, "has "+text.Quote("assets/"+files[0])+", which does nothing without a line `[layer]` at the end of its mod.toml")
	}
}

// loosely returns only the letters and digits of an id, in their plainest form.
func loosely(id string) string {
	words := strings.FieldsFunc(norm.NFKC.String(id), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.ToLower(strings.Join(words, "-"))
}
