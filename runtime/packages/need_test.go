package packages_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
)

func TestNeeds(t *testing.T) {
	const (
		broken  = "# its component is damaged\n"
		surface = "[provides]\n'render.surface' = '1.2.0'\n"
		storms  = "[dependencies]\nweather = { version = '2', optional = true }\n[features]\nstorms = ['weather']\n"
	)
	type mods = map[string]string
	for _, c := range []struct {
		name    string
		mods    mods
		order   string
		refused []string
	}{
		{"dependencies first, ties by id", mods{"a": needs("z = '1'"), "b": "", "c": needs("a = '*'"), "z": "", "zz": ""}, "b z a c zz", nil},
		{"missing", mods{"a": needs("z = '^1.2'"), "b": needs("a = '1'"), "c": ""}, "c",
			[]string{"dependency: a needs `z` ^1.2, which is not among the mods", "b needs `a` ^1, which was refused"}},
		{"wrong version", mods{"a": needs("z = '1.2'"), "z@2.0.0": ""}, "z", []string{"a needs `z` ^1.2, but the one among the mods is version 2.0.0"}},
		{"damaged", mods{"a": needs("z = '1'"), "b": needs("z = { optional = true }"), "z": broken}, "b", []string{"a needs `z` ^1, which was refused", "invalid: z"}},
		{"bad manifest", mods{"a": needs("z = '1'"), "z": "oops"}, "", []string{"a needs `z` ^1, which was refused", "manifest: "}},
		{"optional", mods{"a": needs("y = { optional = true }", "z = { optional = true }"), "z": ""}, "z a", nil},
		{"optional in the wrong version", mods{"a": needs("z = { version = '2', optional = true }"), "z": ""}, "z", []string{"a can run alone or with `z` ^2, but"}},
		{"cycle", mods{"a": needs("b = '1'"), "b": needs("c = '1'"), "c": needs("a = '1'"), "d": needs("c = '1'"), "e": ""}, "e",
			[]string{"a needs `b`", "b needs `c`", "cycle: c needs `a` ^1, which leads back to it: `c` needs `a`, which needs `b`, which needs `c`", "d needs `c`"}},
		{"an optional dependency makes no cycle", mods{"a": needs("b = { optional = true }"), "b": needs("a = '1'")}, "a b", nil},
		{"nor with a provider", mods{"a": surface + needs("b = { optional = true }"), "b": needs("'render.surface' = '1'")}, "a b", nil},
		{"conflict", mods{"a": needs("z = { conflict = true }"), "b": needs("z = { version = '<1', conflict = true }"), "z": ""}, "b z",
			[]string{"conflict: a conflicts with `z`, and `z` 1.0.0 is among the mods"}},
		{"conflict with a beta", mods{"a": needs("z = { version = '<2', conflict = true }"), "z@1.0.0-beta": ""}, "z", []string{"conflict: a"}},
		{"conflict with one that is refused", mods{"a": needs("z = { conflict = true }"), "z": broken}, "a", []string{"invalid: z"}},
		{"the only provider", mods{
			"a": surface + needs("'render.surface' = { conflict = true }"), "b": surface + needs("'render.surface' = { conflict = true }"),
		}, "a", []string{"conflict: b conflicts with `render.surface`, and `a`"}},
		{"no provider", mods{"a": surface + needs("'render.surface' = '1'")}, "", []string{"a needs `render.surface` ^1, which none of the mods provides"}},
		{"an old provider", mods{"a": needs("'render.surface' = '1.3'"), "b": needs("'render.surface' = { version = '2', optional = true }"), "p": surface},
			"b p", []string{"but `p` provides version 1.2.0"}},
		{"the next provider", mods{"a": needs("'render.surface' = '1'"), "p": broken + surface, "q": surface}, "q a", []string{"invalid: p"}},
		{"a feature that is off", mods{"a": storms}, "a", nil},
		{"a default feature", mods{"a": storms + "default = ['storms']"}, "", []string{"a needs `weather` ^2, which is not"}},
		{"an asked feature", mods{"a": needs("base = { features = ['storms'] }"), "base": storms, "weather@2.0.0": ""}, "weather base a", nil},
		{"the asker bears its needs", mods{"a": needs("base = { features = ['storms'] }"), "b": needs("base = '1'"), "base": storms}, "base b",
			[]string{"a asks for the feature `storms` of `base`, and so needs `weather` ^2, which is not among the mods"}},
		{"a feature that wants its asker", mods{"base": storms, "weather@2.0.0": needs("base = { features = ['storms'] }")}, "base weather", nil},
		{"an unknown feature", mods{"a": needs("base = { features = ['fog'] }"), "base": storms}, "base", []string{"with the feature `fog`, which version 1.0.0 does not have"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGame(t)
			for name, tables := range c.mods {
				if strings.HasPrefix(tables, broken) {
					g.add(name, plain[:20], tables)
				} else {
					g.add(name, plain, tables)
				}
			}
			wantLoaded(t, g.load(), c.order, c.refused...)
		})
	}
}

