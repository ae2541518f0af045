package parallel_test

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/parallel"
)

// A seat is the game's state for one mod. Its import bumps its partner, if it has one.
type seat struct {
	number  int
	partner *mod
}

type mod = play.Mod[*seat]

func (s *seat) Seed(ctx context.Context) (uint64, error) {
	if s.partner == nil {
		return uint64(s.number), nil
	}
	n, err := s.partner.CallBump(ctx, uint32(s.number))
	return uint64(n), err
}

// start returns n mods, numbered in order, and has the test run on four threads.
func start(t *testing.T, n int) (*runtime.Set[*mod], []*mod) {
	t.Helper()
	threads := goruntime.GOMAXPROCS(4)
	t.Cleanup(func() { goruntime.GOMAXPROCS(threads) })

	limits := runtime.DefaultLimits()
	limits.Fuel, limits.Log = runtime.PerCall(100_000), runtime.DefaultLogLimits()
	host, err := runtime.NewHost[*seat](play.API, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	game.AddToLinker(host.Linker(), func(s *seat) game.Host { return s })

	pkgs := make([]*runtime.Package, n)
	for i := range pkgs {
		manifest := fmt.Appendf(nil, "id = 'mod-%d'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'", i)
		if pkgs[i], err = host.Load(manifest, play.Counter); err != nil {
			t.Fatal(err)
		}
	}
	started := 0
	mods, failed := play.StartAll(t.Context(), host, pkgs, func(*runtime.Mod) *seat {
		started++
		return &seat{number: started - 1}
	})
	if len(failed) > 0 {
		t.Fatal(failed)
	}
	return mods, slices.Collect(mods.All())
}

// inOrder is the plain twin of the package's functions.
func inOrder[R any](mods *runtime.Set[*mod], f func(*mod) (R, error)) (results []parallel.Result[*mod, R]) {
	for m := range mods.Running() {
		value, err := f(m)
		results = append(results, parallel.Result[*mod, R]{Mod: m, Value: value, Err: err})
	}
	return results
}

func describe[R any](results []parallel.Result[*mod, R]) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprintln(r.Mod.ID(), r.Value, r.Err, r.Mod.FuelUsed(), r.Mod.TakeLog()))
	}
	return lines
}

func TestResultsAreThoseOfALoop(t *testing.T) {
	const crowd = 67
	ours, _ := start(t, crowd)
	plain, _ := start(t, crowd)
	goruntime.GOMAXPROCS(2) // so that each claim is of two mods, and one is left over
	for tick := range 4 {
		work := func(m *mod) (float64, error) {
			steps := uint32(m.Game.number)
			if m.Game.number%10 == tick {
				steps = 1 << 30 // runs out of fuel
			}
			return m.CallMix(t.Context(), 0, float64(tick), steps)
		}
		got := parallel.Call(ours, work)
		if diff := cmp.Diff(describe(inOrder(plain, work)), describe(got)); diff != "" {
			t.Fatalf("tick %d (-loop +parallel):\n%s", tick, diff)
		}
		if !errors.Is(got[0].Err, runtime.CauseFuel) {
			t.Fatalf("tick %d: the first mod gave %v, and did not run out of fuel", tick, got[0].Err)
		}
	}
}

func TestGroupsMayCallEachOther(t *testing.T) {
	const crowd, groups = 20, 5
	ring := func() *runtime.Set[*mod] {
		mods, all := start(t, crowd)
		for i, m := range all {
			m.Game.partner = all[(i+groups)%crowd]
		}
		return mods
	}
	ours, plain := ring(), ring()
	roll := func(m *mod) (uint64, error) { return m.CallRoll(t.Context()) }
	for tick := range 20 {
		ours.Tick()
		plain.Tick()
		got := parallel.CallGrouped(ours, func(m *mod) int { return m.Game.number % groups }, roll)
		if diff := cmp.Diff(describe(inOrder(plain, roll)), describe(got)); diff != "" || len(got) != crowd {
			t.Fatalf("tick %d has %d results (-loop +parallel):\n%s", tick, len(got), diff)
		}
	}
}

func TestAModStoppedByItsGroupGetsNoTurn(t *testing.T) {
	mods, all := start(t, 4)
	results := parallel.CallGrouped(mods, func(m *mod) bool { return m.Game.number%2 == 0 }, func(m *mod) (int, error) {
		if m == all[0] {
			return 0, all[2].Close()
		}
		return m.Game.number, nil
	})
	var got []int
	for _, r := range results {
		got = append(got, r.Value)
	}
	if want := []int{0, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("got turns for %v, want %v", got, want)
	}
}

// The tests below run in a bubble, which fails on a deadlock or a goroutine left behind.

func TestModsRunAtOnce(t *testing.T) {
	mods, all := start(t, 4)
	synctest.Test(t, func(*testing.T) {
		var arrived sync.WaitGroup
		arrived.Add(len(all))
		parallel.Call(mods, func(*mod) (bool, error) {
			arrived.Done()
			arrived.Wait()
			return true, nil
		})
	})
}

func TestAnEmptySet(t *testing.T) {
	mods, _ := start(t, 0)
	if results := parallel.Call(mods, func(*mod) (int, error) { panic("called") }); len(results) != 0 {
		t.Errorf("got %d results", len(results))
	}
}

func TestTheFirstPanicReachesTheCaller(t *testing.T) {
	mods, all := start(t, 9)
	broken := errors.New("broken")
	synctest.Test(t, func(t *testing.T) {
		called := make([]bool, len(all))
		defer func() {
			p, _ := recover().(*parallel.Panic)
			if p == nil || p.ID != "mod-4" || !errors.Is(p, broken) || !strings.Contains(p.Error(), "parallel_test.go") {
				t.Errorf("recovered %v, want the panic for mod-4 with its stack", p)
			}
			if want := []bool{true, true, true, true, true, true, true, false, false}; !slices.Equal(called, want) {
				t.Errorf("called %v, want %v", called, want)
			}
		}()
		parallel.CallGrouped(mods, func(m *mod) int { return m.Game.number % 3 }, func(m *mod) (int, error) {
			if called[m.Game.number] = true; m == all[4] || m == all[5] {
				panic(broken)
			}
			return 0, nil
		})
	})
}

func TestGoexitReachesTheCaller(t *testing.T) {
	mods, all := start(t, 4)
	synctest.Test(t, func(t *testing.T) {
		for _, quitter := range all {
			var caller, arrived sync.WaitGroup
			arrived.Add(len(all))
			caller.Go(func() {
				parallel.Call(mods, func(m *mod) (int, error) {
					arrived.Done()
					if arrived.Wait(); m == quitter {
						goruntime.Goexit()
					}
					return 0, nil
				})
				t.Errorf("Call returned, though the turn of %s never did", quitter.ID())
			})
			caller.Wait()
		}
	})
}
