package escape

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/layers"
)

// fileAttacks are those on a mod's folder that every system allows.
func fileAttacks() []attack {
	withManifest := func(name string, want error, text string) attack {
		return attack{name: name, want: want, mod: healthy, tamper: func(folder string) error { return put(folder, "mod.toml", text) }}
	}
	// inMemory loads the mod with more files, which a disk might be slow to hold.
	inMemory := func(add func(fstest.MapFS) fs.FS) func(*host, string) (*runtime.Package, error) {
		return func(h *host, folder string) (*runtime.Package, error) {
			files := fstest.MapFS{}
			for _, name := range []string{"mod.toml", entryName} {
				files[name] = &fstest.MapFile{Data: must.Get(os.ReadFile(filepath.Join(folder, name)))}
			}
			return h.LoadFS(add(files))
		}
	}
	withAssets := func(n int, name func(i int) string) func(*host, string) (*runtime.Package, error) {
		return inMemory(func(files fstest.MapFS) fs.FS {
			for i := range n {
				files["assets/"+name(i)] = &fstest.MapFile{}
			}
			return files
		})
	}
	good := manifest("hostile")
	withLayer := func(name, file, text string) attack {
		return attack{
			name: name, want: runtime.RefusedPolicy, saying: "deep", mod: healthy,
			tamper: func(folder string) error {
				return errors.Join(put(folder, "mod.toml", good+"[layer]"), put(folder, "assets/"+file, text))
			},
			load: func(h *host, folder string) (*runtime.Package, error) {
				h.Use(layers.Extension{})
				return h.LoadFolder(folder)
			},
		}
	}
	attacks := []attack{
		withManifest("an entry outside the folder", runtime.RefusedManifest, strings.Replace(good, entryName, "../hostile/"+entryName, 1)),
		withManifest("an entry with a Windows path", runtime.RefusedManifest, strings.Replace(good, entryName, `C:\\`+entryName, 1)),
		withManifest("an id that is a path", runtime.RefusedManifest, manifest("../hostile")),
		withManifest("another mod's id", runtime.RefusedLayout, manifest("healthy")),
		withManifest("a key that takes over the terminal", runtime.RefusedManifest, good+`"\u001b[2J\u202e" = 1`),
		withManifest("a manifest of terminal codes", runtime.RefusedManifest, terminalCodes),
		withManifest("a manifest of open brackets", runtime.RefusedManifest, good+"game = "+strings.Repeat("[", 16_000)),
		withManifest("a manifest of nested tables", runtime.RefusedManifest, good+"[game"+strings.Repeat(".a", 8000)+"]"),
		withManifest("a manifest of dotted keys", runtime.RefusedManifest, good+"game"+strings.Repeat(".a", 8000)+" = 1"),
		withLayer("a layer of open brackets", "layer.toml", "a = "+strings.Repeat("[{a=", 16_000)),
		withLayer("a layer of nested tables", "layer.toml", "[a"+strings.Repeat(".a", 32_000)+"]"),
		withLayer("a layer of dotted keys", "layer.toml", "a = {a"+strings.Repeat(".a", 32_000)+" = 1}"),
		withLayer("a layer of open braces", "layer.json", strings.Repeat(`{"a":`, 100_000)),
		{name: "too many assets", want: runtime.RefusedTooLarge, mod: healthy, load: withAssets(10_001, func(i int) string { return fmt.Sprint(i) })},
		{name: "assets nested too deep", want: runtime.RefusedLayout, mod: healthy, load: withAssets(1, func(int) string { return strings.Repeat("a/", 2000) + "a" })},
		{name: "assets that differ only in case", want: runtime.RefusedLayout, mod: healthy, load: withAssets(2, func(i int) string { return "aA"[i : i+1] })},
	}
	smallAssets := func(l *runtime.Limits) { l.AssetBytes = 16 << 20 }
	for _, part := range []string{"mod.toml", entryName, "assets/map.txt"} {
		attacks = append(attacks, attack{
			name: filepath.Base(part) + " is huge", want: runtime.RefusedTooLarge, mod: healthy, limits: smallAssets,
			tamper: func(folder string) error {
				must.Do(put(folder, part, ""))
				return os.Truncate(filepath.Join(folder, part), 300<<20)
			},
		}, attack{
			name: filepath.Base(part) + " is endless", want: runtime.RefusedTooLarge, mod: healthy, limits: smallAssets,
			load: inMemory(func(files fstest.MapFS) fs.FS {
				files[part] = &fstest.MapFile{}
				return endlessFS{files, part}
			}),
		})
	}
	return attacks
}

// An endlessFS has one file that claims to be empty, and never ends.
type endlessFS struct {
	files fs.FS
	name  string
}

func (e endlessFS) Open(name string) (fs.File, error) {
	f, err := e.files.Open(name)
	if err == nil && name == e.name {
		f = endlessFile{f}
	}
	return f, err
}

type endlessFile struct{ fs.File }

func (endlessFile) Read(b []byte) (int, error) { return len(b), nil }
