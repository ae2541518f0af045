package files_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

var (
	assetFuncs = []string{"read-asset", "read-asset-part", "list-assets"}
	everything = append([]string{"read", "read-part", "list-folder", "write", "write-for-ever", "remove"}, assetFuncs...)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t *testing.T, c files.Config) *runtime.Host[struct{}] {
	host, err := runtime.NewHost[struct{}](runtime.API{}, runtime.DefaultLimits())
	check(t, err)
	t.Cleanup(func() { host.Close() })
	host.Use(relaymod.Exports{})
	host.Use(files.New(c))
	host.Use(sandbox.New(sandbox.Config{Approve: func(sandbox.Permission) bool { return true }}))
	return host
}

func modFiles(funcs []string, permissions ...string) fstest.MapFS {
	return fstest.MapFS{
		"mod.toml":          {Data: relaymod.Manifest("keeper", permissions...)},
		relaymod.Entry:      {Data: relaymod.Component(funcs...)},
		"assets/maps/1.txt": {Data: []byte{1, 2, 3, 4}},
		"assets/ai.js":      {},
	}
}

// install returns the folder of a new mod that uses every function.
func install(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "keeper")
	check(t, os.CopyFS(dir, modFiles(everything, "files")))
	return dir
}

func start(t *testing.T, host *runtime.Host[struct{}], pkg *runtime.Package) *runtime.Mod {
	t.Helper()
	m, err := host.Start(t.Context(), pkg, nil)
	check(t, err)
	return m.Mod
}

func startIn(t *testing.T, dir string, c files.Config) *runtime.Mod {
	t.Helper()
	host := newHost(t, c)
	pkg, err := host.LoadFolder(dir)
	check(t, err)
	return start(t, host, pkg)
}

// play runs a script, each line of which is a call, an arrow and its result.
func play(t *testing.T, m *runtime.Mod, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		call, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		if got, err := relaymod.Call(m, "%s", call); err != nil || got != want {
			t.Errorf("%s: got %.200s, %v; want %s", call, got, err, want)
		}
	}
}

func TestAssetsNeedNoPermission(t *testing.T) {
	host := newHost(t, files.Config{})
	pkg, err := host.LoadFS(modFiles(assetFuncs))
	check(t, err)
	m := start(t, host, pkg)
	play(t, m, `
		list-assets("") -> ok([{name: "ai.js", is-folder: false, size: 0}, {name: "maps", is-folder: true, size: 0}])
		list-assets("maps") -> ok([{name: "1.txt", is-folder: false, size: 4}])
		list-assets("ai.js") -> err(wrong-kind)
		read-asset("maps/1.txt") -> ok([1, 2, 3, 4])
		read-asset("ai.js") -> ok([])
		read-asset-part("maps/1.txt", 1, 2) -> ok([2, 3])
		read-asset-part("maps/1.txt", 3, 4294967295) -> ok([4])
		read-asset-part("maps/1.txt", 18446744073709551615, 9) -> ok([])
		read-asset("maps") -> err(wrong-kind)
		read-asset("Maps/1.txt") -> err(not-found)
		read-asset("../mod.toml") -> err(bad-path)`)
	var set runtime.Set[*runtime.Mod]
	if check(t, set.Add(m)); !sandbox.Deterministic(&set) {
		t.Error("reading assets makes the set nondeterministic")
	}
}

func TestDataNeedsThePermission(t *testing.T) {
	host := newHost(t, files.Config{Root: t.TempDir()})
	for _, f := range everything[:len(everything)-len(assetFuncs)] {
		if _, err := host.LoadFS(modFiles([]string{f})); !errors.Is(err, sandbox.RefusedUndeclared) {
			t.Errorf("%s: got %v", f, err)
		}
		pkg, err := host.LoadFS(modFiles([]string{f}, "files"))
		check(t, err)
		var set runtime.Set[*runtime.Mod]
		if check(t, set.Add(start(t, host, pkg))); sandbox.Deterministic(&set) {
			t.Errorf("%s leaves the set deterministic", f)
		}
	}
}

