package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

var termsKey = new(inner.Key[*terms])

// terms are what a policy keeps with a package.
type terms struct {
	policy   *Policy
	grants   *Grants
	tier     Tier
	declared []declaredPermission // by name
	// varying has the needs of each nondeterministic function that the mod imports.
	varying [][]bits

	holding atomic.Pointer[Holding]
	asked   atomic.Uint64 // the bits that the game has been told of
}

type declaredPermission struct {
	Permission
	approved bool
}

// bits are a set of a mod's declared permissions, of which there are at most 64.
type bits = uint64

func (p *Policy) newTerms(mod *runtime.Source, d Declaration, known catalog) *terms {
	t := &terms{policy: p, grants: p.config.Grants, tier: d.Tier}
	var holder *owner.Mod
	place := placeOf(mod)
	if place != "" && len(d.Required)+len(d.Optional) > 0 {
		holder = owner.Of(mod)
	}
	for _, name := range sortedSet(slices.Concat(d.Required, d.Optional)) {
		c, _ := known.find(name)
		asked := Permission{
			Mod: mod.Manifest().ID, Name: name, Fingerprint: mod.Fingerprint(), Folder: place, owner: holder,
			Optional: slices.Contains(d.Optional, name), Risky: c.risky || sweeping(name), Nondeterministic: c.nondeterministic,
		}
		t.declared = append(t.declared, declaredPermission{asked, p.config.Approve != nil && p.config.Approve(asked)})
	}
	return t
}

// placeOf names where a mod lies, but not the way there, which changes when a game
// is moved. A zip that is named for its mod counts as that mod's folder, since each
// release has another version in its name.
func placeOf(mod *runtime.Source) string {
	path, zipped := cmp.Or(inner.Of(mod).Archive, mod.Folder), inner.Of(mod).Archive != ""
	if memory := inner.Of(mod).Memory; memory != nil {
		path, zipped = memory.Name, memory.Zipped
	}
	if path == "" {
		return ""
	}
	name, m := filepath.Base(disk.Abs(path)), mod.Manifest()
	if _, ok := installed.From(mod); ok {
		return m.ID
	}
	if stem := strings.TrimSuffix(name, filepath.Ext(name)); zipped && (stem == m.ID || stem == m.ID+"-"+m.Version) {
		return m.ID
	}
	return name
}

// held returns what the mod holds now. It works that out again only when the
// grants have changed.
func (t *terms) held() *Holding {
	if h := t.holding.Load(); h != nil && h.from == t.grants.current.Load() {
		return h
	}
	return t.refresh()
}

func (t *terms) refresh() *Holding {
	h := &Holding{from: t.grants.current.Load()}
	for i, p := range t.declared {
		if p.approved || h.from.covers(p.Permission) {
			h.bits, h.names = h.bits|1<<i, append(h.names, p.Name)
		}
	}
	t.holding.Store(h)
	return h
}

func (t *terms) permissions() []Permission {
	granted, list := t.grants.latest.Load(), make([]Permission, len(t.declared))
	for i, p := range t.declared {
		list[i] = p.Permission
		list[i].Granted = p.approved || granted.covers(p.Permission)
	}
	return list
}

// needs returns, for each capability of a gate, the permissions of which any will do.
func (t *terms) needs(gate annotation.Gate) []bits {
	needs := make([]bits, len(gate.Capabilities))
	for n, c := range gate.Capabilities {
		for i, p := range t.declared {
			if capabilityOf(p.Name) == c.Name {
				needs[n] |= 1 << i
			}
		}
	}
	return needs
}

// guard returns what stands before an import at each call, or nil for nothing.
// Even a required permission has one, since the player may revoke it.
func (t *terms) guard(gate annotation.Gate) func() error {
	needs := t.needs(gate)
	if len(needs) == 0 {
		return nil
	}
	g := &guard{terms: t, current: &t.grants.current, needs: needs, capabilities: gate.Capabilities}
	g.passed.Store(new(grantSet))
	return func() error {
		if g.current.Load() == g.passed.Load() {
			return nil
		}
		return g.check()
	}
}

// A guard looks at what a mod holds only when the grants have changed.
type guard struct {
	current      *atomic.Pointer[grantSet]
	passed       atomic.Pointer[grantSet]
	terms        *terms
	needs        []bits
	capabilities []annotation.Capability
}

func (g *guard) check() error {
	held := g.terms.held()
	if i := held.lacks(g.needs); i >= 0 {
		c := g.capabilities[i]
		if c.Param != "" { // which one it wanted is in the arguments, and they have not been read
			return fmt.Errorf("%w `%s` for any %s", ErrNotHeld, c.Name, strings.ToLower(c.Param))
		}
		return fmt.Errorf("%w `%s`", ErrNotHeld, c.Name)
	}
	g.passed.Store(held.from)
	return nil
}
