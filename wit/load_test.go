package wit_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/wit"
)

func loadFiles(files map[string]string) (*wit.Model, error) {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys["wit/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return wit.LoadFS(fsys, "wit", wit.Options{})
}

func mustParse(t *testing.T, text string, features ...string) *wit.Model {
	t.Helper()
	model, err := wit.Parse("test.wit", text, wit.Options{Features: features})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func itemNames(items []*wit.WorldItem) (names []string) {
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names
}

func TestFolder(t *testing.T) {
	const junk = "\x00\x05\x16\x07"
	model, err := loadFiles(map[string]string{
		"game.wit":            "use lib:math/vectors@1.0.0 as old; interface game { use old.{vec}; use lib:math/vectors@2.0.0.{vec as %list}; }",
		"play.wit":            "package my:game; world play { import game; import lib:inner/i; }",
		"deps/math/a.wit":     "package lib:math@1.0.0;",
		"deps/math/b.wit":     "interface vectors { type vec = u8; }",
		"deps/math2.wit":      "package lib:math@2.0.0; interface vectors { type vec = u16; } package lib:inner { interface i {} }",
		"._play.wit":          junk,
		".#play.wit":          junk,
		"play.wit~":           junk,
		"limits.toml":         junk,
		"deps/.DS_Store":      junk,
		"deps/README.md":      junk,
		"deps/__MACOSX/a.wit": junk,
		"deps/empty/.keep":    "",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"lib:math/vectors@1.0.0", "lib:math/vectors@2.0.0", "my:game/game", "lib:inner/i"}
	if diff := cmp.Diff(want, itemNames(model.Root.Worlds[0].Imports)); diff != "" {
		t.Error(diff)
	}
}

func TestBadFolders(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"wit holds no .wit files; did you mean wit/wit?":           {"wit/a.wit": "package a:b;"},
		"wit/a.wit:1:1: this package has no name":                  {"a.wit": "world w {}"},
		"wit/b.wit:1:9: this file is in package `a:c`":             {"a.wit": "package a:b;", "b.wit": "package a:c;"},
		"wit/b.wit:1:1: only one file may have a comment":          {"a.wit": "// a\npackage a:b;", "b.wit": "// b\npackage a:b;"},
		"wit/b.wit:1:18: unknown interface or world `j`":           {"a.wit": "package a:b; interface i {} use i as j;", "b.wit": "world w { import j; }"},
		"cannot read wit/deps/c.wasm: it is WebAssembly":           {"a.wit": "package a:b;", "deps/c.wasm": "\x00asm"},
		"wit/b.wit takes the WIT past the limit of 16 MiB":         {"a.wit": "package a:b;", "b.wit": strings.Repeat(" ", 16<<20)},
		"wit/\ufffd[2J.wit:1:1: expected `interface`, `world`, `u": {"\x1b[2J.wit": ";"},
	} {
		if _, err := loadFiles(files); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestLoadPaths(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "api.wit")
	if _, err := wit.Load(file, wit.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	if err := os.WriteFile(file, []byte("package a:b;"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{file, dir, dir + string(filepath.Separator)} {
		model, err := wit.Load(path, wit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := model.Root.Pos.String(); got != file+":1:9" {
			t.Errorf("loading %s, the package is at %s", path, got)
		}
	}
}

func TestEncodings(t *testing.T) {
	const text = "/// Größe\n///\n///   two\npackage a:b;\n/** x\n y */\nworld w { export f: func(); }\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	variants := []string{windows, "\ufeff" + windows}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		variants = append(variants, wide)
	}
	want := outlineOf(mustParse(t, text))
	for _, variant := range variants {
		if diff := cmp.Diff(want, outlineOf(mustParse(t, variant))); diff != "" {
			t.Errorf("%q:\n%s", variant, diff)
		}
	}
}

func TestBuiltinPackage(t *testing.T) {
	own, err := fs.ReadFile(wit.Builtins(), "log.wit")
	if err != nil {
		t.Fatal(err)
	}
	const header = "package pfx:mods@0.1.0; "
	for _, c := range []struct{ copied, want string }{
		{"", ""},
		{string(own), ""},
		{header, ""},
		{header + "interface log { line: func(text: string); }", ""},
		{header + "interface log { line: func(text: list<u8>); }", "disagrees with pfx's own, where `log` has `line: func(text: string)`"},
		{header + "interface log { line: func(text: string); type t = u8; }", "where `log` has no `type t = u8`"},
		{header + "interface cheats {}", "disagrees with pfx's own, which has no `cheats`"},
		{"package pfx:mods@9.0.0;", "but pfx has `pfx:mods@0.1.0`"},
	} {
		files := map[string]string{"a.wit": "package a:b; world w { import pfx:mods/log@0.1.0; }"}
		if c.copied != "" {
			files["deps/pfx-mod/log.wit"] = c.copied
		}
		model, err := loadFiles(files)
		switch {
		case (err == nil) != (c.want == ""), err != nil && !strings.Contains(err.Error(), c.want):
			t.Errorf("%s: got %v, want %q", c.copied, err, c.want)
		case err == nil:
			if log := model.Root.Worlds[0].Imports[0].Interface; !log.Package.Builtin() || log.Funcs[0].Docs == "" {
				t.Errorf("%s: the model does not hold pfx's own log", c.copied)
			}
		}
	}
}

func TestChooseWorld(t *testing.T) {
	const deps = "package o:p@1.0.0 { world w {} world only {} } package o:p@2.0.0 { world w {} }"
	for _, c := range []struct{ root, name, want string }{
		{"world play {}", "", "a:b/play@0.1.0"},
		{"world play {} world %list {}", "%list", "a:b/list@0.1.0"},
		{"world play {}", "a:b/play", "a:b/play@0.1.0"},
		{"", "o:p/w@2.0.0", "o:p/w@2.0.0"},
		{"", "o:p/only", "o:p/only@1.0.0"},
		{"", "o:p/w", "`o:p/w` is there in 2 versions; choose `o:p/w@1.0.0` or `o:p/w@2.0.0`"},
		{"", "", "package `a:b@0.1.0` has no world of its own; choose `o:p/w@1.0.0`, `o:p/only@1.0.0` or `o:p/w@2.0.0`"},
		{"world x {} world y {}", "", "package `a:b@0.1.0` has 2 worlds; choose `x` or `y`"},
		{"world play {}", "plya", "unknown world `plya`; did you mean `play`?"},
		{"world play {}", "only", "unknown world `only`; choose `play`, `o:p/w@1.0.0`, `o:p/only@1.0.0` or `o:p/w@2.0.0`"},
	} {
		var got string
		if w, err := mustParse(t, "package a:b@0.1.0;"+c.root+deps).World(c.name); err != nil {
			got = err.Error()
		} else {
			got = w.ID()
		}
		if got != c.want {
			t.Errorf("%q in %q: got %s, want %s", c.name, c.root, got, c.want)
		}
	}
}

func TestFeatures(t *testing.T) {
	const text = `package a:b;
		@unstable(feature = rain) interface weather { @unstable(feature = rain) type mm = u8; }
		world w {
			@unstable(feature = rain) use weather.{mm};
			@unstable(feature = rain) import depth: func() -> mm;
			@unstable(feature = snow) import o:p/not-there-yet;
			import always: func();
		}
		package o:p {}`
	if got := itemNames(mustParse(t, text).Root.Worlds[0].Imports); !slices.Equal(got, []string{"always"}) {
		t.Errorf("with no features, got %v", got)
	}
	if got := itemNames(mustParse(t, text, "rain").Root.Worlds[0].Imports); !slices.Equal(got, []string{"a:b/weather", "mm", "depth", "always"}) {
		t.Errorf("with rain, got %v", got)
	}
}
