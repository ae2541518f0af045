package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

var endless = runtime.PerCall(1 << 60)

func TestADeadlineReportsTheFuelThatWasUsed(t *testing.T) {
	m := newLab(t, func(l *runtime.Limits) { l.Fuel, l.Deadline = endless, 50*time.Millisecond }).start("a")
	stop := m.fail(runtime.CauseDeadline, "forever")
	if !errors.Is(stop, context.DeadlineExceeded) || stop.Fuel < 50_000 {
		t.Errorf("got %v", stop)
	}
}

func TestAContextThatHasEndedMakesNoCallAndStopsNothing(t *testing.T) {
	for _, limits := range []runtime.Limits{logging(), runtime.GameLimits()} {
		l := newLab(t, func(l *runtime.Limits) { *l = limits })
		m := l.start("a")
		ctx, cancel := context.WithCancel(t.Context())
		must.Get(m.tryIn(ctx, "bump", 1))
		cancel()

		_, call := m.tryIn(ctx, "bump", 1)
		_, reload := m.Reload(ctx, m.Package())
		_, save := m.Save(ctx)
		_, start := l.Start(ctx, m.Package(), nil)
		for i, err := range []error{call, reload, save, start, m.Swap(ctx, m.Package())} {
			if _, stopped := errors.AsType[*runtime.ModError](err); stopped || !errors.Is(err, context.Canceled) {
				t.Errorf("call %d gave %v", i, err)
			}
		}
		wantEqual(t, "the count", m.do("bump", 1).Uint(), 2)
	}
}

func TestOneContextStopsOnlyTheModThatOutstaysIt(t *testing.T) {
	set := newLab(t, withFuel(endless)).startAll("a", "b", "c", "d")
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	a, _ := set.Get("a")
	must.Do(a.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		cancel()
		return next(args)
	}))
	for m := range set.Running() {
		if _, err := m.tryIn(ctx, "forever"); !errors.Is(err, context.Canceled) {
			t.Errorf("mod %s: %v", m.ID(), err)
		}
	}
	wantStop(t, a.Err(), runtime.CauseDeadline)
	wantEqual(t, "running", ids(set.Running()), []string{"b", "c", "d"})
}

func TestAShortCallOutlastsItsContext(t *testing.T) {
	l := newLab(t, withFuel(endless))
	a, b := l.start("a"), l.start("b")
	ctx, cancel := context.WithCancel(t.Context())
	a.poke = func(ctx context.Context, n uint64) (uint64, error) {
		cancel()
		v, err := b.tryIn(ctx, "bump", n)
		time.Sleep(20 * time.Millisecond) // the game's own slowness is not the mod's
		return v.Uint(), err
	}
	wantEqual(t, "the result", must.Get(a.tryIn(ctx, "relay", 5)).Uint(), 5)
}

func TestByDefaultAContextEndsNoCall(t *testing.T) {
	m := newLab(t, withFuel(runtime.PerCall(50_000_000))).start("a")
	ctx, cancel := context.WithCancel(t.Context())
	must.Do(m.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		cancel()
		return next(args)
	}))
	_, err := m.tryIn(ctx, "forever")
	wantStop(t, err, runtime.CauseFuel)
}
