package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/internal/solver"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// Lock returns the lock of the whole mods folder as it is now: the installed mods
// and the player's own. It fails if any cannot be read or has needs that are unmet.
func (s *Store) Lock(ctx context.Context) (lock.Lock, error) {
	offers, faults, err := s.readAll(ctx)
	if err := errors.Join(append(faults, err)...); err != nil {
		return lock.Lock{}, err
	}
	return lockOf(ctx, offers)
}

// Compare returns what keeps the mods folder from being as a lock says, and why
// any of its mods cannot be read.
func (s *Store) Compare(ctx context.Context, want lock.Lock) (_ []lock.Difference, faults []error, _ error) {
	offers, faults, err := s.readAll(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Features and providers are the lock's to choose, so only the bytes can differ.
	var mods []lock.Mod
	for _, o := range offers {
		m, _ := want.Get(o.Manifest.ID)
		mods = append(mods, lock.Mod{ID: o.Manifest.ID, Version: o.Manifest.Version, Content: o.Pin, Features: m.Features, Providers: m.Providers})
	}
	have, err := lock.New("", mods)
	return lock.Compare(want, have), faults, err
}

// readAll returns one copy of each mod in the folder, pinned to its fingerprint.
func (s *Store) readAll(ctx context.Context) (offers []offer, faults []error, _ error) {
	found, err := packages.Scan(s.limits, s.dir)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range found.Refused {
		faults = append(faults, r)
	}
	for i, e := range found.Entries {
		if err := s.report(ctx, i, len(found.Entries), "reading %s %s", e.Manifest.ID, e.Manifest.Version); err != nil {
			return nil, nil, err
		}
		switch source, err := e.Read(s.limits); {
		case err != nil:
			faults = append(faults, err)
		case len(offers) > 0 && offers[len(offers)-1].Manifest.ID == e.Manifest.ID:
			faults = append(faults, fmt.Errorf("mod `%s` is in %s more than once", e.Manifest.ID, s.dir))
		default:
			e.Pin = source.Fingerprint()
			offers = append(offers, offer{e, stored})
		}
	}
	return offers, faults, nil
}

func lockOf(ctx context.Context, offers []offer) (lock.Lock, error) {
	var requests []solver.Request
	for _, o := range offers {
		requests = append(requests, requestFor(o.Manifest.ID, deps.Range{}, featuresOf(o.Entry)))
	}
	choices, err := solve(ctx, requests, offers, nil)
	if err != nil {
		return lock.Lock{}, err
	}
	var mods []lock.Mod
	for _, c := range choices {
		mods = append(mods, modOf(c, offers[c.Candidate], offers[c.Candidate].Pin))
	}
	return lock.New(solver.Version, mods)
}

// InstallLock makes the installed mods those of a lock, such as a server's, and no
// others. It finds each by its fingerprint: in the store, among the player's own
// mods, or in from.
func (s *Store) InstallLock(ctx context.Context, want lock.Lock, from []packages.Entry) (Change, error) {
	if err := s.create(); err != nil {
		return Change{}, err
	}
	return s.change(ctx, errVanished, func(t txn) (c Change, _ error) {
		p, err := t.newPlan()
		if err != nil {
			return c, err
		}
		byID := map[string][]packages.Entry{}
		for _, e := range slices.Concat(p.own, from) {
			byID[e.Manifest.ID] = append(byID[e.Manifest.ID], e)
		}
		clear(p.requests)
		var mods []lock.Mod
		var problems []error
		for i, m := range want.Mods {
			if err := p.report(ctx, i, len(want.Mods), "storing %s %s", m.ID, m.Version); err != nil {
				return c, err
			}
			p.updates[m.ID] = true
			if problems = append(problems, p.obtain(m, byID[m.ID], &c)); p.places[m.ID] == "" {
				mods, p.requests[m.ID] = append(mods, m), &Request{ID: m.ID, Range: "*", Features: m.Features}
			}
		}
		if err := errors.Join(problems...); err != nil {
			return c, err
		}
		return p.finish(c, fmt.Sprintf("install the lock %.12s", want.Hash()), want.Resolver, mods)
	})
}

// obtain sees that the mods folder has m, which may be one of entries.
func (p *plan) obtain(m lock.Mod, entries []packages.Entry, c *Change) error {
	place := p.places[m.ID]
	if place == "" && p.check(m) == nil {
		return nil
	}
	for _, e := range entries {
		if e.Pin = m.Content; e.Manifest.Version != m.Version || place != "" && e.Path != place {
			continue
		}
		var err error
		if place != "" {
			_, err = e.Read(p.limits)
		} else {
			_, err = p.copyIn(offer{Entry: e}, c)
		}
		if !errors.Is(err, packages.RefusedChanged) {
			return err
		}
	}
	if place != "" {
		return p.clash(m.ID)
	}
	return fmt.Errorf("there is no package of mod %s %s with the fingerprint %.12s", text.Quote(m.ID), m.Version, m.Content)
}
