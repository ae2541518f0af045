package lua

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

var (
	localFunction = regexp.MustCompile(`(?m)^local\s+(?:function\s+(\w+)|(\w+)\s*=\s*function\b)`)
	localState    = regexp.MustCompile(`(?m)^local\s+state\s*=\s*\{`)
)

// localFunctions returns the names of those at the top level of the main script.
func (found *findings) localFunctions() map[string]bool {
	names := map[string]bool{}
	for _, m := range localFunction.FindAllSubmatch(found.main, -1) {
		names[string(m[1])+string(m[2])] = true
	}
	return names
}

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
	locals := found.localFunctions()
	for _, name := range unheard {
		if locals[name] {
			slips = append(slips, "has a `local` function `"+name+"`, which the game cannot call: remove that word")
		}
	}
	if !found.assigned["state"] && localState.Match(found.main) {
		slips = append(slips, "has a `local state`, which is not saved: remove that word, or give it another name")
	}
	const most = 64 // which bounds the work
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
