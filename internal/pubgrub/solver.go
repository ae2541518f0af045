package pubgrub

import (
	"cmp"
	"context"
	"slices"
)

// allocation is the work charged for making a set, where reading one costs 1.
const allocation = 16

type solver struct {
	ctx      context.Context
	work     int // what is left
	wishes   []Term
	packages []pkg
	queue    []int // packages whose rules may have something new to say

	trail  []assignment
	levels []cursor // where each decision was found
	cursor cursor
}

type pkg struct {
	allowed Set
	choices []int
	history []int // its places in the trail
	rules   []*incompatibility
	queued  bool
}

// An assignment narrows what a package may be.
type assignment struct {
	Term
	before, after Set
	level         int              // how many decisions there are, up to and with it
	cause         *incompatibility // nil for a decision
}

// A cursor is how many wishes are known to need no decision, and how many
// assignments to need none for a plain package, and none for a choice.
type cursor struct{ wish, plain, choice int }

func (s *solver) learn(r *incompatibility) {
	for _, t := range r.terms {
		s.packages[t.Package].rules = append(s.packages[t.Package].rules, r)
	}
}

func (s *solver) enqueue(id int) {
	if p := &s.packages[id]; !p.queued {
		p.queued = true
		s.queue = append(s.queue, id)
	}
}

func (s *solver) assign(t Term, cause *incompatibility) {
	s.work -= allocation * len(t.Set.words)
	p := &s.packages[t.Package]
	a := assignment{t, p.allowed, p.allowed.And(t.Set), len(s.levels), cause}
	p.allowed, p.history = a.after, append(p.history, len(s.trail))
	s.trail = append(s.trail, a)
	s.enqueue(t.Package)
}

// decide grants the next wish that is open, or else gives its best version to
// the package that has been needed longest. It reports whether there was either.
func (s *solver) decide() bool {
	t, ok := s.next()
	if ok {
		s.levels = append(s.levels, s.cursor)
		s.assign(t, nil)
	}
	return ok
}

func (s *solver) next() (Term, bool) {
	for c := &s.cursor; c.wish < len(s.wishes); c.wish++ {
		s.work--
		wish := s.wishes[c.wish]
		if allowed := s.packages[wish.Package].allowed; allowed.Meets(wish.Set) && !allowed.within(wish.Set) {
			return wish, true
		}
	}
	if t, ok := s.undecided(&s.cursor.plain, false); ok {
		return t, true
	}
	return s.undecided(&s.cursor.choice, true)
}

func (s *solver) undecided(place *int, isChoice bool) (Term, bool) {
	for ; *place < len(s.trail); *place++ {
		a := &s.trail[*place]
		s.work -= len(a.Set.words)
		if p := &s.packages[a.Package]; !a.after.Has(Absent) && (p.choices != nil) == isChoice && p.allowed.Len() > 1 {
			return Term{a.Package, None(p.allowed.versions).Add(s.best(p))}, true
		}
	}
	return Term{}, false
}

func (s *solver) best(p *pkg) int {
	s.work -= len(p.choices)
	for version, other := range p.choices {
		if p.allowed.Has(version) && !s.packages[other].allowed.Has(Absent) {
			return version
		}
	}
	return p.allowed.first()
}

// propagate derives all that follows from the assignments, and backs out of
// each conflict that it meets.
func (s *solver) propagate() error {
	for len(s.queue) > 0 {
		if err := s.interrupted(); err != nil {
			return err
		}
		p := &s.packages[s.queue[0]]
		s.queue, p.queued = s.queue[1:], false
		for _, r := range p.rules {
			if s.apply(r) {
				continue
			}
			learned, err := s.resolve(r)
			if err != nil {
				return err
			}
			s.apply(learned)
			break
		}
	}
	return nil
}

func (s *solver) interrupted() error {
	if s.work < 0 {
		return ErrWork
	}
	return s.ctx.Err()
}

