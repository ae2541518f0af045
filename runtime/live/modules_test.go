package live_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
)

// oneModule returns a game whose module, brain, has counted to 1.
func oneModule(t *testing.T, changes ...func(*runtime.Limits)) *rig {
	t.Helper()
	r := newRig(t, changes...).write("brain.wasm", step(1)).open("brain.wasm")
	r.wantEvents("brain started")
	r.wantBump("brain", 1)
	return r
}

func wantNotice(t *testing.T, e live.Event, level slog.Level, start string) {
	t.Helper()
	if line := e.String(); e.Level() != level || !strings.HasPrefix(line, start) || strings.Contains(line, "\n") {
		t.Errorf("got %v %q, want %v and one line that starts %q", e.Level(), line, level, start)
	}
}

func wantClosed(t *testing.T, r *rig, pkg *runtime.Package) {
	t.Helper()
	if _, err := play.Start(t.Context(), r.host, pkg, newDice); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("got %v, want the package to be closed", err)
	}
}

func TestModulesLoadFromFilesInOrder(t *testing.T) {
	r := newRig(t).write("z.wasm", step(1)).write("out/a.wasm", brain(0)).open("z.wasm", "out/a.wasm")
	wantNotice(t, r.wantEvents("z started", "a started")[0], slog.LevelInfo, "module `z` started at tick 0")
	r.wantRunning("z", "a")
	wantEqual(t, "the files", r.Files(), []string{r.path("z.wasm"), r.path("out/a.wasm")})
}

func TestSwapWaitsForTheTick(t *testing.T) {
	r := oneModule(t)
	m, old := r.mod("brain"), r.mod("brain").Package()
	r.tick()
	r.swap("brain", step(10))
	r.wantBump("brain", 2)
	r.wantEvents()

	e := r.tick("brain swapped")[0]
	wantNotice(t, e, slog.LevelInfo, "module `brain` swapped at tick 2 and kept its state (4 bytes through save and restore)")
	wantEqual(t, "the tick", e.Tick, 2)
	r.wantBump("brain", 12)
	if r.mod("brain") != m {
		t.Error("the mod and the game's state were replaced")
	}
	wantClosed(t, r, old)
}

func TestRustModuleKeepsItsState(t *testing.T) {
	r := newRig(t).write("brain.wasm", brain(0)).open("brain.wasm")
	r.wantBump("brain", 1)
	r.write("brain.wasm", brain(1)).changed("brain.wasm")
	r.tick("brain started", "brain swapped")
	r.wantBump("brain", 2)
}

func TestOnlyTheLatestBuildIsSwapped(t *testing.T) {
	r := oneModule(t)
	r.swap("brain", step(10))
	r.swap("brain", step(100))
	r.swap("brain", []byte("rubbish"))
	r.tick("brain refused", "brain swapped")
	r.wantBump("brain", 101)
}

func TestSameBytesAreNotSwapped(t *testing.T) {
	r := oneModule(t)
	r.swap("brain", step(1))
	r.changed("brain.wasm")
	r.changed("another.wasm")
	r.tick()

	r.swap("brain", step(10))
	r.swap("brain", step(1))
	r.tick()
	r.wantBump("brain", 2)
}

func TestCleanRestartHasItsNotice(t *testing.T) {
	r := oneModule(t)
	r.swap("brain", keeper.Build{Restore: keeper.Absent}.Component())
	wantNotice(t, r.tick("brain swapped")[0], slog.LevelWarn, "module `brain` swapped at tick 1 and restarted clean: the new module exports no `restore`")
	r.wantBump("brain", 1)
}

func TestFailingModuleLeavesTheOthers(t *testing.T) {
	r := newRig(t).write("a.wasm", keeper.Build{Fault: keeper.BumpTraps}.Component()).write("b.wasm", step(1)).open("a.wasm", "b.wasm")
	r.tick("a started", "b started")
	for m := range r.Running() {
		if _, err := m.CallBump(t.Context(), 1); (err != nil) != (m.ID() == "a") {
			t.Errorf("%s: %v", m.ID(), err)
		}
	}
	e := r.tick("a failed")[0]
	wantNotice(t, e, slog.LevelError, "module `a` failed at tick 1: it trapped")
	if !errors.Is(e.Err, runtime.CauseTrap) {
		t.Errorf("the event has %v", e.Err)
	}
	r.changed("a.wasm")
	r.tick()
	r.wantRunning("b")
	r.wantBump("b", 2)

	r.swap("a", step(1))
	wantEqual(t, "the outcome", r.tick("a swapped")[0].Swapped.Outcome, runtime.FreshStopped)
	r.wantRunning("a", "b")
}

