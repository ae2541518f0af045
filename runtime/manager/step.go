package manager

import (
	"context"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/internal/supervise"
)

// Step is the boundary between two ticks. Call it once in each, outside any call to a mod.
// In this order it restarts the mods that have failed, puts in the changes that are ready,
// refills fuel, delivers the events that have been waiting, and fires timers. It never
// waits for the compiler.
//
// Timers fire with ctx, so give it the side and the phase that they need.
//
// It returns what has happened since the last, oldest first. If ctx has ended the tick
// counts, but what would call a mod waits for the next.
func (m *Manager[M]) Step(ctx context.Context) []Notice {
	c := m.core
	if !c.closed {
		c.step(ctx)
	}
	notices := c.notices
	c.notices = nil
	return notices
}

func (c *core) step(ctx context.Context) {
	c.supervisor.Ticks++
	// A restart or a change flushes the bus. Events that are waiting must not go out with
	// that, or they would arrive earlier on a peer that has one.
	c.bus.Postpone()
	c.review(ctx)
	if c.reconciler.Due() {
		c.apply(ctx)
	}

	c.bus.Tick(c.supervisor.Ticks)
	// An event that is waiting may set a timer. So the clocks move then too, or the tick at
	// which it fires would depend on whether some other mod has timers.
	timed, turn := c.bus.Due(), c.supervisor.Ticks%checkpointTicks
	for _, m := range c.inOrder() {
		m.tick()
		m.overdue = m.overdue || m.turn == turn
		timed = timed || m.timers.Len() > 0 || m.overdue
	}
	c.bus.Flush(ctx)
	if timed {
		c.fireTimers(ctx)
		c.checkpointOverdue(ctx)
	}

	c.review(ctx)
	for _, m := range c.inOrder() {
		if inner.Of(m.mod).HasLog() {
			c.takeLog(m)
		}
	}
	c.takeRequests()
}

// inOrder returns the members in the set's order.
func (c *core) inOrder() []*member {
	if set := inner.Of(c.mods); set.Changes() != c.changes {
		c.ordered, c.changes = make([]*member, set.Len()), set.Changes()
		for i := range c.ordered {
			c.ordered[i] = c.members[set.At(i).ID()]
		}
	}
	return c.ordered
}

// review reports the mods that have failed, and restarts them.
func (c *core) review(ctx context.Context) {
	if !c.supervisor.Due() {
		return
	}
	c.bus.Hold()
	defer c.bus.Release(ctx)
	for _, e := range c.supervisor.Review(ctx) {
		m, kind := c.members[e.Err.ID], NoticeRestarted
		if e.Action == supervise.Restarted {
			m.fault = reconcile.Reason(e.Err)
		} else {
			kind = NoticeStopped
			c.takeLog(m)
			c.forget(m)
		}
		c.tell(kind, e.Err.ID, e.Err, "%s; %s", reconcile.Reason(e.Err), e.Outcome())
	}
}

// apply puts in the latest plan.
func (c *core) apply(ctx context.Context) {
	c.bus.Hold()
	c.reconciler.Apply(ctx)
	c.tellLayers(c.running())
	c.updateSettings(ctx)
	c.bus.Release(ctx)
	c.checkpointStarted(ctx)
}

// fireTimers calls each mod for its timers that are due, as far as its allowance goes. The rest stay due.
func (c *core) fireTimers(ctx context.Context) {
	// All clocks move first, so that a timer which one mod's timer leads another to set is not due at once.
	for _, m := range c.inOrder() {
		if m.timers.Len() > 0 && m.runs() {
			m.timers.Tick()
		}
	}
	for _, m := range c.inOrder() {
		if !m.timers.Due() {
			continue
		}
		export, ok := inner.Of(m.mod).Export(builtin.OnTimer.Name) // a new build may have none
		for m.timers.Due() && ctx.Err() == nil && m.listener.Ready() {
			if key := m.timers.Fire(); ok {
				m.listener.Call(ctx, export, func(call *canon.Call) {
					call.Flat[0], call.Flat[1] = call.LowerString(key.Name).Flat()
					call.Flat[2] = key.Tag
					call.Invoke()
				})
			}
		}
	}
}
