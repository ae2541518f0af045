package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

// A side is one way of doing some work.
type side struct {
	name string
	// turn does the work n times. It is nil for a peer that is not at hand.
	turn func(n int) reading
	// goal is the most that pfx may take, as a multiple of this side's time, or 0.
	goal float64
}

// A reading is what a turn took, and the last answer that it computed.
type reading struct {
	wall, cpu time.Duration
	answer    uint64
}

// local returns a side that runs in this process. work has the loop, so that no
// side pays for a closure's call in it.
func local(name string, work func(n int) uint64) side {
	return side{name: name, turn: func(n int) reading {
		cpu, start := cpuTime(), time.Now()
		answer := work(n)
		return reading{time.Since(start), cpuTime() - cpu, answer}
	}}
}

// repeating is [local] for work that takes far longer than a closure's call.
func repeating(name string, work func() uint64) side {
	return local(name, func(n int) (answer uint64) {
		for range n {
			answer = work()
		}
		return answer
	})
}

// within asks pfx to take at most factor times as long as s.
func (s side) within(factor float64) side {
	s.goal = factor
	return s
}

// beaten asks pfx to be factor times faster than s.
func (s side) beaten(factor float64) side { return s.within(1 / factor) }

func (s side) named(name string) side {
	s.name = name
	return s
}

// A contest is some work, done by pfx and by its peers.
type contest struct {
	work  string
	ours  side
	peers []side
	// per is how many operations the work holds, if more than one.
	per int
	// batch fixes how often a turn does the work. By default each side does it
	// often enough to fill turnTime.
	batch int
	// cpu measures the processor's time on all threads, not the clock's. It suits
	// turns that are too long to finish before a busy machine interrupts them.
	cpu bool
	// before, if set, runs before each turn and is not timed.
	before func()
}

// turnTime is well under a scheduler's slice, so that most turns run undisturbed.
const turnTime = 300 * time.Microsecond

const minTurns = 5

// A result compares pfx with one peer, or with none. Times are in nanoseconds.
type result struct {
	peer         side
	ours, theirs float64
	ratio        spread
}

// compare measures c and adds it to the table.
func (l *lab) compare(c contest) []result {
	results := l.measure(c)
	l.table.add(c.work, results)
	return results
}

// measure has the sides take turns, and divides pfx's time by each peer's in the
// same round, so that whatever else the machine is doing slows both alike.
func (l *lab) measure(c contest) []result {
	peers := slices.DeleteFunc(c.peers, func(s side) bool { return !l.peers.MatchString(s.name) })
	times := l.takeTurns(c, append([]side{c.ours}, peers...))
	ours := spreadOf(times[0]).median
	if len(peers) == 0 {
		return []result{{ours: ours}}
	}
	var results []result
	for i, peer := range peers {
		r := result{peer: peer, ours: ours}
		if theirs := times[i+1]; theirs != nil {
			ratios := make([]float64, len(theirs))
			for round := range theirs {
				ratios[round] = times[0][round] / theirs[round]
			}
			r.theirs, r.ratio = spreadOf(theirs).median, spreadOf(ratios)
		}
		results = append(results, r)
	}
	return results
}

// takeTurns returns, for each side and round, the nanoseconds of one operation.
func (l *lab) takeTurns(c contest, sides []side) [][]float64 {
	runtime.GC() // of what earlier contests left
	batches := make([]int, len(sides))
	for i, s := range sides {
		if batches[i] = c.batch; s.turn != nil && c.batch == 0 {
			batches[i] = calibrate(s)
		}
	}
	times := make([][]float64, len(sides))
	answers := make([]uint64, len(sides))
	for round, start := 0, time.Now(); round == 0 || !l.quick && (round < minTurns || time.Since(start) < l.time); round++ {
		for k := range sides {
			i := (k + round) % len(sides) // nobody always goes first
			if sides[i].turn == nil {
				continue
			}
			if c.before != nil {
				c.before()
			}
			r := sides[i].turn(batches[i])
			took := r.wall
			if c.cpu {
				took = r.cpu
			}
			times[i], answers[i] = append(times[i], float64(took)/float64(batches[i]*max(c.per, 1))), r.answer
		}
		for i, s := range sides {
			if s.turn != nil && answers[i] != answers[0] {
				check(fmt.Errorf("%s: %s answered %d, but %s answered %d", c.work, sides[0].name, answers[0], s.name, answers[i]))
			}
		}
	}
	return times
}

// calibrate warms a side up, and returns how much work fills one of its turns.
func calibrate(s side) int {
	s.turn(1)
	n := 1
	for min(s.turn(n).wall, s.turn(n).wall) < turnTime {
		n *= 2
	}
	return n
}

// A spread is the quartiles of some numbers.
type spread struct{ low, median, high float64 }

func spreadOf(values []float64) spread {
	sorted := slices.Sorted(slices.Values(values))
	last := len(sorted) - 1
	return spread{sorted[last/4], (sorted[last/2] + sorted[last-last/2]) / 2, sorted[last-last/4]}
}

// geomean sums up contests between the same sides.
func geomean(contests [][]result) []result {
	means := slices.Clone(contests[0])
	for i := range means {
		mean := func(of func(result) float64) float64 {
			var sum float64
			for _, results := range contests {
				sum += math.Log(of(results[i]))
			}
			return math.Exp(sum / float64(len(contests)))
		}
		means[i].ours = mean(func(r result) float64 { return r.ours })
		means[i].theirs = mean(func(r result) float64 { return r.theirs })
		means[i].ratio = spread{
			mean(func(r result) float64 { return r.ratio.low }),
			mean(func(r result) float64 { return r.ratio.median }),
			mean(func(r result) float64 { return r.ratio.high }),
		}
	}
	return means
}
