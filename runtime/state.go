package runtime

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/inner"
)

type modState = inner.State[ModError]

// Capture copies the mod to s, whose storage it reuses.
func (p probe) Capture(s *modState) error {
	m := p.Mod
	if m.claim() {
		defer m.release()
		return p.capture(s)
	}
	if m.state.CompareAndSwap(stopped, busy) {
		defer m.state.Store(stopped)
		return p.capture(s)
	}
	return m.cannot("captured", ErrBusy)
}

func (p probe) capture(s *modState) error {
	m := p.Mod
	ticks := m.ticks.Load()
	s.Fingerprint, s.FuelUsed = m.Package().Fingerprint(), m.used.Load()
	s.LinesKept, s.LinesDropped = m.log.counters(ticks)
	m.captureScript(&s.Script, ticks)
	if m.inst == nil {
		s.FuelLeft, s.Stop, s.Instance.Serial = 0, m.err.Load(), m.serial
		s.Reason, s.Blameless = s.Stop.what, s.Stop.blameless
		return nil
	}
	s.FuelLeft, s.Stop, s.Reason, s.Blameless = m.leftAt(ticks), nil, "", false
	return m.cannot("captured", m.inst.Capture(&s.Instance))
}

// Check returns the error that [probe.Rewind] would, short of the system's running
// out of memory. s may have come from anyone.
func (p probe) Check(s *modState) error {
	m := p.Mod
	pkg := m.Package()
	limits := &pkg.limits
	switch {
	case s.Fingerprint != pkg.Fingerprint():
		return m.cannot("restored", fmt.Errorf("the state is of the package %.12s, but this is %.12s", Fingerprint(s.Fingerprint), pkg.Fingerprint()))
	case m.state.Load() == busy:
		return m.cannot("restored", ErrBusy)
	case s.FuelLeft > uint64(limits.Fuel.most) || s.LinesKept > uint64(limits.Log.LinesPerTick):
		return m.cannot("restored", fmt.Errorf("the state has %d fuel and %d lines of log, which pass the limits", s.FuelLeft, s.LinesKept))
	case len(s.Script.ErrorAges) > mostErrors:
		return m.cannot("restored", errors.New("the state has more errors than disable a mod"))
	case s.Stop != nil:
		return nil
	case m.closed.Load():
		return m.closedError()
	case m.Stopped() && pkg.closed.Load():
		return m.cannot("restored", errors.New("it has stopped, and its package is closed"))
	}
	code, err := pkg.codeFor(&s.Script)
	if err == nil {
		err = code.program.CheckState(&s.Instance, limits.forEngine(), limits.Handles)
	}
	return m.cannot("restored", err)
}

// Rewind puts the mod in the state s, which starts or stops it if need be. It runs
// none of the mod's code and drops none of the game's resources. An error leaves the
// mod as it was.
func (p probe) Rewind(s *modState) error {
	m := p.Mod
	if err := p.Check(s); err != nil {
		return err
	}
	if s.Stop != nil && m.state.CompareAndSwap(stopped, busy) {
		p.finishRestore(s)
		m.serial = s.Instance.Serial
		m.err.Store(stopIn(s))
		m.state.Store(stopped)
		m.changed()
		return nil
	}
	if !m.claim() {
		if s.Stop != nil {
			return m.cannot("restored", ErrBusy)
		}
		if err := m.seize(m.Package()); err != nil {
			return err
		}
	}
	if s.Stop != nil {
		p.finishRestore(s)
		m.inst.Serial = s.Instance.Serial
		p.halt(stopIn(s))
		return nil
	}
	if err := p.restoreInstance(s); err != nil {
		return m.cannot("restored", err)
	}
	p.finishRestore(s)
	m.release()
	return nil
}

// Reset is [probe.Rewind] for a running mod and a state that was captured from its
// own package. The handles that the game has received since then stay stale.
func (p probe) Reset(s *modState) error {
	if !p.claim() {
		return p.unavailable()
	}
	serial := p.inst.Serial
	if err := p.restoreInstance(s); err != nil {
		return err
	}
	p.inst.Serial = serial
	p.forgetContext()
	p.finishRestore(s)
	p.release()
	return nil
}

// restoreInstance acts on a seized mod. If it fails, the mod is no longer seized.
func (p probe) restoreInstance(s *modState) error {
	m := p.Mod
	if code, err := m.Package().codeFor(&s.Script); err == nil && code != m.code.Load() { // Check has seen any error
		if m.inst != nil {
			m.inst.Forget()
			_ = m.discard()              // it has nothing to drop
			m.err.Store(m.closedError()) // in case the system has no room for another
		}
		m.code.Store(code)
	}
	revived := m.inst == nil
	if revived {
		if why := m.instantiate(); why != nil {
			p.halt(m.err.Load())
			return why.Err
		}
	}
	err := m.inst.Restore(&s.Instance)
	switch {
	case err == nil:
		m.box = m.inst.Sandbox()
	case revived:
		p.halt(m.err.Load())
	default:
		m.release()
	}
	return err
}

// halt stops a seized mod without a word to the game.
func (p probe) halt(why *ModError) {
	if p.inst != nil {
		p.inst.Forget()
	}
	_ = p.shutDown(why) // it has nothing to drop
}

// finishRestore sets the counters, from the present tick, and tells the watchers.
func (p probe) finishRestore(s *modState) {
	p.left, p.refilled = int64(s.FuelLeft), p.ticks.Load()
	p.used.Store(s.FuelUsed)
	p.owed.Store(0)
	p.errorTicks = p.errorTicks[:0]
	for _, age := range s.Script.ErrorAges {
		p.errorTicks = append(p.errorTicks, p.refilled-age)
	}
	p.log.setCounters(p.refilled, s.LinesKept, s.LinesDropped)
	for _, w := range p.watchers {
		w.Restored(s)
	}
}

// stopIn returns the error that stopped the mod of s. One that was read from a stream lacks
// its unexported fields, which s has beside it.
func stopIn(s *modState) *ModError {
	if s.Stop.what == s.Reason {
		return s.Stop
	}
	e := *s.Stop
	e.what, e.blameless = s.Reason, s.Blameless
	return &e
}
