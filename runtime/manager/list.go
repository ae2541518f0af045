package manager

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A Status is what has become of a mod.
type Status string

// The statuses.
const (
	Running Status = "running"
	Off     Status = "off"     // the player has turned it off, or the lineup does not have it
	Held    Status = "held"    // it waits, with its state, for a mod that it needs to run again
	Stopped Status = "stopped" // it has failed, in a call or as it started
	Refused Status = "refused" // it does not load
	Asking  Status = "asking"  // it loads once the player grants it the permissions that it requires
	Missing Status = "missing" // the lock or the lineup has a build of it that is not here
)

// A Row is a mod as a Mods screen shows it. Its text is safe to print.
type Row struct {
	// ID is the mod's, or the name of its folder or zip if its manifest cannot be read.
	ID string
	// Name is its about.name, or else its id.
	Name     string
	Manifest runtime.Manifest
	// Path is its folder or zip, if it has one.
	Path string

	Status Status
	// Reason completes the sentence "The mod …". It is empty for one that is running,
	// unless that is on its last good build.
	Reason string
	// Fault is the latest failure that this build has outlived: an error in its script, or one
	// from which it was restarted. It completes the same sentence, and is empty if there is none.
	Fault string

	// Permissions are all that it declares, each with whether it is granted.
	Permissions []sandbox.Permission
	Settings    []Setting
	// Fuel is a running average of what it uses in a tick.
	Fuel uint64
}

// List returns a row for every mod that was found, as of the last [Manager.Step]. They are
// in the player's order, and those that run are in the order that they do.
func (m *Manager[M]) List() []Row {
	c := m.core
	listed := c.applied.Load().listed
	rows := make([]Row, len(listed))
	for i, l := range listed {
		row := Row{ID: text.Safe(l.id), Manifest: l.manifest, Path: text.Safe(l.path), Permissions: slices.Clone(l.permissions)}
		row.Name = cmp.Or(l.manifest.About.Name, row.ID)
		row.Status, row.Reason = c.status(l)
		for _, s := range l.settings {
			row.Settings = append(row.Settings, Setting{s.Key, s.Label, s.Description, string(s.Type), s.Value, s.Default, s.Min, s.Max, slices.Clone(s.Choices)})
		}
		if member := c.members[l.id]; member != nil {
			row.Fault, row.Fuel = member.fault, uint64(math.Ceil(member.fuel))
		}
		rows[i] = row
	}
	return rows
}

func (c *core) status(l *listed) (_ Status, reason string) {
	switch m := c.members[l.id]; {
	case m != nil:
		return m.status(l)
	case l.pkg != nil:
		return Stopped, "could not start: it " + reconcile.Reason(c.reconciler.Failure(l.id))
	case l.off && c.lineupDecides(l):
		return Off, "is not in the lineup"
	case l.off:
		return Off, "is turned off"
	case ungranted(l.refusal) != nil:
		return Asking, l.refusal.Reason
	case l.refusal.Kind == packages.RefusedMissing || l.refusal.Kind == packages.RefusedChanged && (c.config.Lock != nil || c.config.Lineup != nil):
		return Missing, l.refusal.Reason
	}
	return Refused, l.refusal.Reason
}

func (m *member) status(l *listed) (_ Status, reason string) {
	if stop, ok := errors.AsType[*runtime.ModError](m.mod.Err()); ok {
		return Stopped, reconcile.Reason(stop)
	}
	if id := inner.Of(m.mod).HeldFor(); id != "" {
		return Held, "is waiting for `" + id + "`, which has stopped"
	}
	switch {
	case l.refusal == nil:
		return Running, ""
	case l.refusal.Kind == packages.RefusedDuplicate || l.refusal.Folder != l.path && l.refusal.Folder != "":
		return Running, "has a copy in " + text.Safe(l.refusal.Folder) + ", which " + l.refusal.Reason
	}
	return Running, "is on its last good build, since the new one " + l.refusal.Reason
}
