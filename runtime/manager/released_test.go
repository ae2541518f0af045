package manager_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/packages"
)

func TestANoticeSaysWhatWasReleased(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.do("a", town.After(9, 1), town.Every(9, 2))
	swapped := g.add("a@1.1.0", plain).rescan("a swapped")[0]
	says(t, swapped, "; that released 128 KiB of memory")
	equal(t, "by the swap", swapped.Released, live.Released{MemoryBytes: 128 << 10})
	says(t, g.remove("a").rescan("a removed")[0], "was removed; that released 128 KiB of memory and 2 timers")
}

func TestAModMayOptOutOfReloading(t *testing.T) {
	const optOut = "hot-reload = false"
	g := newGame(t).add("a", plain, optOut).start()
	g.do("a", town.Add(3))
	g.add("a", plain, optOut).rescan("")
	if n := g.add("a@1.1.0", plain).rescan("a refused")[0]; !errors.Is(n.Err, packages.RefusedNoReload) {
		t.Errorf("got %v", n)
	}
	g.rescan("")
	g.remove("a").zip("a-1.2.0.zip", "a@1.2.0", plain).rescan("a refused")
	g.rescan("")
	g.wantTotal("a", 3)
	equal(t, "the version", g.row("a").Manifest.Version, "1.0.0")
	says(t, g.row("a").Reason, "turn the mod off and on")

	must.Do(g.Enable(g.ctx, "a", false))
	g.step("a removed")
	must.Do(g.Enable(g.ctx, "a", true))
	says(t, g.step("a started")[0], "1.2.0")
}

func TestAModThatOptsOutIsReloadedOnceItHasStopped(t *testing.T) {
	const optOut = "hot-reload = false"
	g := newGame(t).add("a", plain, optOut)
	g.config.Faults.Faults = 1
	g.start().crash("a")
	g.step("a stopped")
	g.add("a@1.1.0", plain, optOut).rescan("a swapped")
	g.add("a@1.2.0", plain, optOut).rescan("a refused")
}

func TestAStrayFileIsANoticeButAModuleIsNot(t *testing.T) {
	g := newGame(t)
	put(filepath.Join(g.config.Dirs[0], "hud.7z"), nil)
	module := filepath.Join(g.config.Dirs[0], "brain.wasm")
	put(module, plain.Component())
	g.config.Modules = []live.File{{ID: "brain", Path: module}}
	says(t, g.open().step("hud.7z refused, brain started")[0], "unpack it")
}
