package annotation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Tiers names the tiers, lowest first.
var Tiers = []string{"data-only", "scripted", "extended", "system", "native", "trusted"}

// A Gate is what a mod needs in order to call an import.
type Gate struct {
	// Capabilities are all needed.
	Capabilities []Capability
	// Tier is a place in [Tiers], counted from 1, or 0 if none is given.
	Tier                    int
	Risky, Nondeterministic bool
}

// A Capability is what `@capability net.http:HOST` names.
type Capability struct {
	Name  string // "net.http"
	Param string // "HOST", or empty if it takes none
}

// String returns the capability as the annotation has it.
func (c Capability) String() string { return strings.TrimSuffix(c.Name+":"+c.Param, ":") }

// Permission names what a mod needs for c, within a sentence.
func (c Capability) Permission() string {
	if c.Param != "" {
		return "a permission of the form `" + c.String() + "`"
	}
	return "the permission `" + c.Name + "`"
}

// CapabilityName is the pattern of a capability's name.
const CapabilityName = `[a-z][a-z0-9_-]*(?:\.[a-z][a-z0-9_-]*)*`

var capability = regexp.MustCompile(`^(` + CapabilityName + `)(?::([A-Z][A-Z0-9_-]*))?$`)

// ParseGate adds up the annotations of an interface and of one of its functions.
// Its error is an [*Error].
func ParseGate(metas ...schema.Meta) (g Gate, err error) {
	for _, meta := range metas {
		for _, a := range meta.Annotations {
			if err := g.add(a); err != nil {
				return Gate{}, err
			}
		}
	}
	return g, nil
}

func (g *Gate) add(a schema.Annotation) error {
	switch a.Name {
	case "capability":
		m := capability.FindStringSubmatch(a.Text)
		if m == nil {
			return errorf(a, "expected one name in lower case, such as `economy.grant`, or `net.http:HOST` for one that takes a parameter")
		}
		g.Capabilities = append(g.Capabilities, Capability{m[1], m[2]})
	case "tier":
		switch tier := slices.Index(Tiers, a.Text); tier {
		case -1:
			return errorf(a, "there is no tier %s%s", text.Quote(a.Text), spell.Hint(a.Text, Tiers))
		case 0:
			return errorf(a, "no mod of that tier has code; the least that can call an import is `%s`", Tiers[1])
		default:
			g.Tier = max(g.Tier, tier+1)
		}
	case "risky":
		g.Risky = true
	case "nondeterministic":
		g.Nondeterministic = true
	}
	return nil
}
