package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/runtime/abi"
)

// A Hosted is a mod together with the game's state for it. Generated bindings
// have a type of the same shape, with a method for each export.
type Hosted[T any] struct {
	*Mod
	// Game is what the mod's imports are called on. It outlives a stop.
	Game T
}

// Start makes an instance of pkg and runs its start functions, on one budget.
// newState, which may be nil, makes the game's state for the mod first. The
// error is a [*ModError], unless the mistake is the game's.
func (h *Host[T]) Start(ctx context.Context, pkg *Package, newState func(*Mod) T) (*Hosted[T], error) {
	switch {
	case pkg == nil:
		return nil, errors.New("there is no package to start")
	case pkg.host != h.hostCore:
		return nil, fmt.Errorf("mod `%s` was loaded by another host", pkg.Manifest().ID)
	case pkg.closed.Load():
		return nil, fmt.Errorf("the package of mod `%s` is closed", pkg.Manifest().ID)
	}
	m := &Hosted[T]{Mod: newMod(pkg)}
	if newState != nil {
		m.Game = newState(m.Mod)
	}
	if err := m.start(ctx, h.linker.Bind(&m.Game, pkg.linker.Bind(&m.Mod, nil))); err != nil {
		return nil, err
	}
	return m, nil
}

// newMod returns a mod that is busy until it has started.
func newMod(pkg *Package) *Mod {
	m := &Mod{id: pkg.Manifest().ID, pkg: pkg, policy: pkg.limits.Fuel, left: pkg.limits.Fuel.most, timed: pkg.limits.yields()}
	m.log.limits = pkg.limits.Log
	m.state.Store(busy)
	return m
}

func (m *Mod) start(ctx context.Context, imports abi.Imports) error {
	limits := m.pkg.limits
	if err := m.pkg.host.acquireFor(m); err != nil {
		m.err = m.disabled()
		m.closing.Store(true)
		m.state.Store(stopped)
		return err
	}
	inst, err := m.pkg.program.NewInstance(abi.Config{
		Imports: imports, Supervisor: (*supervisor)(m), Callee: m, Hook: m.hook,
		Limits: limits.forEngine(), MaxHandles: limits.Handles,
	})
	if err != nil {
		return m.stop(m.explain(err, 0))
	}
	m.inst, m.box = inst, inst.Sandbox()
	if err := m.begin(ctx); err != nil {
		return m.stop(m.explain(err, 0))
	}
	return m.finish(inst.Start())
}
