package manager

import (
	"context"
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
	"github.com/pfx-mod/pfx/runtime/internal/timers"
)

// paths spells the mods folders by number, so that a saved game fits any machine.
func (c *core) paths() owner.Paths { return owner.Paths{Dirs: c.config.Dirs} }

// record returns a mod's state, timers and waiting events. If the mod is stopped or fails
// to save, the state and the timers are those of its checkpoint, and fresh is false.
func (c *core) record(ctx context.Context, m *member) (_ *savefile.Record, fresh bool) {
	r, fresh := c.freshRecord(ctx, m, m.timers.AppendCanonical, false)
	r.Backlog = m.listener.Append(nil)
	return r, fresh
}

// asSaved returns a mod's record as a saved game is to have it: no older than in the last one.
func (m *member) asSaved(r *savefile.Record) *savefile.Record {
	if m.saved == nil {
		return r
	}
	later := *m.saved
	later.Backlog = r.Backlog
	return &later
}

// freshRecord is [core.record] without the waiting events. A brief one has the fuel of an ordinary call.
func (c *core) freshRecord(ctx context.Context, m *member, appendTimers func([]byte) []byte, brief bool) (_ *savefile.Record, fresh bool) {
	r := savefile.Record{ID: m.mod.ID()}
	if m.checkpoint.record != nil {
		r = *m.checkpoint.record
	}
	r.Mark = m.owner.Mark(c.paths())
	if m.mod.Stopped() {
		return &r, false
	}
	save := inner.Of(m.mod).TrySave
	if brief {
		save = inner.Of(m.mod).TrySaveBriefly
	}
	switch state, err := save(c.starting(ctx)); {
	case err == nil:
		r.State, r.Version = state, m.mod.Package().Manifest().Version
	case errors.Is(err, runtime.ErrAbsent): // what an earlier build saved waits for one that can restore it
	case brief && errors.Is(err, runtime.CauseFuel): // a longer turn will come
		return &r, false
	default:
		if !m.mod.Stopped() { // else its fault has a notice
			reason := reconcile.Reason(err)
			if errors.Is(err, runtime.CauseFuel) {
				reason += "; it must save less, or the game must raise `start_fuel`"
			}
			c.tell(NoticeWarning, r.ID, err, "could not be saved, and its last good state stands: in `save`, it %s", reason)
		}
		return &r, false
	}
	r.Timers, m.saved = c.appendHeard(appendTimers(nil), m), nil
	return &r, true
}

// withoutBacklog returns a record, which may be nil, that leaves the waiting events as they are.
func withoutBacklog(r *savefile.Record) *savefile.Record {
	if r == nil {
		return nil
	}
	bare := *r
	bare.Backlog = nil
	return &bare
}

// unpack returns the timers, the settings and the waiting events of a record, which are nil if it has none.
func (c *core) unpack(r *savefile.Record) (table *timers.Table, heard map[string]string, backlog *events.Backlog, ok bool) {
	ofTimers, ofEvents := wire.NewDecoder(r.Timers), wire.NewDecoder(r.Backlog)
	if len(r.Timers) > 0 {
		table = timers.Decode(ofTimers)
	}
	if !ofTimers.Done() {
		heard = decodeHeard(ofTimers)
	}
	if len(r.Backlog) > 0 {
		backlog = new(c.bus.Decode(ofEvents))
	}
	return table, heard, backlog, ofTimers.Done() && ofEvents.Done()
}

// resume gives a mod that has just started what a record holds, if there is one. The error is its stop.
func (c *core) resume(ctx context.Context, m *member, r *savefile.Record) error {
	if r == nil {
		return nil
	}
	table, heard, backlog, _ := c.unpack(r) // one from outside was checked as it came in
	if table != nil {
		m.timers.Resume(table)
	}
	if backlog != nil {
		if m.listener.Restore(*backlog); backlog.Lost > 0 {
			c.tell(NoticeWarning, r.ID, nil, "lost %d waiting events, which the game no longer has in that form", backlog.Lost)
		}
	}
	if heard != nil && c.hearsSettings(m) {
		m.catchUp(heard)
	}
	if r.Version == "" {
		return nil
	}
	if err := inner.Of(m.mod).RestoreFrom(ctx, r.Version, r.State); !errors.Is(err, runtime.ErrAbsent) {
		return err
	}
	return nil
}
