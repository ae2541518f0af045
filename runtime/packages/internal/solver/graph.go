package solver

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/pubgrub"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// The work charged for making a rule and for testing a version against a range,
// in the solver's steps.
const (
	ruleWork  = 100
	checkWork = 30
)

// A graph puts a Problem in the solver's terms. Each mod is a package there. So is
// each feature, with the one version "on", and each need for a capability, with a
// version for each provider.
type graph struct {
	problem pubgrub.Problem
	facts   []fact // what each rule says

	mods      map[string]*mod
	providers map[string][]*mod // by capability, and then by id
	pending   []func()          // what has been mentioned, and has no rules yet
}

// A mod is the candidates for one id, best first. There may be none.
type mod struct {
	id         string
	candidates []candidate
	noDefault  bool
	installed  bool
	upgrade    bool
	inUse      map[string]string // its providers now

	pkg       int // or -1, until it is mentioned
	features  map[string]int
	matches   map[wanted]pubgrub.Set
	providers map[wanted]choice
	edges     []edge
}

type candidate struct {
	Candidate
	index int
}

// wanted is a [deps.Dependency] as a key.
type wanted struct {
	name, versions, features string
	kind                     deps.Kind
}

func keyOf(d deps.Dependency) wanted {
	return wanted{d.Name, d.Range.String(), strings.Join(d.Features, " "), d.Kind}
}

// A choice is the package that picks a provider.
type choice struct {
	pkg   int
	among []*mod
}

