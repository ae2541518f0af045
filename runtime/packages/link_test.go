package packages_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/fresh"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/parallel"
)

type mod = *runtime.Hosted[struct{}]

const (
	tallyWIT  = `package lib:count@1.0.0 { interface tally { add: func(n: u32) -> u32; } }`
	giveTally = `export lib:count/tally@1.0.0;`
	takeTally = `import lib:count/tally@1.0.0;`
)

var (
	trap    = code().Op(wasm.OpUnreachable)
	forward = code().LocalGet(0).Call(0)
	sum     = code().GlobalGet(0).LocalGet(0).Op(wasm.OpI32Add).GlobalSet(0).GlobalGet(0)
	// countDown takes 5 fuel for each of its argument, and gives 0.
	countDown = code().Loop(wasm.Void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).LocalTee(0).BrIf(0).End().I32Const(0)

	tally  = build(world(giveTally, tallyWIT), bodies{"add": sum})
	driver = build(world(takeTally+bump, tallyWIT), bodies{"bump": forward})
)

func tryBump(t testing.TB, m mod, n uint64) (uint64, error) {
	v, err := m.Call(t.Context(), "bump", abi.UintValue(schema.U32, n))
	if err != nil {
		return 0, err
	}
	return v.Uint(), nil
}

func wantBump(t testing.TB, m mod, n, want uint64) {
	t.Helper()
	if got, err := tryBump(t, m, n); got != want || err != nil {
		t.Fatalf("bump(%d) = %d, %v; want %d", n, got, err, want)
	}
}

// pair starts a framework and a mod that depends on it.
func (g *game) pair(framework, user []byte) (base, app mod) {
	g.add("base", framework)
	g.add("app", user, needs("base = '1'"))
	loaded := g.load()
	wantLoaded(g.t, loaded, "base app")
	return g.startPair(loaded.Packages)
}

func (g *game) startPair(pkgs []*runtime.Package) (base, app mod) {
	mods, failed := g.start(pkgs)
	if failed != nil {
		g.t.Fatal(failed)
	}
	base, _ = mods.Get("base")
	app, _ = mods.Get("app")
	if running := slices.Collect(mods.Running()); !slices.Equal(running, []mod{app}) || app.Package() != pkgs[1] {
		g.t.Fatalf("%d mods are running, and app has the package %p", len(running), app.Package())
	}
	return base, app
}

func TestEachSetHasItsOwnDependency(t *testing.T) {
	g := newGame(t)
	base, first := g.pair(tally, build(world(takeTally+bump, tallyWIT), bodies{"bump": forward, "start": code().I32Const(100).Call(0).Op(wasm.OpDrop)}))
	_, second := g.startPair([]*runtime.Package{base.Package(), first.Package()})
	wantBump(t, first, 1, 101)
	wantBump(t, second, 5, 105)
	wantBump(t, first, 1, 102)
}

func TestAModOutsideASet(t *testing.T) {
	g := newGame(t)
	base, app := g.pair(tally, driver)
	late := must.Get(g.Start(t.Context(), app.Package(), nil))
	_, err := tryBump(t, late, 1)
	wantStop(t, err, runtime.CauseError, "`app`", "`base` is not in its set")

	var set runtime.Set[mod]
	late = must.Get(g.Start(t.Context(), app.Package(), nil))
	must.Do(set.Add(base))
	must.Do(set.Add(late))
	wantBump(t, late, 3, 3)
}

