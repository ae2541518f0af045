package sandbox

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// The kinds of [runtime.Refusal] that a [Policy] adds. The Err of the first two
// is a [*Denial].
const (
	RefusedTier       runtime.RefusalKind = "tier"       // its tier is above the game's, or below what it uses
	RefusedUngranted  runtime.RefusalKind = "ungranted"  // the player has not granted a permission that it requires
	RefusedUndeclared runtime.RefusalKind = "undeclared" // it imports what its manifest does not ask for
	RefusedUnknown    runtime.RefusalKind = "unknown"    // it requires a permission that this game does not have
	RefusedLimit      runtime.RefusalKind = "limit"      // it asks for a limit past the game's ceiling
)

// A Denial holds the particulars of a refusal.
type Denial struct {
	// Required and Allowed are set for [RefusedTier].
	Required, Allowed Tier
	// Missing is set for [RefusedUngranted]. If the player agrees, pass it to
	// [Grants.Grant] and load the mod again.
	Missing []Permission
}

func (d *Denial) Error() string {
	if len(d.Missing) > 0 {
		return "not granted: " + listPermissions(d.Missing)
	}
	return fmt.Sprintf("the tier `%s` is above `%s`", d.Required, d.Allowed)
}

func listPermissions(list []Permission) string {
	if len(list) == 0 {
		return "none"
	}
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return text.List(names)
}
