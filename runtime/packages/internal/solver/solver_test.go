package solver_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/internal/solver"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// candidate reads "id version; line; line", where the lines follow
// [dependencies]. A star before the id marks it as installed.
func candidate(tb testing.TB, spec string) solver.Candidate {
	tb.Helper()
	head, rest, _ := strings.Cut(spec, ";")
	head, installed := strings.CutPrefix(head, "*")
	id, version, _ := strings.Cut(head, " ")
	manifest, err := runtime.ParseManifest(fmt.Appendf(nil, "id = %q\nversion = %q\napi = '1.0.0'\nentry = 'm.wasm'\n[dependencies]\n%s",
		id, version, strings.ReplaceAll(rest, ";", "\n")))
	if err != nil {
		tb.Fatal(err)
	}
	needs, err := deps.Parse(manifest)
	if err != nil {
		tb.Fatal(spec, err)
	}
	return solver.Candidate{ID: id, Needs: needs, Installed: installed}
}

func mustRange(tb testing.TB, s string) deps.Range {
	r, err := deps.ParseRange(s)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// problem takes ids to request, with a plus after those to upgrade.
func problem(tb testing.TB, wanted string, specs ...string) (p solver.Problem) {
	for id := range strings.FieldsSeq(wanted) {
		id, upgrade := strings.CutSuffix(id, "+")
		if p.Requests = append(p.Requests, solver.Request{ID: id}); upgrade {
			p.Upgrade = append(p.Upgrade, id)
		}
	}
	for _, spec := range specs {
		p.Candidates = append(p.Candidates, candidate(tb, spec))
	}
	return p
}

func TestAnswers(t *testing.T) {
	const surface = "[provides]; 'render.surface' = '1.0.0'"
	for _, c := range []struct {
		name, wanted string
		mods         []string
		want         string
	}{
		{"newest", "a", []string{"a 1.0.0; b = '^1'", "b 1.9.0", "b 1.10.0", "b 2.0.0"}, "a 1.0.0, b 1.10.0"},
		{"pre-release last", "a", []string{"a 2.0.0-rc.1", "a 1.0.0"}, "a 1.0.0"},
		{"installed before newest", "a", []string{"a 1.0.0; b = '^1'", "a 2.0.0; b = '^2'", "*b 1.0.0", "b 1.1.0", "b 2.0.0"}, "a 1.0.0, b 1.0.0"},
		{"installed gives way", "a", []string{"a 2.0.0; b = '^2'", "*b 1.0.0", "b 2.0.0"}, "a 2.0.0, b 2.0.0"},
		{"upgrade", "a+ c", []string{"*a 1.0.0; b = '^1'", "a 2.0.0; b = '^2'", "a 3.0.0; b = '^3'", "*b 1.0.0", "b 2.0.0", "*c 1.0.0", "c 2.0.0"}, "a 2.0.0, b 2.0.0, c 1.0.0"},
		{"optional stays out", "a", []string{"a 1.0.0; b = {version = '^1', optional = true}", "*b 1.0.0"}, "a 1.0.0"},
		{"optional is held to its range", "a b", []string{"a 1.0.0; b = {version = '^1', optional = true}", "b 1.0.0", "b 2.0.0"}, "a 1.0.0, b 1.0.0"},
		{"first provider", "a", []string{"a 1.0.0; 'render.surface' = '^1'", "q 1.0.0;" + surface, "p 1.0.0;" + surface}, "a 1.0.0, p 1.0.0"},
		{"installed provider", "a", []string{"a 1.0.0; 'render.surface' = '^1'", "*q 1.0.0;" + surface, "p 1.0.0;" + surface}, "a 1.0.0, q 1.0.0"},
		{"provider that is needed anyway", "a", []string{
			"a 1.0.0; 'render.surface' = '^1'; z = '*'", "z 1.0.0", "z 2.0.0; q = '*'", "q 1.0.0;" + surface, "p 1.0.0;" + surface,
		}, "a 1.0.0, q 1.0.0, z 2.0.0"},
		{"around a cycle", "a", []string{"a 1.0.0; b = '*'", "b 2.0.0; a = '*'", "b 1.0.0"}, "a 1.0.0, b 1.0.0"},

		{"unknown", "a", nil, "`a` cannot be installed:\n  `a` is asked for, but there is no such mod"},
		{"out of range", "a", []string{"a 1.0.0; b = '^3'", "b 1.0.0", "b 2.0.0"},
			"`a` cannot be installed:\n  `a` is asked for\n  `a` 1.0.0 needs `b` ^3, but there is only `b` 1.0.0 to 2.0.0"},
		{"clash", "racer bystander weather", []string{
			"racer 1.0.0; base = '^2'", "weather 1.0.0; base = '^1'", "weather 1.1.0; base = '^1'", "base 1.0.0", "base 2.0.0", "bystander 1.0.0; base = '*'",
		}, "`racer` and `weather` cannot be installed together:\n  `racer` is asked for\n  `weather` is asked for\n" +
			"  `racer` 1.0.0 needs `base` ^2\n  `weather` 1.0.0 to 1.1.0 needs `base` ^1\n  only one version of `base` can run, and none suits all of these"},
		{"feature", "a", []string{"a 1.0.0; b = {version = '*', optional = true}; [features]; default = ['storms']; storms = ['b/rain']", "b 1.0.0"},
			"`a` cannot be installed:\n  `a` is asked for\n  the feature `default` of `a` 1.0.0 turns on its feature `storms`\n" +
				"  the feature `storms` of `a` 1.0.0 needs `b` with the feature `rain`, but no such version has that"},
		{"no provider fits", "a", []string{"a 1.0.0; 'render.surface' = '^1'; p = {conflict = true}", "p 1.0.0;" + surface},
			"`a` cannot be installed:\n  `a` is asked for\n  `a` 1.0.0 conflicts with `p`\n  `a` 1.0.0 needs `render.surface` ^1\n" +
				"  `render.surface` ^1 is provided by `p` 1.0.0"},
		{"cycle", "a", []string{"a 1.0.0; b = '*'", "b 1.0.0; a = '*'"},
			"`a` cannot be installed:\n  `a` is asked for\n  `a` 1.0.0 needs `b`\n  `a` and `b` would need each other in a circle, so none of them could start first"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := problem(t, c.wanted, c.mods...)
			choices, err := solver.Resolve(t.Context(), p)
			var lines []string
			for _, choice := range choices {
				lines = append(lines, choice.ID+" "+p.Candidates[choice.Candidate].Needs.Version.String())
			}
			if err != nil {
				lines = append(lines, err.Error())
			}
			if got := strings.Join(lines, ", "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// pigeons has one mod more than there are slots, and a version of each for every
// slot, which it must have to itself. No short proof shows that they cannot fit.
func pigeons(tb testing.TB, slots int) solver.Problem {
	var wanted, specs []string
	for i := range slots + 1 {
		wanted = append(wanted, fmt.Sprint("m", i))
		for slot := range slots {
			specs = append(specs,
				fmt.Sprintf("m%d %d.0.0; slot%d = '=%d.0.0'", i, slot, slot, i), fmt.Sprintf("slot%d %d.0.0", slot, i))
		}
	}
	return problem(tb, strings.Join(wanted, " "), specs...)
}

// wide has n versions that each name a range of their own, over n versions.
func wide(tb testing.TB, n int) solver.Problem {
	var specs []string
	for i := range n {
		specs = append(specs, fmt.Sprintf("a %d.0.0; b = '<=%[1]d.0.0'", i), fmt.Sprintf("b %d.0.0", i))
	}
	return problem(tb, "a", specs...)
}

func TestHostileGraphsEndAtTheLimit(t *testing.T) {
	for name, p := range map[string]solver.Problem{"search": pigeons(t, 16), "rules": wide(t, 500)} {
		if _, err := solver.Within(t.Context(), p, 3_000_000); !errors.Is(err, resolve.ErrTooHard) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := solver.Resolve(t.Context(), pigeons(t, 4)); !errors.As(err, new(*resolve.Conflict)) {
		t.Errorf("a small one: got %v", err)
	}
}

// large has 1,000 mods, all wanted, of 20 versions that need about four others
// each. Every mod has one version that suits a hidden solution. The rest lean on
// majors near their own, so the newest ones clash.
func large(tb testing.TB) (p solver.Problem) {
	const mods, versions = 1000, 20
	rng := rand.New(rand.NewPCG(1, 2))
	hidden := make([]int, mods)
	for i := range mods {
		hidden[i] = rng.IntN(versions)
		id := fmt.Sprintf("m%03d", i)
		p.Requests = append(p.Requests, solver.Request{ID: id})
		others := rng.Perm(i)[:min(i, 4)]
		for v := range versions {
			needs := deps.Needs{}
			needs.Version, _ = deps.ParseVersion(fmt.Sprintf("%d.%d.0", 1+v/5, v%5))
			for _, other := range others {
				least := min(max(v+rng.IntN(9)-6, 0), versions-1)
				if v == hidden[i] {
					least = hidden[other] - rng.IntN(hidden[other]%5+1)
				}
				needs.Dependencies = append(needs.Dependencies,
					deps.Dependency{Name: fmt.Sprintf("m%03d", other), Range: mustRange(tb, fmt.Sprintf("^%d.%d", 1+least/5, least%5))})
			}
			p.Candidates = append(p.Candidates, solver.Candidate{ID: id, Needs: needs})
		}
	}
	return p
}

func TestAThousandModsAreWellWithinTheLimit(t *testing.T) {
	p := large(t)
	choices, err := solver.Within(t.Context(), p, solver.MaxWork/3)
	if err != nil {
		t.Fatal(err)
	}
	picks := world{}
	for _, c := range choices {
		picks[c.ID] = p.Candidates[c.Candidate].Needs
	}
	if _, ok := picks.runs(p.Requests); !ok {
		t.Error("the solution breaks a rule")
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, c := range []struct {
		name    string
		problem func(testing.TB) solver.Problem
		want    error
	}{
		{"1000x20", large, nil},
		{"hostile-search", func(tb testing.TB) solver.Problem { return pigeons(tb, 16) }, resolve.ErrTooHard},
		{"hostile-rules", func(tb testing.TB) solver.Problem { return wide(tb, 5000) }, resolve.ErrTooHard},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := c.problem(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := solver.Resolve(b.Context(), p); !errors.Is(err, c.want) {
					b.Fatal(err)
				}
			}
		})
	}
}
