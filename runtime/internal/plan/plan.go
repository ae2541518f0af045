// Package plan decides which mods run, and in what order, and loads them. Starting up,
// watching a folder and a player's choices all go through it, so a mod that is refused
// is refused by every route.
//
// A pass makes a graph of the mods' needs, and then decides each mod after those that it names:
// it judges its needs, and loads it with an extension that links it to its dependencies. If that
// has a mod fall back on an earlier build, or forces one out, another pass follows.
//
// A [Planner] remembers its last plan. The next one compiles only what has changed, and
// keeps a mod on its last good build if the new one is refused.
package plan

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// The kinds of refusal that planning adds, which package packages describes.
const (
	RefusedDependency runtime.RefusalKind = "dependency"
	RefusedConflict   runtime.RefusalKind = "conflict"
	RefusedCycle      runtime.RefusalKind = "cycle"
	RefusedChanged    runtime.RefusalKind = "changed"
	RefusedUnlocked   runtime.RefusalKind = "unlocked"
	RefusedNoReload   runtime.RefusalKind = "no-reload"
)

// A Mod is one that is wanted, of which only the manifest need have been read.
type Mod struct {
	Manifest runtime.Manifest
	Needs    deps.Needs
	// Form and Path say where it lies. A build elsewhere is another mod of the same id.
	Form, Path string

	// Features, Providers and Pin are as in packages.Entry.
	Features  []string
	Providers map[string]string
	Pin       runtime.Fingerprint

	Read func(runtime.Limits) (*runtime.Source, error)
	// Stamp changes whenever its files may have.
	Stamp      uint64
	Extensions []runtime.Extension
	// together are the ids of the mods that a lock has beneath it.
	together []string
}

// ID returns the mod's id.
func (m Mod) ID() string { return m.Manifest.ID }

// Under returns m as a lock has it: it loads only with that lock's bytes, and only if
// all that the lock has beneath it do too, even an optional dependency.
func (m Mod) Under(l lock.Lock) Mod {
	locked, _ := l.Get(m.ID())
	m.together, m.Extensions = locked.Dependencies, append(slices.Clip(m.Extensions), LockedTo(l))
	return m
}

// LockedTo returns an extension that admits only the builds in a lock.
func LockedTo(l lock.Lock) runtime.Extension { return lockedTo{l} }

// LockIn returns the lock that the extensions of some load held it to, or nil.
func LockIn(extensions []runtime.Extension) *lock.Lock {
	for _, e := range extensions {
		if l, ok := e.(lockedTo); ok {
			return &l.Lock
		}
	}
	return nil
}

// Lineup is the resolver of a lock that stands for a server's lineup.
const Lineup = "lineup"

// Title returns what a refusal calls a lock.
func Title(l lock.Lock) string {
	if l.Resolver == Lineup {
		return "the lineup"
	}
	return "the lock"
}

// lockedTo is an extension, so that it also holds for a watcher that takes over the set.
type lockedTo struct{ lock.Lock }

func (lockedTo) Tables() []string { return nil }

func (l lockedTo) Admit(c *runtime.Candidate) error {
	switch m, ok := l.Get(c.Manifest().ID); {
	case !ok:
		return RefusedUnlocked.Because("is not in %s", Title(l.Lock))
	case m.Content != c.Fingerprint():
		return RefusedChanged.Because("has the fingerprint %.12s, but %s needs %.12s", c.Fingerprint(), Title(l.Lock), m.Content)
	}
	return nil
}

func (m Mod) features() []string {
	if m.Features == nil {
		return []string{deps.Default}
	}
	return m.Features
}

func (m Mod) samePlace(other Mod) bool { return m.Form == other.Form && m.Path == other.Path }

// owning makes a refusal name the mod, and the place that the player knows, such as its zip.
func (m Mod) owning(r *runtime.Refusal) *runtime.Refusal {
	r.ID, r.Folder = m.ID(), m.Path
	return r
}

// An Input is what a plan is made from.
type Input struct {
	// Mods have distinct ids.
	Mods []Mod
	// Refused are those that did not get as far as being a Mod.
	Refused []*runtime.Refusal
	// Off holds the ids of the mods that the player has turned off.
	Off map[string]bool
	// Keep, if it is set, says whether a mod of the last plan stays although nothing
	// is left of its files.
	Keep func(Mod) bool
	// Protect says that the kept mods are running and will not be reloaded. A mod that one
	// of them could not run beside is refused in its place.
	Protect bool
	// Running has packages of earlier plans that are still in use, by id. One is planned
	// again in place of a new package of the same files, so that its mod need not be reloaded.
	Running map[string]*runtime.Package
	// Stopped holds the ids of the mods that have stopped, or did not start.
	Stopped map[string]bool
	// Order has the ids that come first, as far as their dependencies allow. The rest
	// follow by id.
	Order []string
	// Progress, if it is set, is called as each mod is done: one at a time, on any goroutine.
	Progress func(id string, refusal *runtime.Refusal)
}

// A Plan is the packages to run, in the order to start them, and why the rest are not
// among them. A mod that is in both lists stays on its last good build.
type Plan struct {
	Packages []*runtime.Package
	Refused  []Refusal
}

// A Refusal is why a mod is refused. Build is its fingerprint, if it was read.
type Refusal struct {
	*runtime.Refusal
	Build runtime.Fingerprint
}

// Facts are what the latest plan says of a package.
type Facts struct {
	Mod Mod
	// Features are those that are on, and Dependencies the ids of the mods that meet its
	// needs. Both are sorted.
	Features, Dependencies []string
	// Providers gives the id of the mod that it uses for each capability.
	Providers map[string]string
}

// FactsOf returns the facts of a package, which are empty unless a plan made it. They
// must not be changed.
func FactsOf(pkg *runtime.Package) Facts {
	if facts := termsOf(pkg).facts.Load(); facts != nil {
		return *facts
	}
	return Facts{}
}

// Locked returns a package as a lock has it, among the mods for which present is true.
func Locked(pkg *runtime.Package, present func(id string) bool) lock.Mod {
	facts := FactsOf(pkg)
	m := lock.Mod{
		ID: pkg.Manifest().ID, Version: pkg.Manifest().Version, Content: pkg.Fingerprint(),
		Features: slices.Clone(facts.Features), Providers: maps.Clone(facts.Providers),
		Dependencies: slices.DeleteFunc(slices.Clone(facts.Dependencies), func(id string) bool { return !present(id) }),
	}
	maps.DeleteFunc(m.Providers, func(_, id string) bool { return !present(id) })
	return m
}

// IDOf returns the id that a refusal is about, or else the name of its folder or zip.
func IDOf(r *runtime.Refusal) string { return cmp.Or(r.ID, filepath.Base(r.Folder)) }
