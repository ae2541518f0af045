package sandbox

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/inner"
)

// A grantsProbe is a [Policy]'s grants as a manager sees them, through [inner.Of].
type grantsProbe struct {
	*Grants
	own bool // whether the game gave none
}

type grantsPart = inner.Part[grantsProbe] //nolint:unused // inner.Of opens it

// KeepIn has the grants kept in the file at an absolute path, unless the game has given
// the policy its own. Call [Grants.Reload] next.
func (p *grantsProbe) KeepIn(path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.own {
		return nil
	}
	if p.path != "" && p.path != path {
		return fmt.Errorf("the host's sandbox keeps its grants in %s, so a manager with another Home needs a host of its own", p.path)
	}
	p.path = path
	return nil
}

// Defer makes a change that loading sees at once, and running mods only once publish is called.
func (p *grantsProbe) Defer(change func() error) (publish func(), _ error) {
	p.deferring.Store(true)
	defer p.deferring.Store(false)
	err := change()
	changed := p.latest.Load()
	return func() { p.current.Store(changed) }, err
}
