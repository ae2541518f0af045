package runtime_test

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A kept is a running keeper that has counted to 7, and its host.
type kept struct {
	*play.Mod[*dice]
	t    *testing.T
	host *runtime.Host[*dice]
}

func startKeeper(t *testing.T, fuel runtime.Fuel, b keeper.Build) *kept {
	t.Helper()
	limits := logging()
	limits.Fuel = fuel
	k := &kept{t: t, host: playHost(t, limits)}
	k.Mod = must.Get(play.Start(t.Context(), k.host, k.load(b), newDice))
	k.bump(7)
	return k
}

func (k *kept) load(b keeper.Build) *runtime.Package {
	k.t.Helper()
	return must.Get(k.host.Load(manifest("keeper"), b.Component()))
}

func (k *kept) bump(by uint32) uint32 {
	k.t.Helper()
	return must.Get(k.CallBump(k.t.Context(), by))
}

var smallBudget = runtime.PerCall(10_000)

func wantSwap(t *testing.T, m *runtime.Mod, pkg *runtime.Package) {
	t.Helper()
	if err := m.Swap(t.Context(), pkg); err != nil || m.Stopped() || m.Err() != nil || m.Package() != pkg {
		t.Fatalf("the swap gave %v, and the mod has %v", err, m.Err())
	}
}

func TestSwapKeepsTheGamesState(t *testing.T) {
	k := startKeeper(t, smallBudget, keeper.Build{})
	must.Get(k.CallRoll(t.Context()))
	old := k.Package()
	wantSwap(t, k.Mod.Mod, k.load(keeper.Build{Step: 10}))
	old.Close()
	wantEqual(t, "the count", k.bump(1), 10)
	wantEqual(t, "the second roll", must.Get(k.CallRoll(t.Context())), 102)
}

func TestSwapThatFailsToStartStops(t *testing.T) {
	k := startKeeper(t, smallBudget, keeper.Build{})
	good := k.Package()
	for range 2 { // running, and then stopped
		stop := stopOf(t, k.Swap(t.Context(), k.load(keeper.Build{Fault: keeper.StartTraps})), runtime.CauseTrap)
		if !k.Stopped() || !errors.Is(k.Err(), stop) {
			t.Errorf("the mod has %v", k.Err())
		}
	}
	wantSwap(t, k.Mod.Mod, good)
	wantEqual(t, "the count", k.bump(1), 1)
}

func TestSwapRefusals(t *testing.T) {
	k := startKeeper(t, smallBudget, keeper.Build{})
	closed := k.load(keeper.Build{})
	closed.Close()
	for words, pkg := range map[string]*runtime.Package{
		"keeps the id": must.Get(k.host.Load(manifest("other"), play.Counter)),
		"another host": startKeeper(t, smallBudget, keeper.Build{}).Package(),
		"is closed":    closed,
		"no package":   nil,
	} {
		wantWords(t, k.Swap(t.Context(), pkg), words)
		_, err := k.Reload(t.Context(), pkg)
		wantWords(t, err, words)
	}
	wantEqual(t, "the count", k.bump(0), 7)
}

func TestReloadOutcomes(t *testing.T) {
	const fresh = "restarted clean: "
	for _, c := range []struct {
		from, to keeper.Build
		outcome  runtime.Outcome
		words    string
	}{
		{keeper.Build{}, keeper.Build{}, runtime.Kept, "kept its state (4 bytes through save and restore)"},
		{keeper.Build{Restore: keeper.Absent}, keeper.Build{Save: keeper.Mistyped}, runtime.Kept, "kept its state (4 bytes through save and restore)"},
		{keeper.Build{Save: keeper.Absent}, keeper.Build{}, runtime.FreshNoSave, fresh + "the old module exports no `save`"},
		{keeper.Build{}, keeper.Build{Restore: keeper.Absent}, runtime.FreshNoRestore, fresh + "the new module exports no `restore`"},
		{keeper.Build{Save: keeper.Mistyped}, keeper.Build{}, runtime.FreshMismatch, fresh + "the old module's `save` is not `save: func() -> list<u8>`"},
		{keeper.Build{}, keeper.Build{Restore: keeper.Mistyped}, runtime.FreshMismatch, fresh + "the new module's `restore` is not `restore: func(state: list<u8>)`"},
		{keeper.Build{Fault: keeper.SaveTraps}, keeper.Build{}, runtime.FreshSaveFailed, fresh + "in `save`, the old module trapped (unreachable)"},
	} {
		k := startKeeper(t, smallBudget, c.from)
		c.to.Step = 10
		swapped := must.Get(k.Reload(t.Context(), k.load(c.to)))
		wantEqual(t, "the outcome", swapped.Outcome, c.outcome)
		wantEqual(t, "its words", swapped.String(), c.words)
		want := uint32(10)
		if c.outcome == runtime.Kept {
			want += 7
		}
		wantEqual(t, c.words+": the count", k.bump(1), want)
	}
}

