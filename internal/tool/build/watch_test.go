package build

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRebuildFollowsEachInput(t *testing.T) {
	t.Chdir(t.TempDir())
	inputs := []string{"mod/src/lib.rs", "game/wit/play.wit", "game/limits.toml", "mod/assets/new/map"}
	if err := os.Mkdir("mod", 0o777); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	// Each build saves the next input while it runs, which must bring another.
	err := rebuild(ctx, Options{Source: "mod", WIT: "game/wit", Out: "mods"}, func() {
		if len(inputs) == 0 {
			cancel()
			return
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(inputs[0]), 0o777), os.WriteFile(inputs[0], nil, 0o666)); err != nil {
			t.Fatal(err)
		}
		inputs = inputs[1:]
	})
	if err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("got %v, and no build followed the input before %q", err, inputs)
	}
}

func TestWatchGoesOnAfterABadBuild(t *testing.T) {
	source := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	err := Watch(ctx, Options{Source: source, Out: t.TempDir()}, func(_ Result, err error) {
		if !strings.Contains(err.Error(), "has no mod.toml") {
			cancel()
		} else if err := os.WriteFile(filepath.Join(source, manifestName), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	})
	if err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("got %v, and the context has %v", err, ctx.Err())
	}
	if err := Watch(t.Context(), Options{Source: filepath.Join(source, "typo")}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing folder: %v", err)
	}
}

func TestWhatIsSource(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", "mod/cargo-out")
	for _, out := range []string{"mod/mods", "mod", "."} {
		for path, source := range map[string]bool{
			"mod.toml": true, "src/lib.rs": true, "src/target/a.rs": true, "wit/mod.wit": true, "assets/a.log": true,
			"target": false, "cargo-out/x": false, "Cargo.lock": false, "bindings/api.gen.go": false, "build.log": false,
			".git/index": false, "src/.lib.rs.swp": false, "main.go~": false, "a/a.wasm": false, "ready.wasm": true,
			"mods/a/mod.toml": out != "mod/mods",
		} {
			if (Options{Source: "mod", Out: out}).notSource(strings.Split(path, "/")) == source {
				t.Errorf("with --out %s, whether %s is source should be %t", out, path, source)
			}
		}
	}
}
