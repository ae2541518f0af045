package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
// to save, the state and the timers are its last good ones.
func (c *core) record(ctx context.Context, m *member) *savefile.Record {
	r, _ := c.freshRecord(ctx, m, m.timers.AppendCanonical)
	r.Backlog = m.listener.Append(nil)
	return r
}

// freshRecord is [core.record] without the waiting events. It reports whether the mod gave it just now.
func (c *core) freshRecord(ctx context.Context, m *member, appendTimers func([]byte) []byte) (_ *savefile.Record, fresh bool) {
	r := savefile.Record{ID: m.mod.ID()}
	if last := cmp.Or(m.saved, m.checkpoint.record); last != nil {
		r = *last
	}
	r.Mark = m.owner.Mark(c.paths())
	if m.mod.Stopped() {
		return &r, false
	}
	switch state, err := inner.Of(m.mod).TrySave(ctx); {
	case err == nil:
		r.State, r.Version = state, m.mod.Package().Manifest().Version
	case errors.Is(err, runtime.ErrAbsent): // what an earlier build saved waits for one that can restore it
	default:
		if !m.mod.Stopped() { // else its fault has a notice
			c.tell(NoticeWarning, r.ID, err, "could not be saved, and its last good state stands: in `save`, it %s", reconcile.Reason(err))
		}
		return &r, false
	}
	r.Timers = appendTimers(nil)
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

// unpack returns the timers and the waiting events of a record, which are nil if it has none.
func (c *core) unpack(r *savefile.Record) (table *timers.Table, backlog *events.Backlog, ok bool) {
	ofTimers, ofEvents := wire.NewDecoder(r.Timers), wire.NewDecoder(r.Backlog)
	if len(r.Timers) > 0 {
		table = timers.Decode(ofTimers)
	}
	if len(r.Backlog) > 0 {
		backlog = new(c.bus.Decode(ofEvents))
	}
	return table, backlog, ofTimers.Done() && ofEvents.Done()
}

// resume gives a mod that has just started what a record holds, if there is one. The error is its stop.
func (c *core) resume(ctx context.Context, m *member, r *savefile.Record) error {
	if r == nil {
		return nil
	}
	table, backlog, _ := c.unpack(r) // one from outside was checked as it came in
	if table != nil {
		m.timers.Resume(table)
	}
	if backlog != nil {
		if m.listener.Restore(*backlog); backlog.Lost > 0 {
			c.tell(NoticeWarning, r.ID, nil, "lost %d waiting events, which the game no longer has in that form", backlog.Lost)
		}
	}
	if r.Version == "" {
		return nil
	}
	if err := inner.Of(m.mod).RestoreFrom(ctx, r.Version, r.State); !errors.Is(err, runtime.ErrAbsent) {
		return err
	}
	return nil
}

// checkpointTicks is how often each mod's state is taken, for a restart to go on from.
const checkpointTicks = 600

// A checkpoint is a record with no waiting events, and its bytes once a snapshot has asked for them.
type checkpoint struct {
	record *savefile.Record
	bytes  []byte
	empty  bool // whether it is known to be of a mod that was stateless
}

// stateless reports whether a checkpoint would have nothing of the mod's.
func (m *member) stateless() bool { return m.timers.Len() == 0 && !inner.Of(m.mod).Saves() }

func (c *core) checkpoint(ctx context.Context, m *member) {
	if r, fresh := c.freshRecord(c.starting(ctx), m, m.timers.Append); fresh {
		m.checkpoint, m.saved = checkpoint{record: r, empty: m.stateless()}, nil
	}
	m.unsettled = false
}

func (c *core) checkpointInTurn(ctx context.Context, turn uint64) {
	for _, m := range c.inOrder() {
		if m.turn == turn && m.runs() && ctx.Err() == nil && (!m.checkpoint.empty || !m.stateless()) {
			c.checkpoint(ctx, m)
		}
	}
}

// checkpointStarted takes a checkpoint of each mod that has just started, and of the mods
// that it calls, with which it may have registered.
func (c *core) checkpointStarted(ctx context.Context) {
	for _, m := range slices.Backward(c.inOrder()) {
		if !m.unsettled {
			continue
		}
		c.checkpoint(ctx, m)
		for _, id := range inner.Of(m.mod.Package()).Calls {
			// A local mod calls only local ones, so peers take the same checkpoints.
			if other := c.members[id]; other != nil {
				other.unsettled = true
			}
		}
	}
}

// parked holds the records of the mods that are not in the set, in the order that they came.
type parked struct {
	shared, local []*savefile.Record
	bytes         []byte // of shared, once a snapshot has asked for them
}

func (p *parked) add(r *savefile.Record, local bool) {
	switch {
	case r == nil:
	case local:
		p.local = append(p.local, r)
	default:
		p.shared, p.bytes = append(slices.Clip(p.shared), r), nil
	}
}

// take removes and returns the latest record that belongs to a mod, or nil.
func (p *parked) take(m *member, paths owner.Paths) *savefile.Record {
	for _, list := range []*[]*savefile.Record{&p.shared, &p.local} {
		for i, r := range slices.Backward(*list) {
			if r.ID == m.mod.ID() && m.owner.Owns(r.Mark, paths) {
				*list, p.bytes = slices.Delete(slices.Clone(*list), i, i+1), nil
				return r
			}
		}
	}
	return nil
}
