package runtime

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Save returns the mod's own state, from its export
//
//	save: func() -> list<u8>
//
// which the game's world need not declare. It runs on a full budget of its own. In a
// mod that can be snapshotted it leaves no trace, so one lockstep peer may save alone.
// It pays 1 fuel for each byte. Handles do not cross, so the state should hold none.
// The error is [ErrAbsent] if the mod has no such export, and otherwise that of any call.
func (m *Mod) Save(ctx context.Context) ([]byte, error) { return m.saveTraceless(ctx, false, false) }

// TrySave is [Mod.Save], but a failure is undone too if it can be, and the mod goes on.
func (p probe) TrySave(ctx context.Context) ([]byte, error) { return p.saveTraceless(ctx, true, false) }

// TrySaveBriefly is TrySave on the budget of an ordinary call, if a failure can be undone.
func (p probe) TrySaveBriefly(ctx context.Context) ([]byte, error) {
	return p.saveTraceless(ctx, true, true)
}

// Budgets returns the most that an ordinary call can have, and what a start has.
func (p probe) Budgets() (call, start uint64) {
	limits := &p.Package().limits
	return uint64(limits.Fuel.most), uint64(limits.startBudget())
}

func (m *Mod) saveTraceless(ctx context.Context, forgiving, brief bool) ([]byte, error) {
	if err := m.claimIn(ctx); err != nil {
		return nil, err
	}
	if err := m.require(builtin.Save, m.Package().keeps.save); err != nil {
		return nil, err
	}
	j := &journal{traceless: true, forgives: func(*ModError) bool { return forgiving }}
	defer j.close()

	// A call that leaves no trace is no part of a recording.
	watchers := m.watchers
	m.setWatchers(nil)
	m.join(j)
	if len(j.entries) == 0 {
		m.setWatchers(watchers)
		return m.concludeSave(m.save(ctx, false))
	}
	before := j.entries[0].before
	state, why := m.save(ctx, brief)
	forgiving = forgiving || why != nil && why.Cause == CauseScript
	undone := (why == nil || forgiving) && m.putBack(before, why != nil)
	j.entries, m.journal = j.entries[1:], nil
	m.Package().host.spares.put(before)
	m.setWatchers(watchers)
	switch {
	case undone && why != nil:
		why.fate = fateUndone
		return nil, cmp.Or[error](m.conclude(nil), why)
	case !undone:
		m.catchUpWatchers(why)
	}
	return m.concludeSave(state, why)
}

func (m *Mod) concludeSave(state []byte, why *ModError) ([]byte, error) {
	if err := m.endCall(why); err != nil {
		return nil, err
	}
	return state, nil
}

// Restore gives the mod what [Mod.Save] returned, in this run or another and from
// this version of the mod or another, through its export
//
//	restore: func(state: list<u8>)
//
// It runs on a full budget of its own, or two for a script, and its errors are like Save's.
func (m *Mod) Restore(ctx context.Context, state []byte) error {
	return probe{m}.RestoreFrom(ctx, "", state)
}

// Saves reports whether the mod has the export `save`.
func (p probe) Saves() bool { return p.Package().keeps.save.present }

// Restores reports whether the mod has the export `restore`.
func (p probe) Restores() bool { return p.Package().keeps.restore.present }

// RestoreFrom is [Mod.Restore] for a state that is known to be from that version of the mod.
func (p probe) RestoreFrom(ctx context.Context, version string, state []byte) error {
	if err := p.claimIn(ctx); err != nil {
		return err
	}
	if err := p.require(builtin.Restore, p.Package().keeps.restore); err != nil {
		return err
	}
	return p.conclude(p.restore(ctx, version, state))
}

func (m *Mod) claimIn(ctx context.Context) error {
	if err := m.checkContext(ctx); err != nil || m.claim() {
		return err
	}
	return m.unavailable()
}

// require releases a claimed mod that cannot be called for f, and says why.
func (m *Mod) require(f *schema.Func, e stateExport) error {
	if e.present {
		return nil
	}
	m.release()
	if e.mistyped {
		return fmt.Errorf("mod `%s` has a `%s` of another type, so it cannot be called for `%s`: %w", m.id, f.Name, f, ErrAbsent)
	}
	return fmt.Errorf("mod `%s` cannot be called for `%s`: %w", m.id, f.Name, ErrAbsent)
}

func (m *Mod) save(ctx context.Context, brief bool) (state []byte, why *ModError) {
	why = m.callAside(ctx, m.Package().keeps.save, func(c *abi.Call) {
		if brief {
			m.arm(m.policy.most)
		}
		c.Invoke()
		result := builtin.Save.Result
		state = abi.LiftNumbers[byte](c, c.LoadSpan(c.Region(c.Flat[0], layout.Of(result).Size(), layout.Of(result).Align())))
	})
	return state, why
}

func (m *Mod) restore(ctx context.Context, version string, state []byte) *ModError {
	if from := m.Package().keeps.from; from.present && version != "" {
		if why := m.callAside(ctx, from, func(c *abi.Call) {
			m.arm(m.policy.most)
			c.Flat[0], c.Flat[1] = c.LowerString(version).Flat()
			c.Invoke()
		}); why != nil {
			return why
		}
	}
	return m.callAside(ctx, m.Package().keeps.restore, func(c *abi.Call) {
		m.arm(m.restoreBudget())
		c.Flat[0], c.Flat[1] = abi.LowerNumbers(c, state).Flat()
		c.Invoke()
	})
}

// restoreBudget is the largest that a call has. A script's state costs more to build than to
// write out, and one that was saved must load.
func (m *Mod) restoreBudget() int64 {
	budget := m.Package().limits.startBudget()
	if m.Package().script == nil {
		return budget
	}
	return clampFuel(2 * uint64(budget))
}

// callAside calls a busy mod on a full budget that is not its own, so that a mod
// which has spent its tick's fuel can still be saved. It stays busy.
func (m *Mod) callAside(ctx context.Context, e stateExport, call func(*abi.Call)) *ModError {
	defer m.keepFuel()()
	m.left = m.policy.most
	if err := m.beginStart(ctx, 0); err != nil {
		return m.explain(err, 0)
	}
	c := m.inst.Export(e.number)
	call(c)
	return m.settle(c.Finish())
}

// stateExports are those through which a package's mods keep their state.
type stateExports struct {
	save, restore, from stateExport
	iface               *schema.Interface // of those that are present
}

type stateExport struct {
	present  bool // with the right type
	mistyped bool
	number   int
}

// findStateExports looks for them in a component's world, and numbers them
// after the API's exports.
func findStateExports(world *schema.World, api API) stateExports {
	s := stateExports{iface: &schema.Interface{}}
	own := schema.FindInterface(world.Exports, "")
	if own == nil {
		return s
	}
	first := 0
	for _, i := range api.Exports {
		first += len(i.Funcs)
	}
	find := func(want *schema.Func) stateExport {
		if have := own.Func(want.Name); have == nil || !new(functype.Comparer).Funcs(want, have) {
			return stateExport{mistyped: have != nil}
		}
		s.iface.Funcs = append(s.iface.Funcs, want)
		return stateExport{present: true, number: first + len(s.iface.Funcs) - 1}
	}
	s.save = find(builtin.Save)
	s.restore = find(builtin.Restore)
	s.from = find(builtin.RestoringFrom)
	return s
}

// addTo returns api with those that are present as its last exports.
func (s stateExports) addTo(api API) API {
	api.Exports = append(slices.Clip(api.Exports), s.iface)
	return api
}
