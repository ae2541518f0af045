package escape

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// open returns a game that lasts as long as the test.
func open(tb testing.TB, a attack) *arena {
	game := newArena(a)
	tb.Cleanup(func() {
		if err := game.close(); err != nil {
			tb.Error(err)
		}
	})
	return game
}

// startSpinning has a mod spin on another goroutine, and returns once it has begun.
func startSpinning(ctx context.Context, tb testing.TB, a attack, g *guest) (*mod, <-chan error) {
	begun, result := make(chan struct{}), make(chan error, 1)
	a.blunder = func(context.Context, *state) error {
		close(begun)
		return nil
	}
	m := open(tb, a).add("spinner", g.wrapped())
	go func() { result <- m.CallRun(ctx) }()
	<-begun
	return m, result
}

func spinner(body *wasm.Code) *guest { return running(join(code().Call(blunder), forever(body))) }

func wantStop(t *testing.T, err error, cause runtime.Cause, wrapped error) {
	t.Helper()
	stop, ok := errors.AsType[*runtime.ModError](err)
	if !ok || stop.Cause != cause || !errors.Is(stop.Err, wrapped) || stop.At == nil {
		t.Errorf("got %v, want the cause %s with a place, wrapping %v", err, cause, wrapped)
	}
}

func TestDeadlineStopsACall(t *testing.T) {
	m := open(t, attack{limits: timed}).add("spinner", running(spin).wrapped())
	began := time.Now()
	wantStop(t, m.CallRun(t.Context()), runtime.CauseDeadline, context.DeadlineExceeded)
	if took := time.Since(began); took < m.Package().Limits().Deadline {
		t.Errorf("it was stopped early, after %v", took)
	}
}

func TestDeadlineCountsTimeInImports(t *testing.T) {
	m := open(t, attack{limits: timed, blunder: func(_ context.Context, s *state) error {
		time.Sleep(s.arena.host.Limits().Deadline + 20*time.Millisecond)
		return nil
	}}).add("waiter", running(code().Call(blunder)).wrapped())
	wantStop(t, m.CallRun(t.Context()), runtime.CauseDeadline, context.DeadlineExceeded)
}

func TestContextStopsALongCall(t *testing.T) {
	for name, a := range map[string]attack{
		"a large budget":  {limits: boundless},
		"a long deadline": {limits: func(l *runtime.Limits) { boundless(l); l.Deadline = time.Hour }},
		"interpreted":     {limits: boundless, interpret: true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			_, result := startSpinning(ctx, t, a, spinner(code()))
			cancel()
			wantStop(t, <-result, runtime.CauseDeadline, context.Canceled)
		})
	}
	t.Run("a start function", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		game := open(t, attack{limits: boundless, blunder: func(context.Context, *state) error { cancel(); return nil }})
		pkg := game.load("spinner", newGuest().fn(void, join(code().Call(blunder), spin)).starting().wrapped())
		_, err := game.host.Start(ctx, pkg, game.newState)
		wantStop(t, err, runtime.CauseDeadline, context.Canceled)
	})
}

// Time is not deterministic, so it must stop no call that has begun, in a game that did not ask.
func TestDefaultLimitsIgnoreTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelling := attack{blunder: func(context.Context, *state) error { cancel(); return nil }}
	m := open(t, cancelling).add("worker", running(join(code().Call(blunder), count(0, 50_000, 1, code().Call(ping))), counter).wrapped())
	if err := m.CallRun(ctx); err != nil {
		t.Error(err)
	}
}

func TestCloseStopsALongCall(t *testing.T) {
	m, result := startSpinning(t.Context(), t, attack{limits: boundless}, spinner(code()))
	if err := m.Close(); err != nil {
		t.Error(err)
	}
	wantStop(t, <-result, runtime.CauseDisabled, nil)
}

// longCalls never end, and never call the game.
func longCalls() map[string]*guest {
	const half = allPages << 15
	return map[string]*guest{
		"loop":       spinner(code()),
		"tail calls": spinner(code().Call(firstFunc+1)).fn(void, code().Index(wasm.OpReturnCall, firstFunc+1)),
		"copy":       spinner(push(0, half, half).Op(wasm.OpMemoryCopy)).pages(allPages),
	}
}

// A collection stops every goroutine, so this hangs unless the call comes back to Go.
func TestCollectionsGoOnDuringALongCall(t *testing.T) {
	for name, g := range longCalls() {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			_, result := startSpinning(ctx, t, attack{limits: boundless}, g)
			goruntime.GC()
			cancel()
			wantStop(t, <-result, runtime.CauseDeadline, context.Canceled)
		})
	}
}

// BenchmarkStopTheWorld measures how long it takes to stop every goroutine, as a
// collection does twice, during a long call. On a busy machine most of that is
// waiting for a core, so it gives the CPU time that passed as well.
func BenchmarkStopTheWorld(b *testing.B) {
	for name, g := range longCalls() {
		b.Run(name, func(b *testing.B) {
			ctx, cancel := context.WithCancel(b.Context())
			_, result := startSpinning(ctx, b, attack{limits: boundless}, g)
			var waits, works []time.Duration
			var stats goruntime.MemStats
			for b.Loop() {
				time.Sleep(time.Millisecond) // for the mod to be running again
				before, _ := usage()
				began := time.Now()
				goruntime.ReadMemStats(&stats)
				after, _ := usage()
				waits, works = append(waits, time.Since(began)), append(works, after-before)
			}
			cancel()
			<-result
			slices.Sort(waits)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(waits[len(waits)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(waits[len(waits)*99/100].Seconds()*1e3, "p99-ms")
			b.ReportMetric(slices.Max(works).Seconds()*1e3, "max-cpu-ms")
		})
	}
}
