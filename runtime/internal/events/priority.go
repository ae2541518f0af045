package events

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

// Table is the table of the manifest in which a mod gives its priorities.
const Table = "events"

// Priorities are a mod's, by the full name of the event. The default is 0.
type Priorities map[string]int64

var prioritiesKey = new(inner.Key[Priorities])

// Admit reads a mod's priorities, and keeps them with its package:
//
//	[events]
//	on-damage = { priority = 10 }
func Admit(c *runtime.Candidate, manifest *tomlfile.Document) error {
	tree, _ := manifest.Tree()[Table].(map[string]any)
	priorities := Priorities{}
	if err := spell.Distinct(manifest.Keys(Table)); err != nil {
		return err
	}
	for _, key := range manifest.Keys(Table) {
		entry, _ := tree[key].(map[string]any)
		priority, ok := entry["priority"].(int64)
		if !ok || len(entry) != 1 {
			return fmt.Errorf("%s must be a table with a whole number, as in `%s = { priority = 10 }`", text.Quote(key), text.Safe(key))
		}
		var names []string
		found := false
		for _, i := range c.API.Exports {
			for _, f := range i.Funcs {
				if !Is(f) {
					continue
				}
				if names = append(names, f.Name); f.Name == spell.Hyphenated(key) {
					priorities[i.Qualify(f.Name)], found = priority, true
				}
			}
		}
		if !found {
			return fmt.Errorf("the game has no event %s%s", text.Quote(key), spell.Hint(key, names))
		}
	}
	prioritiesKey.Set(c, priorities)
	return nil
}
