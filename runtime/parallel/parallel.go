// Package parallel calls a set's mods on all cores, and gives the results in the
// set's order.
//
// A tick stays deterministic if each call depends only on its own mod. So while
// the calls run, imports may read the game's shared state, but write only to their
// own mod's. The game then applies the results one by one:
//
//	for _, r := range parallel.Call(mods, func(m *play.Mod[*Game]) (uint32, error) {
//		return m.CallBump(ctx, 1)
//	}) {
//		if r.Err == nil {
//			world.Apply(r.Mod.ID(), r.Value)
//		}
//	}
//
// With a manager, the notifications that imports emit wait until every call has ended,
// and are then delivered in the set's order. A filter cannot wait, so it is cancelled.
//
// Waking the other cores takes some microseconds, so a tick that is shorter than
// about a hundred is better off with a loop over [runtime.Set.Running].
package parallel

import (
	"fmt"
	"iter"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// A Set is a [runtime.Set] or a manager, whose members have the type M.
type Set[M runtime.Member] interface {
	runtime.Mods
	Running() iter.Seq[M]
}

// A Result is what the game's function returned for one mod.
type Result[M runtime.Member, R any] struct {
	Mod   M
	Value R
	Err   error
}

// Call calls f once for each running mod, on up to GOMAXPROCS goroutines, and
// returns when all have ended. An error affects only its own result. Mods that
// are linked through their dependencies take turns on one goroutine. Those that
// reach each other through the game's imports need [CallGrouped].
//
// If f panics, the other mods still get their turn. Call then panics with a
// [*Panic], for the first such mod in the set's order.
func Call[M runtime.Member, R any](mods Set[M], f func(M) (R, error)) []Result[M, R] {
	return newTick(mods, f).run(mods, linked(mods))
}

// CallGrouped is [Call] for mods that call each other or share state. Those for
// which group returns the same key are called on one goroutine, in the set's order.
// As in a loop over [runtime.Set.Running], a mod that an earlier call has stopped
// gets no turn and no result. A panic ends its group's turns.
func CallGrouped[M runtime.Member, K comparable, R any](mods Set[M], group func(M) K, f func(M) (R, error)) []Result[M, R] {
	t, g := newTick(mods, f), linked(mods)
	first := map[K]string{}
	for _, r := range t.results {
		key := group(r.Mod)
		if id, ok := first[key]; ok {
			g.join(id, inner.Of(r.Mod).ID())
		} else {
			first[key] = inner.Of(r.Mod).ID()
		}
	}
	return t.run(mods, g)
}

// A Panic is a panic in the game's function, carried to the goroutine that can
// recover from it.
type Panic struct {
	ID    string // of the mod that the function was called for
	Value any    // as recover gave it
	Stack []byte // of the goroutine that panicked
}

// Error includes the stack, which a crash would not otherwise show.
func (p *Panic) Error() string {
	return fmt.Sprintf("the game panicked in its turn for mod `%s`: %v\n\n%s", p.ID, p.Value, p.Stack)
}

// Unwrap returns the value, if it is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// A tick is one call for each mod. Each index of its slices is written by the one
// goroutine that claims its group.
type tick[M runtime.Member, R any] struct {
	f       func(M) (R, error)
	results []Result[M, R]
	turns   []turn
	claimed atomic.Int64
	exited  atomic.Bool // whether f called Goexit
}

// A turn is a mod's place in its group, and how its call went.
type turn struct {
	panic   *Panic
	next    int  // the group's next mod, or 0 for none
	follows bool // whether an earlier mod is in the group
	called  bool
}

func newTick[M runtime.Member, R any](mods Set[M], f func(M) (R, error)) *tick[M, R] {
	results := make([]Result[M, R], 0, inner.Of(mods).Len())
	for m := range mods.Running() {
		results = append(results, Result[M, R]{Mod: m})
	}
	return &tick[M, R]{f: f, results: results, turns: make([]turn, len(results))}
}

// chain makes each mod follow the one before it in its group.
func (t *tick[M, R]) chain(g groups) {
	latest := map[string]int{}
	for i, r := range t.results {
		root := g.root(inner.Of(r.Mod).ID())
		if before, ok := latest[root]; ok {
			t.turns[before].next, t.turns[i].follows = i, true
		}
		latest[root] = i
	}
}

func (t *tick[M, R]) run(mods runtime.Mods, g groups) []Result[M, R] {
	if len(g) > 0 {
		t.chain(g)
	}
	if companion := inner.Of(mods).Companion; companion != nil {
		defer companion.Fork()()
	}
	t.spread()
	if i := slices.IndexFunc(t.turns, func(t turn) bool { return t.panic != nil }); i >= 0 {
		panic(t.turns[i].panic)
	}
	if t.exited.Load() {
		goruntime.Goexit()
	}
	called := t.results[:0]
	for i, r := range t.results {
		if t.turns[i].called {
			called = append(called, r)
		}
	}
	return called
}

// claimsPerWorker weighs evening out slow mods against contending for the counter.
const claimsPerWorker = 16

// spread has this goroutine and others claim stretches of the set until none is left.
func (t *tick[M, R]) spread() {
	n, workers := len(t.turns), goruntime.GOMAXPROCS(0)
	stretch := max(1, n/(workers*claimsPerWorker))
	work := func() {
		for {
			start := int(t.claimed.Add(int64(stretch))) - stretch
			if start >= n {
				return
			}
			for i := start; i < min(start+stretch, n); i++ {
				if !t.turns[i].follows {
					t.callGroup(i)
				}
			}
		}
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	for range min(workers, n) - 1 {
		wg.Go(work)
	}
	work()
}

// callGroup calls mod i and those that follow it.
func (t *tick[M, R]) callGroup(i int) {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			t.turns[i].panic = &Panic{inner.Of(t.results[i].Mod).ID(), value, debug.Stack()}
		} else if !returned {
			t.exited.Store(true)
		}
	}()
	for {
		if r := &t.results[i]; !inner.Of(r.Mod).Stopped() {
			r.Value, r.Err = t.f(r.Mod)
			t.turns[i].called = true
		}
		if i = t.turns[i].next; i == 0 {
			returned = true
			return
		}
	}
}
