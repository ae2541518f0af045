package runtime

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// Mod.state is a lock that nobody waits for. The goroutine that makes a mod busy owns its
// plain fields, and any other gets ErrBusy.
//
//	         claim             shutDown
//	idle  ---------->  busy  ---------->  stopped
//	      <----------        <----------
//	        release             seize
//
// Generated code puts each call between Enter and Leave. Their fast paths are for an ordinary
// call that succeeds, with the same context as the last. All else that runs a mod's code,
// such as a start, a save or a swap, is made of these steps:
//
//	claim, seize  lock the mod. Only seize takes one that has stopped
//	begin, arm    give the call its context, and its budget and deadline
//	settle        once the code has run, count its fuel and make a ModError of a failure
//	conclude      unlock the mod, having stopped it or undone the call if that failed
//
// A call is paid for in one of three ways:
//
//	ordinary  the game made it. It runs on the mod's own fuel, Mod.left
//	nested    another mod's import made it. It has a full budget, and Mod.caller pays
//	aside     it is a save, a restore, a timer, or an event that a mod raised or that has
//	          waited. It has a budget of its own, and leaves the mod's own fuel as it was

// Enter is for generated code: see [abi.Callee].
func (m *Mod) Enter(ctx context.Context, export int) (*abi.Call, error) {
	if !m.claim() {
		return nil, m.unavailable()
	}
	c := m.inst.Ready(export)
	if c == nil || !sameContext(ctx, m.ctx) || m.slowEnter || m.wary && (ctx.Err() != nil || m.heldFor() != "") {
		return m.prepare(ctx, export, 1)
	}
	if m.policy.perTick != 0 { // else the budget is the same as last time
		m.refill()
		m.budget = m.left
	}
	m.box.SetFuel(m.budget)
	m.noteCall()
	return c, nil
}

// prepare is the slow path of Enter, for a claimed mod. calls is more than 1 for a batch.
func (m *Mod) prepare(ctx context.Context, export, calls int) (*abi.Call, error) {
	c := m.inst.Export(export)
	if c == nil {
		m.release()
		return nil, fmt.Errorf("mod `%s` cannot be called for `%s`: %w", m.id, m.Package().exports.names[export], ErrAbsent)
	}
	err := m.checkContext(ctx)
	if id := m.heldFor(); err == nil && id != "" && export != canon.NoExport {
		err = fmt.Errorf("mod `%s` cannot be called until `%s` runs again: %w", m.id, id, ErrHeld)
	}
	if err == nil && m.admit != nil {
		err = m.cannot("called", m.admit(calls))
	}
	if err == nil {
		err = m.cannot("called", m.begin(ctx))
	}
	if err != nil {
		m.release()
		return nil, err
	}
	return c, nil
}

// begin gives a call, or the start, its context, budget and deadline.
func (m *Mod) begin(ctx context.Context) error {
	if ctx == nil || !sameContext(ctx, m.ctx) {
		m.useContext(ctx)
	}
	if m.outer != nil {
		if err := m.nestIn(m.outer); err != nil {
			return err
		}
	}
	if m.refill(); m.caller != nil {
		m.arm(m.policy.most)
	} else {
		m.arm(m.left)
	}
	return nil
}

// arm gives a call its budget and deadline.
func (m *Mod) arm(budget int64) {
	m.noteCall()
	m.budget, m.grace = budget, grace{}
	m.box.SetFuel(budget)
	if m.timeLimit > 0 {
		m.deadline = time.Now().Add(m.timeLimit)
	}
}

func (m *Mod) refill() {
	ticks := m.ticks.Load()
	m.left, m.refilled = m.policy.refill(m.left, ticks-m.refilled), ticks
}

// Leave is for generated code: see [abi.Callee].
func (m *Mod) Leave(c *abi.Call) error {
	if err := c.Finish(); err != nil || m.slowLeave || m.closing.Load() {
		return m.finish(err)
	}
	m.left = m.box.Fuel()
	used := uint64(m.budget - m.left)
	m.spent += used
	publish(&m.used, used)
	publish(&m.state, idle)
	return nil
}

// Has is for generated code: see [abi.Callee].
func (m *Mod) Has(export int) bool { return m.Package().program.Has(export) }

// claim makes the mod busy, and reports whether it could.
func (m *Mod) claim() bool { return !m.closing.Load() && m.state.CompareAndSwap(idle, busy) }

// unavailable says why a mod could not be claimed.
func (m *Mod) unavailable() error {
	if m.Stopped() {
		return m.disabled()
	}
	return m.cannot("called", ErrBusy)
}

// finish is the slow path of Leave.
func (m *Mod) finish(err error) error { return m.endCall(m.settle(err)) }

// settle does a call's accounts, and returns why it failed. The mod stays busy.
func (m *Mod) settle(err error) *ModError {
	err = m.inst.EndCall(err)
	left := max(m.box.Fuel(), 0)
	used := m.budget - left
	var why *ModError
	if err != nil {
		why = m.explain(err, used)
		used = int64(why.Fuel)
	}
	if m.caller != nil {
		m.unnest(used)
	} else if !m.aside {
		m.left = left
	}
	if m.spent += uint64(used); !m.aside {
		m.used.Store(uint64(used))
	}
	for _, w := range m.watchers {
		w.Settled(uint64(used), why)
	}
	return why
}

// endCall is [Mod.conclude] for a call of the game's, which a script's error ends without
// stopping the mod, unless there have been too many.
func (m *Mod) endCall(why *ModError) error {
	if why == nil || why.Cause != CauseScript {
		return m.conclude(why)
	}
	now := m.ticks.Load()
	m.errorTicks = append(slices.DeleteFunc(m.errorTicks, func(tick uint64) bool { return now-tick >= errorWindow }), now)
	if len(m.errorTicks) >= mostErrors {
		why.what = strings.Replace(why.what, "an error", fmt.Sprintf("%d errors within %d ticks", mostErrors, errorWindow), 1)
		why.fate = fateDisabled
		return m.conclude(why)
	}
	why.fate = fateCallOnly
	m.log.addError(why)
	m.inst.Recover()
	_ = m.conclude(nil) // it cannot fail
	return why
}

// conclude stops a busy mod if there is a reason, and else lets the next call in.
func (m *Mod) conclude(why *ModError) error {
	if m.afterwards != nil {
		defer m.afterwards(m.ctx)
	}
	fatal := why != nil && !m.forgiven(why)
	m.raiser, m.slowLeave, m.aside, m.afterwards, m.journal = nil, false, false, nil, nil
	if fatal {
		return m.stop(why)
	}
	if m.release(); why != nil {
		why.fate = fateUndone
		return why
	}
	return nil
}

// release lets the next call in, unless the mod was closed in the meantime.
func (m *Mod) release() {
	if m.closing.Load() {
		_ = m.shutDown(m.disabled()) // Close has returned, so nobody is waiting for the error
	} else {
		m.state.Store(idle)
	}
}
