package pubgrub

import (
	"math/bits"
	"slices"
)

// Absent is the version of a package that a solution leaves out.
const Absent = -1

// A Set is some of one package's versions, perhaps with [Absent] among them.
// Treating absence as a version makes a negative term a plain complement.
type Set struct {
	words    []uint64 // bit 0 is Absent, and bit v+1 is version v
	versions int
}

// None returns the empty set for a package with that many versions.
func None(versions int) Set { return Set{make([]uint64, versions/64+1), versions} }

// Add puts a version, or Absent, in s and in every copy of it.
func (s Set) Add(version int) Set {
	s.words[(version+1)/64] |= 1 << ((version + 1) % 64)
	return s
}

// Has reports whether s holds a version, or Absent.
func (s Set) Has(version int) bool { return s.words[(version+1)/64]>>((version+1)%64)&1 != 0 }

// Not returns what s lacks.
func (s Set) Not() Set {
	not := None(s.versions)
	for i, w := range s.words {
		not.words[i] = ^w
	}
	not.words[len(not.words)-1] &= 2<<(s.versions%64) - 1
	return not
}

// Len returns the size of s, in which Absent counts.
func (s Set) Len() (n int) {
	for _, w := range s.words {
		n += bits.OnesCount64(w)
	}
	return n
}

// Meets reports whether s and t have anything in common.
func (s Set) Meets(t Set) bool {
	for i, w := range s.words {
		if w&t.words[i] != 0 {
			return true
		}
	}
	return false
}

// And returns what s and t have in common.
func (s Set) And(t Set) Set {
	s.words = slices.Clone(s.words)
	for i, w := range t.words {
		s.words[i] &= w
	}
	return s
}

func (s Set) or(t Set) Set {
	s.words = slices.Clone(s.words)
	for i, w := range t.words {
		s.words[i] |= w
	}
	return s
}

func (s Set) within(t Set) bool {
	for i, w := range s.words {
		if w&^t.words[i] != 0 {
			return false
		}
	}
	return true
}

func (s Set) full() bool { return s.Len() == s.versions+1 }

// first returns the least member of a set that is not empty.
func (s Set) first() int {
	i := slices.IndexFunc(s.words, func(w uint64) bool { return w != 0 })
	return i*64 + bits.TrailingZeros64(s.words[i]) - 1
}
