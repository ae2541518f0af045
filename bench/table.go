package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
)

// A table prints each line as soon as it is measured.
type table struct {
	out    io.Writer
	prefix string // of each line's work
	lines  int
}

// A line is a table's cells.
type line struct{ work, ours, peer, theirs, ratio, goal, verdict string }

func (t *table) begin() {
	machine := fmt.Sprintf("%s %d cores, %s/%s, %s.", processor(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Fprintf(t.out, "%s\n\n", strings.TrimSpace(machine))
	t.print(line{"work", "pfx", "against", "its time", "pfx ÷ it (quartiles)", "must reach", "holds"})
	t.lines = 0
}

func (t *table) print(l line) {
	if l.work != "" {
		l.work = t.prefix + l.work
	}
	text := fmt.Sprintf("%-44s %9s  %-28s %9s  %-24s %-10s %s", l.work, l.ours, l.peer, l.theirs, l.ratio, l.goal, l.verdict)
	fmt.Fprintln(t.out, strings.TrimRight(text, " "))
	t.lines++
}

// add prints a contest, with a line for each peer.
func (t *table) add(work string, results []result) {
	for i, r := range results {
		l := line{peer: r.peer.name}
		if i == 0 {
			l.work, l.ours = work, duration(r.ours)
		}
		if r.peer.goal != 0 {
			l.goal = "≤ " + figure(r.peer.goal)
		}
		switch {
		case r.peer.turn != nil:
			l.theirs = duration(r.theirs)
			l.ratio = fmt.Sprintf("%s (%s–%s)", figure(r.ratio.median), figure(r.ratio.low), figure(r.ratio.high))
			if r.peer.goal != 0 {
				l.verdict = verdict(r.ratio.median <= r.peer.goal)
			}
		case r.peer.name != "":
			l.theirs = "not run"
		}
		t.print(l)
	}
}

// note prints a figure that is not a time.
func (t *table) note(work, value, goal string, holds bool) {
	t.print(line{work: work, ours: value, goal: goal, verdict: verdict(holds)})
}

func verdict(holds bool) string {
	if holds {
		return "yes"
	}
	return "NO"
}

// figure prints v to about three digits, and never with an exponent.
func figure(v float64) string {
	places := 2
	switch {
	case v >= 100:
		places = 0
	case v >= 10:
		places = 1
	case v < 0.01:
		places = 4
	case v < 0.1:
		places = 3
	}
	return fmt.Sprintf("%.*f", places, v)
}

func duration(nanoseconds float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if nanoseconds < 1000 {
			return figure(nanoseconds) + " " + unit
		}
		nanoseconds /= 1000
	}
	return figure(nanoseconds) + " s"
}

func size(bytes int) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+512)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