func TestValuesAreCopied(t *testing.T) {
	const text = `package lib:count@1.0.0 { interface types { type word = string; } interface tally { use types.{word}; swap: func(w: word) -> word; } }`
	// The framework changes its copy of one byte, and gives that back.
	swap := code().LocalGet(0).I32Const('b').Mem(wasm.OpI32Store8, 0).
		I32Const(8).LocalGet(0).Mem(wasm.OpI32Store, 0).I32Const(12).LocalGet(1).Mem(wasm.OpI32Store, 0).I32Const(8)
	// The caller adds the byte that it got to the one that it gave.
	ask := code().I32Const(0).I32Const('a').Mem(wasm.OpI32Store8, 0).I32Const(0).I32Const(1).I32Const(16).Call(0).
		I32Const(16).Mem(wasm.OpI32Load, 0).Mem(wasm.OpI32Load8U, 0).I32Const(0).Mem(wasm.OpI32Load8U, 0).Op(wasm.OpI32Add)
	_, app := newGame(t).pair(build(world(giveTally, text), bodies{"swap": swap}), build(world(takeTally+bump, text), bodies{"bump": ask}))
	wantBump(t, app, 0, 'a'+'b')
}

func TestFuel(t *testing.T) {
	g := newGame(t, func(l *runtime.Limits) { l.Fuel = runtime.PerTick(10_000) })
	base, app := g.pair(build(world(giveTally, tallyWIT), bodies{"add": countDown}), driver)
	wantBump(t, app, 1500, 0)
	// Its own function, its two instructions and the import.
	if own := app.FuelUsed() - base.FuelUsed(); own != 3+100 || base.FuelUsed() < 7500 || base.FuelLeft() != 10_000 {
		t.Errorf("the caller used %d, and its dependency %d, leaving %d", app.FuelUsed(), base.FuelUsed(), base.FuelLeft())
	}
	_, err := tryBump(t, app, 1500)
	if wantStop(t, err, runtime.CauseFuel, "`app`"); base.Stopped() {
		t.Fatal("a caller that ran dry stopped its dependency")
	}

	must.Do(app.Swap(t.Context(), app.Package()))
	_, err = tryBump(t, app, 5000)
	wantStop(t, err, runtime.CauseFuel, "mod `app` ran out of fuel in a call to mod `base`")
}

// A fuse is a context that ends once it has been looked at often enough.
type fuse struct {
	context.Context
	looks int
}

