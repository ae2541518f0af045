package runtime

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
)

// A Member is a mod as a [Set] holds it: a [*Mod], or anything that embeds one, as
// the Mod of generated bindings does.
type Member interface{ hasProbe }

// Mods is a [Set] of any type of member, or something that keeps one, such as a manager.
type Mods interface{ hasRoster }

type (
	hasProbe   = inner.Holder[probe]
	hasRoster  = inner.Holder[roster]
	rosterPart = inner.Part[roster]
)

// A Set is the mods of one run, in the order that they started. The zero Set is
// empty. Mods may be added and removed during a loop over it, which then sees
// neither, but not while another goroutine uses it.
type Set[M Member] struct{ rosterPart }

// StartAll starts each package in turn, and returns the set of those that
// started and an error for each of the rest. Generated bindings have a StartAll
// that calls it.
func StartAll[M Member](pkgs []*Package, start func(*Package) (M, error)) (*Set[M], []error) {
	s := &Set[M]{}
	var failed []error
	for _, pkg := range pkgs {
		if pkg != nil {
			if err := s.vacant(pkg.Manifest().ID); err != nil {
				failed = append(failed, err)
				continue
			}
		}
		m, err := start(s.Bind(pkg))
		if err == nil {
			err = s.Add(m)
		}
		if err != nil {
			failed = append(failed, err)
		}
	}
	return s, failed
}

func (s *Set[M]) roster() *roster { return inner.Of(&s.rosterPart) }

func (s *Set[M]) vacant(id string) error {
	if s.roster().Find(id) != nil {
		return fmt.Errorf("mod `%s` is in the set already", id)
	}
	return nil
}

// Bind returns pkg for starting a mod that is then to be added to s, so that it
// can reach its dependencies there from its first instruction. [StartAll] does this.
// The mod's [Mod.Package] is pkg itself.
func (s *Set[M]) Bind(pkg *Package) *Package {
	if pkg == nil {
		return nil
	}
	return &Package{compiled: pkg.compiled, into: s.roster()}
}

// Add puts a mod that has been started last in the set, unless its id is taken.
func (s *Set[M]) Add(m M) error { return s.Insert(s.Len(), m) }

// Insert is [Set.Add] for place i in the order, from 0 to Len.
func (s *Set[M]) Insert(i int, m M) error {
	mod := inner.Of(m).Mod
	if err := s.vacant(mod.id); err != nil {
		return err
	}
	if i < 0 || i > s.Len() {
		return fmt.Errorf("mod `%s` cannot go at place %d in a set of %d", mod.id, i, s.Len())
	}
	s.roster().insert(i, rosterEntry{mod, m})
	return nil
}

// Remove takes the mod with the given id out of the set, if it is there, and
// closes it, which releases what it held: see [Mod.Close].
func (s *Set[M]) Remove(id string) error {
	m := s.roster().Find(id)
	if m == nil {
		return nil
	}
	s.roster().remove(m)
	return m.Close()
}

// Tick starts a new tick for every mod: see [Mod.Tick].
func (s *Set[M]) Tick() {
	for _, e := range s.roster().entries {
		e.mod.Tick()
	}
}

// Running yields the mods that the game can call, in order. It leaves out those
// that have stopped, those that are held until a dependency runs again, and passive
// ones, such as a data-only mod.
func (s *Set[M]) Running() iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, e := range s.roster().entries {
			pkg := e.mod.Package()
			if e.mod.Stopped() || pkg.passive || len(pkg.dependencies) > 0 && e.mod.heldFor() != "" {
				continue
			}
			if !yield(e.member.(M)) {
				return
			}
		}
	}
}

// All yields every mod, in order.
func (s *Set[M]) All() iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, e := range s.roster().entries {
			removed := e.mod.closed.Load() && s.roster().Find(e.mod.id) != e.mod
			if !removed && !yield(e.member.(M)) {
				return
			}
		}
	}
}

// Get returns the mod with the given id.
func (s *Set[M]) Get(id string) (m M, ok bool) {
	m, ok = s.roster().byID[id].member.(M)
	return m, ok
}

// Len returns the number of mods, stopped ones too.
func (s *Set[M]) Len() int { return s.roster().Len() }

// IsEmpty reports whether the run is unmodded: no mod is in the set, and none has run in it.
func (s *Set[M]) IsEmpty() bool { return s.Len() == 0 && len(s.roster().history()) == 0 }

// Fingerprint identifies the mods that are in the set now, whatever their order. One
// that has stopped still counts, and one that was swapped counts as its new package.
func (s *Set[M]) Fingerprint() Fingerprint { return fingerprintOf(buildsOf(s.roster().packages())) }

// Played identifies every build that has run in the set, for a leaderboard: those
// too that were removed, were swapped out or failed as they started. Until one has,
// it equals [Set.Fingerprint].
func (s *Set[M]) Played() Fingerprint { return fingerprintOf(s.roster().history()) }

// Close closes every mod, last first: see [Mod.Close].
func (s *Set[M]) Close() error {
	var errs []error
	for _, e := range slices.Backward(s.roster().entries) {
		errs = append(errs, e.mod.Close())
	}
	return errors.Join(errs...)
}
