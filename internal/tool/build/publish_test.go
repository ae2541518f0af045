package build

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/publish"
	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

type files = filetree.Tree

func version(v string) contents {
	return contents{
		manifest: publish.File{Name: manifestName, Data: []byte(v)},
		entry:    publish.File{Name: "m.wasm", Data: []byte("code " + v)},
		assets:   fstest.MapFS{"art/car": {Data: []byte("red")}},
	}
}

const kept = "m/" + publish.Hidden + "/kept-"

func TestPublishLosesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		before, after files
		says          string
	}{
		"first":     {},
		"only data": {before: files{"m/data/best": "7", "m/.git/HEAD": "h"}, after: files{"m/data/best": "7", "m/.git/HEAD": "h"}},
		"from the first pfxgen": {
			files{"m/mod.toml": "v1", "m/m.wasm": "old", "m/assets/art/car": "red", "m/assets/drawn": "d", "m/README.md": "r", "m/.git/HEAD": "h"},
			files{kept + "1/mod.toml": "v1", kept + "1/m.wasm": "old", "m/assets/drawn": "d", "m/README.md": "r", "m/.git/HEAD": "h"},
			"`assets/drawn`",
		},
		"stranded while staging": {
			files{"m/mod.toml": "v2", "m/data/best": "7", ".m.new/stray": ""},
			files{"m/data/best": "7", kept + "1/m.new/stray": ""}, ".m.new",
		},
		"stranded with no folder": {
			files{".m.old/mod.toml": "v2", ".m.old/README.md": "r", ".m.new/data/best": "7"},
			files{"m/data/best": "7", "m/README.md": "r"}, ".m.old",
		},
		"stranded beside a game": {
			files{"m/data/best": "9", ".m.old/mod.toml": "v2", ".m.old/data/best": "8", ".m.old/data/map": "m", ".m.new/data/best": "7", ".m.new/data/log": "l"},
			files{"m/data/best": "9", "m/data/map": "m", "m/data/log": "l", kept + "1/m.old/data/best": "8", kept + "2/m.new/data/best": "7"}, "kept-2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			mods := test.before.Write(t.TempDir())
			var said strings.Builder
			for _, v := range []string{"v2", "v3"} {
				must.Do(Options{Output: &said}.publish(t.Context(), filepath.Join(mods, "m"), version(v)))
				want := files{"m/mod.toml": v, "m/m.wasm": "code " + v, "m/assets/art/car": "red"}
				maps.Copy(want, test.after)
				filetree.Read(mods, "record.json", "busy").Want(t, want)
			}
			if !strings.Contains(said.String(), test.says) || test.says == "" && said.Len() > 0 {
				t.Errorf("it said %q, want %q", &said, test.says)
			}
		})
	}
}

func TestPublishStopsAtAnEdit(t *testing.T) {
	folder := t.TempDir()
	must.Do(new(Options).publish(t.Context(), folder, version("v1")))
	edited := filetree.Read(files{"assets/art/car": "repainted"}.Write(folder))
	if err := new(Options).publish(t.Context(), folder, version("v2")); err == nil || !strings.Contains(err.Error(), "has been changed") {
		t.Errorf("got %v", err)
	}
	filetree.Read(folder).Want(t, edited)
}

func TestPublishIntoTheSourceWritesOnlyTheEntry(t *testing.T) {
	source := files{"mod.toml": "edited during the build", "main.go": "code", "assets/art/car": "blue"}
	dir := source.Write(t.TempDir())
	must.Do(Options{Source: dir}.publish(t.Context(), dir, version("v2")))
	source["m.wasm"] = "code v2"
	filetree.Read(dir, "record.json", "busy").Want(t, source)
}

func TestPublishWritesOnlyToMods(t *testing.T) {
	for want, before := range map[string]files{
		"holds a mod's source":  {"m/mod.toml": "v1", "m/Cargo.toml": ""},
		"is in the way":         {"m/mod.toml": "v2", "m/Cargo.toml": "", "m/assets/art/car": "blue"},
		"that has no code":      {"m/mod.toml": "id = 'm'\nversion = '1.0.0'\napi = '0.1.0'\n[sandbox]\ntier = 'data-only'\n"},
		"is not a mod's folder": {"m/thesis.tex": "years of work"},
	} {
		mods := before.Write(t.TempDir())
		if err := new(Options).publish(t.Context(), filepath.Join(mods, "m"), version("v2")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		filetree.Read(mods).Want(t, before)
	}
}

// A game has both folders open, which on Windows keeps them from being renamed.
func TestPublishBesideARunningGame(t *testing.T) {
	folder := files{"data/best": "7"}.Write(t.TempDir())
	mod, data := must.Get(os.OpenRoot(folder)), must.Get(os.Open(filepath.Join(folder, "data", "best")))
	defer mod.Close()
	defer data.Close()
	for _, v := range []string{"v1", "v2"} {
		must.Do(new(Options).publish(t.Context(), folder, version(v)))
		if got := must.Get(mod.ReadFile(manifestName)); string(got) != v {
			t.Errorf("the game's folder has %q, want %q", got, v)
		}
	}
}

func TestRefreshingCLeavesSomeonesFile(t *testing.T) {
	generated := files{"mod.h": generatedC + " 2", "mod.c": generatedC + " 2", "new.h": generatedC}
	copied := files{"mod.h": generatedC + " 1", "mod.c": "by hand"}.Write(t.TempDir())
	must.Do(refreshC(generated.Write(t.TempDir()), copied))
	generated["mod.c"] = "by hand"
	filetree.Read(copied).Want(t, generated)
}