func (f *fuse) Err() error {
	if f.looks--; f.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestAContextThatEndsInADependency(t *testing.T) {
	g := newGame(t, func(l *runtime.Limits) { l.Fuel = runtime.PerCall(1 << 40) })
	base, app := g.pair(build(world(giveTally, tallyWIT), bodies{"add": countDown}), driver)
	_, err := app.Call(&fuse{t.Context(), 10}, "bump", abi.UintValue(schema.U32, 0))
	if err == nil || !base.Stopped() || !app.Stopped() {
		t.Fatalf("got %v, but both mods should stop", err)
	}
}

func TestADependencyThatStops(t *testing.T) {
	g := newGame(t)
	g.add("later", driver, needs("base = '1'"))
	g.add("other", plain, needs("base = '1'"))
	g.add("app", driver, needs("base = '1'"))
	g.add("base", build(world(giveTally, tallyWIT), nil))
	mods, _ := g.start(g.load().Packages)
	running := slices.Collect(mods.Running())
	_, err := tryBump(t, running[0], 1)
	wantStop(t, err, runtime.CauseError, "mod `app` called an import", "mod `base` trapped")

	// The others are held, with their state, until it runs again.
	for _, m := range running[1:] {
		if _, err := tryBump(t, m, 1); !errors.Is(err, runtime.ErrHeld) || m.Stopped() {
			t.Errorf("mod %s: got %v", m.ID(), err)
		}
	}
	for m := range mods.Running() {
		t.Errorf("mod %s is running", m.ID())
	}
	base, _ := mods.Get("base")
	g.add("base", tally)
	must.Do(base.Swap(t.Context(), g.load().Packages[0]))
	wantBump(t, running[1], 2, 2)
	wantBump(t, running[2], 1, 1)
}

func TestAFreshPoolRefusesAModThatCallsOthers(t *testing.T) {
	g := newGame(t)
	_, app := g.pair(tally, driver)
	_, err := fresh.NewPool(t.Context(), g.Host, app.Package(), start, nil)
	if !errors.Is(err, runtime.RefusedPolicy) || !strings.Contains(err.Error(), "calls `base`") {
		t.Errorf("got %v", err)
	}
}

func start(ctx context.Context, h *runtime.Host[struct{}], pkg *runtime.Package, _ func(*runtime.Mod) struct{}) (mod, error) {
	return h.Start(ctx, pkg, nil)
}

func TestArgumentsThatTheDependencyCannotHold(t *testing.T) {
	for typ, most := range map[string]uint64{"string": 10_000 - 256, "option<list<u64>>": (10_000 - 256) / 8, "list<string>": (10_000 - 256) / (8 + 256)} {
		text := "package lib:count@1.0.0 { interface tally { take: func(v: " + typ + ") -> u32; } }"
		pass := code()
		if strings.HasPrefix(typ, "option") {
			pass.I32Const(1)
		}
		g := newGame(t, func(l *runtime.Limits) { l.Fuel = runtime.PerCall(40_000) })
		base, app := g.pair(build(world(giveTally, text), bodies{"take": code().I32Const(7)}),
			build(world(takeTally+bump, text), bodies{"bump": pass.I32Const(0).LocalGet(0).Call(0)}))
		wantBump(t, app, most, 7)
		_, err := tryBump(t, app, most+1)
		if wantStop(t, err, runtime.CauseError, "too large for its dependency `base`"); base.Stopped() {
			t.Errorf("a %s stopped the dependency", typ)
		}
	}
}

func TestSwappingAndRestoringADependency(t *testing.T) {
	g := newGame(t)
	base, app := g.pair(tally, driver)
	wantBump(t, app, 2, 2)
	var saved inner.State[runtime.ModError]
	must.Do(inner.Of(base).Capture(&saved))
	wantBump(t, app, 2, 4)
	must.Do(inner.Of(base).Rewind(&saved))
	wantBump(t, app, 1, 3)

	swap := func(version, funcs string) {
		text := "package lib:count@" + version + " { interface tally {" + funcs + "} }"
		g.add("base@"+version, build(world("export lib:count/tally@"+version+";", text), bodies{"add": code().I32Const(9)}))
		must.Do(base.Swap(t.Context(), g.load().Packages[0]))
	}
	swap("1.1.0", "first: func(); add: func(n: u32) -> u32;")
	wantBump(t, app, 1, 9)
	swap("1.2.0", "add: func(n: u32) -> s32;")
	_, err := tryBump(t, app, 1)
	if wantStop(t, err, runtime.CauseError, "`app`", "`base` was swapped"); base.Stopped() {
		t.Error("the dependency stopped")
	}
}

func TestLiveReloading(t *testing.T) {
	g := newGame(t)
	g.add("base", tally)
	g.add("app", driver, needs("base = '1'"))
	g.zip(newGame(t).add("zipped", plain), "zipped.pfxmod")
	set, _ := g.start(g.load().Packages)
	mods := live.Follow(g.Host, set, g.dir, start, nil)
	reload := func(want ...live.Kind) {
		t.Helper()
		must.Do(mods.Changed(t.Context(), g.dir))
		mods.Tick(t.Context())
		if events := mods.TakeEvents(); !slices.EqualFunc(events, want, func(e live.Event, k live.Kind) bool { return e.Kind == k }) {
			t.Fatalf("got %v", events)
		}
	}
	put(filepath.Join(g.dir, "zipped", "data", "scores"), "")
	g.add("base@1.0.1", build(world(giveTally, tallyWIT), bodies{"add": code().I32Const(9)}))
	g.add("app@1.0.1", driver, needs("base = '1'"))
	reload(live.Swapped, live.Swapped)
	app, _ := mods.Get("app")
	wantBump(t, app, 1, 9)
	g.add("app", driver, needs("base = '2'"))
	reload(live.Refused)
	wantBump(t, app, 1, 9)
}

func TestWhatMayBeImported(t *testing.T) {
	counting := func(items string) string { return "package lib:count@1.0.0 { interface tally {" + items + "} }" }
	both := func(items string) [2][]byte {
		return [2][]byte{build(world(giveTally, counting(items)), nil), build(world(takeTally+bump, counting(items)), nil)}
	}
	wanting := func(items string) [2][]byte {
		return [2][]byte{tally, build(world(takeTally+bump, counting(items)), nil)}
	}
	doubling := []byte("type t0 = u8;")
	for i := range 12 {
		doubling = fmt.Appendf(doubling, "type t%d = tuple<t%d, t%[2]d>;", i+1, i)
	}
	for _, c := range []struct {
		name        string
		mods        [2][]byte
		needs, want string
	}{
		{"undeclared", [2][]byte{tally, driver}, "", "mod `base` exports it, so put `base = \"^1.0.0\"` in `[dependencies]`"},
		{"from one that is absent", [2][]byte{plain, driver}, "gone = { optional = true }", "cannot import from `gone`"},
		{"from two", [2][]byte{tally, driver}, "base = '1'\nspare = '1'", "both `base` and `spare` export"},
		{"another major version", [2][]byte{build(world("export lib:count/tally@2.0.0;", strings.Replace(tallyWIT, "1.0.0", "2.0.0", 1)), nil), driver},
			"base = '1'", "`base` has `lib:count/tally@2.0.0`"},
		{"a missing function", wanting("sub: func();"), "base = '1'", "#sub`, which version 1.0.0 of `base` does not export"},
		{"the wrong type", wanting("add: func(n: u64) -> u32;"), "base = '1'", "type: app imports `lib:count/tally@1.0.0#add` with the wrong type"},
		{"resources", both("resource r; make: func() -> r;"), "base = '1'", "`lib:count/tally@1.0.0` from `base`, but that interface has resources"},
		{"a huge type", both(string(doubling) + "f: func(v: t12);"), "base = '1'", "too intricate"},
		{"a deep element", both("f: func() -> list<tuple<tuple<tuple<tuple<u8>>>>>;"), "base = '1'", "too intricate"},
		{"what only the game may call", [2][]byte{build(world("export the:game/events@0.1.0;"+bump, gameWIT), nil), build(world("import the:game/events@0.1.0;"+bump, gameWIT), nil)},
			"base = '1'", "imports `the:game/events@0.1.0`, which the game's"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGame(t)
			g.add("base", c.mods[0])
			order := "base"
			if strings.Contains(c.needs, "spare") {
				g.add("spare", tally)
				order += " spare"
			}
			g.add("app", c.mods[1], needs(c.needs))
			wantLoaded(t, g.load(), order, c.want)
		})
	}
}

