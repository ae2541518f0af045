package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func TestGeneratedBindings(t *testing.T) {
	host := playHost(t, logging())
	m := must.Get(play.Start(t.Context(), host, must.Get(host.Load(manifest("counter"), play.Counter)), newDice))
	ctx := t.Context()
	wantEqual(t, "bumps", [2]uint32{must.Get(m.CallBump(ctx, 2)), must.Get(m.CallBump(ctx, 3))}, [2]uint32{2, 5})
	wantEqual(t, "mix", must.Get(m.CallMix(ctx, 0, 8, 2)), 6)
	wantEqual(t, "roll", must.Get(m.CallRoll(ctx)), 101)
	m.Game = &dice{rolls: 50}
	wantEqual(t, "roll with other state", must.Get(m.CallRoll(ctx)), 151)
	wantEqual(t, "log", m.TakeLog(), []string{"rolled 101", "rolled 151"})
	wantEqual(t, "allocations", testing.AllocsPerRun(100, func() { _, _ = m.CallBump(ctx, 1) }), 0)
}

func TestStops(t *testing.T) {
	for _, c := range []struct {
		name   string
		limits func(*runtime.Limits)
		export string
		args   []uint64
		cause  runtime.Cause
		words  string
	}{
		{"fuel", nil, "forever", nil, runtime.CauseFuel, "mod `bad` ran out of fuel after 10000000 fuel in function"},
		{"unreachable", nil, "crash", nil, runtime.CauseTrap, "trapped (unreachable)"},
		{"division", nil, "divide", []uint64{1, 0}, runtime.CauseTrap, "divide by zero"},
		{"depth", nil, "recurse", []uint64{1001}, runtime.CauseDepth, "call-depth limit"},
		{"stack", func(l *runtime.Limits) { l.Depth = 1 << 30 }, "recurse", []uint64{0}, runtime.CauseStack, "overflowed its stack of 524288 bytes"},
		{"memory", nil, "grow", []uint64{1024}, runtime.CauseMemory, "limit of 67108864 bytes"},
		{"table", nil, "grow-table", []uint64{10_001}, runtime.CauseTable, "limit of 10000 elements"},
		{"handles", func(l *runtime.Limits) { l.Handles = 5 }, "hoard", []uint64{6}, runtime.CauseTable, "6 handles"},
		{"forged handle", nil, "discard", []uint64{1}, runtime.CauseTrap, "unknown handle index 1"},
		{"bad text", nil, "text-at", []uint64{16, 3}, runtime.CauseTrap, "invalid UTF-8"},
		{"text that wraps", nil, "text-at", []uint64{16, 1<<32 - 8}, runtime.CauseTrap, "out of bounds"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLab(t, c.limits)
			bad, good := l.start("bad"), l.start("good")
			stop := bad.fail(c.cause, c.export, c.args...)
			wantWords(t, stop, c.words, "it is stopped and disabled for this run")
			wantEqual(t, "id", stop.ID, "bad")
			if !bad.Stopped() || !errors.Is(bad.Err(), stop) {
				t.Errorf("the mod's error is %v", bad.Err())
			}

			bad.Tick()
			later := bad.fail(runtime.CauseDisabled, "bump", 1)
			wantEqual(t, "a later call matches the first cause", errors.Is(later, c.cause), false)
			wantEqual(t, "the other mod's count", good.do("bump", 1).Uint(), 1)
		})
	}
}

func TestUpToTheLimits(t *testing.T) {
	m := newLab(t, nil).start("a")
	m.do("recurse", 1000)
	wantEqual(t, "growth to the cap", m.do("grow", 1023).Int(), 1)
	wantEqual(t, "growth past 4 GiB", m.do("grow", 1<<16).Int(), -1)
	wantEqual(t, "text", m.do("text-at", 16, 2).Text(), "ok")
}

func TestPlaceOfATrap(t *testing.T) {
	stop := newLab(t, nil).start("a").fail(runtime.CauseTrap, "crash")
	shipped := fixture(t, "lab")
	names := must.Get(wasm.Decode(shipped)).FuncNames()
	if len(stop.Backtrace) != 2 || *stop.At != stop.Backtrace[0] {
		t.Fatalf("got %v, and\n%v", stop.At, stop.Backtrace)
	}
	for i, name := range []string{"fall", "crash"} {
		f := stop.Backtrace[i]
		wantEqual(t, "names", [2]string{f.Name, names[f.Func]}, [2]string{name, name})
		wantEqual(t, "opcode", shipped[f.Offset], []byte{0x00, 0x10}[i]) // unreachable, and call
	}
}

