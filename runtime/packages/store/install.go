package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// An Order is what to install.
type Order struct {
	// Packages are installed as they are, in place of any other version.
	Packages []packages.Entry
	// Ranges asks for mods by id. A range is remembered, and binds later installs.
	Ranges map[string]deps.Range
	// From is what those, and every dependency, are chosen from: see [Shelf].
	From []packages.Entry
	// Features are turned on or off, and remembered. One that another mod asks
	// for is on in any case.
	Features map[Feature]bool
	// Upgrade takes the newest version of each mod in Ranges, or of every mod if
	// that is empty. Otherwise an installed version stays wherever it can.
	Upgrade bool

	unnamedPart //nolint:unused // inner.Of opens it
}

// unnamedPart has the ids of those Packages that the player may have taken for other mods.
// They are installed, but not as updates.
type unnamedPart = inner.Part[[]string] //nolint:unused // inner.Of opens it

// A Feature is one feature of one mod.
type Feature struct{ ID, Name string }

// Install adds mods, with all that they need. The player's own mods count as there
// already, and an id that one of them has is refused. If the mods cannot go
// together the error is a [*resolve.Conflict]. After any error, nothing has changed.
func (s *Store) Install(ctx context.Context, o Order) (Change, error) {
	if err := s.create(); err != nil {
		return Change{}, err
	}
	return s.change(ctx, errVanished, func(t txn) (Change, error) {
		p, err := t.newPlan()
		if err != nil {
			return Change{}, err
		}
		if err := p.take(o); err != nil {
			return Change{}, err
		}
		choices, err := p.resolve()
		if err != nil {
			return Change{}, err
		}
		verb := "install"
		if o.Upgrade {
			verb = "upgrade"
		}
		return p.carryOut(actionOf(verb, p.first), choices)
	})
}

var errVanished = errors.New("the store was deleted while it was in use")

func actionOf(verb string, ids []string) string {
	const most = 8
	if len(ids) > most {
		return fmt.Sprintf("%s %d mods", verb, len(ids))
	}
	return strings.Join(append([]string{verb}, ids...), " ")
}

func (p *plan) take(o Order) error {
	ids := slices.Sorted(maps.Keys(o.Ranges))
	for _, id := range ids {
		// A damaged copy is withdrawn, so that asking again mends it.
		if m, ok := p.before.Lock.Get(id); ok && p.check(m) != nil {
			p.withdraw(id)
		}
		p.ask(id).Range = o.Ranges[id].String()
	}
	for _, e := range o.From {
		p.offer(e, outside)
	}
	if err := p.takePackages(o); err != nil {
		return err
	}
	for _, id := range p.first { // choosing a mod's features does not ask for an update
		_, byID := o.Ranges[id]
		p.updates[id] = byID || !slices.Contains(*inner.Of(&o), id)
	}
	if err := p.takeFeatures(o.Features); err != nil {
		return err
	}
	if o.Upgrade && len(ids) == 0 {
		ids = slices.Collect(maps.Keys(names(p.installed)))
		p.updates = names(p.installed)
	}
	if o.Upgrade {
		p.upgrade = ids
	}
	return nil
}

func (p *plan) takePackages(o Order) error {
	taken := map[string]packages.Entry{}
	for _, e := range o.Packages {
		id := e.Manifest.ID
		if other, ok := taken[id]; ok && other.Path != e.Path {
			return fmt.Errorf("%s and %s are both mod `%s`, and only one version of it can run", text.Safe(other.Path), text.Safe(e.Path), id)
		}
		taken[id] = e
		p.withdraw(id)
		p.offer(e, outside)
		if _, ranged := o.Ranges[id]; !ranged {
			p.ask(id).Range = "*"
		}
	}
	return nil
}

func (p *plan) takeFeatures(features map[Feature]bool) error {
	byName := func(a, b Feature) int { return strings.Compare(a.ID+" "+a.Name, b.ID+" "+b.Name) }
	for _, f := range slices.SortedFunc(maps.Keys(features), byName) {
		if _, installed := p.before.Lock.Get(f.ID); !installed && p.requests[f.ID] == nil {
			return fmt.Errorf("mod %s is not installed or asked for, so its features cannot be chosen", text.Quote(f.ID))
		}
		r := p.ask(f.ID)
		had := slices.Contains(r.Features, f.Name)
		if !features[f] && !had {
			return fmt.Errorf("the feature %s of mod %s was never asked for; if it is on, `%s` or another mod turns it on", text.Quote(f.Name), text.Quote(f.ID), deps.Default)
		}
		if r.Features = slices.DeleteFunc(slices.Clone(r.Features), func(name string) bool { return name == f.Name }); features[f] {
			r.Features = append(r.Features, f.Name)
			slices.Sort(r.Features)
		}
	}
	return nil
}

// ask returns the request for a mod that the player has named, making it if need be.
func (p *plan) ask(id string) *Request {
	if !slices.Contains(p.first, id) {
		p.first = append(p.first, id)
	}
	if p.requests[id] == nil {
		p.requests[id] = &Request{ID: id, Range: "*", Features: []string{deps.Default}}
	}
	return p.requests[id]
}

// Remove takes mods out, with any that were there only for them. It refuses to
// leave a mod without something that it needs.
func (s *Store) Remove(ctx context.Context, ids ...string) (Change, error) {
	return s.change(ctx, fmt.Errorf("nothing is installed in %s", s.dir), func(t txn) (Change, error) {
		p, err := t.newPlan()
		if err != nil {
			return Change{}, err
		}
		for _, id := range ids {
			if _, ok := p.before.Lock.Get(id); !ok {
				return Change{}, p.notInstalled(id)
			}
			delete(p.requests, id)
			p.withdraw(id)
		}
		choices, err := p.resolve()
		if _, ok := errors.AsType[*resolve.Conflict](err); ok {
			err = cmp.Or(p.orphans(ids), err)
		}
		if err != nil {
			return Change{}, err
		}
		return p.carryOut(actionOf("remove", ids), choices)
	})
}

func (p *plan) notInstalled(id string) error {
	if path, ok := p.places[id]; ok {
		return fmt.Errorf("mod %s was not installed: %s was put there by hand, and is yours to delete", text.Quote(id), text.Safe(path))
	}
	return fmt.Errorf("mod %s is not installed", text.Quote(id))
}

// orphans returns an error that names the mods which stand in the way of a removal, if any do.
func (p *plan) orphans(removed []string) error {
	var remaining []packages.Entry
	for _, o := range p.offers {
		remaining = append(remaining, o.Entry)
	}
	left := names(remaining)
	needed, dependents := map[string]bool{}, map[string]bool{}
	for _, gone := range p.installed {
		if !slices.Contains(removed, gone.Manifest.ID) {
			continue
		}
		lost := names([]packages.Entry{gone})
		for _, e := range remaining {
			_, needs := e.Needs.Enable(featuresOf(e)...)
			if slices.ContainsFunc(needs, func(d deps.Dependency) bool { return d.Kind == deps.Required && lost[d.Name] && !left[d.Name] }) {
				needed[gone.Manifest.ID], dependents[e.Manifest.ID] = true, true
			}
		}
	}
	if len(dependents) == 0 {
		return nil
	}
	return fmt.Errorf("cannot remove %s: %s would be left without a dependency, and must be removed too",
		text.List(slices.Sorted(maps.Keys(needed))), text.List(slices.Sorted(maps.Keys(dependents))))
}

func featuresOf(e packages.Entry) []string {
	if e.Features == nil {
		return []string{deps.Default}
	}
	return e.Features
}