func TestFailingRestoreStopsAndAFixedBuildStarts(t *testing.T) {
	for fault, cause := range map[keeper.Fault]runtime.Cause{keeper.RestoreTraps: runtime.CauseTrap, keeper.RestoreLoops: runtime.CauseFuel} {
		k := startKeeper(t, smallBudget, keeper.Build{})
		_, err := k.Reload(t.Context(), k.load(keeper.Build{Fault: fault}))
		wantStop(t, err, cause)
		wantStop(t, k.Err(), cause)

		swapped := must.Get(k.Reload(t.Context(), k.load(keeper.Build{})))
		wantEqual(t, "the outcome", swapped.Outcome, runtime.FreshStopped)
		wantEqual(t, "its words", swapped.String(), "restarted clean: the old module was stopped, so there was nothing to save")
		wantEqual(t, "the count", k.bump(1), 1)
	}
}

func TestSavedStateOutlivesAnUpdate(t *testing.T) {
	state := must.Get(startKeeper(t, smallBudget, keeper.Build{}).Save(t.Context()))
	wantEqual(t, "the state", state, []byte{7, 0, 0, 0})

	later := startKeeper(t, smallBudget, keeper.Build{Step: 10})
	wantEqual(t, "restore's error", later.Restore(t.Context(), state), nil)
	wantEqual(t, "the count", later.bump(1), 17)

	wantStop(t, later.Restore(t.Context(), nil), runtime.CauseTrap)
	_, err := later.Save(t.Context())
	wantStop(t, err, runtime.CauseDisabled)
}

func TestSaveAndRestoreMayBeAbsent(t *testing.T) {
	for _, how := range []keeper.Export{keeper.Absent, keeper.Mistyped} {
		k := startKeeper(t, smallBudget, keeper.Build{Save: how, Restore: how})
		_, err := k.Save(t.Context())
		for _, err := range []error{err, k.Restore(t.Context(), nil)} {
			if !errors.Is(err, runtime.ErrAbsent) {
				t.Errorf("got %v, want ErrAbsent", err)
			}
		}
		wantEqual(t, "the count", k.bump(0), 7)
	}
}

func TestWorldMayDeclareSaveAndRestore(t *testing.T) {
	host := newHost[*dice](t, keeper.Build{}.World(), logging())
	game.AddToLinker(host.Linker(), func(d *dice) game.Host { return d })
	m := must.Get(host.Start(t.Context(), must.Get(host.Load(manifest("keeper"), keeper.Build{}.Component())), newDice))
	must.Get(m.Call(t.Context(), "bump", u32(7)))
	wantEqual(t, "the outcome", must.Get(m.Reload(t.Context(), m.Package())).Outcome, runtime.Kept)
	wantEqual(t, "the state", must.Get(m.Call(t.Context(), "save")).Bytes(), []byte{7, 0, 0, 0})
}

func TestHookSeesAReload(t *testing.T) {
	k := startKeeper(t, smallBudget, keeper.Build{})
	var seen []string
	wantEqual(t, "the error", k.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		seen = append(seen, x.Interface.Qualify(x.Func.Name))
		return next(args)
	}), nil)
	must.Get(k.Reload(t.Context(), k.Package()))
	wantEqual(t, "the count", k.bump(0), 7)
	wantEqual(t, "the calls", seen, []string{"save", "restore", "bump"})
}

func TestTicksFuelAcrossSaveAndReload(t *testing.T) {
	k := startKeeper(t, runtime.PerTick(1000), keeper.Build{})
	wantSwap(t, k.Mod.Mod, k.Package())
	afterStart := k.FuelLeft()
	must.Get(k.CallMix(t.Context(), 0, 0, uint32(afterStart-2)/5))
	spent := k.FuelLeft()

	state := must.Get(k.Save(t.Context()))
	if k.FuelUsed() <= spent {
		t.Fatalf("save used %d, which the %d left would have covered", k.FuelUsed(), spent)
	}
	wantEqual(t, "restore's error", k.Restore(t.Context(), state), nil)
	wantEqual(t, "the fuel after both", k.FuelLeft(), spent)

	k.Tick()
	must.Get(k.Save(t.Context()))
	wantEqual(t, "the fuel after a tick and a save", k.FuelLeft(), 1000)

	wantEqual(t, "the outcome", must.Get(k.Reload(t.Context(), k.Package())).Outcome, runtime.Kept)
	wantEqual(t, "the fuel after a reload", k.FuelLeft(), afterStart)
}

