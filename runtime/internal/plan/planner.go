package plan

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A Planner makes plans for one host, one at a time. The packages of a plan are its
// caller's to close, once a later plan has left them out.
type Planner struct {
	api      runtime.API
	limits   runtime.Limits
	load     func(context.Context, *runtime.Source, ...runtime.Extension) (*runtime.Package, error)
	sourceOf func(*runtime.Package) *runtime.Source
	noteLoad func(id string, failed bool, extensions []runtime.Extension)

	tried map[reading]*outcome
	good  map[string]*outcome // those of the last plan's packages, by id
}

// A reading is a mod's files at one time.
type reading struct {
	id    string
	stamp uint64
}

func (m Mod) reading() reading { return reading{m.ID(), m.Stamp} }

// An outcome is what came of loading a mod: a package or a refusal.
type outcome struct {
	mod       Mod
	admission *admission // what it was linked against
	pkg       *runtime.Package
	terms     *terms // of pkg. They have no admission if it was adopted and no plan made it
	refusal   *runtime.Refusal
	build     runtime.Fingerprint
	stale     bool // whether an extension might now decide otherwise
}

// New returns a planner that remembers nothing.
func New[T any](host *runtime.Host[T]) *Planner {
	return &Planner{
		api: host.API(), limits: host.Limits(), load: host.LoadSource,
		sourceOf: inner.Of(host).SourceOf, noteLoad: inner.Of(host).NoteLoad,
		tried: map[reading]*outcome{}, good: map[string]*outcome{},
	}
}

// Adopt takes a package that was loaded some other way to be in the last plan, and
// returns it as a mod. as has its Form, Path, Stamp and Extensions.
func (p *Planner) Adopt(pkg *runtime.Package, as Mod) Mod {
	m, t, source := FactsOf(pkg).Mod, termsOf(pkg), p.sourceOf(pkg)
	if m.ID() == "" {
		m.Manifest = pkg.Manifest()
		m.Needs, _ = deps.Parse(m.Manifest) // tables that it cannot read were another extension's
		t = &terms{id: m.ID(), version: m.Manifest.Version, local: m.Manifest.Local}
	}
	m.Form, m.Path, m.Stamp, m.Extensions = as.Form, as.Path, as.Stamp, WithoutAdmission(as.Extensions)
	m.Read = func(runtime.Limits) (*runtime.Source, error) { return source, nil }
	o := &outcome{mod: m, admission: cmp.Or(t.admission, &admission{}), pkg: pkg, terms: t, build: pkg.Fingerprint()}
	p.tried[m.reading()], p.good[m.ID()] = o, o
	return m
}

// Last returns the mod with that id in the last plan.
func (p *Planner) Last(id string) (Mod, bool) {
	if good := p.good[id]; good != nil {
		return good.mod, true
	}
	return Mod{}, false
}

// WithoutAdmission returns the extensions of some load, less the [admission] that a planner added.
func WithoutAdmission(extensions []runtime.Extension) []runtime.Extension {
	return slices.DeleteFunc(slices.Clone(extensions), func(e runtime.Extension) bool {
		_, added := e.(*admission)
		return added
	})
}

// Requested returns the mod as it was given to a planner, from the extensions of its
// load. It is zero if the load was not a planner's.
func Requested(extensions []runtime.Extension) Mod {
	for _, e := range extensions {
		if a, ok := e.(*admission); ok {
			return a.mod
		}
	}
	return Mod{}
}

// Recheck has the next plan put a mod before the extensions again, as after a change
// to its grants.
func (p *Planner) Recheck(which func(Mod) bool) {
	for _, o := range p.tried {
		o.stale = o.stale || which(o.mod)
	}
}

// Plan loads the mods, on all cores. The error is for the game's own mistake, or is that
// of ctx, if it ends first. The planner is then as it was.
func (p *Planner) Plan(ctx context.Context, in Input) (Plan, error) {
	r := &run{Planner: p, Input: in, tried: maps.Clone(p.tried), mods: map[string]Mod{}, replaced: map[string]*outcome{}, forced: map[string]*runtime.Refusal{}}
	r.gather()
	for {
		g, err := r.pass(ctx)
		if err != nil {
			r.closeUnused(nil)
			return Plan{}, err
		}
		if !r.fallBack(g) && !r.force(g) {
			return r.finish(g), nil
		}
		r.Progress = nil
	}
}

// A run is the making of one plan. It takes more than one pass over the mods when the
// fate of some changes what the others are to be loaded with.
type run struct {
	*Planner
	Input
	tried   map[reading]*outcome
	mods    map[string]Mod
	kept    map[string]bool // the ids of the mods that are there only by Keep
	created []*runtime.Package

	// replaced has the refusals of the new builds whose last good ones have taken their
	// place, or nil where that refusal is among Input.Refused.
	replaced map[string]*outcome
	// forced has the refusals of the mods that would load, but for their effect on others.
	forced map[string]*runtime.Refusal
}

