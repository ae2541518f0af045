package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// InvokeEach is for generated code: see [abi.Callee]. Each element is a call of its
// own, with the budget and the deadline that it would have had in a loop.
func (m *Mod) InvokeEach(ctx context.Context, export int, b abi.Batch) (int, error) {
	if b.Len() == 0 {
		if m.claim() {
			m.used.Store(0)
			m.release()
		}
		return 0, nil
	}
	if !m.claim() {
		return 0, m.unavailable()
	}
	if _, err := m.prepare(ctx, export, b.Len()); err != nil {
		return 0, err
	}
	apart := m.policy.perTick == 0 || m.caller != nil
	run := m.inst.BeginBatch(export, b, apart)
	var earlier int64 // the fuel of the calls before the current one
	var ended, err error
	for {
		var used int64
		used, err = run.Step()
		if earlier += used; !apart {
			m.budget -= used
		}
		if err == nil && m.closing.Load() && !run.Done() {
			err = CauseDisabled
		}
		if err != nil || run.Done() {
			break
		}
		if earlier += m.budget - m.box.Fuel(); apart {
			m.arm(m.policy.most)
		} else {
			m.arm(m.box.Fuel())
		}
		if m.caller == nil && m.ctx.Err() != nil {
			ended = m.cannot("called", m.ctx.Err())
			run.EndSoon() // so that the queue runs within a call
		}
	}
	caller := m.caller // which settle forgets
	why := m.settle(err)
	n, charged := run.End(why != nil)
	if earlier += charged; caller != nil {
		caller.owe(earlier)
	}
	m.spent += uint64(earlier)
	m.used.Add(uint64(earlier))
	if why != nil {
		why.what += fmt.Sprintf(" at element %d of a batch", n)
		why.earlierFuel = uint64(earlier)
	}
	if err := m.endCall(why); err != nil || n == b.Len() {
		return n, err
	}
	return n, ended
}

// SetTable has the mod's calls to a @table import answered from t, in place of any
// other table for that import. Call it while making the game's state for the mod, or
// between calls. It holds across restarts, swaps and restores.
func (m *Mod) SetTable(t abi.AnyTable) error {
	rows := inner.Of(t)
	has := func(i *schema.Interface) bool { return slices.Contains(i.Funcs, rows.Func()) }
	if api := m.Package().host.api; !slices.ContainsFunc(api.Imports, has) && !inner.Of(m.Package()).StandsIn {
		return fmt.Errorf("the table is not for an import of the `%s` API", api.Name)
	}
	switch {
	case m.claim():
		defer m.release()
		defer func() { m.inst.SetTables(m.tables) }()
	case m.state.CompareAndSwap(stopped, busy):
		defer m.state.Store(stopped)
	case m.inst != nil || m.err.Load() != nil: // else the game is making its state for the mod
		return m.cannot("given a table", ErrBusy)
	}
	tables := canon.Tables{}
	maps.Copy(tables, m.tables)
	m.tables, tables[rows.Func()] = tables, rows
	return nil
}
