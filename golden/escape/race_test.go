package escape

import (
	"errors"
	goruntime "runtime"
	"sync"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/golden/internal/siege"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// These tests say most under -race.

func TestCallsFromManyGoroutinesTakeTurns(t *testing.T) {
	const goroutines, calls = 4, 500
	m := open(t, attack{}).add("counter", healthy())
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			for done := 0; done < calls; goruntime.Gosched() {
				switch _, err := m.CallRoll(t.Context()); {
				case err == nil:
					done++
				case !errors.Is(err, runtime.ErrBusy):
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	if n, err := m.CallRoll(t.Context()); err != nil || n != goroutines*calls+1 {
		t.Errorf("the mod counted %d calls with error %v, want %d", n, err, goroutines*calls+1)
	}
}

// TestClosingRaces closes mods, their package and the host while other goroutines
// load, start, call and tick. Whichever wins, every token must be dropped once.
func TestClosingRaces(t *testing.T) {
	work := join(code().Call(newToken).Call(dropToken), push(0, 4).Call(logLine), push(0, 1, 1000).Op(wasm.OpMemoryFill))
	component := running(join(work).Call(raise)).export("on-event", void, work).
		fn(void, drop(code().Call(newToken))).starting().wrapped()
	for round := range 60 {
		game := newArena(attack{limits: func(l *runtime.Limits) { l.Fuel = runtime.PerTick(1e6 << (round % 2 * 10)) }})
		pkg := game.load("racer", component)
		a, b := must.Get(game.start(pkg)), must.Get(game.start(pkg))
		closers := []func() error{a.Close, b.Close, game.host.Close, game.host.Close, func() error { pkg.Close(); return nil }}

		var group sync.WaitGroup
		race := func(step func() error) {
			group.Go(func() {
				for range 20 {
					if err := step(); err != nil && !errors.Is(err, runtime.ErrBusy) && !errors.Is(err, runtime.CauseDisabled) {
						t.Error(err)
					}
					goruntime.Gosched()
				}
			})
		}
		for _, m := range []*mod{a, a, b} {
			race(func() error { return m.CallRun(t.Context()) })
		}
		race(func() error {
			a.Tick()
			_, _, _ = a.TakeLog(), a.FuelUsed(), a.DroppedLines()
			return a.Err()
		})
		race(func() error {
			// Whatever starts is the host's to close. Failing is right too, once it has closed.
			_, _ = siege.Start(t.Context(), game.host, pkg, game.newState)
			return nil
		})
		group.Go(func() {
			if _, err := game.host.Load([]byte(manifest("late")), component); err != nil && !errors.Is(err, runtime.ErrClosed) {
				t.Error(err)
			}
		})
		for i, closer := range closers {
			group.Go(func() {
				for range (round + i) % 15 {
					goruntime.Gosched()
				}
				if err := closer(); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()

		// A mod that was closed just as its call ended stops a moment later.
		for wait := time.Now(); game.tokens.Load() > 0 && time.Since(wait) < time.Minute; {
			time.Sleep(time.Millisecond)
		}
		if n := game.tokens.Load(); n != 0 || !a.Stopped() || !b.Stopped() {
			t.Fatalf("round %d left %d tokens, or a mod running", round, n)
		}
	}
}
