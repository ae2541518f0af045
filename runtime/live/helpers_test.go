package live_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
)

// A dice is the game's state for one module.
type dice struct {
	rolls  uint64
	onRoll func()
}

func (d *dice) Seed(context.Context) (uint64, error) {
	if d.onRoll != nil {
		d.onRoll()
	}
	d.rolls++
	return d.rolls, nil
}

func newDice(*runtime.Mod) *dice { return &dice{} }

func newHost(tb testing.TB, changes ...func(*runtime.Limits)) *runtime.Host[*dice] {
	tb.Helper()
	limits := runtime.DefaultLimits()
	limits.Log = runtime.DefaultLogLimits()
	for _, change := range changes {
		change(&limits)
	}
	host := must.Get(runtime.NewHost[*dice](play.API, limits))
	game.AddToLinker(host.Linker(), func(d *dice) game.Host { return d })
	tb.Cleanup(func() { check(tb, host.Close()) })
	return host
}

// A rig is a game with its files in a folder of its own.
type rig struct {
	*live.Modules[*play.Mod[*dice]]
	tb   testing.TB
	host *runtime.Host[*dice]
	dir  string
}

func newRig(tb testing.TB, changes ...func(*runtime.Limits)) *rig {
	return &rig{tb: tb, dir: tb.TempDir(), host: newHost(tb, changes...)}
}

// open opens modules by their paths in the rig's folder.
func (r *rig) open(paths ...string) *rig {
	r.tb.Helper()
	var list []byte
	for _, path := range paths {
		list = fmt.Appendf(list, "%q,", path)
	}
	r.write("project.toml", fmt.Appendf(nil, "[authoring.pfx]\nmodules = [%s]\n", list))
	r.Modules = must.Get(live.Open(r.tb.Context(), r.host, must.Get(live.ReadProject(r.dir)), play.Start, newDice))
	r.tb.Cleanup(func() { check(r.tb, r.Close()) })
	return r
}

// follow starts what is in the mods folder, and follows it.
func (r *rig) follow() *rig {
	r.tb.Helper()
	set, _ := play.StartAll(r.tb.Context(), r.host, must.Get(r.host.LoadDir(r.path("mods"))).Packages, newDice)
	r.Modules = live.Follow(r.host, set, r.path("mods"), play.Start, newDice)
	r.tb.Cleanup(func() { check(r.tb, r.Close()) })
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r *rig) write(name string, data []byte) *rig {
	r.tb.Helper()
	check(r.tb, os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
	check(r.tb, os.WriteFile(r.path(name), data, 0o666))
	return r
}

// writeMod writes a mod's two files in folder.
func (r *rig) writeMod(folder, id string, component []byte) *rig {
	r.tb.Helper()
	r.write(folder+"/mod.toml", fmt.Appendf(nil, "id = %q\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = \"mod.wasm\"\n", id))
	return r.write(folder+"/mod.wasm", component)
}

func (r *rig) rename(from, to string) {
	r.tb.Helper()
	check(r.tb, os.Rename(r.path(from), r.path(to)))
}

func (r *rig) remove(name string) {
	r.tb.Helper()
	check(r.tb, os.RemoveAll(r.path(name)))
}

func (r *rig) swap(id string, module []byte) {
	r.tb.Helper()
	check(r.tb, r.Swap(r.tb.Context(), id, module))
}

func (r *rig) changed(name string) {
	r.tb.Helper()
	check(r.tb, r.Changed(r.tb.Context(), r.path(name)))
}

func (r *rig) mod(id string) *play.Mod[*dice] {
	r.tb.Helper()
	m, ok := r.Get(id)
	if !ok {
		r.tb.Fatalf("there is no module %s", id)
	}
	return m
}

// wantBump adds one step to a module's count, and checks the sum.
func (r *rig) wantBump(id string, want uint32) {
	r.tb.Helper()
	wantEqual(r.tb, id+"'s count", must.Get(r.mod(id).CallBump(r.tb.Context(), 1)), want)
}

func (r *rig) wantRunning(want ...string) {
	r.tb.Helper()
	var ids []string
	for m := range r.Running() {
		ids = append(ids, m.ID())
	}
	wantEqual(r.tb, "the running modules", ids, want)
}

// wantEvents takes the events, and checks the id and kind of each.
func (r *rig) wantEvents(want ...string) []live.Event {
	r.tb.Helper()
	events := r.TakeEvents()
	var got []string
	for _, e := range events {
		got = append(got, e.ID+" "+string(e.Kind))
	}
	if !cmp.Equal(got, want) {
		r.tb.Fatalf("got the events %q, want %q", events, want)
	}
	return events
}

func (r *rig) tick(want ...string) []live.Event {
	r.tb.Helper()
	r.Tick(r.tb.Context())
	return r.wantEvents(want...)
}

// await ticks until an event comes. On a busy machine the watcher may look between
// any two of a test's writes, so it passes over complaints, but over nothing else.
func (r *rig) await(id string, kind live.Kind) live.Event {
	r.tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		r.Tick(r.tb.Context())
		var found *live.Event
		for _, e := range r.TakeEvents() {
			if e.ID == id && e.Kind == kind {
				found = &e
			} else if e.Kind != live.Refused && e.Kind != live.Missing {
				r.tb.Fatalf("while waiting for %s %s: %v", id, kind, e)
			}
		}
		if found != nil {
			return *found
		}
	}
	r.tb.Fatalf("%s %s never came", id, kind)
	panic("unreachable")
}

func step(n uint32) []byte { return keeper.Build{Step: n}.Component() }

// brain returns a build of the Rust module, whose bytes differ for each n.
func brain(n int) []byte {
	module := must.Get(os.ReadFile("testdata/brain.wasm"))
	if n == 0 {
		return module
	}
	// The engine would know a build that differs only in a custom section.
	return bytes.Replace(module, []byte("rolled "), fmt.Appendf(nil, "%07d", n), 1)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantEqual[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