func TestFailingRestoreStopsUntilAFixedBuild(t *testing.T) {
	r := oneModule(t)
	for _, fault := range []keeper.Fault{keeper.RestoreTraps, keeper.StartTraps} {
		r.swap("brain", keeper.Build{Fault: fault}.Component())
		r.tick("brain failed")
		r.tick()
		r.wantRunning()
	}
	r.swap("brain", step(10))
	r.tick("brain swapped")
	r.wantBump("brain", 10)
}

func TestBadBuildLeavesTheRunningOne(t *testing.T) {
	r := oneModule(t)
	r.write("brain.wasm", keeper.Module).changed("brain.wasm")
	e := r.tick("brain refused")[0]
	wantNotice(t, e, slog.LevelError, "module `brain` was refused at tick 1: it is a core module")
	if !errors.Is(e.Err, runtime.RefusedCoreModule) {
		t.Errorf("the event has %v", e.Err)
	}
	r.changed("brain.wasm")
	r.tick()

	r.remove("brain.wasm")
	r.changed("brain.wasm")
	r.tick("brain missing")
	r.write("brain.wasm/inside", nil).changed("brain.wasm")
	wantNotice(t, r.tick("brain refused")[0], slog.LevelError, "module `brain` was refused at tick 4: it cannot be read")
	r.wantBump("brain", 2)
}

func TestModulesThatWereOffStartInTheirPlace(t *testing.T) {
	r := newRig(t).write("d.wasm", step(1)).write("b.wasm", nil).write("a.wasm", keeper.Build{Fault: keeper.StartTraps}.Component())
	r.open("c.wasm", "b.wasm", "d.wasm", "a.wasm")
	e := r.wantEvents("b refused", "c missing", "d started", "a failed")[1]
	wantNotice(t, e, slog.LevelWarn, "module `c` is missing at tick 0: there is no "+filepath.ToSlash(r.path("c.wasm")))
	r.wantRunning("d")

	r.swap("extra", step(1))
	for _, name := range []string{"c.wasm", "a.wasm", "b.wasm"} {
		r.write(name, step(1)).changed(name)
	}
	r.tick("c started", "b started", "a started", "extra started")
	r.wantRunning("c", "b", "d", "a", "extra")
}

func TestTickRefillsAfterTheSwap(t *testing.T) {
	r := oneModule(t, func(l *runtime.Limits) { l.Fuel = runtime.PerTick(1000) })
	r.swap("brain", step(10))
	r.tick("brain swapped")
	wantEqual(t, "the fuel", r.mod("brain").FuelLeft(), 1000)
}

func TestBusyModuleIsSwappedLater(t *testing.T) {
	r := oneModule(t)
	r.swap("brain", step(10))
	r.mod("brain").Game.onRoll = func() { r.tick() }
	must.Get(r.mod("brain").CallRoll(t.Context()))
	r.tick("brain swapped")
	r.wantBump("brain", 11)
}

func TestClosedModuleStaysClosed(t *testing.T) {
	r := oneModule(t)
	check(t, r.mod("brain").Close())
	r.tick()
	r.swap("brain", step(10))
	wantNotice(t, r.tick("brain failed")[0], slog.LevelError, "module `brain` failed at tick 2: it is disabled: the game closed it")
	r.wantRunning()
}

func TestClose(t *testing.T) {
	r := oneModule(t)
	check(t, r.Watch())
	r.swap("brain", step(10))
	check(t, r.Close())
	wantClosed(t, r, r.mod("brain").Package())
	if r.Swap(t.Context(), "brain", step(2)) == nil {
		t.Error("a build was queued after Close")
	}
	r.tick()
	r.wantRunning()
}

