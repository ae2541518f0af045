package scaffold_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
	"github.com/pfx-mod/pfx/wit"
)

// TestCorpusStubs compiles a new mod in Rust and in C for every world that
// wit-bindgen is itself tested on, and for the real APIs. Package gen does so for Go.
func TestCorpusStubs(t *testing.T) {
	testenv.UseTools(t)
	crates := t.TempDir()
	var members []string
	for _, suite := range []string{"codegen", "real"} {
		t.Run(suite, func(t *testing.T) {
			dir, cases := testenv.WITCases(t, suite)
			for _, name := range cases {
				t.Run(name, func(t *testing.T) {
					for _, opts := range buildable(t, filepath.Join(dir, name)) {
						if !checkC(t, opts) {
							continue
						}
						if clashes, err := rustgen.Clashes(opts.Model, opts.World); clashes != nil || err != nil {
							t.Errorf("of a world that compiles, `wit check` says %v, %v", clashes, err)
						}
						id := fmt.Sprint("m", len(members))
						t.Logf("%s is crate %s", opts.World.ID(), id)
						opts.Language = "rust"
						if err := scaffold.Mod(t.Context(), filepath.Join(crates, id), opts); err != nil {
							t.Fatal(err)
						}
						members = append(members, id)
					}
				})
			}
		})
	}
	if members != nil {
		checkRust(t, crates, members)
	}
}

// buildable returns the worlds of a case that pfx and the reference tools both take.
func buildable(t *testing.T, path string) (all []scaffold.ModOptions) {
	model, err := wit.Load(path, wit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "wasm-tools", "component", "wit", "--wasm", "--output", os.DevNull, path).CombinedOutput(); err != nil {
		t.Logf("no component can hold it: %s", out)
		return nil
	}
	for _, world := range model.Root.Worlds {
		if _, err := world.Lower(); err != nil {
			t.Log(err)
			continue
		}
		all = append(all, scaffold.ModOptions{Model: model, World: world, WIT: path})
	}
	return all
}

// checkC reports whether wit-bindgen has bindings for the world at all.
func checkC(t *testing.T, opts scaffold.ModOptions) bool {
	dir := filepath.Join(t.TempDir(), "m")
	opts.Language = "c"
	switch err := scaffold.Mod(t.Context(), dir, opts); {
	case err != nil && strings.Contains(err.Error(), "handle types do not require definition"):
		t.Log("wit-bindgen fails on a name for a handle type")
		return false
	case err != nil:
		t.Fatal(err)
	}
	run(t, dir, "clang", "@compile_flags.txt", "-Werror", "-fsyntax-only", "mod.c")
	return true
}

// checkRust checks the crates as one workspace, in which cargo starts only once.
func checkRust(t *testing.T, dir string, members []string) {
	var workspace string
	for _, member := range members {
		path := filepath.Join(dir, member, "Cargo.toml")
		text, err := os.ReadFile(path)
		own, profile, _ := strings.Cut(string(text), "[profile.release]")
		own = strings.Replace(own, `path = "std"`, `path = "../`+members[0]+`/std"`, 1) // a workspace can have only one
		workspace = fmt.Sprintf("[profile.release]%sresolver = '3'\nmembers = ['%s']\n", profile, strings.Join(members, "', '"))
		if err := errors.Join(err, os.WriteFile(path, []byte(own), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "Cargo.toml"), []byte(workspace), 0o666); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "cargo", "check", "--quiet", "--release", "--keep-going", "--target", "wasm32-unknown-unknown")
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", program, err, out)
	}
}
