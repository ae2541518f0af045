package manager_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestARowHasTheFaultThatAModWasRestartedFrom(t *testing.T) {
	g := newGame(t).add("a b", plain).start()
	g.crash("a")
	g.step("a restarted")
	g.steps(3)
	says(t, g.row("a").Fault, "trapped")
	equal(t, "the fault of another", g.row("b").Fault, "")
	g.add("a", plain, setting).rescan("a swapped")
	equal(t, "the fault of a new build", g.row("a").Fault, "")
}

func TestAScriptsErrorIsToldOnceWithItsLine(t *testing.T) {
	mods := openHerders(t, func(context.Context, string, string) {}, "main.lua")
	for raise, want := range map[string]string{
		`error("oh")`:    "raised an error (main.lua:1: oh)",
		`error("oh", 0)`: "raised an error (oh) in fail (main.lua:1)",
	} {
		script := "local function fail() " + raise + " end\n" + string(herd.Script) + "function on_killed() fail() end"
		must.Do(mods.Put(t.Context(), "a/main.lua", []byte(script)))
		mods.Step(t.Context())
		equal(t, "the fault of a new build", mods.List()[0].Fault, "")
		herd.EmitKilled(t.Context(), mods, herd.Step{})
		equal(t, "the notice", mods.Step(t.Context())[0].Text, "mod `a` "+want+"; that ends only that call")
		equal(t, "the fault", mods.List()[0].Fault, want)
	}
}

func TestANoticeTellsOnlyOfWhatWasReleased(t *testing.T) {
	g := newGame(t)
	must.Do(os.Mkdir(filepath.Join(g.dir, "a"), 0o777))
	must.Do(os.WriteFile(filepath.Join(g.dir, "a", "mod.toml"), []byte("id = 'a'\nversion = '1.0.0'\napi = '0.1.0'\n[layer]\nfiles = []"), 0o666))
	must.Do(g.start().Enable(g.ctx, "a", false))
	equal(t, "the notice", g.step("a removed")[0].Text, "mod `a` was turned off")
}
