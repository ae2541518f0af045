package owner_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// play returns a new game after some steps, and the Paths of its saved games.
func play(t *testing.T, steps string) (*game, owner.Paths) {
	g := &game{T: t, dir: t.TempDir(), mods: "mods"}
	for g.step = range strings.SplitSeq(steps, ";") {
		g.do(strings.Fields(g.step + " - -"))
	}
	return g, owner.Paths{Dirs: []string{g.path("mods"), g.path("user/mods")}}
}

func (g *game) owner(path string) *owner.Mod {
	return owner.Of(must.Get(must.Get(packages.Open(g.path(path), limits)).Read(limits)))
}

func TestASavedGameOnAnotherMachine(t *testing.T) {
	for _, c := range []struct {
		saved, loaded, path string
		owns                bool
	}{
		{"folder mods/stats 1", "folder mods/stats 2", "mods/stats", true},
		{"folder mods/stats 1", "folder user/mods/stats 1", "user/mods/stats", true},
		{"folder mods/stats 1", "folder user/mods/stats 2", "user/mods/stats", false},
		{"folder mods/stats 1", "install 2", "mods/stats", false},
		{"install 1; install 2", "install 2; install 3", "mods/stats", true},
		{"install 1; install 2", "install 1; install 3", "mods/stats", true},
		{"install 1; install 2", "install 1; remove; install 3 !", "mods/stats", false},
	} {
		here, paths := play(t, c.saved)
		save := must.Get(json.Marshal(here.owner("mods/stats").Mark(paths)))
		if strings.Contains(string(save), filepath.Base(filepath.Dir(here.dir))) {
			t.Errorf("the save gives away a path: %s", save)
		}
		var kept owner.Mark
		here.check(json.Unmarshal(save, &kept))
		if there, paths := play(t, c.loaded); there.owner(c.path).Owns(kept, paths) != c.owns {
			t.Errorf("%+v does not hold for %s", c, save)
		}
	}
}

func TestAGameThatMovesAwayFromItsHome(t *testing.T) {
	home := owner.Paths{Base: t.TempDir()}
	before, _ := play(t, "folder mods/stats 1")
	after, _ := play(t, "folder mods/stats 2; folder workshop/stats 2")
	kept := before.owner("mods/stats").Mark(home)
	if after.owner("mods/stats").Owns(kept, home) {
		t.Error("another mods folder is taken for one that is still there")
	}
	before.check(os.RemoveAll(before.dir))
	if !after.owner("mods/stats").Owns(kept, home) || after.owner("workshop/stats").Owns(kept, home) {
		t.Error("the mods folder is not known by its name once it has moved")
	}
}

func TestAnEmbeddedModFollowsTheGamesUpdates(t *testing.T) {
	embedded := func(build string) *owner.Mod { return owner.Of(must.Get(runtime.ReadFS(stats(build), limits))) }
	g, paths := play(t, "folder mods/stats 9")
	if kept := embedded("1").Mark(paths); !embedded("2").Owns(kept, paths) || g.owner("mods/stats").Owns(kept, paths) {
		t.Errorf("%v has the wrong owner", kept)
	}
}

func TestFoldersNamedByNumberAreToldApart(t *testing.T) {
	g, paths := play(t, "folder workshop/1 1; folder workshop/2 9")
	read := func(path string) *owner.Mod {
		return owner.Of(must.Get(entries(os.DirFS(g.path(path)))[0].Read(limits)))
	}
	kept := read("workshop/1").Mark(paths)
	g.do([]string{"folder", "workshop/1", "2"})
	if !read("workshop/1").Owns(kept, paths) || read("workshop/2").Owns(kept, paths) {
		t.Errorf("%v has the wrong owner", kept)
	}
}

func TestTheSampleMark(t *testing.T) {
	dir := must.Get(os.OpenRoot("testdata"))
	defer dir.Close()
	if mark, err := owner.Read(dir); mark != (owner.Mark{Fingerprint: runtime.Fingerprint{0x9f, 0x2c}, Origin: "folder:../stats"}) {
		t.Errorf("got %v, %v", mark, err)
	}
}

func TestWhatIsPutThereByHandGoesToTheFirstModInstalled(t *testing.T) {
	before := time.Now().Add(-time.Minute)
	g, _ := play(t, "install 1; install 2")
	if m := g.owner("mods/stats"); !m.Inherits(time.Now()) || m.Inherits(before) {
		t.Error("the mod does not inherit from the time of its install")
	}
	if g, _ = play(t, "install 1; remove; install 9 !"); g.owner("mods/stats").Inherits(time.Now()) {
		t.Error("a later mod inherits")
	}
}

func TestADamagedHistoryHandsNothingOn(t *testing.T) {
	g, paths := play(t, "install 1")
	kept := g.owner("mods/stats").Mark(paths)
	g.do([]string{"remove", "-", "-"})
	g.write("mods/.store/histories/stats.json", []byte("{"))
	must.Get(g.change("install", "9"))
	if m := g.owner("mods/stats"); m.Owns(kept, paths) || m.Inherits(time.Now()) {
		t.Error("the stranger is taken for the mod before it")
	}
}
