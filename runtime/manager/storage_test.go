package manager_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/manager"
)

func TestLocalStorageKeepsChoicesForOneGame(t *testing.T) {
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	g := newGame(t).add("a", plain, setting)
	run := func(storage manager.LocalStorage) *game {
		next := g.another()
		next.config.Home, next.config.Storage = "", storage
		return next.start()
	}
	must.Do(run("mine").Set(g.ctx, "a", "n", "7"))
	equal(t, "in the next run", run("mine").do("a", town.AddSetting), 7)
	equal(t, "in another game", run("yours").do("a", town.AddSetting), 2)
	says(t, manager.LocalStorage("mine").Save("../yours/mods.json", nil), "is not a name for a file")
}
