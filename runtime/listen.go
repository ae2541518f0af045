package runtime

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pfx-mod/pfx/internal/canon"
)

// This file is what the delivery of events needs of a mod.

// Export returns the number of the export with that full name, if the mod has it.
func (p probe) Export(name string) (export int, ok bool) {
	export, ok = p.Package().exports.numbers[name]
	return export, ok && p.Has(export)
}

// Busy reports whether the mod is in a call.
func (p probe) Busy() bool { return p.state.Load() == busy }

// Traceless reports whether the current call will be undone, so that its imports must
// change nothing.
func (p probe) Traceless() bool { return p.journal != nil && p.journal.traceless }

// CalledBy returns the mod whose import made the current call and will pay for it, or nil.
func (p probe) CalledBy() *Mod { return p.caller }

// Outermost returns the mod that the game called, in the course of which this one is busy.
func (p probe) Outermost() *Mod {
	m := p.Mod
	for m.caller != nil || m.raiser != nil {
		m = cmp.Or(m.caller, m.raiser)
	}
	return m
}

// Context returns that of the current call.
func (p probe) Context() context.Context { return p.ctx }

// Afterwards has f called, with the same context, once a busy mod's call has ended.
func (p probe) Afterwards(f func(context.Context)) { p.afterwards, p.slowLeave = f, true }

// EnterAside is [Mod.Enter] for a call on a full budget that nobody's own fuel pays for.
// raiser is the mod whose import is waiting for it, if any. If the mod may call a
// dependency that is busy, undoable has it put back as it was when it does, and not stopped.
// The error is then [ErrBusy] for a mod that cannot be snapshotted.
func (p probe) EnterAside(ctx context.Context, export int, raiser *Mod, undoable bool) (*canon.Call, error) {
	if !p.claim() {
		return nil, p.unavailable()
	}
	c := p.inst.Export(export)
	if c == nil {
		p.release()
		return nil, ErrAbsent
	}
	if raiser != nil && raiser.timeLimit > 0 {
		raiser.pausedAt = time.Now()
	}
	if undoable {
		p.join(&journal{forgives: func(why *ModError) bool { return errors.Is(why, ErrBusy) }})
		if len(p.journal.entries) == 0 {
			p.journal, p.slowLeave = nil, false
			p.release()
			return nil, ErrBusy
		}
	}
	if !sameContext(ctx, p.ctx) {
		p.useContext(ctx)
	}
	p.raiser, p.aside = raiser, true
	p.arm(p.policy.most)
	return c, nil
}

// bytesPerFuel prices the copy that makes a call undoable.
const bytesPerFuel = 64

// LeaveAside ends a call that [probe.EnterAside] began, and returns what it cost.
func (p probe) LeaveAside(c *canon.Call) (fuel int64, _ error) {
	if p.raiser != nil {
		defer p.raiser.resumeClocks()
	}
	before, j := p.spent, p.journal
	why := p.settle(c.Finish())
	if fuel = int64(p.spent - before); j != nil {
		fuel += j.size() / bytesPerFuel
		defer j.close()
	}
	return fuel, p.endCall(why)
}

// resumeClocks gives a raiser, and the mods that are calling it, back the time that a listener took.
func (m *Mod) resumeClocks() {
	var paused time.Duration
	if m.timeLimit > 0 {
		paused = time.Since(m.pausedAt)
	}
	for ; m != nil; m = m.caller {
		m.deadline, m.grace.polled = m.deadline.Add(paused), time.Time{}
	}
}
