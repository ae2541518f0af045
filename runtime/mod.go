package runtime

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// The values of Mod.state. call.go has the moves between them.
const (
	idle = iota
	busy // a goroutine is in the mod, and owns its plain fields
	stopped
)

// A Mod is a running instance of a [Package]. It takes one call at a time, and
// answers any other with [ErrBusy].
type Mod struct {
	state atomic.Uint64
	// closing is set once the mod is to stop, which a busy one does when it can.
	closing atomic.Bool
	closed  atomic.Bool   // by the game, so that nothing starts it again
	used    atomic.Uint64 // by the last call
	ticks   atomic.Uint64
	// owed is what imports have charged and the mod has yet to pay.
	owed atomic.Int64
	// nesting counts the mods whose imports the current call came through.
	nesting atomic.Int32

	inst *canon.Instance // nil once stopped
	box  *engine.Sandbox

	policy   Fuel
	left     int64  // for the next call, as of refilled
	refilled uint64 // in ticks
	budget   int64  // of the current call
	spent    uint64 // by all its calls

	ctx    context.Context // of the latest call
	outer  *Mod            // whose import ctx was given to, if any
	caller *Mod            // outer, if it is waiting for this call and will pay
	raiser *Mod            // whose import is waiting for this call, and will not pay
	// nestedAt orders the calls that began while another mod was in one: see [callHints].
	nestedAt uint64

	// These choose between the fast and slow paths of Enter and Leave.
	slowEnter bool // whether every call with ctx needs prepare
	wary      bool // whether ctx can end, or a dependency can stop
	slowLeave bool // whether the current call needs finish

	aside      bool                  // whether the current call is outside the mod's own budget
	afterwards func(context.Context) // see [probe.Afterwards]
	journal    *journal              // if the current call may be undone

	// imports has ctx as imports get it, once one has. It asks for polls from
	// when the mod is first timed, charged or closed.
	imports canon.ImportCache

	timed     bool          // whether the clock and the context can stop a call
	timeLimit time.Duration // of each call, or 0 for none
	deadline  time.Time
	pausedAt  time.Time // when it last began to wait for a listener
	grace     grace

	id     string
	pkg    atomic.Pointer[Package]
	code   atomic.Pointer[code]     // the package's, unless a snapshot has brought another
	err    atomic.Pointer[ModError] // set before the state is stopped
	hook   canon.Hook
	tables canon.Tables
	log    logBuffer
	// errorTicks are when its script raised the errors that may still count.
	errorTicks []uint64

	watchers    []watcher
	admit       func(calls int) error // see [probe.Lend]
	beforeStart func()                // see [probe.BeforeStart]
	probePart

	roster   atomic.Pointer[roster] // of the first set that it was bound to or put in
	hold     atomic.Pointer[hold]
	reported atomic.Pointer[ModError] // see [probe.MarkReported]

	// What carries over from one instance to the next.
	bind   func(*Package) canon.Imports
	serial uint64 // of the last handle that an earlier instance gave the game
}

// ID returns the mod's id.
func (m *Mod) ID() string { return m.id }

// Package returns what the mod was started from, or last swapped to.
func (m *Mod) Package() *Package { return m.pkg.Load() }

// Stopped reports whether the mod has failed or been closed.
func (m *Mod) Stopped() bool { return m.closing.Load() }

// Err returns the [*ModError] that stopped the mod, or nil while it runs.
func (m *Mod) Err() error {
	if m.state.Load() != stopped {
		return nil
	}
	return m.err.Load()
}

// Tick starts a new tick: it refills the budget of [PerTick] or [Banked] fuel
// for the next call, and the allowance of log lines.
func (m *Mod) Tick() { m.ticks.Add(1) }

// FuelUsed returns what the last call used, or the start before any call.
func (m *Mod) FuelUsed() uint64 { return m.used.Load() }