func TestSwapKeepsTheLogAndItsCount(t *testing.T) {
	s := newLab(t, func(l *runtime.Limits) { l.Log.LinesPerTick = 3 }).start("a")
	for _, word := range []string{"old", "new"} {
		must.Get(s.Call(t.Context(), "say", abi.StringValue(word), u32(2)))
		wantSwap(t, s.Mod, s.Package())
	}
	wantEqual(t, "the log", s.TakeLog(), []string{"old", "old", "new"})
	wantEqual(t, "the dropped lines", s.DroppedLines(), 1)
}

// onTerms is an extension that changes each package's limits.
type onTerms func(*runtime.Limits)

func (onTerms) Tables() []string { return nil }

func (change onTerms) Admit(c *runtime.Candidate) error {
	change(&c.Limits)
	return nil
}

func TestSwapTakesThePackagesLimits(t *testing.T) {
	l := newLab(t, nil)
	set := l.startAll("a")
	s, _ := set.Get("a")
	s.do("spin", 100)
	fingerprint, key := set.Fingerprint(), set.SyncKey()

	l.Use(onTerms(func(l *runtime.Limits) { l.Fuel, l.Depth = runtime.PerCall(100), 3 }))
	wantSwap(t, s.Mod, l.load("a"))
	if set.Fingerprint() != fingerprint || set.SyncKey() == key {
		t.Error("new limits should change the sync key alone")
	}
	s.fail(runtime.CauseFuel, "spin", 100)
	wantSwap(t, s.Mod, s.Package())
	s.fail(runtime.CauseDepth, "recurse", 4)
	wantSwap(t, s.Mod, s.Package())
	s.do("recurse", 3)

	wantSwap(t, s.Mod, must.Get(l.Load(append(manifest("a"), '\n'), l.component)))
	if set.Fingerprint() == fingerprint {
		t.Error("the set's fingerprint did not follow the swap")
	}
}

func TestSwapReleasesResourcesAndStalesHandles(t *testing.T) {
	const newJar, peek = labShelf + "#[constructor]jar", labShelf + "#[method]jar.peek"
	l := newLab(t, nil)
	jar := schema.FindInterface(l.API().Exports, labShelf).Resource("jar")
	s := l.start("a")
	for _, crash := range []bool{false, true} {
		s.do("hoard", 2)
		old := s.do(newJar, 5).Handle()
		if crash {
			s.fail(runtime.CauseTrap, "crash")
		}
		wantSwap(t, s.Mod, s.Package())
		wantEqual(t, "what was dropped", s.dropped, []uint64{1, 2})
		s.dropped = nil

		s.do(newJar, 6) // in the old one's place
		wantEqual(t, "the error of a stale drop", old.Drop(t.Context(), jar), nil)
		wantEqual(t, "the broken jars", s.do(labShelf+"#broken").Uint(), 0)
		_, err := s.Call(t.Context(), peek, abi.HandleValue(schema.Borrow(jar), old))
		wantStop(t, err, runtime.CauseError)
		wantSwap(t, s.Mod, s.Package())
	}
}

func TestDropThatFailsInASwapStops(t *testing.T) {
	l := newLab(t, nil)
	s, refusal := l.start("a"), errors.New("no")
	l.Linker().Drop(l.token, func(context.Context, *subject, uint64) error { return refusal })
	s.do("hoard", 1)
	if err := s.Swap(t.Context(), s.Package()); !errors.Is(err, refusal) || !s.Stopped() {
		t.Errorf("got %v", err)
	}
}

func TestBusyModIsNotSwapped(t *testing.T) {
	s := newLab(t, nil).start("a")
	s.do("bump", 7)
	s.poke = func(ctx context.Context, _ uint64) (uint64, error) {
		_, reloadErr := s.Reload(ctx, s.Package())
		_, saveErr := s.Save(ctx)
		for _, err := range []error{s.Swap(ctx, s.Package()), reloadErr, saveErr, s.Restore(ctx, nil)} {
			if !errors.Is(err, runtime.ErrBusy) {
				t.Errorf("got %v, want ErrBusy", err)
			}
		}
		return 0, nil
	}
	s.do("relay", 0)
	wantEqual(t, "the count", s.do("bump", 0).Uint(), 7)
}

