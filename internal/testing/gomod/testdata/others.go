package main

import (
	"container/list"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"
	"unique"
	"weak"
)

var (
	byName    = map[string]unit{}
	documents = list.New()
	grid      [512][][]*node
	oddities  []oddity
	handles   [][]handle

	random = rand.New(rand.NewPCG(1, 2))
	pool   = sync.Pool{New: func() any { return new([64]byte) }}
)

type handle struct {
	strong *node
	weak   weak.Pointer[node]
	name   unique.Handle[uint64]
}

func growOther(shape uint32, churn bool) {
	switch shape {
	case 8:
		if added%2 == 0 {
			byName["unit-"+strconv.FormatUint(added, 10)] = unit{name: "scout", home: newNode(added)}
		}
		if churn && replaced%2 == 0 {
			delete(byName, "unit-"+strconv.FormatUint(replaced, 10))
		}
	case 9:
		if added%8 == 0 {
			documents.PushBack(map[string]any{"id": added, "home": newNode(added), "tags": []any{"a", float64(added)}})
			if churn {
				documents.Remove(documents.Front())
			}
		}
	case 10:
		row := &grid[random.IntN(len(grid))]
		if *row == nil {
			*row = make([][]*node, 16)
		}
		cell := &(*row)[random.IntN(len(*row))]
		if churn && len(*cell) > 0 {
			(*cell)[random.IntN(len(*cell))] = newNode(added)
		} else {
			*cell = append(*cell, newNode(added))
		}
	case 11:
		if added%500 == 0 {
			put(&oddities, churn, newOddity())
			oddities[random.IntN(len(oddities))].shuffle()
		}
	case 12:
		if added%500 != 0 {
			return
		}
		batch := make([]handle, 500)
		for i := range batch {
			batch[i].strong = newNode(added)
		}
		batch[0].weak, batch[0].name = weak.Make(batch[0].strong), unique.Make(added)
		runtime.AddCleanup(batch[0].strong, func(int) {}, 0)
		runtime.SetFinalizer(batch[1].strong, (*node).verify)
		pool.Put(pool.Get())
		put(&handles, churn, batch)
		if h := handles[random.IntN(len(handles))][0]; h.weak.Value() != h.strong {
			panic("a weak pointer lost an object that was alive")
		}
		time.Sleep(time.Millisecond)
	case 13:
		shiftRanks(churn)
	}
}

// An oddity is a slice of some type, which has pointers at places that the marker must find.
type oddity interface {
	shuffle()
	verify()
}

type padded[Before, After any] struct {
	before Before
	n      *node
	after  After
}

type row[Before, After any] struct{ items []padded[Before, After] }

func newRow[Before, After any](size int) oddity {
	// Most are small, and a few are more than the collector scans at once.
	r := &row[Before, After]{make([]padded[Before, After], 1+random.IntN(1<<random.IntN(20))/size)}
	for i := range r.items {
		if i%(1+len(r.items)/200) == 0 || i == len(r.items)-1 {
			r.items[i].n = newNode(added)
		}
	}
	return r
}

// shuffle moves the pointers to new memory, and hides one on the stack meanwhile.
func (r *row[Before, After]) shuffle() {
	first := r.items[0].n
	r.items[0].n = nil
	r.items = append(slices.Clip(r.items), padded[Before, After]{})[:len(r.items)]
	r.items[0].n = first
}

func (r *row[Before, After]) verify() {
	for i := range r.items {
		if n := r.items[i].n; n != nil {
			n.verify()
		}
	}
}

func newOddity() oddity {
	return []func() oddity{
		func() oddity { return newRow[struct{}, uint64](16) },
		func() oddity { return newRow[[2]uint64, [2]uint64](40) },
		func() oddity { return newRow[[6]uint64, string](72) },
		func() oddity { return newRow[[62]uint64, *int](512) },
		func() oddity { return newRow[*int, [62]uint64](512) },
		func() oddity { return newRow[[32]uint64, uint64](272) },
		func() oddity { return newRow[[64]uint64, uint64](528) },
	}[random.IntN(7)]()
}

// A rank is of a size that puts some across the borders of the pieces in which an array is scanned.
type rank struct {
	first  *node
	_      uint64
	second *node
	_      [2]uint64
}

var ranks [8][]rank

// shiftRanks now and then moves a few elements to another place in their slice, which shifts those between.
func shiftRanks(churn bool) {
	list := &ranks[random.IntN(len(ranks))]
	if added%2 == 0 {
		put(list, churn, rank{first: newNode(added), second: newNode(added)})
	}
	if added%250 != 0 || len(*list) < 8 {
		return
	}
	if other := ranks[random.IntN(len(ranks))]; len(other) > 64 && &other[0] != &(*list)[0] {
		swapRuns((*list)[random.IntN(len(*list)):], other[random.IntN(len(other)-64):][:64])
	}
	n := 1 + random.IntN(4)
	from, to := random.IntN(len(*list)-n), random.IntN(len(*list)-n)
	var moved [4]rank
	copy(moved[:n], (*list)[from:])
	*list = slices.Insert(slices.Delete(*list, from, from+n), to, moved[:n]...)
}

// swapRuns goes through the stack, so only the clearing or the copying over a run can shade it.
func swapRuns(a, b []rank) {
	var held [64]rank
	n := copy(held[:], a)
	if added%500 == 0 {
		clear(a[:n])
	}
	copy(a[:n], b)
	copy(b, held[:n])
}

func verifyOthers() {
	for _, list := range ranks {
		for _, r := range list {
			r.first.verify()
			r.second.verify()
		}
	}
	for _, u := range byName {
		u.home.verify()
	}
	for e := documents.Front(); e != nil; e = e.Next() {
		e.Value.(map[string]any)["home"].(*node).verify()
	}
	for _, row := range grid {
		for _, cell := range row {
			for _, n := range cell {
				n.verify()
			}
		}
	}
	for _, o := range oddities {
		o.verify()
	}
	for _, batch := range handles {
		for _, h := range batch {
			h.strong.verify()
		}
	}
}