// An import that takes a string is reached through the component's shim module.
func TestPlaceOfAStopInAnImport(t *testing.T) {
	shipped, atCall := fixture(t, "lab"), 0
	// The budgets run out before the shim, inside it, and in the import.
	for fuel := range uint64(20) {
		m := newLab(t, withFuel(runtime.PerCall(fuel+10))).start("a")
		_, err := m.Call(t.Context(), "say", abi.StringValue(""), u32(1))
		stop := stopOf(t, err, runtime.CauseFuel)
		if len(stop.Backtrace) > 1 {
			t.Fatalf("with %d fuel:\n%v", fuel+10, stop.Backtrace)
		}
		if stop.At != nil && shipped[stop.At.Offset] == 0x10 {
			atCall++
		}
	}
	if atCall == 0 {
		t.Error("no stop was placed at the mod's call")
	}
}

func TestImportFails(t *testing.T) {
	m := newLab(t, nil).start("a")
	m.poke = func(context.Context, uint64) (uint64, error) { return 0, fmt.Errorf("reading: %w", io.EOF) }
	stop := m.fail(runtime.CauseError, "relay", 1)
	wantWords(t, stop, labGame+"#poke", "reading: EOF")
	wantEqual(t, "the error is the import's", errors.Is(stop, io.EOF), true)
	wantEqual(t, "fuel", stop.Fuel, 103)
}

func TestImportPanics(t *testing.T) {
	m := newLab(t, nil).start("a")
	m.poke = func(context.Context, uint64) (uint64, error) { panic("oh dear") }
	wantWords(t, m.fail(runtime.CauseError, "relay", 1), "panicked: oh dear", "TestImportPanics", "mod_test.go")
}

func TestImportReturnsAnotherModsStop(t *testing.T) {
	l := newLab(t, nil)
	a, b := l.start("a"), l.start("b")
	a.poke = func(ctx context.Context, _ uint64) (uint64, error) {
		_, err := b.tryIn(ctx, "crash")
		return 0, err
	}
	wantWords(t, a.fail(runtime.CauseError, "relay", 1), "mod `a`", "mod `b` trapped")
}

func TestReentryIsBusy(t *testing.T) {
	m := newLab(t, nil).start("a")
	m.poke = func(ctx context.Context, n uint64) (uint64, error) {
		if _, err := m.tryIn(ctx, "bump", 1); !errors.Is(err, runtime.ErrBusy) {
			t.Errorf("got %v, want ErrBusy", err)
		}
		return n, nil
	}
	wantEqual(t, "the outer call", m.do("relay", 7).Uint(), 7)
	wantEqual(t, "the count", m.do("bump", 0).Uint(), 0)
}

func TestGoroutinesShareAMod(t *testing.T) {
	m := newLab(t, withFuel(runtime.PerTick(1_000_000))).start("a")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for done := 0; done < 500; {
				switch _, err := m.try("bump", 1); {
				case err == nil:
					done++
				case !errors.Is(err, runtime.ErrBusy):
					t.Error(err)
					return
				}
				m.Tick()
				_, _ = m.FuelUsed(), m.TakeLog()
			}
		})
	}
	group.Wait()
	wantEqual(t, "the count", m.do("bump", 0).Uint(), 2000)
}

func TestCloseFromAnImport(t *testing.T) {
	for _, what := range []string{"mod", "host"} {
		t.Run(what, func(t *testing.T) {
			l := newLab(t, nil)
			m := l.start("a")
			m.do("hoard", 1)
			m.poke = func(context.Context, uint64) (uint64, error) {
				return 0, map[string]io.Closer{"mod": m, "host": l}[what].Close()
			}
			m.fail(runtime.CauseDisabled, "relay", 1)
			wantEqual(t, "dropped", m.dropped, []uint64{1})
		})
	}
}

func TestClosedHost(t *testing.T) {
	l := newLab(t, nil)
	pkg := l.load("a")
	m := must.Get(l.startPackage(pkg))
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	m.fail(runtime.CauseDisabled, "bump", 1)
	_, startErr := l.startPackage(pkg)
	_, loadErr := l.Load(manifest("a"), l.component)
	if !errors.Is(startErr, runtime.ErrClosed) || !errors.Is(loadErr, runtime.ErrClosed) {
		t.Errorf("got %v and %v, want ErrClosed", startErr, loadErr)
	}
}

