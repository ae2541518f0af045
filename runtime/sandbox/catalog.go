package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A catalog is what an API's annotations say.
type catalog struct {
	capabilities map[string]capability
	gates        map[*schema.Func]annotation.Gate
}

// A capability sums up the imports that lie behind one name.
type capability struct {
	annotation.Capability
	tier                    Tier // the least at which any of them can be called
	risky, nondeterministic bool // any of them is
}

func newCatalog(api runtime.API) (catalog, error) {
	c := catalog{map[string]capability{}, map[*schema.Func]annotation.Gate{}}
	for _, i := range api.Imports {
		funcs := i.Funcs
		if len(funcs) == 0 {
			funcs = []*schema.Func{{}} // an empty interface can still name a capability
		}
		for _, f := range funcs {
			gate, err := annotation.ParseGate(i.Meta, f.Meta)
			if err != nil {
				return catalog{}, fmt.Errorf("the game's `%s` API is wrong at `%s`: %w", api.Name, i.Qualify(f.Name), err)
			}
			c.add(f, gate)
		}
	}
	return c, nil
}

func (c catalog) add(f *schema.Func, gate annotation.Gate) {
	c.gates[f] = gate
	for _, named := range gate.Capabilities {
		sum, tier := c.capabilities[named.Name], max(Tier(gate.Tier), Scripted)
		if sum.tier != 0 {
			tier = min(tier, sum.tier)
		}
		c.capabilities[named.Name] = capability{named, tier, sum.risky || gate.Risky, sum.nondeterministic || gate.Nondeterministic}
	}
}

// find returns the capability that a permission is for.
func (c catalog) find(permission string) (found capability, ok bool) {
	name, _, hasParam := strings.Cut(permission, ":")
	if found, ok = c.capabilities[name]; !ok || hasParam != (found.Param != "") {
		return capability{}, false
	}
	return found, true
}

// hint ends a message about a permission that find did not.
func (c catalog) hint(permission string) string {
	name := capabilityOf(permission)
	if found, ok := c.capabilities[name]; ok {
		return fmt.Sprintf("; it is written `%s`", found)
	}
	return spell.Hint(name, slices.Sorted(maps.Keys(c.capabilities)))
}

func capabilityOf(permission string) string {
	name, _, _ := strings.Cut(permission, ":")
	return name
}
