package build

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	all := fstest.MapFS{}
	for name, data := range f {
		all[name] = &fstest.MapFile{Data: []byte(data)}
	}
	return all
}

func (f files) dir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, f.fs()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantFiles(t *testing.T, dir string, want files) {
	t.Helper()
	got := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		got[path] = string(data)
		return err
	})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

var newMod = contents{
	manifest: txtar.File{Name: manifestName, Data: []byte("v2")},
	entry:    txtar.File{Name: "m.wasm", Data: []byte("new")},
	assets:   files{"art/car": "red"}.fs(),
}

func TestPublish(t *testing.T) {
	for name, test := range map[string]struct{ before, kept files }{
		"first":           {},
		"only data":       {files{"m/data/best": "7"}, files{"m/data/best": "7"}},
		"other manifest":  {files{"m/mod.toml": "v1", "m/old.wasm": "old", "m/data/best": "7"}, files{"m/data/best": "7"}},
		"other assets":    {files{"m/mod.toml": "v2", "m/assets/art/car": "blue", "m/assets/gone": ""}, nil},
		"into its source": {files{"m/mod.toml": "v2", "m/assets/art/car": "red", "m/main.go": "code"}, files{"m/main.go": "code"}},

		"after a stop while staging": {files{"m/mod.toml": "v1", "m/data/best": "7", ".m.new/stray": ""}, files{"m/data/best": "7"}},
		"after a stop mid-swap":      {files{".m.old/mod.toml": "v1", ".m.new/data/best": "7"}, files{"m/data/best": "7"}},
		"after a stop before that":   {files{".m.old/mod.toml": "v1", ".m.old/data/best": "7", ".m.new/mod.toml": "v2"}, files{"m/data/best": "7"}},
	} {
		t.Run(name, func(t *testing.T) {
			mods := test.before.dir(t)
			if err := publish(filepath.Join(mods, "m"), newMod); err != nil {
				t.Fatal(err)
			}
			want := files{"m/mod.toml": "v2", "m/m.wasm": "new", "m/assets/art/car": "red"}
			maps.Copy(want, test.kept)
			wantFiles(t, mods, want)
		})
	}
}

func TestPublishReplacesOnlyMods(t *testing.T) {
	for want, before := range map[string]files{
		"holds a mod's source":  {"m/mod.toml": "v1", "m/Cargo.toml": ""},
		"is not a mod's folder": {"m/thesis.tex": "years of work"},
	} {
		mods := before.dir(t)
		if err := publish(filepath.Join(mods, "m"), newMod); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		wantFiles(t, mods, before)
	}
}

func TestPublishLeavesTheSameBytesAlone(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "m")
	var entries [2]fs.FileInfo
	for i := range entries {
		err := publish(folder, newMod)
		if err == nil {
			entries[i], err = os.Stat(filepath.Join(folder, "m.wasm"))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !os.SameFile(entries[0], entries[1]) {
		t.Error("the entry was written again")
	}
}
