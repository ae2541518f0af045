package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// tightenedGates lists the imports that need more of a mod's manifest than they did.
func tightenedGates(older, newer *schema.World) (changes []Change) {
	for _, was := range older.Imports {
		now := schema.FindInterface(newer.Imports, was.Name)
		if base, own := strings.CutSuffix(was.Name, "@"+older.Version); now == nil && own {
			now = schema.FindInterface(newer.Imports, base+"@"+newer.Version)
		}
		for _, f := range was.Funcs {
			if now == nil || now.Func(f.Name) == nil {
				continue
			}
			// Lowering has refused any annotation that does not parse.
			before, _ := annotation.ParseGate(was.Meta, f.Meta)
			after, _ := annotation.ParseGate(now.Meta, now.Func(f.Name).Meta)
			for _, need := range newNeeds(before, after) {
				base, _, _ := strings.Cut(was.Name, "@")
				name := strings.TrimPrefix(base+"#"+f.Name, "#")
				changes = append(changes, Change{What: fmt.Sprintf("import `%s` now needs %s", name, need)})
			}
		}
	}
	return changes
}

func newNeeds(before, after annotation.Gate) (needs []string) {
	for _, c := range after.Capabilities {
		same := func(old annotation.Capability) bool {
			return old.Name == c.Name && (old.Param == "") == (c.Param == "")
		}
		if !slices.ContainsFunc(before.Capabilities, same) {
			needs = append(needs, fmt.Sprintf("the permission `%s`", c))
		}
	}
	const scripted = 2 // every mod that has code is at least this
	if after.Tier > max(before.Tier, scripted) {
		needs = append(needs, fmt.Sprintf("the tier `%s`", annotation.Tiers[after.Tier-1]))
	}
	return needs
}
