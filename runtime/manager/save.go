package manager

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
)

// ErrDamaged matches the error of [Manager.Load] for a stream that is cut off, corrupt or no saved game.
var ErrDamaged = savefile.ErrDamaged

// Save writes the mods' part of a saved game: for each, what its `save` export returns, its
// version, its timers and its waiting events. The state of a mod that is off, missing,
// stopped or failing in `save` is carried on unchanged.
//
// It leaves no trace in a mod that can be snapshotted, so one lockstep peer may save alone.
// Call it between calls to mods. It writes nothing unless it has it all.
func (m *Manager[M]) Save(ctx context.Context, w io.Writer) error {
	c := m.core
	if err := c.idle(ctx); err != nil {
		return fmt.Errorf("cannot save the mods: %w", err)
	}
	file := savefile.File{Tick: c.supervisor.Ticks, Serial: c.bus.Serial(), Records: c.parked.asSaved()}
	for _, m := range c.inOrder() {
		r, fresh := c.record(ctx, m)
		if fresh {
			m.saved, m.savedAt = withoutBacklog(r), file.Tick
		}
		file.Records = append(file.Records, m.asSaved(r))
	}
	slices.SortStableFunc(file.Records, func(a, b *savefile.Record) int { return cmp.Compare(a.ID, b.ID) })
	for _, r := range file.Records {
		if c.members[r.ID] == nil {
			file.Absent = append(file.Absent, r.ID)
		}
	}
	return file.Write(w)
}

// idle returns an error unless every mod can be called.
func (c *core) idle(ctx context.Context) error {
	switch {
	case c.closed:
		return reconcile.ErrClosed
	case inner.Of(c.mods).Busy():
		return fmt.Errorf("one of them is in a call: %w", runtime.ErrBusy)
	}
	return ctx.Err()
}

// A Report says how the mods differ from those of a saved game. Each list has ids.
type Report struct {
	// Added are running and are not in the save. They start clean.
	Added []string
	// Removed are in the save and are not running. Their state is kept, for when they are.
	// It leaves out a mod that is still here, and was not running at the save either.
	Removed []string
	// Updated are running another build than the one that was saved.
	Updated []string
	// Stateless had nothing to save, or have no `restore` to take it. They start clean, but for their timers.
	Stateless []string
	// Failed stopped as they started or in `restore`. Their state is kept.
	Failed []string
}

// String returns a line for the player, which is empty if nothing differs.
func (r Report) String() string {
	var parts []string
	for i, ids := range [][]string{r.Added, r.Removed, r.Updated, r.Failed} {
		if len(ids) > 0 {
			parts = append(parts, [...]string{"added", "removed", "updated", "failed to load"}[i]+": "+text.List(ids))
		}
	}
	return strings.Join(parts, "; ")
}

// Load reads what [Manager.Save] wrote, and nothing past its end. It starts every mod
// again, and then restores each. The game's state for a mod stays, and [Config.Forget] is
// called first. A saved state goes only to the mod that it was for, or to an update of it.
//
// An error changes no mod. Call it between calls to mods.
func (m *Manager[M]) Load(ctx context.Context, r io.Reader) (Report, error) {
	c := m.core
	if err := c.idle(ctx); err != nil {
		return Report{}, fmt.Errorf("cannot load the mods: %w", err)
	}
	file, err := savefile.Read(r)
	if err != nil {
		return Report{}, err
	}
	for _, record := range file.Records {
		if !c.valid(record) {
			return Report{}, savefile.Damaged("the timers or events of mod `" + record.ID + "` are not valid")
		}
	}
	return c.load(c.starting(ctx), file), nil
}

func (c *core) load(ctx context.Context, file savefile.File) (report Report) {
	members := c.inOrder()
	// No event passes between an old instance and a new one, or the outcome would
	// depend on the game that was being played.
	for _, m := range members {
		if fault, _ := inner.Of(m.mod).Fault(); fault != nil && inner.Of(m.mod).MarkReported(fault) {
			c.tell(NoticeStopped, fault.ID, fault, "%s", reconcile.Reason(fault))
		}
		m.listener.Muted = true
		m.listener.Restore(events.Backlog{})
		c.supervisor.SetRecord(m.mod.ID(), nil)
	}
	c.bus.SetSerial(0)
	// All start before any is restored, as in a new game. So a library's state is the saved
	// one, and not that plus what the others registered as they started.
	failures := map[*member]error{}
	c.bus.Hold()
	for _, m := range members {
		failures[m] = m.mod.Swap(ctx, m.mod.Package())
		m.timers.Started()
	}
	c.bus.Release(ctx)

	c.parked = parked{shared: file.Records}
	c.supervisor.Ticks = file.Tick
	c.bus.SetSerial(file.Serial)
	records := map[*member]*savefile.Record{}
	for _, m := range members {
		records[m] = c.parked.take(m, c.paths())
		report.add(m, records[m])
	}
	c.bus.Hold()
	for _, m := range members {
		err := cmp.Or(failures[m], c.resumeOrStop(ctx, m, records[m]))
		if _, blameless := inner.Of(m.mod).Fault(); err != nil && !blameless {
			c.tell(NoticeStopped, m.mod.ID(), err, "could not be loaded: it %s", reconcile.Reason(err))
		}
	}
	c.bus.Release(ctx)
	c.review(ctx) // which restarts the mods that another one made fail
	c.checkpointStarted(ctx)

	for _, m := range members {
		if m.mod.Stopped() {
			report.Failed = append(report.Failed, m.mod.ID())
		}
	}
	wasAbsent := setOf(file.Absent)
	for _, r := range c.parked.shared {
		if !wasAbsent[r.ID] || c.applied.Load().byID[r.ID] == nil {
			report.Removed = append(report.Removed, r.ID)
		}
	}
	report.Removed = slices.Compact(slices.Sorted(slices.Values(report.Removed)))
	return report
}

func (r *Report) add(m *member, saved *savefile.Record) {
	id, pkg := m.mod.ID(), m.mod.Package()
	if saved == nil {
		r.Added = append(r.Added, id)
		return
	}
	if saved.Mark.Fingerprint != pkg.Fingerprint() {
		r.Updated = append(r.Updated, id)
	}
	if pkg.Manifest().Entry != "" && (saved.Version == "" || !inner.Of(m.mod).Restores()) {
		r.Stateless = append(r.Stateless, id)
	}
}
