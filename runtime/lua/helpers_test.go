package lua_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
)

func manifest(id string, more ...string) string {
	return fmt.Sprintf("id = %q\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = \"main.lua\"\n%s\n", id, strings.Join(more, "\n"))
}

// required defines the exports that the town needs, on one line.
const required = "function setup() end function bump(n) return n end "

// A player is the town's state for a Lua mod.
type player struct{ town.Game }

func (*player) Trade(_ context.Context, n uint32) (uint32, error) { return n + 1, nil }

type mod = *town.Mod[*player]

func newPlayer(*runtime.Mod) *player {
	return &player{town.Game{Script: func(c town.Cue) town.Action { return town.Return(c.Arg + 100) }}}
}

// townHost is shared, and holds a package, so that the interpreter is compiled once.
var townHost = sync.OnceValue(func() *runtime.Host[*player] {
	limits := runtime.GameLimits()
	limits.Fuel, limits.MemoryBytes = runtime.PerCall(40_000_000), 16<<20
	limits.Log = runtime.LogLimits{LinesPerTick: 10_000, LineBytes: 1000}
	host := must.Get(town.NewHost[*player](limits))
	host.Use(lua.New())
	kept := fstest.MapFS{"kept/mod.toml": {Data: []byte(manifest("kept"))}, "kept/main.lua": {Data: []byte(required)}}
	keeper = must.Get(manager.Open(context.Background(), host, town.Start, newPlayer, manager.Config{Embedded: kept}))
	return host
})

var keeper *manager.Manager[mod] // which keeps the compiled code

// A game is a town whose mods are in a folder.
type game struct {
	*manager.Manager[mod]
	t   *testing.T
	dir string
}

func open(t *testing.T, files filetree.Tree, change ...func(*manager.Config)) *game {
	g := &game{t: t, dir: files.Write(t.TempDir())}
	config := manager.Config{Dirs: []string{g.dir}}
	for _, f := range change {
		f(&config)
	}
	g.Manager = must.Get(manager.Open(t.Context(), townHost(), town.Start, newPlayer, config))
	t.Cleanup(func() { must.Do(g.Close()) })
	return g
}

// play starts a game with the one mod `m`, whose main.lua may define the required exports again.
func play(t *testing.T, script string, more ...string) *game {
	return open(t, filetree.Tree{"m/mod.toml": manifest("m", more...), "m/main.lua": required + script})
}

// step returns the notices of a tick, but for starts. A line of the log is only its text.
func (g *game) step() (lines []string) {
	for _, n := range g.Step(g.t.Context()) {
		if n.Kind != manager.NoticeStarted {
			lines = append(lines, n.Text)
		}
	}
	return lines
}

func (g *game) want(lines ...string) {
	g.t.Helper()
	if diff := cmp.Diff(lines, g.step()); diff != "" {
		g.t.Errorf("notices (-want +got):\n%s", diff)
	}
}

// wantOne requires a tick with one notice, which has each of the parts.
func (g *game) wantOne(parts ...string) {
	g.t.Helper()
	lines := g.step()
	if len(lines) != 1 {
		g.t.Fatalf("got the notices %q, want one with %q", lines, parts)
	}
	wantText(g.t, lines[0], parts...)
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("got %q, want it to have %q", fmt.Sprint(got), part)
		}
	}
}

func (g *game) mod() mod {
	g.t.Helper()
	m, ok := g.Get("m")
	if !ok {
		g.t.Fatalf("the mod is not running: %q", g.step())
	}
	return m
}

func (g *game) bump(n uint32) (uint32, error) { return g.mod().CallBump(g.t.Context(), n) }

func (g *game) wantBump(n, want uint32) {
	g.t.Helper()
	if got, err := g.bump(n); got != want || err != nil {
		g.t.Fatalf("bump(%d) = %d, %v; want %d", n, got, err, want)
	}
}

// rewrite changes a file, and has the game read its mods again.
func (g *game) rewrite(name, contents string) {
	must.Do(os.WriteFile(g.dir+"/"+name, []byte(contents), 0o666))
	must.Do(g.Rescan(g.t.Context()))
}

func load[T any](host *runtime.Host[T], script string) (*runtime.Package, error) {
	return host.Load([]byte(manifest("m")), []byte(script))
}