func TestSwapTooDeepStopsNobody(t *testing.T) {
	l := newLab(t, nil)
	pkg := l.load("a")
	target := must.Get(l.startPackage(pkg))
	var relay func(ctx context.Context, depth uint64) (uint64, error)
	relay = func(ctx context.Context, depth uint64) (uint64, error) {
		if depth == 9 {
			if err := target.Swap(ctx, pkg); !errors.Is(err, runtime.ErrBusy) || target.Stopped() {
				t.Errorf("got %v, and the mod has %v", err, target.Err())
			}
			return depth, nil
		}
		next := must.Get(l.startPackage(pkg))
		next.poke = relay
		_, err := next.tryIn(ctx, "relay", depth+1)
		return 0, err
	}
	must.Get(relay(t.Context(), 0))
}

func TestCloseIsFinal(t *testing.T) {
	l := newLab(t, nil)
	running, failed, restarted, orphan := l.start("a"), l.start("b"), l.start("c"), l.start("d")
	for _, s := range []*subject{failed, restarted, orphan} {
		s.fail(runtime.CauseTrap, "crash")
	}
	for _, s := range []*subject{running, failed} {
		wantEqual(t, "Close's error", s.Close(), nil)
		wantWords(t, stopOf(t, s.Swap(t.Context(), s.Package()), runtime.CauseDisabled), "the game closed it")
	}
	wantStop(t, failed.Err(), runtime.CauseTrap)

	wantSwap(t, restarted.Mod, restarted.Package())
	wantEqual(t, "the host's error", l.Close(), nil)
	wantStop(t, restarted.Err(), runtime.CauseDisabled)
	if err := orphan.Swap(t.Context(), orphan.Package()); !errors.Is(err, runtime.ErrClosed) || !orphan.Stopped() {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

// TestSwapRacesClose is at its best under the race detector.
func TestSwapRacesClose(t *testing.T) {
	l := newLab(t, nil)
	pkgs := []*runtime.Package{l.load("a"), l.load("a")}
	for round := range 200 {
		s := must.Get(l.startPackage(pkgs[0]))
		swaps := make(chan struct{}, 1)
		var group sync.WaitGroup
		for _, pkg := range pkgs {
			group.Go(func() {
				for !errors.Is(s.Swap(t.Context(), pkg), runtime.CauseDisabled) {
					_, _ = s.try([]string{"crash", "extra"}[round%2]) // any answer will do
					select {
					case swaps <- struct{}{}:
					default:
					}
					goruntime.Gosched() // js/wasm preempts nothing
				}
			})
		}
		for range round % 4 {
			<-swaps
			if s.Err(); !s.Has(0) || !slices.Contains(pkgs, s.Package()) { //nolint:errcheck // it is read for the race detector
				t.Error("the mod lost its package")
			}
		}
		wantEqual(t, "Close's error", s.Close(), nil)
		group.Wait()
		if !s.Stopped() {
			t.Fatal("a swap undid Close")
		}
	}
}

func TestSetChangesDuringALoop(t *testing.T) {
	l := newLab(t, nil)
	set := l.startAll("a", "b", "c", "d")
	b, _ := set.Get("b")
	b.do("hoard", 1)
	var seen []string
	for s := range set.All() {
		if seen = append(seen, s.ID()); s.ID() == "a" {
			wantEqual(t, "the errors", errors.Join(set.Remove("a"), set.Remove("b"), set.Remove("nobody"), set.Add(l.start("e")), set.Insert(0, l.start("b"))), nil)
		}
	}
	wantEqual(t, "what the loop saw", seen, []string{"a", "c", "d"})
	wantEqual(t, "what b dropped", b.dropped, []uint64{1})
	wantEqual(t, "the sync key", set.SyncKey(), l.startAll("b", "c", "d", "e").SyncKey())

	wantWords(t, set.Add(l.start("c")), "in the set already")
	wantWords(t, set.Insert(5, l.start("f")), "place 5")
	if _, ok := set.Get("a"); ok || set.Len() != 4 {
		t.Errorf("the set has %d mods", set.Len())
	}
}