// gather lists the mods for the first pass.
func (r *run) gather() {
	for _, m := range r.Mods {
		r.mods[m.ID()] = m
	}
	unreadable := map[string]bool{}
	for _, refusal := range r.Refused {
		unreadable[refusal.Folder] = true
	}
	r.kept = map[string]bool{}
	for id, good := range r.good {
		if _, wanted := r.mods[id]; wanted || r.Off[id] {
			continue
		}
		if good.mod.Path != "" && unreadable[good.mod.Path] {
			r.mods[id], r.replaced[id] = good.mod, nil
		} else if r.Keep != nil && r.Keep(good.mod) {
			r.mods[id], r.kept[id] = good.mod, true
		}
	}
}

// fallBack puts last good builds in place of refused ones, and reports whether there were any.
// A mod waits for those beneath it to fall back first, since that may be all that it lacks.
func (r *run) fallBack(g *graph) bool {
	mayLoad := map[*node]bool{} // those that are refused now, and might not be in the next pass
	for _, n := range inOrder(g.nodes, func(n *node) []*node { return n.after }) {
		switch good := r.good[n.ID()]; {
		case n.refusal == nil:
		case slices.ContainsFunc(n.after, func(other *node) bool { return mayLoad[other] }):
			mayLoad[n] = true
		case good == nil || good.mod.Stamp == n.Stamp:
		case !good.mod.samePlace(n.Mod) && n.refusal.Kind != RefusedNoReload:
		case n.admission == nil && bytes.Equal(good.mod.Manifest.Bytes(), n.Manifest.Bytes()):
			// It was refused for its needs, and the last good build has the same.
		default:
			r.mods[n.ID()], r.replaced[n.ID()], mayLoad[n] = good.mod, n.outcome, true
		}
	}
	return len(mayLoad) > 0
}

// force refuses the mods that loaded without something that a lock has beneath them, or at
// the cost of a protected one. It reports whether there were any.
func (r *run) force(g *graph) bool {
	before := len(r.forced)
	for _, n := range g.nodes {
		for _, id := range n.together {
			if other := g.byID[id]; n.pkg != nil && (other == nil || other.pkg == nil) {
				r.forced[n.ID()] = n.owning(RefusedDependency.Because("is locked together with `%s`, which %s", id, g.absence(id)))
			}
		}
		for _, other := range n.named() {
			if r.Protect && r.kept[n.ID()] && n.refusal != nil && !r.kept[other.ID()] && other.pkg != nil {
				r.forced[other.ID()] = other.owning(RefusedConflict.Because("cannot run beside `%s`, which %s", n.ID(), n.refusal.Reason))
			}
		}
	}
	return len(r.forced) > before
}

func (r *run) finish(g *graph) (plan Plan) {
	loaded := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.pkg == nil })
	tried, good := map[reading]*outcome{}, map[string]*outcome{}
	features := enableFeatures(loaded)
	for _, n := range inOrder(ranked(loaded, r.Order), (*node).met) {
		termsOf(n.pkg).facts.Store(n.facts(features[n]))
		plan.Packages, good[n.ID()] = append(plan.Packages, n.pkg), n.outcome
	}
	for _, refusal := range r.Refused {
		plan.Refused = append(plan.Refused, Refusal{Refusal: refusal})
	}
	for _, n := range g.nodes {
		latest, replaced := r.replaced[n.ID()]
		if !replaced {
			latest = n.outcome
		}
		for _, o := range []*outcome{n.outcome, latest} {
			if o != nil && o.admission != nil {
				tried[o.mod.reading()] = o
			}
		}
		if latest != nil && latest.refusal != nil {
			r.noteLoad(n.ID(), true, append(slices.Clip(n.Extensions), &admission{mod: n.Mod}))
			plan.Refused = append(plan.Refused, Refusal{withHint(latest, loaded), latest.build})
		}
	}
	slices.SortStableFunc(plan.Refused, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Folder, b.Folder), cmp.Compare(a.ID, b.ID))
	})
	r.closeUnused(good)
	r.Planner.tried, r.good = tried, good
	return plan
}

func (r *run) closeUnused(good map[string]*outcome) {
	for _, pkg := range r.created {
		if o := good[pkg.Manifest().ID]; o == nil || o.pkg != pkg {
			pkg.Close()
		}
	}
}

// ranked returns the nodes, which are in order of id, with those that order names first.
func ranked(nodes []*node, order []string) []*node {
	rank := Ranks(order)
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *node) int { return rank(a.ID()) - rank(b.ID()) })
}

// Ranks returns a sort key that puts the ids in order first, as they come there. All other ids tie, last.
func Ranks(order []string) func(id string) int {
	places := map[string]int{}
	for i, id := range slices.Backward(order) {
		places[id] = i - len(order)
	}
	return func(id string) int { return places[id] }
}

// Order returns the ids of mods in the order that a plan would give them, if nothing
// were wrong with their code. One whose needs are unmet is not left out.
func Order(mods []Mod) (ids []string) {
	g := newGraph(mods, nil)
	for _, n := range inOrder(g.nodes, func(n *node) []*node { return n.after }) {
		n.supposed = g.judge(n) == nil
	}
	for _, n := range inOrder(g.nodes, (*node).met) {
		ids = append(ids, n.ID())
	}
	return ids
}
