package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/internal/solver"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// An offer is a package that may be chosen.
type offer struct {
	packages.Entry
	origin origin
}

type origin int

const (
	outside origin = iota // it has to be copied in
	stored                // it is in the current generation
	byHand                // the player put it in the mods folder
)

// A plan is the next generation, on its way to being resolved and written.
type plan struct {
	txn
	survey
	before   Generation
	requests map[string]*Request
	first    []string // the ids that the player has just named
	upgrade  []string
	updates  map[string]bool // the ids whose new builds the player has asked for
	offers   []offer
	ownNames map[string]bool
}

// newPlan starts from what is there.
func (t txn) newPlan() (p *plan, err error) {
	p = &plan{txn: t, requests: map[string]*Request{}, updates: map[string]bool{}}
	if p.before, err = t.current(); err != nil {
		return nil, err
	}
	if p.survey, err = t.survey(); err != nil {
		return nil, err
	}
	for _, r := range p.before.Requests {
		p.requests[r.ID] = &r
	}
	p.ownNames = names(p.own)
	for _, e := range p.installed {
		if m, _ := p.before.Lock.Get(e.Manifest.ID); m.Content == e.Pin && m.Version == e.Manifest.Version {
			p.offer(e, stored)
		}
	}
	p.offers = append(p.offers, p.standing()...)
	return p, nil
}

// offer adds a package, unless the player has a mod of that id.
func (p *plan) offer(e packages.Entry, from origin) {
	if !p.ownNames[e.Manifest.ID] {
		p.offers = append(p.offers, offer{e, from})
	}
}

// withdraw takes away the offers of an id, other than the player's own.
func (p *plan) withdraw(id string) {
	p.offers = slices.DeleteFunc(p.offers, func(o offer) bool { return o.Manifest.ID == id && o.origin != byHand })
}

func (p *plan) resolve() ([]solver.Choice, error) {
	var requests []solver.Request
	seen := map[string]bool{}
	for _, id := range slices.Concat(p.first, slices.Sorted(maps.Keys(p.requests))) {
		if seen[id] {
			continue
		}
		seen[id] = true
		versions, err := deps.ParseRange(p.requests[id].Range)
		if err := errors.Join(err, p.clash(id)); err != nil {
			return nil, err
		}
		if m, ok := p.before.Lock.Get(id); ok && !p.updates[id] { // an earlier pfx may have read the range otherwise
			pinned, _ := deps.ParseVersion(m.Version) // a lock has checked it
			versions = versions.With(pinned, true)
		}
		requests = append(requests, requestFor(id, versions, p.requests[id].Features))
	}
	for _, e := range p.own {
		requests = append(requests, solver.Request{ID: e.Manifest.ID})
	}
	if err := p.report(p.ctx, 0, 0, "resolving"); err != nil {
		return nil, err
	}
	choices, err := solve(p.ctx, requests, p.offers, p.upgrade)
	if conflict, ok := errors.AsType[*resolve.Conflict](err); ok {
		for _, id := range conflict.Mods { // damage may be why a version is not on offer
			if m, ok := p.before.Lock.Get(id); ok {
				err = errors.Join(err, p.check(m))
			}
		}
	}
	return choices, err
}

func requestFor(id string, versions deps.Range, features []string) solver.Request {
	others := slices.DeleteFunc(slices.Clone(features), func(name string) bool { return name == deps.Default })
	return solver.Request{ID: id, Range: versions, Features: others, NoDefault: len(others) == len(features)}
}

func solve(ctx context.Context, requests []solver.Request, offers []offer, upgrade []string) ([]solver.Choice, error) {
	problem := solver.Problem{Requests: requests, Upgrade: upgrade}
	for _, o := range offers {
		problem.Candidates = append(problem.Candidates,
			solver.Candidate{ID: o.Manifest.ID, Needs: o.Needs, Installed: o.origin != outside, Providers: o.Providers})
	}
	return solver.Resolve(ctx, problem)
}

// carryOut stores what was chosen, and makes it the current generation.
func (p *plan) carryOut(action string, choices []solver.Choice) (c Change, err error) {
	choices = slices.DeleteFunc(choices, func(c solver.Choice) bool { return p.offers[c.Candidate].origin == byHand })
	var clashes []error
	for _, choice := range choices {
		clashes = append(clashes, p.clash(choice.ID))
	}
	if err := errors.Join(clashes...); err != nil {
		return c, err
	}
	var mods []lock.Mod
	for i, choice := range choices {
		o := p.offers[choice.Candidate]
		content := o.Pin
		if o.origin == outside {
			if err := p.report(p.ctx, i, len(choices), "storing %s %s", choice.ID, o.Manifest.Version); err != nil {
				return c, err
			}
			if content, err = p.copyIn(o, &c); err != nil {
				return c, err
			}
		}
		mods = append(mods, modOf(choice, o, content))
	}
	return p.finish(c, action, solver.Version, mods)
}

func modOf(c solver.Choice, o offer, content runtime.Fingerprint) lock.Mod {
	return lock.Mod{ID: c.ID, Version: o.Manifest.Version, Features: c.Features, Dependencies: c.Dependencies, Providers: c.Providers, Content: content}
}

// copyIn stores a package, and notes in c if that mends one that was there.
func (p *plan) copyIn(o offer, c *Change) (content runtime.Fingerprint, _ error) {
	source, err := o.Read(p.limits)
	if err != nil {
		return content, err
	}
	content = source.Fingerprint()
	if err := p.checkTwins(o, content); err != nil {
		return content, err
	}
	wrote, err := p.keep(source)
	if had, _ := p.before.Lock.Get(o.Manifest.ID); wrote && had.Content == content {
		c.Repaired = append(c.Repaired, had.ID)
	}
	return content, err
}

// checkTwins refuses to guess between two packages that claim one version, unless
// a pin says which is meant.
func (p *plan) checkTwins(o offer, content runtime.Fingerprint) error {
	for _, twin := range p.offers {
		if twin.origin != outside || twin.Path == o.Path || twin.Manifest.ID != o.Manifest.ID || twin.Manifest.Version != o.Manifest.Version || o.Pin == content {
			continue
		}
		if source, err := twin.Read(p.limits); err == nil && source.Fingerprint() != content {
			return fmt.Errorf("%s and %s are both mod `%s` %s, but their files differ; install the one that you mean by its path",
				text.Safe(o.Path), text.Safe(twin.Path), o.Manifest.ID, o.Manifest.Version)
		}
	}
	return nil
}

// finish commits mods whose packages are stored. A generation says nothing of the
// player's own mods, which may change at any time.
func (p *plan) finish(c Change, action, resolver string, mods []lock.Mod) (_ Change, err error) {
	isOwn := func(id string) bool { return p.places[id] != "" }
	for i := range mods {
		m := &mods[i]
		m.Dependencies, m.Providers = slices.DeleteFunc(slices.Clone(m.Dependencies), isOwn), maps.Clone(m.Providers)
		maps.DeleteFunc(m.Providers, func(_, id string) bool { return isOwn(id) })
	}
	next := Generation{Previous: p.before.Number, Action: action, Requests: []Request{}}
	for _, id := range slices.Sorted(maps.Keys(p.requests)) {
		next.Requests = append(next.Requests, *p.requests[id])
	}
	if next.Lock, err = lock.New(resolver, mods); err != nil {
		return Change{}, err
	}
	c.Before = p.before
	return p.commit(c, next, func(id string) bool { return p.updates[id] })
}
