// Package snapshot rewinds mods, for rollback netcode and for players who join late.
//
// A [Snapshot] is all of a mod or a set between calls: memory, globals, handles,
// fuel and log counters. It needs no help from the mod, and restoring it gives the
// same future, bit for bit, in any process on any platform.
//
// The game's own state is the game's to rewind. That includes its resources: a
// restore changes which of them a mod holds, and drops none.
package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// A Snapshot holds the state of some mods. The zero Snapshot is ready to be taken.
// Taking it again reuses its storage, so keep a ring of them.
//
// Many goroutines may restore from one at once. Nothing else about it is safe for
// concurrent use.
type Snapshot struct {
	taken   bool
	mods    []entry
	scratch []byte // for hashing
}

type entry struct {
	id string
	runtime.State
}

// A Set is a [runtime.Set] of any type of mod.
type Set interface {
	Len() int
	Mod(i int) *runtime.Mod
}

// ErrTables matches the error for a mod that has an instruction which changes a table,
// whether or not that has run. Rust, Go and C compilers write none by default.
var ErrTables = engine.ErrMovesReferences

var errNotTaken = errors.New("the snapshot has not been taken")

// Of returns a snapshot of one mod that shares its storage with state.
func Of(id string, state *runtime.State) *Snapshot {
	return &Snapshot{taken: true, mods: []entry{{id, *state}}}
}

// Take makes s a snapshot of m, which may have stopped. The error matches
// [runtime.ErrBusy] for a mod that is in a call, and [ErrTables] for one
// that can change its tables. After an error s holds nothing.
func (s *Snapshot) Take(m *runtime.Mod) error {
	s.resize(1)
	err := s.mods[0].capture(m)
	s.taken = err == nil
	return err
}

// TakeSet is [Snapshot.Take] for every mod in a set.
func (s *Snapshot) TakeSet(set Set) error {
	s.resize(set.Len())
	for i := range s.mods {
		if err := s.mods[i].capture(set.Mod(i)); err != nil {
			return err
		}
	}
	s.taken = true
	return nil
}

func (s *Snapshot) resize(n int) { s.taken, s.mods = false, slices.Grow(s.mods[:0], n)[:n] }

func (e *entry) capture(m *runtime.Mod) error {
	e.id = m.ID()
	return m.Probe().Capture(&e.State)
}

// Restore puts m back as it was in s, which may hold other mods too. That revives
// a mod which has failed since, and stops one which had stopped. Handles to the
// mod's resources are good again if they were then, and later ones must be
// forgotten. Lines that wait in its log stay there.
//
// An error leaves the mod as it was. It is a [*Mismatch] if s has no such package.
func (s *Snapshot) Restore(m *runtime.Mod) error {
	switch e := s.find(m.ID(), 0); {
	case !s.taken:
		return errNotTaken
	case e == nil:
		return &Mismatch{Added: []string{m.ID()}}
	case e.Fingerprint != m.Package().Fingerprint():
		return &Mismatch{Changed: []string{m.ID()}}
	default:
		return m.Probe().Restore(&e.State)
	}
}

// RestoreSet is [Snapshot.Restore] for a set, which must have the very mods that s
// has, in any order. All are checked before any is changed.
func (s *Snapshot) RestoreSet(set Set) error {
	if !s.taken {
		return errNotTaken
	}
	if err := s.match(set); err != nil {
		return err
	}
	for _, step := range [...]func(*runtime.Probe, *runtime.State) error{(*runtime.Probe).Check, (*runtime.Probe).Restore} {
		for i := range set.Len() {
			m := set.Mod(i)
			if err := step(m.Probe(), &s.find(m.ID(), i).State); err != nil {
				return err
			}
		}
	}
	return nil
}

// find returns the entry for a mod, which is most likely at place hint, or nil.
func (s *Snapshot) find(id string, hint int) *entry {
	for i := range s.mods {
		if e := &s.mods[(hint+i)%len(s.mods)]; e.id == id {
			return e
		}
	}
	return nil
}

func (s *Snapshot) match(set Set) error {
	var added, changed, removed []string
	for i := range set.Len() {
		m := set.Mod(i)
		if e := s.find(m.ID(), i); e == nil {
			added = append(added, m.ID())
		} else if e.Fingerprint != m.Package().Fingerprint() {
			changed = append(changed, m.ID())
		}
	}
	if added == nil && changed == nil && set.Len() == len(s.mods) {
		return nil
	}
	present := map[string]bool{}
	for i := range set.Len() {
		present[set.Mod(i).ID()] = true
	}
	for i := range s.mods {
		if id := s.mods[i].id; !present[id] {
			removed = append(removed, id)
		}
	}
	return &Mismatch{Added: added, Removed: removed, Changed: changed}
}

// A Mismatch lists, by id, how the game's mods differ from a snapshot's.
type Mismatch struct {
	Added   []string // are not in the snapshot
	Removed []string // are only in the snapshot
	Changed []string // have another fingerprint
}

func (m *Mismatch) Error() string {
	const most = 20
	var parts []string
	add := func(what string, ids []string) {
		if len(ids) > most {
			parts = append(parts, fmt.Sprintf("%s %s, with %d more", what, text.List(ids[:most]), len(ids)-most))
		} else if len(ids) > 0 {
			parts = append(parts, what+" "+text.List(ids))
		}
	}
	add("added", m.Added)
	add("removed", m.Removed)
	add("changed", m.Changed)
	return "the mods are not those of the snapshot: " + strings.Join(parts, "; ")
}
