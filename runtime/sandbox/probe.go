package sandbox

import (
	"fmt"
	"reflect"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/internal/homefile"
)

// A grantsProbe is a [Policy]'s grants as a manager and pfxgen see them, through [inner.Of].
type grantsProbe struct {
	*Grants
	own bool // whether the game gave none
}

type grantsPart = inner.Part[grantsProbe] //nolint:unused // inner.Of opens it

// KeepIn has the grants kept in a file, unless the game has given the policy its own.
// Call [Grants.Reload] next.
func (p *grantsProbe) KeepIn(file homefile.File) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.own {
		return nil
	}
	if p.file != nil && !reflect.DeepEqual(p.file, file) { // a game's storage may be a map, which == cannot compare
		return fmt.Errorf("the host's sandbox keeps its grants in %s, so a manager with another Home or Storage needs a host of its own", p.file)
	}
	p.file = file
	return nil
}

// Holds reports whether there is a grant for a permission, and changes nothing.
func (p *grantsProbe) Holds(permission Permission) bool { return p.latest.Load().covers(permission) }

// Defer makes a change that loading sees at once, and running mods only once publish is called.
func (p *grantsProbe) Defer(change func() error) (publish func(), _ error) {
	p.deferring.Store(true)
	defer p.deferring.Store(false)
	err := change()
	changed := p.latest.Load()
	return func() { p.current.Store(changed) }, err
}