func TestChoosingFeaturesAndProviders(t *testing.T) {
	g := newGame(t)
	g.add("a", plain, needs("'render.surface' = '1'", "base = '1'"), "[features]\ndefault = ['base/fog']\nloud = ['base/storms']")
	g.add("b", plain, needs("base = { features = ['hail'] }", "missing = '1'"))
	g.add("base", plain, "[features]\nfog = []\nhail = []\nrain = []\nstorms = ['rain']")
	g.add("p", plain, "[provides]\n'render.surface' = '1.0.0'")
	g.add("q", plain, "[provides]\n'render.surface' = '1.0.0'")
	entries := must.Get(packages.Scan(g.Limits(), g.dir)).Entries
	describe := func() string {
		loaded := must.Get(packages.Load(t.Context(), g.Host, entries))
		a := loaded.Packages[slices.IndexFunc(loaded.Packages, func(p *runtime.Package) bool { return p.Manifest().ID == "a" })]
		return fmt.Sprint(packages.Dependencies(a), packages.Features(a), packages.Features(loaded.Packages[0]))
	}
	if got := describe(); got != "[base p] [default] [default fog]" {
		t.Errorf("by default: %s", got)
	}
	entries[0].Features, entries[0].Providers = []string{"loud"}, map[string]string{"render.surface": "q"}
	if got := describe(); got != "[base q] [loud] [default rain storms]" {
		t.Errorf("as chosen: %s", got)
	}
	entries[0].Features = []string{"quiet"}
	wantLoaded(t, must.Get(packages.Load(t.Context(), g.Host, entries[:1])), "", "has no feature `quiet`")
}

// Whatever the graph, what loads has its needs met, what is refused has a reason, and
// the order of the entries changes nothing.
func TestRandomGraphs(t *testing.T) {
	const size = 6
	kinds := []string{"'1'", "{ optional = true }", "{ conflict = true }"}
	for seed := range uint64(40) {
		g, rng := newGame(t), rand.New(rand.NewPCG(seed, 1))
		var edges [size][size]int // an index in kinds, or higher for none
		for i := range size {
			var lines []string
			for j := range size {
				if edges[i][j] = rng.IntN(12); i == j {
					edges[i][j] = len(kinds)
				} else if edges[i][j] < len(kinds) {
					lines = append(lines, fmt.Sprint(j, " = ", kinds[edges[i][j]]))
				}
			}
			g.add(fmt.Sprint(i), plain, needs(lines...))
		}
		loaded := g.load()
		order := ids(loaded.Packages)
		place := func(i int) int { return strings.Index(order, fmt.Sprint(i)) }
		for i := range size {
			lacks, clashes, rulesOut := false, false, false
			for j, kind := range edges[i] {
				lacks = lacks || kind == 0 && (place(j) < 0 || place(i) >= 0 && place(j) > place(i))
				clashes, rulesOut = clashes || kind == 2 && place(j) >= 0, rulesOut || kind == 2
			}
			if place(i) >= 0 && (lacks || clashes) || place(i) < 0 && !lacks && !rulesOut {
				t.Fatalf("seed %d: mod %d is wrong in %q, with %q", seed, i, order, loaded.Refused)
			}
		}
		entries := must.Get(packages.Scan(g.Limits(), g.dir)).Entries
		slices.Reverse(entries)
		if again := must.Get(packages.Load(t.Context(), g.Host, entries)); ids(again.Packages) != order || fmt.Sprint(again.Refused) != fmt.Sprint(loaded.Refused) {
			t.Fatalf("seed %d: %q became %q", seed, order, ids(again.Packages))
		}
	}
}

func TestADependencyThatFailsToStart(t *testing.T) {
	g := newGame(t)
	g.add("base", build(world(bump), bodies{"start": trap}))
	g.add("needy", plain, needs("base = '1'"))
	g.add("onward", plain, needs("needy = '1'"))
	g.add("easy", plain, needs("base = { optional = true }"))
	mods, failed := g.start(g.load().Packages)
	if _, ok := mods.Get("easy"); !ok || mods.Len() != 1 || len(failed) != 3 {
		t.Fatalf("%d started, and %v", mods.Len(), failed)
	}
	wantStop(t, failed[1], runtime.CauseDisabled, "`needy`", "needs mod `base`")
	wantStop(t, failed[2], runtime.CauseDisabled, "`onward`", "needs mod `needy`")
}
