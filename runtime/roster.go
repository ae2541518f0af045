package runtime

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/inner"
)

// A roster is all of a [Set] but the type of its members. Its exported methods are
// for pfx's other packages.
type roster struct {
	entries []rosterEntry // only appended to, or else replaced, since a loop may be reading it
	byID    map[string]rosterEntry

	// changes counts the mods that have started, stopped, joined, moved or left, so
	// that what depends on those is worked out only once.
	changes atomic.Uint64
	// Supervised is set once something reports the set's faults, and Restarts if that
	// restarts a mod after a fault of its own.
	Supervised, Restarts atomic.Bool
	// Companion, if there is one, keeps state beside the mods.
	Companion inner.Companion
	callHints

	mu     sync.Mutex
	played map[build]bool
}

type rosterEntry struct {
	mod    *Mod
	member Member
}

// A build is one version of a mod's files.
type build struct {
	id          string
	fingerprint Fingerprint
}

func buildOf(pkg *Package) build { return build{pkg.source.manifest.ID, pkg.source.fingerprint} }

func buildsOf(pkgs []*Package) (builds []build) {
	for _, pkg := range pkgs {
		builds = append(builds, buildOf(pkg))
	}
	return builds
}

// Len returns the number of mods.
func (r *roster) Len() int { return len(r.entries) }

// At returns the mod at place i in the order.
func (r *roster) At(i int) *Mod { return r.entries[i].mod }

// Find returns the mod with that id, or nil.
func (r *roster) Find(id string) *Mod { return r.byID[id].mod }

// Changes returns a number that grows whenever a mod starts, stops, joins, moves or leaves.
func (r *roster) Changes() uint64 { return r.changes.Load() }

// Busy reports whether any of the mods is in a call.
func (r *roster) Busy() bool {
	return slices.ContainsFunc(r.entries, func(e rosterEntry) bool { return e.mod.state.Load() == busy })
}

// Arrange sorts the mods by rank, and leaves in order those whose ranks are equal.
func (r *roster) Arrange(rank func(id string) int) {
	compare := func(a, b rosterEntry) int { return rank(a.mod.id) - rank(b.mod.id) }
	if !slices.IsSortedFunc(r.entries, compare) {
		r.entries = slices.SortedStableFunc(slices.Values(r.entries), compare)
		r.changes.Add(1)
	}
}

func (r *roster) packages() (pkgs []*Package) {
	for _, e := range r.entries {
		pkgs = append(pkgs, e.mod.Package())
	}
	return pkgs
}

func (r *roster) insert(i int, e rosterEntry) {
	if i == len(r.entries) {
		r.entries = append(r.entries, e)
	} else {
		r.entries = slices.Concat(r.entries[:i], []rosterEntry{e}, r.entries[i:])
	}
	if r.byID == nil {
		r.byID = map[string]rosterEntry{}
	}
	r.byID[e.mod.id] = e
	e.mod.roster.CompareAndSwap(nil, r)
	r.notePlayed(e.mod.Package())
	r.changes.Add(1)
}

func (r *roster) remove(m *Mod) {
	delete(r.byID, m.id)
	r.entries = slices.DeleteFunc(slices.Clone(r.entries), func(e rosterEntry) bool { return e.mod == m })
	r.changes.Add(1)
}

func (r *roster) notePlayed(pkg *Package) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.played == nil {
		r.played = map[build]bool{}
	}
	r.played[buildOf(pkg)] = true
}

// history returns every build that has run in the set.
func (r *roster) history() []build {
	for _, pkg := range r.packages() {
		r.notePlayed(pkg) // a mod tells only its first set of a swap
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.played))
}

// fingerprintOf identifies some builds, whatever their order.
func fingerprintOf(builds []build) Fingerprint {
	slices.SortFunc(builds, func(a, b build) int {
		if order := strings.Compare(a.id, b.id); order != 0 {
			return order
		}
		return slices.Compare(a.fingerprint[:], b.fingerprint[:])
	})
	d := newDigest("pfx-mod set 1")
	for _, b := range builds {
		d.sized([]byte(b.id))
		d.fingerprint(b.fingerprint)
	}
	return d.sum()
}

// changed tells the mod's set that it has started or stopped.
func (m *Mod) changed() {
	if r := m.roster.Load(); r != nil {
		r.changes.Add(1)
	}
}