func TestEventsThatNobodyTakesAreBounded(t *testing.T) {
	r := oneModule(t)
	for range 1100 {
		r.swap("brain", nil)
		r.Tick(t.Context())
	}
	events := r.TakeEvents()
	wantEqual(t, "the count", len(events), 1024)
	wantEqual(t, "the last", events[1023].Tick, 1100)
}

func TestOpenReportsTheGamesMistakes(t *testing.T) {
	r := newRig(t).write("a.wasm", step(1))
	file := live.File{ID: "a", Path: r.path("a.wasm")}
	unlinked := must.Get(runtime.NewHost[*dice](play.API, runtime.DefaultLimits()))
	defer unlinked.Close()
	wrong := func(context.Context, *runtime.Host[*dice], *runtime.Package, func(*runtime.Mod) *dice) (*play.Mod[*dice], error) {
		return nil, errors.New("other bindings")
	}
	want := func(_ *live.Modules[*play.Mod[*dice]], err error) string { return fmt.Sprint(err) }
	for words, got := range map[string]string{
		"has not registered": want(live.Open(t.Context(), unlinked, []live.File{file}, play.Start, newDice)),
		"the same id":        want(live.Open(t.Context(), r.host, []live.File{file, file}, play.Start, newDice)),
		"other bindings":     want(live.Open(t.Context(), r.host, []live.File{file}, wrong, newDice)),
	} {
		if !strings.Contains(got, words) {
			t.Errorf("got %s, want an error that says %q", got, words)
		}
	}
}

func TestFollowMatchesAFreshStart(t *testing.T) {
	r := newRig(t).writeMod("mods/b", "b", step(1)).writeMod("mods/c", "c", step(1)).writeMod("mods/d", "d", step(1)).follow()
	r.wantBump("b", 1)
	removed := r.mod("c")
	r.writeMod("mods/a", "a", step(1)).writeMod("mods/b", "b", step(10)).remove("mods/c")
	r.write("mods/notes.txt", nil).write("mods/.hidden/mod.toml", nil).write("mods/bad\u202e/x", nil).changed("mods")
	events := r.tick("bad\u202e refused", "c removed", "a started", "b swapped")
	wantNotice(t, events[0], slog.LevelError, "mod `bad\\u202e` was refused at tick 1: it has no `mod.toml`")
	wantNotice(t, events[1], slog.LevelInfo, "mod `c` was removed at tick 1; that released 64 KiB of memory")
	r.wantBump("b", 11)
	if !removed.Stopped() {
		t.Error("the removed mod runs")
	}
	wantClosed(t, r, removed.Package())

	fresh, _ := play.StartAll(t.Context(), r.host, must.Get(r.host.LoadDir(r.path("mods"))).Packages, newDice)
	wantEqual(t, "the sync key", r.SyncKey(), fresh.SyncKey())
}

func TestFollowLeavesModsFromElsewhere(t *testing.T) {
	r := newRig(t).follow()
	check(t, r.Add(must.Get(play.Start(t.Context(), r.host, must.Get(live.LoadModule(t.Context(), r.host, "own", step(1))), newDice))))
	r.write("mods/own/x", nil).changed("mods")
	r.tick("own refused")
	r.remove("mods")
	r.changed("mods")
	r.tick()
	r.wantRunning("own")
}

// A veto is an extension that refuses every mod while it is set.
type veto struct{ set bool }

func (*veto) Tables() []string { return nil }

func (v *veto) Admit(*runtime.Candidate) error {
	if v.set {
		return errors.New("is not welcome")
	}
	return nil
}

func TestExtensionsStillApply(t *testing.T) {
	r := newRig(t).writeMod("mods/a", "a", step(1)).follow()
	v := &veto{set: true}
	r.host.Use(v)
	r.writeMod("mods/a", "a", step(10)).changed("mods/a/mod.wasm")
	r.swap("b", step(1))
	for _, e := range r.tick("b refused", "a refused") {
		if !errors.Is(e.Err, runtime.RefusedPolicy) {
			t.Error(e)
		}
	}
	v.set = false
	r.changed("mods/a")
	r.tick("a swapped")
}