func TestADependencyCannotStandInForTheGame(t *testing.T) {
	_, app := newGame(t).pair(build(world(giveTally+"export the:game/dice@0.1.0;", tallyWIT, gameWIT), bodies{"roll": code().I32Const(6)}),
		build(world("import the:game/dice@0.1.0;"+bump, gameWIT), bodies{"bump": code().Call(0)}))
	wantBump(t, app, 0, 4)
}

func TestAFrameworkThatPlaysMustPlayInFull(t *testing.T) {
	g := newGame(t)
	g.add("both", build(world(giveTally+bump, tallyWIT), nil))
	g.add("half", build(world(giveTally+"export the:game/events@0.1.0;", tallyWIT, gameWIT), nil))
	loaded := g.load()
	if wantLoaded(t, loaded, "both", "half does not export `bump`"); loaded.Packages[0].Passive() {
		t.Error("a mod that exports the game's world is passive")
	}
}

func TestTheLongestChain(t *testing.T) {
	g := newGame(t)
	relay := build(world(takeTally+giveTally+bump, tallyWIT), bodies{"add": forward, "bump": forward})
	g.add("0", tally)
	for i := range inner.MaxNesting + 1 {
		g.add(fmt.Sprint(i+1), relay, needs(fmt.Sprint(i, " = '1'")))
	}
	loaded := g.load()
	wantLoaded(t, loaded, "0 1 2 3 4 5 6 7 8", "9 calls through a chain of 9")
	mods, _ := g.start(loaded.Packages)
	last, _ := mods.Get("8")
	wantBump(t, last, 5, 5)
}

