package runtime

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
)

// A State is all of a mod between calls. Games use it through package snapshot.
// Restoring only reads it, so many mods may be restored from one at once.
type State struct {
	Fingerprint Fingerprint
	// Instance has only its Serial if the mod has stopped.
	Instance canon.State

	FuelLeft, FuelUsed uint64
	// LinesKept counts the lines logged in this tick, and LinesDropped all that were lost.
	LinesKept, LinesDropped uint64

	// Stop is why the mod stopped, or nil. Reason is the part of its text that
	// completes the sentence "The mod …".
	Stop   *ModError
	Reason string
}

// Capture copies the mod to s, whose storage it reuses.
func (p *Probe) Capture(s *State) error {
	m := (*Mod)(p)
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

func (p *Probe) capture(s *State) error {
	m := (*Mod)(p)
	ticks := m.ticks.Load()
	s.Fingerprint, s.FuelUsed = m.Package().Fingerprint(), m.used.Load()
	s.LinesKept, s.LinesDropped = m.log.counters(ticks)
	if m.inst == nil {
		s.FuelLeft, s.Stop, s.Instance.Serial = 0, m.err.Load(), m.serial
		s.Reason = s.Stop.what
		return nil
	}
	s.FuelLeft, s.Stop, s.Reason = m.leftAt(ticks), nil, ""
	return m.cannot("captured", m.inst.Capture(&s.Instance))
}

// Check returns the error that [Probe.Restore] would, short of the system's running
// out of memory. s may have come from anyone.
func (p *Probe) Check(s *State) error {
	m := (*Mod)(p)
	pkg := m.Package()
	switch limits := &pkg.limits; {
	case s.Fingerprint != pkg.Fingerprint():
		return m.cannot("restored", fmt.Errorf("the state is of the package %.12s, but this is %.12s", s.Fingerprint, pkg.Fingerprint()))
	case m.state.Load() == busy:
		return m.cannot("restored", ErrBusy)
	case s.FuelLeft > uint64(limits.Fuel.most) || s.LinesKept > uint64(limits.Log.LinesPerTick):
		return m.cannot("restored", fmt.Errorf("the state has %d fuel and %d lines of log, which pass the limits", s.FuelLeft, s.LinesKept))
	case s.Stop != nil:
		return nil
	case m.closed.Load():
		return m.closedError()
	case m.Stopped() && pkg.closed.Load():
		return m.cannot("restored", errors.New("it has stopped, and its package is closed"))
	default:
		return m.cannot("restored", pkg.program.CheckState(&s.Instance, limits.forEngine(), limits.Handles))
	}
}

// Restore puts the mod in the state s, which starts or stops it if need be. It runs
// none of the mod's code and drops none of the game's resources. An error leaves the
// mod as it was.
func (p *Probe) Restore(s *State) error {
	m := (*Mod)(p)
	if err := p.Check(s); err != nil {
		return err
	}
	if s.Stop != nil && m.state.CompareAndSwap(stopped, busy) {
		p.finishRestore(s)
		m.serial = s.Instance.Serial
		m.err.Store(s.stop())
		m.state.Store(stopped)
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
		p.halt(s.stop())
		return nil
	}
	if err := p.restoreInstance(&s.Instance); err != nil {
		return m.cannot("restored", err)
	}
	p.finishRestore(s)
	m.release()
	return nil
}

// restoreInstance acts on a seized mod. If it fails, the mod is no longer seized.
func (p *Probe) restoreInstance(s *canon.State) error {
	m := (*Mod)(p)
	revived := m.inst == nil
	if revived {
		if why := m.instantiate(); why != nil {
			p.halt(m.err.Load())
			return why.Err
		}
	}
	err := m.inst.Restore(s)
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
func (p *Probe) halt(why *ModError) {
	if p.inst != nil {
		p.inst.Forget()
	}
	_ = (*Mod)(p).shutDown(why) // it has nothing to drop
}

// finishRestore sets the counters, from the present tick, and tells the watchers.
func (p *Probe) finishRestore(s *State) {
	p.left, p.refilled = int64(s.FuelLeft), p.ticks.Load()
	p.used.Store(s.FuelUsed)
	p.owed.Store(0)
	p.log.setCounters(p.refilled, s.LinesKept, s.LinesDropped)
	for _, w := range p.watchers {
		w.Restored(s)
	}
}

func (s *State) stop() *ModError {
	if s.Stop.what == s.Reason {
		return s.Stop
	}
	e := *s.Stop
	e.what = s.Reason
	return &e
}

// cannot says that something cannot be done to the mod, unless err is nil.
func (m *Mod) cannot(done string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mod `%s` cannot be %s: %w", m.id, done, err)
}

func (b *logBuffer) counters(tick uint64) (kept, dropped uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if tick == b.tick {
		kept = uint64(b.kept)
	}
	return kept, b.dropped
}

func (b *logBuffer) setCounters(tick, kept, dropped uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tick, b.kept, b.dropped = tick, int(kept), dropped
}
