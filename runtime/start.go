package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
)

// A Hosted is a mod together with the game's state for it. Generated bindings
// have a type of the same shape, with a method for each export.
type Hosted[T any] struct {
	*Mod
	// Game is what the mod's imports are called on. It outlives a stop.
	Game T
}

// Start makes an instance of pkg and runs its start functions, on one budget. It then
// calls the world's @start export, if there is one. newState, which may be nil, makes
// the game's state for the mod first. The error is a [*ModError], unless the mistake
// is the game's or ctx has ended.
func (h *Host[T]) Start(ctx context.Context, pkg *Package, newState func(*Mod) T) (*Hosted[T], error) {
	m, err := h.newHosted(ctx, pkg, newState)
	if err != nil {
		return nil, err
	}
	if pkg.from != nil {
		err = m.resume(pkg.from)
	} else if why := m.checkNeeds(); why != nil {
		err = m.stop(why)
	} else {
		err = m.conclude(m.start(ctx))
	}
	if err != nil {
		h.noteFailedStart(pkg)
		return nil, err
	}
	return m, nil
}

// newHosted returns a busy mod that has no instance yet.
func (h *Host[T]) newHosted(ctx context.Context, pkg *Package, newState func(*Mod) T) (*Hosted[T], error) {
	if err := h.owns(pkg); err != nil {
		return nil, err
	}
	m := &Hosted[T]{Mod: newMod(pkg)}
	if err := m.checkContext(ctx); err != nil {
		return nil, err
	}
	m.bind = func(pkg *Package) canon.Imports {
		return inner.Of(&h.linker).Bind(&m.Game, inner.Of(pkg.linker).Bind(&m.Mod, nil))
	}
	if newState != nil {
		m.Game = newState(m.Mod)
	}
	if err := h.acquireFor(m.Mod); err != nil {
		m.closed.Store(true)
		m.closing.Store(true)
		m.err.Store(m.closedError())
		m.state.Store(stopped)
		return nil, err
	}
	return m, nil
}

// owns returns an error unless the host can start pkg.
func (h *hostCore) owns(pkg *Package) error {
	switch {
	case pkg == nil:
		return errors.New("there is no package to start")
	case pkg.host != h:
		return fmt.Errorf("mod `%s` was loaded by another host", pkg.Manifest().ID)
	case pkg.closed.Load():
		return fmt.Errorf("the package of mod `%s` is closed", pkg.Manifest().ID)
	}
	return nil
}

// newMod returns a mod that is busy until it has started.
func newMod(pkg *Package) *Mod {
	m := &Mod{id: pkg.Manifest().ID}
	inner.Of(m).Mod = m
	m.roster.Store(pkg.into)
	m.state.Store(busy)
	m.adopt(pkg)
	return m
}

// adopt puts a busy mod that has no instance on pkg's terms, with a full budget.
func (m *Mod) adopt(pkg *Package) {
	m.pkg.Store(pkg.unbound)
	m.code.Store(&pkg.code)
	m.policy, m.left = pkg.limits.Fuel, pkg.limits.Fuel.most
	m.owed.Store(0)
	m.errorTicks = nil
	m.forgetContext() // so that the next call chooses its path afresh
	m.changed()
	if m.timed, m.timeLimit = pkg.limits.yields(), pkg.limits.Deadline; m.timed {
		m.imports.NeedsPoll.Store(true)
	}
	m.log.setLimits(pkg.limits.Log)
}

// instantiate gives a busy mod a new instance of its package, yet to be started.
func (m *Mod) instantiate() *ModError {
	pkg := m.Package()
	inst, err := m.code.Load().program.NewInstance(canon.Config{
		Imports: m.bind(pkg), Guards: inner.Of(pkg).Guards, Monitor: (*monitor)(m), ImportCache: &m.imports, Callee: m,
		Hook: m.hooks(), Serial: m.serial, Limits: pkg.limits.forEngine(), MaxHandles: pkg.limits.Handles,
		Tables: m.tables, Owed: &m.owed, FullBudget: m.policy.most,
	})
	if err != nil {
		return m.explain(err, 0)
	}
	m.inst, m.box = inst, inst.Sandbox()
	return nil
}

// start gives a busy mod an instance and runs its start functions. It stays busy.
func (m *Mod) start(ctx context.Context) *ModError {
	if why := m.instantiate(); why != nil {
		return why
	}
	if m.Package().limits.StartFuel > 0 {
		defer m.keepFuel()()
	}
	if err := m.beginStart(ctx, 0); err != nil {
		return m.explain(err, 0)
	}
	if r := m.roster.Load(); r != nil {
		r.notePlayed(m.Package())
	}
	for _, w := range m.watchers {
		w.Starting()
	}
	if why := m.settle(m.Package().boot(m.inst)); why != nil {
		return why
	}
	return m.setUp(ctx)
}

// beginStart is begin for a part of the start, which has used so much already.
func (m *Mod) beginStart(ctx context.Context, used uint64) error {
	err := m.begin(ctx)
	if limits := &m.Package().limits; err == nil && limits.StartFuel > 0 {
		m.arm(limits.startBudget() - int64(used))
	}
	return err
}

// keepFuel returns a function that puts the mod's fuel back as it is now.
func (m *Mod) keepFuel() (restore func()) {
	left, refilled := m.left, m.refilled
	return func() { m.left, m.refilled, m.budget = left, refilled, m.policy.most }
}

// setUp calls the @start export of a busy mod, and counts that as part of the start.
func (m *Mod) setUp(ctx context.Context) *ModError {
	for _, export := range m.Package().exports.starts {
		c, before := m.inst.Export(export), m.used.Load()
		if c == nil {
			continue
		}
		if err := m.beginStart(ctx, before); err != nil {
			return m.explain(err, 0)
		}
		c.Invoke()
		if why := m.settle(c.Finish()); why != nil {
			return why
		}
		m.used.Add(before)
	}
	return nil
}

// resume gives a new mod an instance in the state s.
func (m *Mod) resume(s *modState) error {
	if err := m.conclude(m.instantiate()); err != nil {
		return err
	}
	if err := (probe{m}).Rewind(s); err != nil {
		return errors.Join(err, m.Close())
	}
	return nil
}
