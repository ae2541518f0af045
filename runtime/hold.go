package runtime

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
)

// A hold says which dependency a mod is waiting for, as of some count of its set's changes.
type hold struct {
	changes uint64
	id      string // empty if it is not held
}

// heldFor returns the id of a mod that m needs, however indirectly, and that is not
// running, or "" if there is none.
func (m *Mod) heldFor() string {
	pkg, r := m.Package(), m.roster.Load()
	if len(pkg.dependencies) == 0 || r == nil {
		return ""
	}
	changes := r.changes.Load()
	if h := m.hold.Load(); h != nil && h.changes == changes {
		return h.id
	}
	m.hold.Store(&hold{changes: changes}) // swaps can make a cycle, which this ends
	for _, id := range pkg.dependencies {
		if other := r.Find(id); other != nil && !other.Stopped() {
			id = other.heldFor()
		}
		if id != "" {
			m.hold.Store(&hold{changes, id})
			return id
		}
	}
	return ""
}

// checkNeeds says why a mod cannot start in the set that it is bound to.
func (m *Mod) checkNeeds() *ModError {
	r := m.roster.Load()
	if r == nil {
		return nil
	}
	for _, id := range inner.Of(m.Package()).Needs {
		if other := r.Find(id); other == nil || other.Stopped() {
			return &ModError{ID: m.id, Cause: CauseDisabled, what: fmt.Sprintf("is disabled: it needs mod `%s`, which is not running", id)}
		}
	}
	return nil
}

// servesCaller reports whether the current call is from a mod that depends on this one.
func (m *Mod) servesCaller() bool {
	return m.caller != nil && slices.Contains(inner.Of(m.caller.Package()).Calls, m.id)
}
