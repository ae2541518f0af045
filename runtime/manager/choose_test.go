package manager_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func TestAModThatMovesUpTakesItsDependenciesAlong(t *testing.T) {
	g := newGame(t).add("a b base", plain).add("lib", library, needs("base = '1'")).add("z", user, needs("lib = '1'")).start()
	must.Do(g.Move(g.ctx, "z", 1))
	g.step("")
	g.wantList("a base lib z b")
	must.Do(g.Move(g.ctx, "base", 4))
	g.step("")
	g.wantList("a b base lib z")
}

func TestAChoiceTriesAFailedStartAgain(t *testing.T) {
	g := newGame(t).add("a", plain, setting, "[sandbox]\noptional-permissions = ['trade']").on("a", town.Setup, town.Trap)
	g.open().step("a stopped")
	g.rescan("")
	must.Do(g.Enable(g.ctx, "a", true))
	g.step("a stopped")
	must.Do(g.Grant(g.ctx, "a", "trade"))
	g.step("a stopped")
	must.Do(g.Set(g.ctx, "a", "n", "3"))
	g.on("a", town.Setup).step("a started")
}

func TestANewBuildWaitsForAStoppedDependency(t *testing.T) {
	g := newGame(t).add("lib", library).add("app", user, needs("lib = '1'")).on("app", town.Setup, town.Ask(0))
	g.config.Faults.Faults = 1
	g.start().bump("app", 5)
	g.crash("lib")
	g.add("app@1.1.0", user, needs("lib = '1'")).rescan("lib stopped")
	g.add("lib@1.1.0", library).rescan("lib swapped, app swapped")
	g.wantTotal("app", 5)
}

func TestSettingsFollowAModThatIsUpdatedAndThenMoved(t *testing.T) {
	g := newGame(t).add("a", plain, setting).start()
	must.Do(g.Set(g.ctx, "a", "n", "9"))
	g.add("a@1.1.0", plain, setting).rescan("a swapped")
	g = g.remove("a").zip("a.zip", "a@1.1.0", plain, setting).another().start()
	equal(t, "the setting", g.do("a", town.AddSetting), 9)
}

func TestAnotherModsFolderOnOneHomeGetsNoSettings(t *testing.T) {
	g := newGame(t).add("a", plain, setting).start()
	must.Do(g.Set(g.ctx, "a", "n", "9"))
	other := newGame(t).add("a@9.0.0", plain, setting)
	other.config.Home = g.config.Home
	equal(t, "the stranger's setting", other.start().do("a", town.AddSetting), 2)
	equal(t, "the owner's", g.another().start().do("a", town.AddSetting), 9)
}

func TestFoldersNamedByNumberAreNotTheGamesOwn(t *testing.T) {
	g := newGame(t)
	subscribe := func(name string) *game {
		next := g.another()
		next.config.Entries = []packages.Entry{must.Get(packages.FromFS(os.DirFS(write(t.TempDir(), name, trader, setting, trading)), g.host.Limits()))}
		next.open().step("stats asked")
		must.Do(next.Grant(g.ctx, "stats"))
		next.step("stats started")
		return next
	}
	first := subscribe("stats")
	must.Do(first.Set(g.ctx, "stats", "n", "9"))
	first.bump("stats", 1234)

	stranger := subscribe("stats@9.0.0")
	stranger.load(first.save())
	equal(t, "the stranger's state and setting", stranger.do("stats", town.AddSetting), 2)

	stranger = stranger.another()
	stranger.config.Lock = new(must.Get(packages.LockOf(newGame(t).start())))
	stranger.open().wantList("stats:refused")
}

func TestNoModDisplacesOneOfTheGamesOwn(t *testing.T) {
	for _, home := range []string{"", t.TempDir()} {
		g, own := newGame(t), t.TempDir()
		write(own, "base", plain)
		g.config.Embedded, g.config.Home = os.DirFS(own), home
		g.start().add("base@9.0.0", plain).rescan("base refused")
		says(t, g.row("base").Reason, "has a copy in", "one of the game's own")
		g.another().open().step("base refused, base started")
	}
}

func TestALineupHoldsForModules(t *testing.T) {
	withModule := func(p town.Puppet) *game {
		g, path := newGame(t), filepath.Join(t.TempDir(), "brain.wasm")
		put(path, p.Component())
		g.config.Modules = []live.File{{ID: "brain", Path: path}}
		return g
	}
	server := withModule(plain).start()
	says(t, server.Move(server.ctx, "brain", 0), "is a gameplay module")
	same, other := withModule(plain), withModule(library)
	same.config.Lineup, other.config.Lineup = server.Lineup(), server.Lineup()
	equal(t, "the key", same.start().SyncKey(), server.SyncKey())
	other.open().wantList("brain:missing")
}

func TestAGrantAlsoTakesInWhatAnotherProcessRevoked(t *testing.T) {
	g := newGame(t).add("a b", trader, trading).open()
	must.Do(g.Grant(g.ctx, "a"))
	g.step("a asked, b asked, a started")
	says(t, g.Revoke(g.ctx, "a", "trad"), "did you mean `trade`?")
	must.Do(must.Get(sandbox.OpenGrants(filepath.Join(g.config.Home, "permissions.json"))).Revoke("a"))
	must.Do(g.Grant(g.ctx, "b"))
	g.step("a asked, a removed, b started")
	equal(t, "whether the row has it granted", g.row("a").Permissions[0].Granted, false)
}

func TestAKeyThatComesTwiceIsNotDropped(t *testing.T) {
	g := newGame(t).add("a b", plain)
	put(filepath.Join(g.config.Home, "mods.json"), []byte("{\"version\": 1,\n\"off\": [\"a\"],\n\"off\": [\"b\"]}"))
	says(t, g.open().Step(g.ctx)[0], "line 3", "`off` appears twice")
}

func TestADamagedStoreHasARow(t *testing.T) {
	g := newGame(t)
	install(t, g, write(t.TempDir(), "a", plain))
	put(filepath.Join(g.dir, ".store", "generations", "1.json"), []byte("?"))
	says(t, g.open().step(".store refused")[0], "cannot be read")
	g.wantList(".store:refused")
}

func TestARevocationThatCannotBeKeptHoldsForTheRun(t *testing.T) {
	g := newGame(t).add("a", trader, trading).open()
	must.Do(g.Grant(g.ctx, "a"))
	g.step("a asked, a started")
	lock := filepath.Join(g.config.Home, "permissions.json.lock")
	must.Do(os.Remove(lock))
	must.Do(os.Symlink("nowhere/lock", lock)) // which stops even root from changing the file
	says(t, g.Revoke(g.ctx, "a"), "cannot lock")
	g.step("a asked, a removed")
	g.rescan("")

	must.Do(os.Remove(lock))
	must.Do(g.Grant(g.ctx, "a"))
	g.rescan("a started")
}
