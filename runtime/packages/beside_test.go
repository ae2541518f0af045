package packages_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// embed returns a mod that is only in memory.
func (g *game) embed(name string, component []byte, tables ...string) packages.Entry {
	return must.Get(packages.FromFS(fstest.MapFS{"mod.toml": {Data: manifest(name, tables)}, "mod.wasm": {Data: component}}, g.Limits()))
}

func (g *game) loadBeside(running runtime.Mods, entries ...packages.Entry) runtime.Loaded {
	return must.Get(packages.Load(g.t.Context(), g.Host, entries, packages.Beside(running)))
}

func TestAModJoinsBesideItsRunningDependency(t *testing.T) {
	g := newGame(t)
	set, _ := g.start(g.loadBeside(nil, g.embed("base", tally)).Packages)
	loaded := g.loadBeside(set, g.embed("app", driver, needs("base = '1'")), g.embed("future", driver, needs("base = '2'")))
	wantLoaded(t, loaded, "app", "future needs `base` ^2, but the one among the mods is version 1.0.0")
	app := must.Get(g.Start(t.Context(), set.Bind(loaded.Packages[0]), nil))
	must.Do(set.Add(app))
	wantBump(t, app, 3, 3)

	wantLoaded(t, g.loadBeside(set, g.embed("base@2.0.0", tally)), "", "base cannot run beside `app`, which needs `base` ^1")
	wantLoaded(t, g.loadBeside(set, g.embed("base@1.1.0", plain)), "", "base cannot run beside `app`, which imports")
	wantLoaded(t, g.loadBeside(set, g.embed("rival", plain, needs("app = { conflict = true }"))), "", "rival conflicts with")
	loaded = g.loadBeside(set, g.embed("base@1.1.0", tally))
	wantLoaded(t, loaded, "base")
	base, _ := set.Get("base")
	must.Do(base.Swap(t.Context(), loaded.Packages[0]))
	wantBump(t, app, 4, 4)
}

func TestBesideAModThatTheHostLoaded(t *testing.T) {
	g := newGame(t)
	both := build(world(giveTally+bump, tallyWIT), bodies{"add": code().LocalGet(0), "bump": code().LocalGet(0)})
	set, _ := g.start([]*runtime.Package{must.Get(g.Load(manifest("base", nil), both))})
	loaded := g.loadBeside(set, g.embed("after", plain, needs("base = '1'")), g.embed("caller", driver, needs("base = '1'")))
	wantLoaded(t, loaded, "after", "caller imports")
	if got := strings.Join(packages.Dependencies(loaded.Packages[0]), " "); got != "base" {
		t.Errorf("it depends on %q", got)
	}
}

func TestLoadOnJS(t *testing.T) {
	testenv.Slow(t)
	root := strings.TrimSpace(string(must.Get(exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output())))
	runner := testenv.Tool(t, "node") + " --stack-size=8192 " + filepath.Join(root, "lib", "wasm", "wasm_exec_node.js")
	cmd := exec.CommandContext(t.Context(), "go", "test", "-exec", runner, "-run", "Beside|ZipLoads|MistakeShows")
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
