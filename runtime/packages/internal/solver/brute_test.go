package solver_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/internal/solver"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// A world is a version of some of the mods. Its methods restate the rules as
// directly as they can be, and share nothing with the resolver.
type world map[string]deps.Needs

func has(n deps.Needs, d deps.Dependency) bool {
	for _, f := range d.Features {
		if _, ok := n.Features[f]; !ok {
			return false
		}
	}
	return d.Range.Contains(n.Version)
}

// meeting returns the other mods that d describes.
func (w world) meeting(id string, d deps.Dependency) (ids []string) {
	if n, ok := w[d.Name]; ok && has(n, d) {
		return []string{d.Name}
	} else if !deps.IsCapability(d.Name) {
		return nil
	}
	for other, n := range w {
		if v, ok := n.Provides[d.Name]; ok && other != id && d.Range.Contains(v) {
			ids = append(ids, other)
		}
	}
	return ids
}

// runs reports whether all of w can start with the requests met, and with which
// features.
func (w world) runs(requests []solver.Request) (map[string][]string, bool) {
	features := map[string][]string{}
	for id := range w {
		features[id] = []string{deps.Default}
	}
	for _, r := range requests {
		if n, ok := w[r.ID]; !ok || !has(n, deps.Dependency{Range: r.Range, Features: r.Features}) {
			return nil, false
		}
		if r.NoDefault {
			features[r.ID] = nil
		}
		features[r.ID] = append(features[r.ID], r.Features...)
	}
	needs := map[string][]deps.Dependency{}
	for changed := true; changed; {
		changed = false
		for id, n := range w {
			features[id], needs[id] = n.Enable(features[id]...)
			for _, d := range needs[id] {
				if _, there := w[d.Name]; !there || d.Kind == deps.Conflict {
					continue
				}
				if !has(w[d.Name], d) {
					return nil, false
				}
				for _, f := range d.Features {
					if !slices.Contains(features[d.Name], f) {
						features[d.Name], changed = append(features[d.Name], f), true
					}
				}
			}
		}
	}
	started := map[string]bool{}
	for before := -1; before < len(started); {
		before = len(started)
		for id := range w {
			if !slices.ContainsFunc(needs[id], func(d deps.Dependency) bool {
				others := w.meeting(id, d)
				return d.Kind == deps.Conflict && len(others) > 0 ||
					d.Kind == deps.Required && !slices.ContainsFunc(others, func(o string) bool { return started[o] })
			}) {
				started[id] = true
			}
		}
	}
	return features, len(started) == len(w)
}

// search returns whether any world of the candidates that allowed accepts runs.
func search(p solver.Problem, allowed func(solver.Candidate) bool) bool {
	w := world{}
	var try func(i int) bool
	try = func(i int) bool {
		if i == len(p.Candidates) {
			_, ok := w.runs(p.Requests)
			return ok
		}
		c := p.Candidates[i]
		if _, taken := w[c.ID]; !taken && allowed(c) {
			w[c.ID] = c.Needs
			if try(i + 1) {
				return true
			}
			delete(w, c.ID)
		}
		return try(i + 1)
	}
	return try(0)
}

func randomProblem(t *testing.T, rng *rand.Rand) (p solver.Problem) {
	ids := []string{"a", "b", "c", "d", "e"}[:3+rng.IntN(3)]
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	someRange := func() string { return pick("*", "*", "*", "^1", "^2", ">=2", "<3") }
	for i, id := range ids {
		installed := rng.IntN(6)
		for v := range 1 + rng.IntN(3) {
			spec := []string{fmt.Sprintf("%s %d.0.0", id, v+1)}
			effects := []string{""}
			for _, name := range append(slices.Clone(ids), "x.y", "x.z") {
				if name == id || rng.IntN(4) > 0 {
					continue
				}
				kind := pick("", "", ", optional = true", ", conflict = true")
				if kind != ", conflict = true" && !deps.IsCapability(name) {
					kind += pick("", "", "", ", features = ['f']")
					effects = append(effects, "'"+name+"/g'")
				}
				if kind == ", optional = true" {
					effects = append(effects, "'dep:"+name+"'")
				}
				spec = append(spec, fmt.Sprintf("'%s' = {version = '%s'%s}", name, someRange(), kind))
			}
			spec = append(spec, "[features]")
			if rng.IntN(4) > 0 {
				spec = append(spec, fmt.Sprintf("f = [%s]; g = [%s]; default = [%s]",
					pick(append(effects, "'g'")...), pick(append(effects, "'f'")...), pick(append(effects, "", "'f'")...)))
			}
			spec = append(spec, "[provides]")
			for _, capability := range []string{"x.y", "x.z"} {
				if rng.IntN(3) == 0 {
					spec = append(spec, fmt.Sprintf("'%s' = '%d.0.0'", capability, 1+rng.IntN(2)))
				}
			}
			c := candidate(t, strings.Join(spec, ";"))
			c.Installed = v == installed
			p.Candidates = append(p.Candidates, c)
		}
		if i == 0 || rng.IntN(4) == 0 {
			r := solver.Request{ID: id, NoDefault: rng.IntN(4) == 0}
			if rng.IntN(4) == 0 {
				r.Range, r.Features = mustRange(t, someRange()), []string{"f"}
			}
			p.Requests = append(p.Requests, r)
		}
	}
	return p
}

