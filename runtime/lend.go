package runtime

import "errors"

// This file is what package fresh needs of a mod.

// StartFrom returns a mod that is in the state s, having run none of its code. Its
// Game is the zero value. Games use it through package fresh.
func (h *Host[T]) StartFrom(pkg *Package, s *State) (*Hosted[T], error) {
	m, err := h.newHosted(pkg, nil)
	if err != nil {
		return nil, err
	}
	if err := m.conclude(m.instantiate()); err != nil {
		return nil, err
	}
	if err := m.Probe().Restore(s); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Lend marks an idle mod as one of a pool's, whose failure ends only one call. admit
// comes before each call, and its error refuses the call without stopping the mod.
func (p *Probe) Lend(admit func() error) { p.admit = admit }

// Renew gives an idle mod a full budget and an empty log.
func (p *Probe) Renew() {
	(*Mod)(p).TakeLog()
	p.finishRestore(&State{FuelLeft: p.FullBudget()})
}

// HoldsResources reports whether closing an idle mod would drop any of the game's resources.
func (p *Probe) HoldsResources() bool {
	m := (*Mod)(p)
	if !m.claim() {
		return false
	}
	defer m.release()
	return p.inst.HoldsResources()
}

// Rewind is [Probe.Restore] for a running mod and a state that was captured from its
// own package. The handles that the game has received since then stay stale.
func (p *Probe) Rewind(s *State) error {
	m := (*Mod)(p)
	if !m.claim() {
		return m.unavailable()
	}
	serial := p.inst.Serial
	if err := p.restoreInstance(&s.Instance); err != nil {
		return err
	}
	p.inst.Serial = serial
	p.ctx, p.imports.Context, p.outer = nil, nil, nil
	p.finishRestore(s)
	m.release()
	return nil
}