func newGraph(p Problem, work int) *graph {
	g := &graph{mods: map[string]*mod{}, providers: map[string][]*mod{}}
	g.problem = pubgrub.Problem{Work: work, Choices: map[int][]int{}}
	for i, c := range p.Candidates {
		m := g.mod(c.ID)
		m.candidates = append(m.candidates, candidate{c, i})
		if c.Installed {
			m.installed, m.inUse = true, c.Providers
		}
	}
	for _, id := range p.Upgrade {
		g.mod(id).upgrade = true
	}
	for _, id := range slices.Sorted(maps.Keys(g.mods)) {
		m := g.mods[id]
		slices.SortStableFunc(m.candidates, func(a, b candidate) int {
			v, w := a.Needs.Version, b.Needs.Version
			return cmp.Or(trueFirst(m.keeps(a), m.keeps(b)), trueFirst(!v.Prerelease(), !w.Prerelease()), w.Compare(v))
		})
		for _, c := range m.candidates {
			for capability := range c.Needs.Provides {
				if list := g.providers[capability]; len(list) == 0 || list[len(list)-1] != m {
					g.providers[capability] = append(list, m)
				}
			}
		}
	}
	for _, r := range p.Requests {
		g.mod(r.ID).noDefault = r.NoDefault
	}
	for _, r := range p.Requests {
		if m := g.mod(r.ID); m.upgrade {
			for version := range m.candidates {
				g.problem.Wishes = append(g.problem.Wishes, g.is(m, m.none().Add(version)))
			}
		}
	}
	for _, r := range p.Requests {
		g.require(nil, fact{need: deps.Dependency{Name: r.ID, Range: r.Range, Features: r.Features}})
	}
	for i := 0; i < len(g.pending) && g.problem.Work >= 0; i++ {
		g.pending[i]()
	}
	return g
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (g *graph) mod(id string) *mod {
	if g.mods[id] == nil {
		g.mods[id] = &mod{id: id, pkg: -1, features: map[string]int{}, matches: map[wanted]pubgrub.Set{}, providers: map[wanted]choice{}}
	}
	return g.mods[id]
}

func (m *mod) keeps(c candidate) bool { return c.Installed && !m.upgrade }

func (m *mod) none() pubgrub.Set { return pubgrub.None(len(m.candidates)) }

func (g *graph) newPackage(versions int) int {
	g.problem.Versions = append(g.problem.Versions, versions)
	return len(g.problem.Versions) - 1
}

// is returns the term "m is one of these".
func (g *graph) is(m *mod, set pubgrub.Set) pubgrub.Term {
	if m.pkg < 0 {
		m.pkg = g.newPackage(len(m.candidates))
		if m.installed && !m.upgrade {
			g.problem.Wishes = append(g.problem.Wishes, pubgrub.Term{Package: m.pkg, Set: m.none().Add(0).Add(pubgrub.Absent)})
		}
		g.pending = append(g.pending, func() { g.expand(m, "") })
		g.feature(m, deps.Default)
	}
	return pubgrub.Term{Package: m.pkg, Set: set}
}

// at returns the term "pkg has this version".
func (g *graph) at(pkg, version int) pubgrub.Term {
	return pubgrub.Term{Package: pkg, Set: pubgrub.None(g.problem.Versions[pkg]).Add(version)}
}

// always stands for the package of a feature that is on whenever its mod is there.
const always = -1

// feature returns the package of one of m's features.
func (g *graph) feature(m *mod, name string) int {
	if _, ok := m.features[name]; !ok {
		m.features[name] = always
		if name != deps.Default || m.noDefault {
			m.features[name] = g.newPackage(1)
		}
		g.pending = append(g.pending, func() { g.expand(m, name) })
	}
	return m.features[name]
}

// forbid adds the rule that when and more are not all true.
func (g *graph) forbid(f fact, when []pubgrub.Term, more ...pubgrub.Term) {
	rule := slices.Concat(when, more)
	for _, t := range rule {
		g.problem.Work -= (ruleWork + g.problem.Versions[t.Package]/4) / 2
	}
	g.problem.Rules, g.facts = append(g.problem.Rules, rule), append(g.facts, f)
}

// turnOn adds the rules that features of m are on, when the terms are true.
func (g *graph) turnOn(f fact, when []pubgrub.Term, m *mod, features []string) {
	for _, name := range features {
		if pkg := g.feature(m, name); pkg != always {
			g.forbid(f, when, g.at(pkg, pubgrub.Absent))
		}
	}
}

// expand adds the rules of a feature of m, or with no name, those of m itself.
// Versions that say the same thing share a rule, and so a line of an explanation.
func (g *graph) expand(m *mod, feature string) {
	var on []pubgrub.Term
	if feature != "" && m.features[feature] != always {
		on = append(on, g.at(m.features[feature], 0))
	}
	var facts []fact
	sayers := map[wanted]pubgrub.Set{}
	said := func(version int, f fact) {
		key := keyOf(f.need)
		if _, ok := sayers[key]; !ok {
			sayers[key] = m.none()
			g.problem.Work -= len(m.candidates) / 4
			f.mod, f.feature, f.versions = m, feature, sayers[key]
			facts = append(facts, f)
		}
		sayers[key].Add(version)
	}
	for i, c := range m.candidates {
		if g.problem.Work -= checkWork; g.problem.Work < 0 {
			return
		}
		needs := c.Needs.Dependencies
		if feature != "" {
			needs = c.Needs.Features[feature].Requires
			for _, other := range c.Needs.Features[feature].Features {
				said(i, fact{need: deps.Dependency{Name: m.id, Features: []string{other}}})
			}
		}
		for _, d := range needs {
			said(i, fact{need: d})
		}
	}
	for _, f := range facts {
		switch when := append(slices.Clip(on), g.is(m, f.versions)); {
		case g.problem.Work < 0:
			return
		case f.need.Name == m.id:
			g.turnOn(f, when, m, f.need.Features)
		case f.need.Kind == deps.Conflict:
			g.exclude(when, f)
		case deps.IsCapability(f.need.Name):
			g.provide(when, f)
		default:
			g.require(when, f)
		}
	}
}

// require adds the rules of a request, or of a required or optional mod.
func (g *graph) require(when []pubgrub.Term, f fact) {
	f.other = g.mod(f.need.Name)
	f.matches = g.matching(f.other, f.need)
	unfit := f.matches.Not()
	if f.need.Kind == deps.Optional {
		when = append(slices.Clip(when), g.is(f.other, f.other.none().Add(pubgrub.Absent).Not()))
	} else if f.mod != nil {
		f.mod.edges = append(f.mod.edges, edge{f.other, when})
	}
	g.forbid(f, when, g.is(f.other, unfit))
	g.turnOn(f, when, f.other, f.need.Features)
}

// exclude adds the rules of a conflict.
func (g *graph) exclude(when []pubgrub.Term, f fact) {
	for _, f.other = range g.fitting(f.mod, f.need) {
		f.matches = g.matching(f.other, f.need)
		g.forbid(f, when, g.is(f.other, f.matches))
	}
}

// provide adds the rules of a need for a capability. An optional one has none:
// it takes a provider that is there for some other reason, or goes without.
func (g *graph) provide(when []pubgrub.Term, f fact) {
	if f.need.Kind == deps.Optional {
		return
	}
	c, known := f.mod.providers[keyOf(f.need)]
	if !known {
		c.among = g.fitting(f.mod, f.need)
		slices.SortStableFunc(c.among, func(a, b *mod) int {
			inUse := f.mod.inUse[f.need.Name]
			return cmp.Or(trueFirst(a.id == inUse, b.id == inUse), trueFirst(a.installed, b.installed))
		})
		c.pkg = g.newPackage(len(c.among))
		f.mod.providers[keyOf(f.need)] = c
	}
	f.providers = c.among
	g.forbid(f, when, g.at(c.pkg, pubgrub.Absent))
	for i, provider := range c.among {
		picked := []pubgrub.Term{g.at(c.pkg, i)}
		f.mod.edges = append(f.mod.edges, edge{provider, slices.Concat(when, picked)})
		if !known {
			offer := fact{need: f.need, other: provider, matches: g.matching(provider, f.need)}
			g.forbid(offer, picked, g.is(provider, offer.matches.Not()))
			g.problem.Choices[c.pkg] = append(g.problem.Choices[c.pkg], provider.pkg)
		}
	}
}

// fitting returns the mods, other than m, with a version that d describes.
func (g *graph) fitting(m *mod, d deps.Dependency) []*mod {
	all := g.providers[d.Name]
	if !deps.IsCapability(d.Name) {
		all = []*mod{g.mod(d.Name)}
	}
	return slices.DeleteFunc(slices.Clone(all), func(other *mod) bool { return other == m || g.matching(other, d).Len() == 0 })
}

// matching returns the versions of m that d describes.
func (g *graph) matching(m *mod, d deps.Dependency) pubgrub.Set {
	key := keyOf(d)
	set, ok := m.matches[key]
	if g.problem.Work -= checkWork; ok {
		return set
	}
	set = m.none()
	if g.problem.Work -= len(m.candidates) * (checkWork + 4*len(key.versions) + len(key.features)); g.problem.Work < 0 {
		return set
	}
	for i, c := range m.candidates {
		if fits(c.Needs, d) {
			set.Add(i)
		}
	}
	m.matches[key] = set
	return set
}

func fits(n deps.Needs, d deps.Dependency) bool {
	if deps.IsCapability(d.Name) {
		version, ok := n.Provides[d.Name]
		return ok && d.Range.Contains(version)
	}
	return d.Range.Contains(n.Version) && !slices.ContainsFunc(d.Features, func(name string) bool {
		_, ok := n.Features[name]
		return !ok
	})
}