func TestClosedPackage(t *testing.T) {
	l := newLab(t, nil)
	pkg, twin := l.load("a"), l.load("a")
	m := must.Get(l.startPackage(pkg))
	pkg.Close()
	pkg.Close()
	wantEqual(t, "a mod that was running", m.do("bump", 1).Uint(), 1)
	wantEqual(t, "a package with the same bytes", must.Get(l.startPackage(twin)).do("bump", 2).Uint(), 2)
	_, err := l.startPackage(pkg)
	wantWords(t, err, "closed")
}

func TestAbsentExports(t *testing.T) {
	l := newLab(t, nil)
	m := l.start("old")
	for _, name := range []string{"extra", "recent"} {
		if _, err := m.try(name); !errors.Is(err, runtime.ErrAbsent) {
			t.Errorf("%s: got %v, want ErrAbsent", name, err)
		}
	}
	m.do("bump", 1)

	_, err := l.Load(manifestFor("new", "0.1.2"), l.component)
	wantRefusal(t, err, runtime.RefusedExport, "does not export `recent`")
}

func TestBadDynamicCallsStopNothing(t *testing.T) {
	m := newLab(t, nil).start("a")
	_, err := m.try("bumb", 1)
	wantWords(t, err, "no export `bumb`")
	_, err = m.try("bump")
	wantWords(t, err, "0 arguments")
	_, err = m.Call(t.Context(), "bump", abi.StringValue("1"))
	wantWords(t, err, "a `string` for `by`")
	m.do("bump", 1)
}

func TestStartFunctions(t *testing.T) {
	start := func(name string, fuel runtime.Fuel) (*runtime.Hosted[int], error) {
		limits := runtime.DefaultLimits()
		limits.Fuel = fuel
		host := newHost[int](t, runtime.API{}, limits)
		return host.Start(t.Context(), must.Get(host.Load(manifest(name), fixture(t, name))), nil)
	}
	m := must.Get(start("start-count", runtime.PerTick(10)))
	wantEqual(t, "used and left", [2]uint64{m.FuelUsed(), m.FuelLeft()}, [2]uint64{3, 7})

	for name, cause := range map[string]runtime.Cause{
		"start-loop": runtime.CauseFuel, "start-grow": runtime.CauseMemory, "big-memory": runtime.CauseMemory,
	} {
		_, err := start(name, runtime.PerCall(1000))
		wantEqual(t, "id", stopOf(t, err, cause).ID, name)
	}
}

type uncomparable struct {
	context.Context
	_ []int
}

func TestImportsSeeTheCallsContext(t *testing.T) {
	type key struct{}
	m := newLab(t, nil).start("a")
	m.poke = func(ctx context.Context, _ uint64) (uint64, error) { return ctx.Value(key{}).(uint64), nil }
	for n := range uint64(3) {
		ctx := uncomparable{Context: context.WithValue(t.Context(), key{}, n)}
		wantEqual(t, "the value", must.Get(m.tryIn(ctx, "relay", 0)).Uint(), n)
	}
}

func TestHookSeesEveryCrossing(t *testing.T) {
	m := newLab(t, nil).start("a")
	script := func() (fuel []uint64) {
		wantEqual(t, "text", must.Get(m.Call(t.Context(), "relay-text", abi.StringValue("hi"))).Text(), "HI!")
		fuel = append(fuel, m.FuelUsed())
		m.do("hoard", 1)
		m.do("discard", 1)
		return append(fuel, m.FuelUsed())
	}
	plain := script()

	var seen []string
	if err := m.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		seen = append(seen, fmt.Sprint(x.Import, " ", x.Func.Name))
		if x.Func.Name == "bump" {
			return abi.Value{}, io.EOF
		}
		return next(args)
	}); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "fuel with a hook", script(), plain)
	wantEqual(t, "crossings", seen, []string{
		"false relay-text", "true shout", "false hoard", "true mint", "false discard", "true [resource-drop]token",
	})
	wantEqual(t, "a hook's error", errors.Is(m.fail(runtime.CauseError, "bump", 1), io.EOF), true)
}
