// Package resolve says why no set of versions could be chosen for the mods that a
// player asked for. Package store does the choosing, and returns these errors.
package resolve

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
)

// ErrTooHard means that the search reached its limit on work with no answer. The problem is
// NP-complete, so the search ends after 200,000,000 steps, on every machine alike.
var ErrTooHard = errors.New("these mods' dependencies are too tangled to resolve within the limit on work; ask for fewer mods, or for exact versions")

// A Conflict says why the requests cannot be met. Its text is safe to print.
type Conflict struct {
	// Requested are the ids of the requests that clash, and Mods those of every mod
	// that plays a part. Both are sorted.
	Requested, Mods []string
	// Reasons are statements that cannot all be honoured, from the requests down.
	Reasons []string
}

func (c *Conflict) Error() string {
	const most = 24
	message := text.ShortList(c.Requested) + " cannot be installed"
	if len(c.Requested) > 1 {
		message += " together"
	}
	message += ":\n  " + strings.Join(c.Reasons[:min(len(c.Reasons), most)], "\n  ")
	if more := len(c.Reasons) - most; more > 0 {
		message += fmt.Sprintf("\n  and %d more", more)
	}
	return message
}