func TestAgreesWithBruteForce(t *testing.T) {
	const problems = 3000
	solved := 0
	for seed := range uint64(problems) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := randomProblem(t, rng)
		choices, err := solver.Resolve(t.Context(), p)
		if conflict, ok := errors.AsType[*resolve.Conflict](err); ok {
			p.Requests = slices.DeleteFunc(p.Requests, func(r solver.Request) bool { return !slices.Contains(conflict.Requested, r.ID) && !r.NoDefault })
			if search(p, func(solver.Candidate) bool { return true }) {
				t.Fatalf("seed %d: there is a solution, but %v", seed, err)
			}
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		solved++
		if problem := fault(p, choices); problem != "" {
			t.Fatalf("seed %d: %+v %s", seed, choices, problem)
		}

		shuffled := solver.Problem{Requests: p.Requests, Candidates: slices.Clone(p.Candidates)}
		order := rng.Perm(len(p.Candidates))
		for i, from := range order {
			shuffled.Candidates[i] = p.Candidates[from]
		}
		again, _ := solver.Resolve(t.Context(), shuffled)
		for i := range again {
			again[i].Candidate = order[again[i].Candidate]
		}
		if !reflect.DeepEqual(again, choices) {
			t.Fatalf("seed %d: %+v, but in another order %+v", seed, choices, again)
		}
	}
	if solved < problems/4 || solved > problems*3/4 {
		t.Errorf("%d of %d problems have a solution, which leaves one outcome barely tested", solved, problems)
	}
}

// fault says what is wrong with a solution, if anything.
func fault(p solver.Problem, choices []solver.Choice) string {
	w, used, installed := world{}, map[string]bool{}, map[string]bool{}
	for _, c := range p.Candidates {
		installed[c.ID] = installed[c.ID] || c.Installed
	}
	keeps := func(c solver.Candidate) bool { return c.Installed || !installed[c.ID] }
	keptAll := true
	for _, c := range choices {
		w[c.ID] = p.Candidates[c.Candidate].Needs
		keptAll = keptAll && keeps(p.Candidates[c.Candidate])
	}
	features, ok := w.runs(p.Requests)
	if !ok {
		return "cannot run"
	}
	for _, r := range p.Requests {
		used[r.ID] = true
	}
	for _, c := range choices {
		if !slices.Equal(c.Features, features[c.ID]) {
			return fmt.Sprintf("should give %s the features %v", c.ID, features[c.ID])
		}
		_, needs := w[c.ID].Enable(c.Features...)
		uses := map[string]bool{}
		for _, d := range needs {
			others := w.meeting(c.ID, d)
			if len(others) == 0 {
				continue
			}
			other := others[0]
			if deps.IsCapability(d.Name) {
				other = c.Providers[d.Name]
			}
			if !slices.Contains(others, other) {
				return "has a wrong provider of " + d.Name
			}
			uses[other], used[other] = true, used[other] || d.Kind == deps.Required
		}
		if want := slices.Sorted(maps.Keys(uses)); !slices.Equal(c.Dependencies, want) {
			return fmt.Sprintf("should give %s the dependencies %v", c.ID, want)
		}
	}
	first := p.Requests[0].ID
	switch {
	case slices.ContainsFunc(choices, func(c solver.Choice) bool { return !used[c.ID] }):
		return "has a mod that nothing needs"
	case !keptAll && search(p, keeps):
		return "changes an installed version for no reason"
	case keptAll && search(p, func(c solver.Candidate) bool {
		return keeps(c) && (c.ID != first || c.Needs.Version.Compare(w[first].Version) > 0)
	}):
		return "could have a newer " + first
	}
	return ""
}
