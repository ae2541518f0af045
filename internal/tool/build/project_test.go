package build

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/runtime"
)

const (
	manifest = "id = 'm'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'm.wasm'"
	gameWIT  = "package g:play@0.1.0; world play { export bump: func(); }"
	ownWIT   = "package local:mod; world mod { include g:play/play@0.1.0; export save: func(); }"
)

func TestWorldsAndLimits(t *testing.T) {
	dir := files{
		"made/wit/mod.wit": ownWIT, "made/wit/deps/g.wit": gameWIT, "made/wit/limits.toml": "memory_bytes = 1000",
		"copied/wit/play.wit": gameWIT,
		"bare/mod.toml":       manifest,
		"game/next.wit":       strings.ReplaceAll(gameWIT, "0.1.0", "0.1.5"), "game/limits.toml": "memory_bytes = 2000\n[log]",
	}.Write(t.TempDir())
	for _, test := range []struct {
		source, wit string
		own, game   string
		memory      int64
		log         bool
	}{
		{"made", "", "local:mod/mod", "g:play/play@0.1.0", 1000, false},
		{"copied", "", "g:play/play@0.1.0", "g:play/play@0.1.0", 64 << 20, true},
		{"made", "game", "local:mod/mod", "g:play/play@0.1.5", 2000, true},
		{"bare", "game/next.wit", "g:play/play@0.1.5", "g:play/play@0.1.5", 2000, true},
	} {
		opts := Options{Source: filepath.Join(dir, test.source)}
		if test.wit != "" {
			opts.WIT = filepath.Join(dir, test.wit)
		}
		p, err := openProject(opts)
		if err != nil {
			t.Fatal(err)
		}
		if p.own.ID() != test.own || p.game.ID() != test.game || p.limits.MemoryBytes != test.memory || (p.limits.Log != runtime.LogLimits{}) != test.log {
			t.Errorf("%+v: got %s, %s and %+v", test, p.own.ID(), p.game.ID(), p.limits)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(wasiSDK, "")
	with := func(name, text string) files { return files{"mod.toml": manifest, "wit/play.wit": gameWIT, name: text} }
	for want, source := range map[string]files{
		"has no mod.toml":                            {"main.go": ""},
		"has a bad mod.toml":                         with("mod.toml", "id = 'M'"),
		"give the game's API with --wit":             {"mod.toml": manifest},
		"limits.toml: ":                              with("wit/limits.toml", "memory = 1"),
		"has nothing to build":                       with("notes.txt", ""),
		"To install it:\n\t" + goTool.howToInstall(): with("main.go", ""),
		"To install it:\n\t" + cargo.howToInstall():  with("Cargo.toml", ""),
		"clang is not installed":                     with("src/mod.c", ""),
	} {
		out := t.TempDir()
		if _, err := Mod(t.Context(), Options{Source: source.Write(t.TempDir()), Out: out}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		filetree.Read(out).Want(t, files{})
	}
}
