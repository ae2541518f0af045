// Package pubgrub chooses versions of packages by Natalie Weizenbaum's PubGrub
// algorithm: unit propagation over sets of versions, with a rule learned from
// each conflict.
//
// It knows nothing of names or version numbers. Packages and their versions are
// numbered from 0, and all of them are known at the start.
package pubgrub

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Term says that a package's version is in a set.
type Term struct {
	Package int
	Set     Set
}

// A Rule is terms that must not all be true, which PubGrub calls an incompatibility.
// So "a 1 needs b 2" is {a is 1, b is not 2}, and "a is wanted" is {a is absent}.
// At most one package in a rule may have [Absent] in its set, since
// whatever is not needed is left out.
type Rule []Term

// A Problem is packages and the rules among them.
type Problem struct {
	// Versions is how many each package has. A lower one is preferred.
	Versions []int
	Rules    []Rule
	// Wishes are each made true if the rules, and the wishes before it, allow.
	// They come before the preference for low versions.
	Wishes []Term
	// Choices are packages whose versions each stand for another package. They
	// are decided last, for one that is needed anyway if they can be.
	Choices map[int][]int
	// Work bounds the search, whose time and memory grow in proportion to it.
	// Solve subtracts what it uses.
	Work int
}

// ErrWork means that the search reached [Problem.Work].
var ErrWork = errors.New("the search reached its limit")

// A Conflict proves that a problem has no solution.
type Conflict struct {
	// Rules are indices, in order, of rules that alone have none.
	Rules []int
}

func (c *Conflict) Error() string { return fmt.Sprintf("rules %v conflict", c.Rules) }

// Solve returns the version of each package, or [Absent]. Its error is a
// [*Conflict], [ErrWork] or the context's.
func Solve(ctx context.Context, p *Problem) ([]int, error) {
	s := &solver{ctx: ctx, wishes: p.Wishes, work: p.Work - allocation*(len(p.Versions)+len(p.Rules)), packages: make([]pkg, len(p.Versions))}
	defer func() { p.Work = s.work }()
	for i, n := range p.Versions {
		s.packages[i] = pkg{allowed: None(n).Not(), choices: p.Choices[i]}
		s.enqueue(i)
	}
	for i, rule := range p.Rules {
		r := &incompatibility{terms: merge(slices.Clone(rule)), proof: &proof{rule: i}}
		if len(r.terms) == 0 {
			return nil, r.proof.conflict()
		}
		s.learn(r)
	}
	for more := true; more; more = s.decide() {
		if err := s.propagate(); err != nil {
			return nil, err
		}
	}
	solution := make([]int, len(s.packages))
	for i, p := range s.packages {
		solution[i] = p.allowed.first()
	}
	return solution, nil
}

// An incompatibility is a rule, given or learned, with one term for each of its
// packages and none that is always true.
type incompatibility struct {
	terms []Term
	proof *proof
}

// A proof is a given rule, or the two that a rule was derived from.
type proof struct {
	rule        int
	left, right *proof
}

func (p *proof) conflict() *Conflict {
	var c Conflict
	seen := map[*proof]bool{}
	for stack := []*proof{p}; len(stack) > 0; {
		p, stack = stack[len(stack)-1], stack[:len(stack)-1]
		switch {
		case seen[p]:
		case p.left == nil:
			c.Rules = append(c.Rules, p.rule)
		default:
			stack = append(stack, p.left, p.right)
		}
		seen[p] = true
	}
	slices.Sort(c.Rules)
	return &c
}