func TestLinkedModsShareAGoroutine(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(4))
	g := newGame(t)
	slowCount := code().Raw(countDown.Bytes()).Op(wasm.OpDrop).I32Const(1).LocalSet(0).Raw(sum.Bytes())
	g.add("base", build(world(giveTally, tallyWIT), bodies{"add": slowCount}))
	for i := range 8 {
		g.add(fmt.Sprint(i), driver, needs("base = '1'"))
	}
	mods, _ := g.start(g.load().Packages)
	turn := func(m mod) (uint64, error) {
		goruntime.Gosched()
		return tryBump(t, m, 100_000)
	}
	var want uint64
	for range 10 {
		for _, r := range append(parallel.Call(mods, turn), parallel.CallGrouped(mods, mod.ID, turn)...) {
			if want++; r.Value != want || r.Err != nil {
				t.Fatalf("mod %s got %d, %v; want %d", r.Mod.ID(), r.Value, r.Err, want)
			}
		}
	}
}

func TestACallBetweenModsAllocatesNothing(t *testing.T) {
	allocations := func(component []byte) float64 {
		_, app := newGame(t).pair(tally, component)
		one := abi.UintValue(schema.U32, 1)
		return testing.AllocsPerRun(100, func() { must.Get(app.Call(t.Context(), "bump", one)) })
	}
	if alone, linked := allocations(plain), allocations(driver); linked != alone {
		t.Errorf("the game's call allocates %v times, and %v if the mod calls another", alone, linked)
	}
}

func TestABuggyCallerCostsOnlyItself(t *testing.T) {
	g := newGame(t)
	// The library divides 100 by its argument, and the steady mod adds up what it is told.
	g.add("base", build(world(giveTally, tallyWIT), bodies{"add": code().I32Const(100).LocalGet(0).Op(wasm.OpI32DivU)}))
	g.add("buggy", driver, needs("base = '1'"))
	g.add("steady", build(world(takeTally+bump, tallyWIT), bodies{"bump": code().Raw(forward.Bytes()).LocalSet(0).Raw(sum.Bytes())}), needs("base = '1'"))
	mods, _ := g.start(g.load().Packages)
	supervisor := faults.Supervise(mods, faults.Restart())
	var total uint64
	for range 15 {
		for m := range mods.Running() {
			if m.ID() == "buggy" {
				_, _ = tryBump(t, m, 0)
			} else {
				total = must.Get(tryBump(t, m, 100))
			}
		}
		for _, e := range supervisor.Tick(t.Context()) {
			if e.Err.ID == "steady" || e.Err.ID == "base" && (e.Faults != 0 || e.Action != faults.Restarted) {
				t.Errorf("%v, with %d faults", e, e.Faults)
			}
		}
	}
	if buggy, _ := mods.Get("buggy"); !buggy.Stopped() || total != 5 {
		t.Errorf("the steady mod ran %d times in the five ticks after the tenth fault", total)
	}
}

func TestARestartWaitsForTheDependency(t *testing.T) {
	g := newGame(t)
	g.add("base", build(world(giveTally+bump, tallyWIT), bodies{"add": sum}))
	g.add("app", build(world(takeTally+bump, tallyWIT), bodies{"start": code().I32Const(1).Call(0).Op(wasm.OpDrop)}), needs("base = '1'"))
	mods, _ := g.start(g.load().Packages)
	supervisor := faults.Supervise(mods, faults.Policy{Faults: 2})
	base, _ := mods.Get("base")
	app, _ := mods.Get("app")
	tick := func(want string, crash ...mod) {
		t.Helper()
		for _, m := range crash {
			_, _ = tryBump(t, m, 0)
		}
		var got []string
		for _, e := range supervisor.Tick(t.Context()) {
			got = append(got, e.Err.ID+" "+string(e.Action))
		}
		if strings.Join(got, ", ") != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	tick("base restarted", base)
	tick("base disabled, app waiting", app, base)
	tick("")
	must.Do(base.Swap(t.Context(), base.Package()))
	tick("app restarted")
}