// FuelLeft returns what remains of the budget. Call it from the goroutine that
// calls the mod, or from one of the mod's imports.
func (m *Mod) FuelLeft() uint64 {
	switch state := m.state.Load(); {
	case state == stopped:
		return 0
	case state == busy && m.box != nil:
		return uint64(max(m.box.Fuel()-m.owed.Load(), 0))
	}
	return m.leftAt(m.ticks.Load())
}

// leftAt returns what an idle mod has left. Ticks do nothing to fuel that is per
// call, whose calls do not all note them.
func (m *Mod) leftAt(ticks uint64) uint64 {
	if ticks == m.refilled || m.policy.perTick == 0 {
		return uint64(m.left)
	}
	return uint64(m.policy.refill(m.left, ticks-m.refilled))
}

// Charge makes the mod pay n fuel for the work of the import that it is in.
// Charge before working: if the mod cannot pay, the error matches [CauseFuel]
// and the mod stops when the import returns, whatever it returns. Outside an
// import Charge does nothing, nor on the nil that [Caller] gives in a unit test.
func (m *Mod) Charge(n uint64) error {
	if m == nil || m.state.Load() != busy || m.box == nil {
		return nil
	}
	if m.owe(clampFuel(n)) > m.box.Fuel() {
		return CauseFuel
	}
	return nil
}

// owe adds to what the mod must pay, and returns the total.
func (m *Mod) owe(n int64) int64 {
	if !m.imports.NeedsPoll.Load() { // a load is far cheaper than a store
		m.imports.NeedsPoll.Store(true)
	}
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
		m.hook = rawHook(h)
		return nil
	}
	if !m.claim() {
		return m.unavailable()
	}
	m.hook = rawHook(h)
	m.inst.SetHook(m.hooks())
	m.release()
	return nil
}

// Close stops the mod, frees its memory and drops the game's resources that it
// held, whose drop functions are the only source of an error. A mod that is in
// a call stops when it next leaves its own code. Unlike a failure, Close is
// final: [Mod.Swap] does not undo it.
func (m *Mod) Close() error {
	m.imports.NeedsPoll.Store(true)
	m.closed.Store(true)
	if m.closing.Swap(true) {
		return nil
	}
	if m.state.CompareAndSwap(idle, busy) {
		return m.shutDownIdle()
	}
	// The call will see closing, unless it is on its way out just now. Ruling
	// that out would cost every call a fence, so look again later instead.
	go func() {
		for m.state.Load() != stopped {
			time.Sleep(10 * time.Millisecond)
			if m.state.CompareAndSwap(idle, busy) {
				_ = m.shutDownIdle() // Close has returned, so nobody is waiting for the error
			}
		}
	}()
	return nil
}

func (m *Mod) shutDownIdle() error {
	m.useContext(context.Background())
	m.noteCall() // for the game's drop functions
	return m.shutDown(m.disabled())
}

// stop ends a mod that has failed, and returns why.
func (m *Mod) stop(why *ModError) *ModError {
	m.used.Store(why.earlierFuel + why.Fuel)
	_ = m.shutDown(why) // why is the error that matters
	return why
}

// shutDown ends a mod that this goroutine has made busy.
func (m *Mod) shutDown(why *ModError) error {
	m.closing.Store(true)
	m.changed() // so that the game's drop functions find the mods that need it held
	err := m.discard()
	if closeErr := m.Package().host.release(m); err == nil {
		err = closeErr
	}
	m.forgetContext()
	m.err.Store(why)
	m.state.Store(stopped) // only now, since another goroutine may then restart it
	m.changed()
	return err
}

// discard closes a busy mod's instance, if it has one. The error is from the
// game's drop functions.
func (m *Mod) discard() error {
	if m.inst == nil {
		return nil
	}
	m.box = nil // so that they charge nothing
	err := m.inst.Close()
	m.inst, m.serial = nil, m.inst.Serial
	return err
}