// apply makes a rule's last open term false, once the others are true. It
// returns false if all of them are.
func (s *solver) apply(r *incompatibility) bool {
	var open *Term
	for i := range r.terms {
		t := &r.terms[i]
		s.work -= len(t.Set.words)
		switch allowed := s.packages[t.Package].allowed; {
		case allowed.within(t.Set):
		case open != nil || !allowed.Meets(t.Set):
			return true
		default:
			open = t
		}
	}
	if open != nil {
		s.assign(Term{open.Package, open.Set.Not()}, r)
	}
	return open != nil
}

// resolve finds the root cause of a broken rule, learns it, and goes back to the
// earliest decision after which it has one open term.
func (s *solver) resolve(broken *incompatibility) (*incompatibility, error) {
	for r := broken; ; {
		if len(r.terms) == 0 {
			return nil, r.proof.conflict()
		}
		if err := s.interrupted(); err != nil {
			return nil, err
		}
		satisfier, previous := s.satisfier(r)
		if previous == satisfier.level {
			r = s.derive(r, satisfier.cause, satisfier.Package)
			continue
		}
		if r != broken {
			s.learn(r)
		}
		s.backtrack(previous)
		return r, nil
	}
}

// satisfier returns the assignment that broke r, and the level by which
// everything else that it took to do so was in place.
func (s *solver) satisfier(r *incompatibility) (satisfier *assignment, previous int) {
	last, other := -1, -1
	var term Term
	for _, t := range r.terms {
		place := s.since(t)
		if place > last {
			last, place, term = place, last, t
		}
		other = max(other, place)
	}
	satisfier = &s.trail[last]
	if rest := term.Set.or(satisfier.Set.Not()); !rest.full() {
		other = max(other, s.since(Term{term.Package, rest}))
	}
	if other >= 0 {
		previous = s.trail[other].level
	}
	return satisfier, previous
}

// since returns the place in the trail at which a true term became so.
func (s *solver) since(t Term) int {
	history := s.packages[t.Package].history
	i := slices.IndexFunc(history, func(place int) bool { return s.trail[place].after.within(t.Set) })
	s.work -= (i + 1) * len(t.Set.words)
	return history[i]
}

// derive returns what follows from two rules that both have a term for pivot.
func (s *solver) derive(a, b *incompatibility, pivot int) *incompatibility {
	either := None(s.packages[pivot].allowed.versions)
	terms := slices.DeleteFunc(slices.Concat(a.terms, b.terms), func(t Term) bool {
		s.work -= allocation * len(t.Set.words)
		if t.Package == pivot {
			either = either.or(t.Set)
		}
		return t.Package == pivot
	})
	return &incompatibility{merge(append(terms, Term{pivot, either})), &proof{left: a.proof, right: b.proof}}
}

// merge leaves one term for each package, and drops those that are always true.
func merge(terms []Term) []Term {
	slices.SortFunc(terms, func(a, b Term) int { return cmp.Compare(a.Package, b.Package) })
	merged := terms[:0]
	for _, t := range terms {
		if n := len(merged) - 1; n >= 0 && merged[n].Package == t.Package {
			merged[n].Set = merged[n].Set.And(t.Set)
		} else if !t.Set.full() {
			merged = append(merged, t)
		}
	}
	return merged
}

// backtrack undoes the decisions after the first level, and what followed.
// Propagation had finished when each was made, so the queue is of no more use.
func (s *solver) backtrack(level int) {
	for n := len(s.trail) - 1; n >= 0 && s.trail[n].level > level; n-- {
		p := &s.packages[s.trail[n].Package]
		p.allowed, p.history = s.trail[n].before, p.history[:len(p.history)-1]
		s.trail = s.trail[:n]
	}
	s.cursor, s.levels = s.levels[level], s.levels[:level]
	for _, id := range s.queue {
		s.packages[id].queued = false
	}
	s.queue = nil
}
