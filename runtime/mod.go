package runtime

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// The bits of Mod.state. The rest of it is the fuel that the last call used, so
// one atomic operation both publishes that and ends the call.
const (
	busy    = 1 << iota // a goroutine is in the mod, and owns its plain fields
	closing             // and is to stop it when it can
	stopped

	usedShift = iota
	flags     = 1<<usedShift - 1
)

// A Mod is a running instance of a [Package]. It takes one call at a time, and
// answers any other with [ErrBusy].
type Mod struct {
	state atomic.Uint64
	ticks atomic.Uint64
	// owed is what imports have charged and the mod has yet to pay.
	owed atomic.Int64
	// nesting counts the mods whose imports the current call came through.
	nesting atomic.Int32

	inst *abi.Instance // nil once stopped
	box  *engine.Sandbox

	policy   Fuel
	left     int64  // for the next call, as of refilled
	refilled uint64 // in ticks
	budget   int64  // of the current call

	ctx    context.Context // of the latest call
	scope  *scope          // ctx as imports get it; nil until one does
	outer  *Mod            // whose import ctx was given to, if any
	caller *Mod            // outer, if it is waiting for this call and will pay

	timed    bool // whether the clock and the context can stop a call
	deadline time.Time

	id   string
	pkg  *Package
	hook abi.Hook
	err  *ModError // set before the stopped bit
	log  logBuffer
}

// ID returns the mod's id.
func (m *Mod) ID() string { return m.id }

// Package returns what the mod was started from.
func (m *Mod) Package() *Package { return m.pkg }

// Stopped reports whether the mod has failed or been closed.
func (m *Mod) Stopped() bool { return m.state.Load()&(stopped|closing) != 0 }

// Err returns the [*ModError] that stopped the mod, or nil while it runs.
func (m *Mod) Err() error {
	if m.state.Load()&stopped == 0 {
		return nil
	}
	return m.err
}

// Tick starts a new tick: it refills the budget of [PerTick] or [Banked] fuel
// for the next call, and the allowance of log lines.
func (m *Mod) Tick() { m.ticks.Add(1) }

// FuelUsed returns what the last call used, or the start before any call.
func (m *Mod) FuelUsed() uint64 { return m.state.Load() >> usedShift }

// FuelLeft returns what remains of the budget. Call it from the goroutine that
// calls the mod, or from one of the mod's imports.
func (m *Mod) FuelLeft() uint64 {
	switch state := m.state.Load(); {
	case state&stopped != 0:
		return 0
	case state&busy != 0 && m.box != nil:
		return uint64(max(m.box.Fuel()-m.owed.Load(), 0))
	case m.ticks.Load() == m.refilled:
		return uint64(m.left)
	}
	return uint64(m.policy.refill(m.left, m.ticks.Load()-m.refilled))
}

// Charge makes the mod pay n fuel for the work of the import that it is in.
// Charge before working: if the mod cannot pay, the error matches [CauseFuel]
// and the mod stops when the import returns, whatever it returns. Outside an
// import Charge does nothing.
func (m *Mod) Charge(n uint64) error {
	if m.state.Load()&busy == 0 || m.box == nil {
		return nil
	}
	if m.owe(clampFuel(n)) > m.box.Fuel() {
		return CauseFuel
	}
	return nil
}

// owe adds to what the mod must pay, and returns the total.
func (m *Mod) owe(n int64) int64 {
	for {
		old := m.owed.Load()
		if total := min(old+n, 2*maxFuel); m.owed.CompareAndSwap(old, total) {
			return total
		}
	}
}

// SetHook puts h in the way of every later call to and from the mod; nil takes
// it away. To see the start functions too, set it while making the game's state.
func (m *Mod) SetHook(h abi.Hook) error {
	if m.state.Load() == busy && m.inst == nil {
		m.hook = h
		return nil
	}
	state, err := m.claim()
	if err != nil {
		return err
	}
	m.hook = h
	m.inst.SetHook(h)
	m.release(state >> usedShift)
	return nil
}

// Close stops the mod, frees its memory and drops the game's resources that it
// held, whose drop functions are the only source of an error. A mod that is in
// a call stops when it next leaves its own code.
func (m *Mod) Close() error {
	for {
		switch state := m.state.Load(); {
		case state&(stopped|closing) != 0:
			return nil
		case !m.state.CompareAndSwap(state, state|busy|closing):
		case state&busy != 0:
			return nil
		default:
			m.useContext(context.Background())
			return m.shutDown(m.disabled(), state>>usedShift)
		}
	}
}

// stop ends a mod that has failed, and returns why.
func (m *Mod) stop(why *ModError) *ModError {
	m.state.Or(closing)
	_ = m.shutDown(why, why.Fuel) // why is the error that matters
	return why
}

func (m *Mod) shutDown(why *ModError, used uint64) (err error) {
	if m.inst != nil {
		m.box = nil // so that the game's drop functions charge nothing
		err = m.inst.Close()
	}
	m.inst, m.ctx, m.scope, m.outer, m.err = nil, nil, nil, nil, why
	m.state.Store(used<<usedShift | stopped)
	if closeErr := m.pkg.host.release(m); err == nil {
		err = closeErr
	}
	return err
}
