package sandbox

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

// A Tier is how much of a game's API a mod may reach. Each includes those below
// it. Past DataOnly, the game's `@tier` annotations give them their meaning.
type Tier int

// The tiers, in order. The zero Tier stands for a default.
const (
	DataOnly Tier = iota + 1 // no code
	Scripted                 // a mod's, unless it declares another
	Extended                 // the highest that a game hosts, unless it says otherwise
	System
	Native
	Trusted
)

// String returns the name that a manifest uses, such as "data-only".
func (t Tier) String() string {
	if t < DataOnly || t > Trusted {
		return fmt.Sprintf("Tier(%d)", int(t))
	}
	return annotation.Tiers[t-1]
}

// ParseTier is the inverse of [Tier.String].
func ParseTier(name string) (Tier, error) {
	if i := slices.Index(annotation.Tiers, name); i >= 0 {
		return Tier(i + 1), nil
	}
	return 0, fmt.Errorf("there is no tier %s%s", text.Quote(name), spell.Hint(name, annotation.Tiers))
}
