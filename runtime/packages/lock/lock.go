// Package lock pins a set of mods: which bytes each one is, which of its features
// are on, and which mods it runs on. A lock is kept as a file or sent to a peer,
// and two of them can be compared.
//
// packages.LoadLock loads from a lock, and packages.LockOf makes one of a
// running set.
package lock

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A Lock pins a set of mods. Make one with [New] or [Parse], after which all of
// its text is safe to print. The zero Lock has no mods.
type Lock struct {
	// Resolver names the algorithm that chose the versions, if one did.
	Resolver string
	// Mods are sorted by id.
	Mods []Mod
}

// A Mod is one mod of a lock.
type Mod struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// Features are those that are on.
	Features []string `json:"features,omitempty"`
	// Dependencies are the ids of the mods that it uses, providers among them.
	Dependencies []string `json:"dependencies,omitempty"`
	// Providers gives the id of the mod chosen for each capability that it uses.
	Providers map[string]string `json:"providers,omitempty"`

	// Content is the package's fingerprint.
	Content runtime.Fingerprint `json:"content"`
	// Closure covers the content of every mod beneath it, however deep.
	Closure runtime.Fingerprint `json:"closure"`
	// Artifact covers Content and Closure.
	Artifact runtime.Fingerprint `json:"artifact"`
}

// New returns the lock of some mods, and works out each one's Closure and
// Artifact. Every dependency must be among them. It makes no lock that [Parse] would refuse.
func New(resolver string, mods []Mod) (Lock, error) {
	l := Lock{resolver, slices.Clone(mods)}
	if l.size() > maxWritten {
		return Lock{}, fmt.Errorf("%d mods are too many for one lock: it would pass the limit of %d bytes", len(mods), maxWritten)
	}
	slices.SortFunc(l.Mods, func(a, b Mod) int { return strings.Compare(a.ID, b.ID) })
	if text.Safe(resolver) != resolver {
		return Lock{}, fmt.Errorf("%s is not a resolver's name", text.Quote(resolver))
	}
	for i := range l.Mods {
		m := &l.Mods[i]
		m.Features, m.Dependencies, m.Providers = sorted(m.Features), sorted(m.Dependencies), maps.Clone(m.Providers)
		if i > 0 && l.Mods[i-1].ID == m.ID {
			return Lock{}, fmt.Errorf("mod %s comes twice", text.Quote(m.ID))
		}
		if err := l.check(*m); err != nil {
			return Lock{}, fmt.Errorf("for mod %s, %w", text.Quote(m.ID), err)
		}
	}
	l.seal()
	return l, nil
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// validName takes the name of a mod, a feature or a capability, and nothing that
// means something in a path or to a terminal.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,519}$`)

func (l Lock) check(m Mod) error {
	if _, err := deps.ParseVersion(m.Version); err != nil {
		return err
	}
	if m.Content == (runtime.Fingerprint{}) {
		return errors.New("there is no fingerprint")
	}
	names := slices.Concat([]string{m.ID}, m.Features)
	for _, capability := range slices.Sorted(maps.Keys(m.Providers)) {
		names = append(names, capability, m.Providers[capability])
	}
	for _, name := range names {
		if !validName.MatchString(name) {
			return fmt.Errorf("%s is not a valid name", text.Quote(name))
		}
	}
	for _, id := range m.Dependencies {
		if _, ok := l.index(id); !ok {
			return fmt.Errorf("the dependency %s is not in the lock", text.Quote(id))
		}
	}
	return nil
}

// Get returns the mod with the given id.
func (l Lock) Get(id string) (Mod, bool) {
	if i, ok := l.index(id); ok {
		return l.Mods[i], true
	}
	return Mod{}, false
}

func (l Lock) index(id string) (int, bool) {
	return slices.BinarySearchFunc(l.Mods, id, func(m Mod, id string) int { return strings.Compare(m.ID, id) })
}