func TestDataOutlivesTheGame(t *testing.T) {
	dir := install(t)
	config := files.Config{Bytes: 5, Files: 3}
	play(t, startIn(t, dir, config), `
		list-folder("") -> ok([])
		read("best") -> err(not-found)
		write("best", [1]) -> ok
		write("best", [7, 8, 9]) -> ok
		write("saves/1", [5]) -> ok
		write("Best", []) -> err(name-taken)
		write("saves", []) -> err(wrong-kind)
		write("", []) -> err(wrong-kind)
		write("run.bat", []) -> err(bad-path)
		write("../mod.toml", []) -> err(bad-path)`)
	play(t, startIn(t, dir, config), `
		list-folder("") -> ok([{name: "best", is-folder: false, size: 3}, {name: "saves", is-folder: true, size: 0}])
		read("best") -> ok([7, 8, 9])
		read-part("best", 1, 1) -> ok([8])
		read("") -> err(wrong-kind)
		write("saves/1", [1, 2, 3]) -> err(full)
		write("third", []) -> err(full)
		read("saves/1") -> ok([5])
		remove("saves/1") -> ok
		list-folder("saves") -> err(not-found)
		write("third", [1, 2]) -> ok`)
	if got, err := os.ReadFile(filepath.Join(dir, "data", "best")); !bytes.Equal(got, []byte{7, 8, 9}) {
		t.Errorf("the disk has %v, %v", got, err)
	}
}

func TestRoot(t *testing.T) {
	if _, err := newHost(t, files.Config{}).LoadFS(modFiles(everything, "files")); !strings.Contains(fmt.Sprint(err), "files.Config.Root") {
		t.Errorf("a mod with no folder got %v", err)
	}
	root, dir := filepath.Join(t.TempDir(), "not", "yet"), install(t)
	host := newHost(t, files.Config{Root: root})
	pkg, err := host.LoadFS(modFiles(everything, "files"))
	check(t, err)
	play(t, start(t, host, pkg), `write("a", [1]) -> ok`)
	play(t, startIn(t, dir, files.Config{Root: root}), `
		read("a") -> ok([1])
		write("b", [2]) -> ok`)
	_, err = os.Stat(filepath.Join(root, "keeper", "data", "b"))
	check(t, err)
	if _, err := os.Stat(filepath.Join(dir, "data")); err == nil {
		t.Error("the mod's own folder was written to")
	}
}

func TestADataOnlyModNeedsNoRoot(t *testing.T) {
	manifest := "id = 'maps'\nversion = '1.0.0'\napi = '0.1.0'\nsandbox.tier = 'data-only'"
	_, err := newHost(t, files.Config{}).LoadFS(fstest.MapFS{"mod.toml": {Data: []byte(manifest)}})
	check(t, err)
}

func TestTheSystemsErrorGoesOnlyToTheGame(t *testing.T) {
	dir := install(t)
	var told error
	m := startIn(t, dir, files.Config{Root: filepath.Join(dir, "mod.toml"), OnError: func(_ *runtime.Mod, err error) { told = err }})
	if play(t, m, `write("a", []) -> err(io)`); !strings.Contains(fmt.Sprint(told), "mod.toml") {
		t.Errorf("the game was told %v", told)
	}
}

func TestLargeFile(t *testing.T) {
	dir := install(t)
	m := startIn(t, dir, files.Config{})
	play(t, m, `write("big", []) -> ok`)
	check(t, os.Truncate(filepath.Join(dir, "data", "big"), 256<<20))
	play(t, m, `
		read("big") -> err(too-large)
		read-part("big", 268435454, 1000) -> ok([0, 0])
		write("small", [1]) -> err(full)`)
	if _, err := relaymod.Call(m, `read-part("big", 0, 16000000)`); !errors.Is(err, runtime.CauseFuel) {
		t.Errorf("a read beyond the budget got %v", err)
	}
}

func TestWritesCostFuel(t *testing.T) {
	dir := install(t)
	m := startIn(t, dir, files.Config{})
	if play(t, m, `write("a", [1]) -> ok`); m.FuelUsed() < 2_000_000 || m.FuelUsed() > 2_100_000 {
		t.Errorf("a write cost %d", m.FuelUsed())
	}
	if _, err := relaymod.Call(m, `write-for-ever("a", [1])`); !errors.Is(err, runtime.CauseFuel) {
		t.Errorf("writing for ever got %v", err)
	}
	if _, err := relaymod.Call(startIn(t, dir, files.Config{WriteFuel: 10_000_000}), `write("a", [2])`); !errors.Is(err, runtime.CauseFuel) {
		t.Errorf("a write beyond the budget got %v", err)
	}
	play(t, startIn(t, dir, files.Config{}), `read("a") -> ok([1])`)
}
