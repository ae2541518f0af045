package live_test

import (
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
)

// awaitKept waits for a swap that keeps the state, and checks the next count.
func (r *rig) awaitKept(id string, count uint32) {
	r.tb.Helper()
	wantEqual(r.tb, "the outcome", r.await(id, live.Swapped).Swapped.Outcome, runtime.Kept)
	r.wantBump(id, count)
}

func TestWatchModule(t *testing.T) {
	t.Parallel()
	const file = "target/wasm/release/brain.wasm"
	r := newRig(t).open(file)
	r.wantEvents("brain missing")
	r.swap("fileless", step(1))
	r.tick("fileless started")
	check(t, r.Watch())

	t.Log("its folders appear")
	r.write(file, step(1)).await("brain", live.Started)
	r.wantBump("brain", 1)

	t.Log("it is written in two halves")
	build := step(10)
	f := must.Get(os.Create(r.path(file)))
	must.Get(f.Write(build[:len(build)/2]))
	r.await("brain", live.Refused)
	r.wantBump("brain", 2)
	must.Get(f.Write(build[len(build)/2:]))
	check(t, f.Close())
	r.awaitKept("brain", 12)

	t.Log("it is replaced by a rename")
	r.write("new.wasm", step(100)).rename("new.wasm", file)
	r.awaitKept("brain", 112)

	t.Log("it is deleted and linked again, as cargo does")
	r.write("deps.wasm", step(1000)).remove(file)
	check(t, os.Link(r.path("deps.wasm"), r.path(file)))
	r.awaitKept("brain", 1112)

	t.Log("its folders are cleaned away")
	r.remove("target")
	r.await("brain", live.Missing)
	r.write(file, step(10_000)).awaitKept("brain", 11_112)
	r.write(file, step(100_000)).awaitKept("brain", 111_112)
}

func TestWatchSeesWhatChangedBeforeIt(t *testing.T) {
	t.Parallel()
	r := oneModule(t).write("brain.wasm", step(10))
	check(t, r.Watch())
	r.awaitKept("brain", 11)
}

func TestWatchFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t).follow()
	r.Grace = time.Hour
	check(t, r.Watch())

	t.Log("the mods folder appears")
	r.writeMod("mods/b", "b", step(1)).await("b", live.Started)
	r.wantBump("b", 1)

	t.Log("a mod is added, and one changes")
	r.writeMod("mods/a", "a", step(1)).await("a", live.Started)
	r.wantRunning("a", "b")
	r.write("mods/b/data/save", nil).write("mods/b/mod.wasm", step(10)).awaitKept("b", 11)

	t.Log("its folder is replaced, as pfxgen build does")
	r.writeMod("mods/.b.new", "b", step(100)).write("mods/.b.new/assets/deep/map", []byte("one"))
	r.rename("mods/b", "mods/.b.old")
	r.rename("mods/.b.old/data", "mods/.b.new/data")
	r.rename("mods/.b.new", "mods/b")
	r.remove("mods/.b.old")
	r.awaitKept("b", 111)

	t.Log("an asset changes in the new folder")
	r.write("map", []byte("two")).rename("map", "mods/b/assets/deep/map")
	r.awaitKept("b", 211)
	wantEqual(t, "the asset", string(must.Get(fs.ReadFile(r.mod("b").Package().Assets(), "deep/map"))), "two")

	t.Log("it is deleted, and copied again after the watcher has seen that")
	r.remove("mods/b/mod.toml") // first, so that what is left at no moment makes a mod
	r.remove("mods/b")
	r.write("mods/a/mod.wasm", step(2)).awaitKept("a", 2)
	r.writeMod("mods/b", "b", step(1000)).awaitKept("b", 1211)
}

func TestWatchRemoves(t *testing.T) {
	t.Parallel()
	r := newRig(t).writeMod("mods/a", "a", step(1)).writeMod("mods/b", "b", step(1)).follow()
	r.Grace = time.Millisecond
	check(t, r.Watch())
	r.rename("mods/a", "a")
	r.await("a", live.Removed)
	r.wantRunning("b")
	r.remove("mods")
	r.await("b", live.Removed)

	check(t, os.Mkdir(r.path("mods"), 0o777))
	r.rename("a", "mods/a")
	r.await("a", live.Started)
}
