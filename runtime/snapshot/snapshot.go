package snapshot

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/snapfile"
)

// A Snapshot holds the state of some mods. The zero Snapshot is ready to be taken.
// Taking it again reuses its storage, so keep a ring of them.
//
// Many goroutines may restore from one at once. Nothing else about it is safe for
// concurrent use.
type Snapshot struct {
	taken   bool
	file    snapfile.File
	scratch []byte // for hashing
}

// ErrTables matches the error for a mod that has an instruction which changes a table,
// whether or not that has run. Rust, Go and C compilers write none by default.
//
// Judging by the code means that a mod which can be rewound at its first tick can be at
// every tick, and that a restore never has to run a start function.
var ErrTables = engine.ErrMovesReferences

var errNotTaken = errors.New("the snapshot has not been taken")

// Take makes s a snapshot of m, which may have stopped. The error matches
// [runtime.ErrBusy] for a mod that is in a call, and [ErrTables] for one
// that can change its tables. After an error s holds nothing.
func (s *Snapshot) Take(m *runtime.Mod) error {
	s.clear()
	err := s.add(m)
	s.taken = err == nil
	return err
}

// TakeSet is [Snapshot.Take] for every mod in a set but the local ones. For a manager
// it covers all else that decides what they will do: timers, waiting events,
// the counts of faults, and the states that a restart would go on from.
func (s *Snapshot) TakeSet(mods runtime.Mods) error {
	s.clear()
	for _, m := range shared(mods) {
		if err := s.add(m); err != nil {
			return err
		}
	}
	captureExtra(inner.Of(mods).Companion, "", &s.file.Extra)
	s.taken = true
	return nil
}

func (s *Snapshot) clear() {
	s.taken, s.file.Mods = false, s.file.Mods[:0]
	captureExtra(nil, "", &s.file.Extra)
}

func (s *Snapshot) add(m *runtime.Mod) error {
	n := len(s.file.Mods)
	s.file.Mods = slices.Grow(s.file.Mods, 1)[:n+1] // with the storage that it had last time
	e := &s.file.Mods[n]
	e.ID = m.ID()
	if err := inner.Of(m).Capture(&e.State); err != nil {
		return err
	}
	captureExtra(inner.Of(m).Companion(), e.ID, &e.Extra)
	return nil
}

// shared yields the mods that are not local, and counts them.
func shared(mods runtime.Mods) iter.Seq2[int, *runtime.Mod] {
	return func(yield func(int, *runtime.Mod) bool) {
		set, n := inner.Of(mods), 0
		for i := range set.Len() {
			if m := set.At(i); !inner.Of(m).Local() {
				if !yield(n, m) {
					return
				}
				n++
			}
		}
	}
}

// Restore puts m back as it was in s, which may hold other mods too. That revives
// a mod which has failed since, and stops one which had stopped. Handles to the
// mod's resources are good again if they were then, and later ones must be
// forgotten. Lines that wait in its log stay there.
//
// An error leaves the mod as it was. It is a [*Mismatch] if s has no such package.
func (s *Snapshot) Restore(m *runtime.Mod) error {
	e := s.find(m.ID(), 0)
	switch {
	case !s.taken:
		return errNotTaken
	case e == nil:
		return &Mismatch{Added: []string{m.ID()}}
	case e.Fingerprint != m.Package().Fingerprint():
		return &Mismatch{Changed: []string{m.ID()}}
	}
	var extras extras
	if err := extras.prepare(inner.Of(m).Companion(), e.ID, e.Extra); err != nil {
		return err
	}
	if err := inner.Of(m).Rewind(&e.State); err != nil {
		return err
	}
	extras.restore()
	return nil
}

// RestoreSet is [Snapshot.Restore] for a set, which must have the very mods that s
// has, in any order, and may have local ones too. All are checked before any is changed.
func (s *Snapshot) RestoreSet(mods runtime.Mods) error {
	if !s.taken {
		return errNotTaken
	}
	if err := s.match(mods); err != nil {
		return err
	}
	var extras extras
	companion := inner.Of(mods).Companion
	for i, m := range shared(mods) {
		e := s.find(m.ID(), i)
		if err := cmp.Or(inner.Of(m).Check(&e.State), extras.prepare(companion, e.ID, e.Extra)); err != nil {
			return err
		}
	}
	if err := extras.prepare(companion, "", s.file.Extra); err != nil {
		return err
	}
	for i, m := range shared(mods) {
		if err := inner.Of(m).Rewind(&s.find(m.ID(), i).State); err != nil {
			return err
		}
	}
	extras.restore()
	return nil
}

// find returns the entry for a mod, which is most likely at place hint, or nil.
func (s *Snapshot) find(id string, hint int) *snapfile.Mod {
	mods := s.file.Mods
	for i := range mods {
		if e := &mods[(hint+i)%len(mods)]; e.ID == id {
			return e
		}
	}
	return nil
}
