package packages

import (
	"context"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// The kinds of refusal that only [LoadLock] gives.
const (
	RefusedMissing  runtime.RefusalKind = "missing"  // it is in the lock, and was not found
	RefusedUnlocked runtime.RefusalKind = "unlocked" // it was found, and is not in the lock
)

// LoadLock loads the mods that a lock names, from among those that [Scan] found,
// with the lock's features and providers. It refuses one that is missing or differs
// by a byte, every mod above that one, and any that the lock does not name. So if
// nothing is refused, the packages are exactly the lock's.
func LoadLock[T any](ctx context.Context, host *runtime.Host[T], l lock.Lock, found Found, options ...Option) (runtime.Loaded, error) {
	pinned := Found{Refused: slices.Clone(found.Refused)}
	seen := map[string]bool{}
	for _, r := range found.Refused {
		seen[r.ID] = true
	}
	for _, copies := range groupByID(found.Entries) {
		seen[copies[0].id()] = true
		if e, r := pin(copies, l, host.Limits()); r != nil {
			pinned.Refused = append(pinned.Refused, r)
		} else {
			pinned.Entries = append(pinned.Entries, e)
		}
	}
	for _, m := range l.Mods {
		if !seen[m.ID] {
			r := RefusedMissing.Because("is missing: the lock needs version %s", m.Version)
			r.ID, pinned.Refused = m.ID, append(pinned.Refused, r)
		}
	}
	settle(pinned.Entries)
	loaded, err := load(ctx, host, pinned, options)
	if err != nil {
		return loaded, err
	}
	return withWholeClosures(loaded, l), nil
}

// pin holds to the lock the copy of a mod that it means.
func pin(copies []Entry, l lock.Lock, limits runtime.Limits) (Entry, *runtime.Refusal) {
	first := copies[0]
	m, ok := l.Get(first.id())
	if !ok {
		return Entry{}, first.refusef(RefusedUnlocked, "is not in the lock")
	}
	copies = slices.DeleteFunc(copies, func(e Entry) bool { return e.Manifest.Version != m.Version })
	for i, e := range copies {
		e.Pin, e.Features, e.Providers = m.Content, append([]string{}, m.Features...), m.Providers
		if i == len(copies)-1 { // loading it will tell
			return e, nil
		} else if _, err := e.Read(limits); err == nil {
			return e, nil
		}
	}
	return Entry{}, first.refusef(RefusedChanged, "is version %s, but the lock needs %s", first.Manifest.Version, m.Version)
}

// withWholeClosures refuses each mod that loaded without something that the lock
// has beneath it, as one can whose dependency is optional.
func withWholeClosures(loaded runtime.Loaded, l lock.Lock) runtime.Loaded {
	whole, users := map[string]*runtime.Package{}, map[string][]string{}
	for _, pkg := range loaded.Packages {
		whole[pkg.Manifest().ID] = pkg
	}
	var lost []string
	for _, m := range l.Mods {
		for _, id := range m.Dependencies {
			users[id] = append(users[id], m.ID)
		}
		if whole[m.ID] == nil {
			lost = append(lost, m.ID)
		}
	}
	for ; len(lost) > 0; lost = lost[1:] {
		for _, id := range users[lost[0]] {
			if pkg := whole[id]; pkg != nil {
				loaded.Refused = append(loaded.Refused, termsOf(pkg).entry.refusef(RefusedDependency, "is locked together with `%s`, which was refused", lost[0]))
				pkg.Close()
				whole[id], lost = nil, append(lost, id)
			}
		}
	}
	loaded.Packages = slices.DeleteFunc(loaded.Packages, func(pkg *runtime.Package) bool { return whole[pkg.Manifest().ID] == nil })
	sortRefusals(loaded.Refused)
	return loaded
}

// LockOf returns the lock of a running set, to send to a peer and for
// [lock.Compare]. It names no resolver. A mod that has stopped still counts, as it
// does in the set's fingerprint.
func LockOf(running runtime.Mods) (lock.Lock, error) {
	var mods []lock.Mod
	set := inner.Of(running)
	absent := func(id string) bool { return set.Find(id) == nil }
	for i := range set.Len() {
		pkg := set.At(i).Package()
		providers := maps.Clone(termsOf(pkg).providers)
		maps.DeleteFunc(providers, func(_, id string) bool { return absent(id) })
		mods = append(mods, lock.Mod{
			ID: pkg.Manifest().ID, Version: pkg.Manifest().Version, Content: pkg.Fingerprint(),
			Features: Features(pkg), Dependencies: slices.DeleteFunc(Dependencies(pkg), absent), Providers: providers,
		})
	}
	return lock.New("", mods)
}
