package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/runtime/abi"
)

// Enter is for generated code: see [abi.Callee].
func (m *Mod) Enter(ctx context.Context, export int) (*abi.Call, error) {
	state := m.state.Load()
	if state&flags != 0 || !m.state.CompareAndSwap(state, state|busy) {
		return nil, m.unavailable()
	}
	c := m.inst.Export(export)
	if c == nil {
		m.release(state >> usedShift)
		return nil, fmt.Errorf("mod `%s` cannot be called for `%s`: %w", m.id, m.pkg.host.exports[export].name(), ErrAbsent)
	}
	if !sameContext(ctx, m.ctx) {
		m.useContext(ctx)
	}
	if m.outer != nil {
		if err := m.nestIn(m.outer); err != nil {
			m.release(state >> usedShift)
			return nil, fmt.Errorf("mod `%s` cannot be called: %w", m.id, err)
		}
	}
	m.fill()
	return c, nil
}

// Leave is for generated code: see [abi.Callee].
func (m *Mod) Leave(c *abi.Call) error { return m.finish(c.Finish()) }

// Has is for generated code: see [abi.Callee].
func (m *Mod) Has(export int) bool { return m.pkg.program.Has(export) }

// claim makes the mod busy, and returns its state from before.
func (m *Mod) claim() (state uint64, err error) {
	state = m.state.Load()
	if state&flags != 0 || !m.state.CompareAndSwap(state, state|busy) {
		return 0, m.unavailable()
	}
	return state, nil
}

// unavailable says why a mod could not be claimed.
func (m *Mod) unavailable() error {
	if m.Stopped() {
		return m.disabled()
	}
	return fmt.Errorf("mod `%s` cannot be called: %w", m.id, ErrBusy)
}

// fill gives a call its budget.
func (m *Mod) fill() {
	m.budget = m.policy.most
	if m.policy.perTick != 0 && m.caller == nil {
		if ticks := m.ticks.Load(); ticks != m.refilled {
			m.left, m.refilled = m.policy.refill(m.left, ticks-m.refilled), ticks
		}
		m.budget = m.left
	}
	m.box.SetFuel(m.budget)
	if m.timed {
		m.deadline = time.Now().Add(m.pkg.limits.Deadline)
	}
}

// finish ends a call, or the start, whose outcome was err.
func (m *Mod) finish(err error) error {
	left := max(m.box.Fuel(), 0)
	used := m.budget - left
	var why *ModError
	if err != nil {
		why = m.explain(err, used)
		used = int64(why.Fuel)
	}
	if m.caller == nil {
		m.left = left
	} else {
		m.unnest(used)
	}
	if why != nil {
		return m.stop(why)
	}
	m.release(uint64(used))
	return nil
}

// release lets the next call in, unless the mod was closed in the meantime.
func (m *Mod) release(used uint64) {
	state := m.state.Load()
	if state&closing != 0 || !m.state.CompareAndSwap(state, used<<usedShift) {
		_ = m.shutDown(m.disabled(), used) // Close has returned, so nobody is waiting for the error
	}
}

// A supervisor is a Mod as its instance sees it.
type supervisor Mod

func (s *supervisor) Context() context.Context {
	if s.scope == nil {
		s.scope = &scope{s.ctx, (*Mod)(s)}
	}
	return s.scope
}

func (s *supervisor) Poll() error {
	if s.owed.Load() != 0 {
		_ = s.inst.Charge(uint64(s.owed.Swap(0))) // the instance notices if it is left with less than none
	}
	switch {
	case s.state.Load()&closing != 0:
		return CauseDisabled
	case !s.timed:
		return nil
	case s.ctx.Err() != nil:
		return interruption{s.ctx.Err()}
	case s.pkg.limits.Deadline > 0 && time.Until(s.deadline) < 0:
		return interruption{context.DeadlineExceeded}
	}
	return nil
}

// An interruption is a deadline's or a context's ending a call.
type interruption struct{ error }
