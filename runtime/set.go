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

// A Set is the mods of one run, in the order that they started. The zero Set is
// empty. Mods may be added and removed during a loop over it, which then sees
// neither, but not while another goroutine uses it.
type Set[M Member] struct {
	mods []M // only appended to, or else replaced, since a loop may be reading it
	byID map[string]M
}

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

func (s *Set[M]) vacant(id string) error {
	if _, taken := s.byID[id]; taken {
		return fmt.Errorf("mod `%s` is in the set already", id)
	}
	return nil
}

// Add puts a mod that has been started last in the set, unless its id is taken.
func (s *Set[M]) Add(m M) error { return s.Insert(len(s.mods), m) }

// Insert is [Set.Add] for place i in the order, from 0 to Len.
func (s *Set[M]) Insert(i int, m M) error {
	id := m.mod().id
	switch err := s.vacant(id); {
	case err != nil:
		return err
	case i < 0 || i > len(s.mods):
		return fmt.Errorf("mod `%s` cannot go at place %d in a set of %d", id, i, len(s.mods))
	case i == len(s.mods):
		s.mods = append(s.mods, m)
	default:
		s.mods = slices.Concat(s.mods[:i], []M{m}, s.mods[i:])
	}
	if s.byID == nil {
		s.byID = map[string]M{}
	}
	s.byID[id] = m
	if m.mod().peers == nil {
		m.mod().peers = s
	}
	return nil
}

// Remove takes the mod with the given id out of the set, if it is there, and
// closes it, which releases what it held: see [Mod.Close].
func (s *Set[M]) Remove(id string) error {
	m, ok := s.byID[id]
	if !ok {
		return nil
	}
	delete(s.byID, id)
	s.mods = slices.DeleteFunc(slices.Clone(s.mods), func(other M) bool { return other.mod() == m.mod() })
	return m.mod().Close()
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
			if mod := m.mod(); !mod.Stopped() && !mod.Package().passive && !yield(m) {
				return
			}
		}
	}
}

// All yields every mod, in order.
func (s *Set[M]) All() iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, m := range s.mods {
			if !s.removed(m.mod()) && !yield(m) {
				return
			}
		}
	}
}

func (s *Set[M]) removed(m *Mod) bool {
	if !m.closed.Load() {
		return false
	}
	member, ok := s.byID[m.id]
	return !ok || member.mod() != m
}

// Get returns the mod with the given id.
func (s *Set[M]) Get(id string) (m M, ok bool) {
	m, ok = s.byID[id]
	return m, ok
}

// Len returns the number of mods, stopped ones too.
func (s *Set[M]) Len() int { return len(s.mods) }

// IsEmpty reports whether the run is unmodded.
func (s *Set[M]) IsEmpty() bool { return len(s.mods) == 0 }

// Fingerprint identifies the set's mods, whatever their order. One that has
// stopped still counts, and one that was swapped counts as its new package.
func (s *Set[M]) Fingerprint() Fingerprint {
	d := newDigest("pfx-mod set 1")
	for _, m := range slices.SortedFunc(s.All(), func(a, b M) int { return strings.Compare(a.mod().id, b.mod().id) }) {
		d.sized([]byte(m.mod().id))
		d.fingerprint(m.mod().Package().Fingerprint())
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
		pkg := member.mod().Package()
		d.sized([]byte(member.mod().id))
		d.number(pkg.limits.Fuel.perTick)
		d.number(pkg.limits.Fuel.most)
		for _, l := range pkg.limits.list() {
			d.number(l.value)
		}
		d.sized(pkg.sync)
		for _, now := range pkg.syncNow {
			d.sized(now())
		}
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
