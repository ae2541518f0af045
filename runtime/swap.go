package runtime

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/builtin"
)

// Swap replaces the mod's instance with a new one of pkg, which must have the
// same id. It restarts a mod that has failed, and with the mod's own package it
// is just a restart. Like any start, it calls the world's @start export.
//
// The game's state, the hook and the log stay. The rest is as after a start: the
// mod has pkg's limits and a full budget, the game's resources that it held are
// dropped, and handles to its own are stale.
//
// A [*ModError] means that the mod is stopped, because the start or one of those
// drops failed, or because the game had closed it. Any other error, such as
// [ErrBusy] or [ErrClosed], leaves the mod as it was.
func (m *Mod) Swap(ctx context.Context, pkg *Package) error {
	if err := m.seizeIn(ctx, pkg); err != nil {
		return err
	}
	return m.conclude(m.replace(ctx, pkg))
}

// Reload is [Mod.Swap] with the mod's own state carried across: it calls
// [Mod.Save] on the old instance and [Mod.Restore] on the new one, and no other
// call comes between them. The new instance gets @start, restoring-from with the
// version that saved, and restore, in that order. A restore that fails stops the mod
// and loses the state, so it should start clean on bytes that it does not understand.
func (m *Mod) Reload(ctx context.Context, pkg *Package) (Swapped, error) {
	if err := m.seizeIn(ctx, pkg); err != nil {
		return Swapped{}, err
	}
	version := m.Package().Manifest().Version
	state, swapped := m.handOver(ctx, pkg)
	why := m.replace(ctx, pkg)
	if why == nil && swapped.Outcome == Kept {
		why = m.restore(ctx, version, state)
	}
	if err := m.conclude(why); err != nil {
		return Swapped{}, err
	}
	return swapped, nil
}

// handOver saves a seized mod's state for next, or says why it cannot cross.
func (m *Mod) handOver(ctx context.Context, next *Package) (state []byte, _ Swapped) {
	var why *ModError
	if m.inst != nil && m.Package().keeps.save.present {
		state, why = m.save(ctx, false)
	}
	switch {
	case m.inst == nil:
		return nil, Swapped{Outcome: FreshStopped}
	case why != nil:
		return nil, Swapped{Outcome: FreshSaveFailed, Err: why}
	}
	return state, probe{m}.CarryOver(next, len(state))
}

// CarryOver says whether a state of that size can pass from the mod to next.
func (p probe) CarryOver(next *Package, bytes int) Swapped {
	switch save, restore := p.Package().keeps.save, next.keeps.restore; {
	case save.mistyped:
		return Swapped{Outcome: FreshMismatch, Export: builtin.Save.Name}
	case !save.present:
		return Swapped{Outcome: FreshNoSave}
	case restore.mistyped:
		return Swapped{Outcome: FreshMismatch, Export: builtin.Restore.Name}
	case !restore.present:
		return Swapped{Outcome: FreshNoRestore}
	}
	return Swapped{Outcome: Kept, Bytes: bytes}
}

func (m *Mod) seizeIn(ctx context.Context, pkg *Package) error {
	if err := m.checkContext(ctx); err != nil {
		return err
	}
	return m.seize(pkg)
}

// seize makes the mod busy so that it can be given an instance of pkg, even if it
// has failed, in which case it has no instance. Unless it fails, conclude must follow.
func (m *Mod) seize(pkg *Package) error {
	host := m.Package().host
	if err := host.owns(pkg); err != nil {
		return err
	}
	switch id := pkg.Manifest().ID; {
	case id != m.id:
		return fmt.Errorf("mod `%s` cannot be swapped for `%s`: a swap keeps the id", m.id, id)
	case m.claim():
		return nil
	case m.closed.Load():
		return m.closedError()
	case !m.state.CompareAndSwap(stopped, busy):
		return m.cannot("swapped", ErrBusy)
	}
	if err := host.acquireFor(m); err != nil {
		m.state.Store(stopped)
		return err
	}
	// Close sets these two in the other order, so one of us sees the other.
	if m.closing.Store(false); m.closed.Load() {
		_ = m.shutDown(m.err.Load()) // it has nothing to drop
		return m.closedError()
	}
	m.changed()
	return nil
}

// replace gives a seized mod a new instance of pkg, and starts it. It stays busy.
func (m *Mod) replace(ctx context.Context, pkg *Package) *ModError {
	m.useContext(ctx)
	m.noteCall() // for the game's drop functions
	if err := m.discard(); err != nil {
		return m.explain(err, 0)
	}
	if m.closing.Load() {
		return m.closedError()
	}
	m.adopt(pkg)
	if m.beforeStart != nil {
		m.beforeStart()
	}
	return m.start(ctx)
}

// An Outcome is what became of a mod's own state in a [Mod.Reload].
type Outcome string

// The outcomes. After all but the first, the new instance starts clean.
const (
	Kept            Outcome = "kept"        // it crossed through save and restore
	FreshNoSave     Outcome = "no-save"     // the old package has no save
	FreshNoRestore  Outcome = "no-restore"  // the new package has no restore
	FreshMismatch   Outcome = "mismatch"    // one of them has another type
	FreshStopped    Outcome = "stopped"     // the mod had stopped, so there was nothing to save
	FreshSaveFailed Outcome = "save-failed" // save trapped or passed a limit
)

// Swapped reports on a [Mod.Reload].
type Swapped struct {
	Outcome Outcome
	Bytes   int       // how many crossed, for [Kept]
	Export  string    // "save" or "restore", for [FreshMismatch]
	Err     *ModError // what ended the old instance, for [FreshSaveFailed]
}

// String completes the sentence "The mod was swapped and …".
func (s Swapped) String() string {
	const fresh = "restarted clean: "
	switch s.Outcome {
	case Kept:
		unit := "bytes"
		if s.Bytes == 1 {
			unit = "byte"
		}
		return fmt.Sprintf("kept its state (%d %s through save and restore)", s.Bytes, unit)
	case FreshNoSave:
		return fresh + "the old module exports no `save`"
	case FreshNoRestore:
		return fresh + "the new module exports no `restore`"
	case FreshMismatch:
		if s.Export == builtin.Save.Name {
			return fmt.Sprintf("%sthe old module's `save` is not `%s`", fresh, builtin.Save)
		}
		return fmt.Sprintf("%sthe new module's `restore` is not `%s`", fresh, builtin.Restore)
	case FreshStopped:
		return fresh + "the old module was stopped, so there was nothing to save"
	case FreshSaveFailed:
		if s.Err != nil {
			return fresh + "in `save`, the old module " + s.Err.what
		}
	}
	return "did not keep its state"
}
