package runtime

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// rulesVersion names the rules for fuel, depth, stack and NaNs. It changes
// whenever a mod could behave differently under a new pfx.
const rulesVersion = 1

// A Member is a mod as a [Set] holds it: a [*Mod], or anything that embeds one.
type Member interface{ mod() *Mod }

func (m *Mod) mod() *Mod { return m }

// A Set is the mods of one run, in the order that they started.
type Set[M Member] struct {
	mods []M
	byID map[string]int
}

// StartAll starts each package in turn, and returns the set of those that
// started and an error for each of the rest. Generated bindings have a StartAll
// that calls it.
func StartAll[M Member](pkgs []*Package, start func(*Package) (M, error)) (*Set[M], []error) {
	s := &Set[M]{byID: map[string]int{}}
	var failed []error
	for _, pkg := range pkgs {
		if pkg != nil {
			if _, taken := s.byID[pkg.Manifest().ID]; taken {
				failed = append(failed, fmt.Errorf("mod `%s` is in the set already", pkg.Manifest().ID))
				continue
			}
		}
		m, err := start(pkg)
		if err != nil {
			failed = append(failed, err)
			continue
		}
		s.byID[m.mod().id] = len(s.mods)
		s.mods = append(s.mods, m)
	}
	return s, failed
}

// Tick starts a new tick for every mod: see [Mod.Tick].
func (s *Set[M]) Tick() {
	for _, m := range s.mods {
		m.mod().Tick()
	}
}

// Running yields the mods that the game can call, in order: not those that have
// stopped, nor passive ones, such as a data-only mod.
func (s *Set[M]) Running() iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, m := range s.mods {
			if mod := m.mod(); !mod.Stopped() && !mod.pkg.passive && !yield(m) {
				return
			}
		}
	}
}

// All yields every mod, in order.
func (s *Set[M]) All() iter.Seq[M] { return slices.Values(s.mods) }

// Get returns the mod with the given id.
func (s *Set[M]) Get(id string) (m M, ok bool) {
	i, ok := s.byID[id]
	if ok {
		m = s.mods[i]
	}
	return m, ok
}

// Len returns the number of mods, stopped ones too.
func (s *Set[M]) Len() int { return len(s.mods) }

// IsEmpty reports whether the run is unmodded.
func (s *Set[M]) IsEmpty() bool { return len(s.mods) == 0 }

// Fingerprint identifies which mods ran, whatever their order. One that has
// stopped still counts.
func (s *Set[M]) Fingerprint() Fingerprint {
	d := newDigest("pfx-mod set 1")
	for _, m := range slices.SortedFunc(s.All(), func(a, b M) int { return strings.Compare(a.mod().id, b.mod().id) }) {
		d.sized([]byte(m.mod().id))
		d.fingerprint(m.mod().pkg.Fingerprint())
	}
	return d.sum()
}

// SyncKey covers all that lockstep peers must share for their mods to agree:
// the set's fingerprint, its order, the limits and the version of pfx's rules.
// Compare it when a peer joins.
func (s *Set[M]) SyncKey() Fingerprint {
	d := newDigest("pfx-mod sync 1")
	d.number(rulesVersion)
	d.fingerprint(s.Fingerprint())
	for _, member := range s.mods {
		m := member.mod()
		d.sized([]byte(m.id))
		d.number(m.policy.perTick)
		d.number(m.policy.most)
		for _, l := range m.pkg.limits.list() {
			d.number(l.value)
		}
		d.sized(m.pkg.sync)
	}
	return d.sum()
}

// Close closes every mod, last first: see [Mod.Close].
func (s *Set[M]) Close() error {
	var errs []error
	for _, m := range slices.Backward(s.mods) {
		errs = append(errs, m.mod().Close())
	}
	return errors.Join(errs...)
}
