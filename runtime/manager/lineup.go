package manager

import (
	"slices"

	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A Lineup is a server's mods, for a client to take through [Config.Lineup]. It is plain
// data, which package json can carry, and may come from a stranger.
//
// The client's [Manager.List] then says what it lacks: a row is [Missing], or [Asking] for
// permissions, which no lineup can grant. With none such, the two have the same SyncKey,
// unless they hold different optional permissions, of which a notice tells.
type Lineup struct {
	// Mods are in the order that they run.
	Mods []lock.Mod `json:"mods"`
	// Settings has the values of each mod's settings, and Permissions those that it holds, by id.
	Settings    map[string]map[string]string `json:"settings,omitempty"`
	Permissions map[string][]string          `json:"permissions,omitempty"`
}

// Lineup returns the mods that have started, but for the local ones.
func (m *Manager[M]) Lineup() *Lineup {
	c := m.core
	l := &Lineup{Settings: map[string]map[string]string{}, Permissions: map[string][]string{}}
	for _, m := range c.inOrder() {
		id, pkg := m.mod.ID(), m.mod.Package()
		if pkg.Manifest().Local {
			continue
		}
		l.Mods = append(l.Mods, plan.Locked(pkg, func(id string) bool { return c.members[id] != nil }))
		for _, s := range m.settings {
			if l.Settings[id] == nil {
				l.Settings[id] = map[string]string{}
			}
			l.Settings[id][s.Key] = s.Value
		}
		if held := sandbox.Held(pkg).Names(); len(held) > 0 {
			l.Permissions[id] = held
		}
	}
	return l
}

// lineupDecides reports whether a lineup takes the place of the player's choices for a mod.
func (c *core) lineupDecides(l *listed) bool { return c.config.Lineup != nil && !l.manifest.Local }

// compareGrants notes each optional permission that a mod holds only here, or only on the server.
func (c *core) compareGrants(l *listed) {
	if !c.lineupDecides(l) {
		return
	}
	for _, p := range l.permissions {
		switch theirs := slices.Contains(c.config.Lineup.Permissions[l.id], p.Name); {
		case !p.Optional || theirs == p.Granted:
		case theirs:
			l.problems = append(l.problems, "is out of step until it is granted `"+p.Name+"`, which it has on the server")
		default:
			l.problems = append(l.problems, "is out of step until `"+p.Name+"` is revoked, which it lacks on the server")
		}
	}
}
