package pubgrub

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomProblem(rng *rand.Rand) Problem {
	p := Problem{Versions: make([]int, 2+rng.IntN(4)), Work: 1 << 20}
	for i := range p.Versions {
		p.Versions[i] = 1 + rng.IntN(3)
	}
	term := func() Term {
		id := rng.IntN(len(p.Versions))
		set := None(p.Versions[id]).Add(rng.IntN(p.Versions[id]))
		return Term{id, set.Add(rng.IntN(p.Versions[id]))}
	}
	for range 2 + rng.IntN(16) {
		var rule Rule
		for range 1 + rng.IntN(2) {
			rule = append(rule, term())
		}
		if t := term(); rng.IntN(4) > 0 {
			rule = append(rule, Term{t.Package, t.Set.Not()})
		}
		p.Rules = append(p.Rules, rule)
	}
	for id := range 1 + rng.IntN(2) {
		p.Rules = append(p.Rules, Rule{{id, None(p.Versions[id]).Add(Absent)}})
	}
	for range rng.IntN(3) {
		p.Wishes = append(p.Wishes, term())
	}
	return p
}

func holds(solution []int, terms ...Term) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return !t.Set.Has(solution[t.Package]) })
}

func solutions(versions []int, rules []Rule) (all [][]int) {
	var try func(prefix []int)
	try = func(prefix []int) {
		if len(prefix) < len(versions) {
			for v := Absent; v < versions[len(prefix)]; v++ {
				try(append(prefix, v))
			}
		} else if !slices.ContainsFunc(rules, func(r Rule) bool { return holds(prefix, r...) }) {
			all = append(all, slices.Clone(prefix))
		}
	}
	try(make([]int, 0, len(versions)))
	return all
}

func TestAgreesWithBruteForce(t *testing.T) {
	const problems = 5000
	solved := 0
	for seed := range uint64(problems) {
		p := randomProblem(rand.New(rand.NewPCG(seed, 0)))
		got, err := Solve(t.Context(), &p)
		if conflict, ok := errors.AsType[*Conflict](err); ok {
			var blamed []Rule
			for _, i := range conflict.Rules {
				blamed = append(blamed, p.Rules[i])
			}
			if all := solutions(p.Versions, blamed); len(all) > 0 {
				t.Fatalf("seed %d: %v, but %v keeps them", seed, err, all[0])
			}
			continue
		}
		solved++
		best := solutions(p.Versions, p.Rules)
		for _, wish := range p.Wishes {
			if granted := slices.DeleteFunc(slices.Clone(best), func(s []int) bool { return !holds(s, wish) }); len(granted) > 0 {
				best = granted
			}
		}
		if !slices.ContainsFunc(best, func(s []int) bool { return slices.Equal(s, got) }) {
			t.Fatalf("seed %d: got %v, %v; want one of %v", seed, got, err, best)
		}
	}
	if solved < problems/5 || solved > problems*4/5 {
		t.Errorf("%d of %d problems have a solution, which leaves one outcome barely tested", solved, problems)
	}
}

func TestSetsAtTheEdgeOfAWord(t *testing.T) {
	for _, n := range []int{0, 1, 62, 63, 64, 127, 128} {
		last := None(n).Add(n - 1)
		if rest := last.Not(); rest.Len() != n || rest.Meets(last) || !rest.or(last).full() || last.first() != n-1 {
			t.Errorf("of %d versions, the last is %x and the rest %x", n, last.words, rest.words)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, &Problem{Versions: []int{1}, Work: 100}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
