package packages

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// The kinds of refusal that only [LoadLock] gives.
const (
	RefusedMissing  runtime.RefusalKind = "missing"            // it is in the lock, and was not found
	RefusedUnlocked                     = plan.RefusedUnlocked // it was found, and is not in the lock
)

// LoadLock loads the mods that a lock names, from among those that [Scan] found,
// with the lock's features and providers. It refuses one that is missing or differs
// by a byte, every mod above that one, and any that the lock does not name. So if
// nothing is refused, the packages are exactly the lock's.
func LoadLock[T any](ctx context.Context, host *runtime.Host[T], l lock.Lock, found Found, options ...Option) (runtime.Loaded, error) {
	return load(ctx, host, probe{}.Locked(found, l, host.Limits()), &l, options)
}

// Locked returns an entry for each mod that a lock names, with its features, providers
// and pin, and refuses those that are missing, of another version or not in the lock.
func (probe) Locked(f Found, l lock.Lock, limits runtime.Limits) Found {
	pinned := Found{Refused: slices.Clone(f.Refused)}
	seen := map[string]bool{}
	for _, r := range f.Refused {
		seen[r.ID] = true
	}
	for _, copies := range groupByID(f.Entries) {
		seen[copies[0].id()] = true
		if e, r := pin(copies, l, limits); r != nil {
			pinned.Refused = append(pinned.Refused, r)
		} else {
			pinned.Entries = append(pinned.Entries, e)
		}
	}
	for _, m := range l.Mods {
		if !seen[m.ID] {
			r := RefusedMissing.Because("is missing: %s needs version %s", plan.Title(l), m.Version)
			r.ID, pinned.Refused = m.ID, append(pinned.Refused, r)
		}
	}
	trustPins(pinned.Entries)
	return pinned
}

// pin holds to the lock the copy of a mod that it means.
func pin(copies []Entry, l lock.Lock, limits runtime.Limits) (Entry, *runtime.Refusal) {
	first := copies[0]
	m, ok := l.Get(first.id())
	if !ok {
		return Entry{}, first.refusef(RefusedUnlocked, "is not in %s", plan.Title(l))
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
	return Entry{}, first.refusef(RefusedChanged, "is version %s, but %s needs %s", first.Manifest.Version, plan.Title(l), m.Version)
}

// LockOf returns the lock of a running set, to send to a peer and for
// [lock.Compare]. It names no resolver. A mod that has stopped still counts, as it
// does in the set's fingerprint.
func LockOf(running runtime.Mods) (lock.Lock, error) {
	var mods []lock.Mod
	set := inner.Of(running)
	for i := range set.Len() {
		mods = append(mods, plan.Locked(set.At(i).Package(), func(id string) bool { return set.Find(id) != nil }))
	}
	return lock.New("", mods)
}
