package lua

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

var topLocal = regexp.MustCompile(`(?m)^local\s+(?:function\s+(on_\w+)|(on_\w+)\s*=\s*function\b|(state)\s*=\s*\{)`)

// slips returns what an author would want to know of a mod that loads: it is easy to write
// a handler that is never called, or a state that is never saved. Each completes "The mod …".
func (b *binding) slips(found *findings) (slips []string) {
	var unheard []string
	exported := map[string]bool{}
	for _, f := range b.exports {
		if exported[f.place[0]] = true; !f.defined && len(f.place) == 1 && strings.HasPrefix(f.place[0], "on_") {
			unheard = append(unheard, f.place[0])
		}
	}
	const most = 64 // of each kind, which bounds the work
	for _, m := range topLocal.FindAllSubmatch(found.main, most) {
		if name := string(m[1]) + string(m[2]); slices.Contains(unheard, name) {
			slips = append(slips, "has a `local` function `"+name+"`, which the game cannot call: remove that word")
		} else if m[3] != nil && !found.assigned["state"] {
			slips = append(slips, "has a `local state`, which is not saved: remove that word, or give it another name")
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(found.assigned)), func(name string) bool {
		return exported[name] || !strings.HasPrefix(strings.ToLower(name), "on")
	})
	for _, name := range others[:min(len(others), most)] {
		if meant := spell.Slip(name, unheard); meant != "" {
			slips = append(slips, "defines "+text.Quote(name)+", which the game never calls; did you mean `"+meant+"`?")
		}
	}
	return slips
}
