// Package timers is one mod's timers, for pfx:mods/timers.
package timers

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
)

// The limits, which wit/mods/timers.wit tells mods of.
const (
	maxTimers    = 1 << 17
	maxNameBytes = 64
)

// A Key is what a timer is known by.
type Key struct {
	Name string
	Tag  uint64
}

type timer struct {
	Key
	due    int64  // on its table's clock
	period uint32 // 0 if it is due only once
	serial uint64 // orders those that are due together
	place  int    // in the queue
}

// A Table is a mod's timers. It has a clock of its own, which stands still while the mod
// cannot run. The zero Table is empty.
type Table struct {
	queue  queue
	byKey  map[Key]*timer
	now    int64
	serial uint64
	// initial are the timers that the mod set as it started.
	initial []Key
}

// Len returns the number of timers.
func (t *Table) Len() int { return len(t.queue) }

// Has reports whether there is such a timer.
func (t *Table) Has(key Key) bool { return t.byKey[key] != nil }

// Set sets a timer, in place of any with that key.
func (t *Table) Set(key Key, ticks uint32, repeats bool) error {
	switch {
	case len(key.Name) > maxNameBytes:
		return fmt.Errorf("the timer's name has %d bytes, but the limit is %d", len(key.Name), maxNameBytes)
	case t.Len() >= maxTimers && !t.Has(key):
		return fmt.Errorf("the mod has %d timers already, which is the limit", maxTimers)
	}
	ticks = max(ticks, 1)
	added := &timer{Key: key, due: t.now + int64(ticks)}
	if repeats {
		added.period = ticks
	}
	t.Cancel(key)
	t.add(added)
	return nil
}

func (t *Table) add(added *timer) {
	if t.byKey == nil {
		t.byKey = map[Key]*timer{}
	}
	t.serial++
	added.serial, t.byKey[added.Key] = t.serial, added
	heap.Push(&t.queue, added)
}

// Cancel removes a timer, and reports whether there was one.
func (t *Table) Cancel(key Key) bool {
	old := t.byKey[key]
	if old != nil {
		heap.Remove(&t.queue, old.place)
		delete(t.byKey, key)
	}
	if t.Len() == 0 {
		t.serial = 0 // so that all empty tables are stored alike
	}
	return old != nil
}

// Keep returns a function that undoes the next Set or Cancel of that key, once any later ones
// have been undone.
func (t *Table) Keep(key Key) (undo func()) {
	old, serial := t.byKey[key], t.serial
	return func() {
		if t.Cancel(key); old != nil {
			t.byKey[key] = old
			heap.Push(&t.queue, old)
		}
		t.serial = serial
	}
}

// Tick moves the clock on.
func (t *Table) Tick() { t.now++ }

// Due reports whether any timer is due.
func (t *Table) Due() bool { return len(t.queue) > 0 && t.queue[0].due <= t.now }

// Fire returns the timer that has been due the longest, and removes it or sets it again.
// One that is late by more than its period skips the turns that it has missed.
func (t *Table) Fire() Key {
	first := t.queue[0]
	if first.period == 0 {
		t.Cancel(first.Key)
	} else {
		first.due = max(first.due+int64(first.period), t.now+1)
		heap.Fix(&t.queue, 0)
	}
	return first.Key
}

// Started notes that the mod has finished starting.
func (t *Table) Started() {
	t.initial = nil
	for _, set := range t.sorted() {
		t.initial = append(t.initial, set.Key)
	}
}

// Resume gives a mod that has just started the timers of an earlier instance. Of those
// that it has set itself, it keeps only what is new: one that the earlier instance set as
// it started too has since fired, been cancelled, or is among the others.
func (t *Table) Resume(earlier *Table) {
	for _, key := range earlier.initial {
		t.Cancel(key)
	}
	for _, set := range t.sorted() {
		if !earlier.Has(set.Key) && earlier.Len() < maxTimers {
			set.due += earlier.now - t.now
			earlier.add(set)
		}
	}
	earlier.initial = t.initial
	*t = *earlier
}

// sorted returns the timers in the order that they were set.
func (t *Table) sorted() []*timer {
	return slices.SortedFunc(slices.Values(t.queue), func(a, b *timer) int { return cmp.Compare(a.serial, b.serial) })
}

// A queue is a heap, with the timer that is due first on top.
type queue []*timer

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	return q[i].due < q[j].due || q[i].due == q[j].due && q[i].serial < q[j].serial
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(x any) {
	x.(*timer).place = len(*q)
	*q = append(*q, x.(*timer))
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	(*q)[len(*q)-1], *q = nil, (*q)[:len(*q)-1]
	return last
}
