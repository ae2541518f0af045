package manager_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

type mod = *town.Mod[*town.Game]

var (
	plain   = town.Puppet{}
	library = town.Puppet{Library: true}
	user    = town.Puppet{Asks: "tally"}
	trader  = town.Puppet{Asks: "trade"}
	taker   = town.Puppet{Asks: "take"}
)

// A game is a host, a mods folder and a home, and a manager once it is open.
type game struct {
	*manager.Manager[mod]
	tb     testing.TB
	ctx    context.Context
	host   *runtime.Host[*town.Game]
	dir    string
	config manager.Config

	// scripts say what the puppets do. By default bump adds its argument, and the rest do nothing.
	scripts map[part]func(town.Cue) []town.Action
	// dropped is called for each token that a taker loses.
	dropped func(ctx context.Context, token uint32)
	// heard has each call to a handler that has a script, as "id:arg".
	heard     []string
	forgotten []string
}

type part struct {
	id      string
	handler town.Handler
}

func newGame(tb testing.TB, change ...func(*runtime.Limits)) *game {
	limits := runtime.GameLimits()
	for _, f := range change {
		f(&limits)
	}
	g := &game{tb: tb, ctx: tb.Context(), host: must.Get(town.NewHost[*town.Game](limits)), dir: tb.TempDir(), scripts: map[part]func(town.Cue) []town.Action{}}
	tb.Cleanup(func() { must.Do(g.host.Close()) })
	g.config = manager.Config{Dirs: []string{g.dir}, Home: filepath.Join(tb.TempDir(), "home")}
	return g
}

func fuel(f runtime.Fuel) func(*runtime.Limits) { return func(l *runtime.Limits) { l.Fuel = f } }

// another returns a game on the same host, folders and scripts, which is not yet open.
func (g *game) another() *game {
	return &game{tb: g.tb, ctx: g.ctx, host: g.host, dir: g.dir, config: g.config, scripts: g.scripts, dropped: g.dropped}
}

func (g *game) open() *game {
	g.tb.Helper()
	config := g.config
	config.Forget = func(id string) {
		if g.forgotten = append(g.forgotten, id); g.config.Forget != nil {
			g.config.Forget(id)
		}
	}
	g.Manager = must.Get(manager.Open(g.ctx, g.host, town.Start, func(*runtime.Mod) *town.Game { return &town.Game{Script: g.cue, Dropped: g.dropped} }, config))
	opened := g.Manager
	g.tb.Cleanup(func() { must.Do(opened.Close()) })
	return g
}

// start opens the game and takes its first notices, none of which may be bad news.
func (g *game) start() *game {
	g.tb.Helper()
	for _, n := range g.open().Step(g.ctx) {
		if n.Level() > 0 {
			g.tb.Fatal(n)
		}
	}
	g.heard = nil
	return g
}

func (g *game) cue(c town.Cue) town.Action {
	var actions []town.Action
	if script := g.scripts[part{c.ID, c.Handler}]; script != nil {
		if actions = script(c); c.Step == 0 && g.heard != nil {
			g.heard = append(g.heard, fmt.Sprint(c.ID, ":", c.Arg))
		}
	} else if c.Handler == town.Bump {
		actions = []town.Action{town.Add(c.Arg)}
	}
	if int(c.Step) < len(actions) {
		return actions[c.Step]
	}
	return town.Action{}
}

// on scripts a handler of the mods with those ids.
func (g *game) on(ids string, h town.Handler, actions ...town.Action) *game {
	return g.with(ids, h, func(town.Cue) []town.Action { return actions })
}

func (g *game) with(ids string, h town.Handler, script func(town.Cue) []town.Action) *game {
	for id := range strings.FieldsSeq(ids) {
		g.scripts[part{id, h}] = script
	}
	return g
}

// wantHeard checks the scripted handlers that do calls.
func (g *game) wantHeard(want string, do func()) {
	g.tb.Helper()
	g.heard = []string{}
	do()
	equal(g.tb, "what was heard", strings.Join(g.heard, " "), want)
	g.heard = nil
}

func put(path string, contents []byte) {
	must.Do(os.MkdirAll(filepath.Dir(path), 0o777))
	must.Do(os.WriteFile(path, contents, 0o666))
}

// write writes a mod's folder in dir. name is its id, with @version unless that is 1.0.0.
func write(dir, name string, p town.Puppet, lines ...string) string {
	id, version, ok := strings.Cut(name, "@")
	if !ok {
		version = "1.0.0"
	}
	folder := filepath.Join(dir, id)
	put(filepath.Join(folder, "mod.wasm"), p.Component())
	put(filepath.Join(folder, "mod.toml"), fmt.Appendf(nil, "id = %q\nversion = %q\napi = '0.1.0'\nentry = 'mod.wasm'\n%s\n", id, version, strings.Join(lines, "\n")))
	return folder
}

// add writes a mod's folder in the mods folder, for each of the names.
func (g *game) add(names string, p town.Puppet, lines ...string) *game {
	for name := range strings.FieldsSeq(names) {
		write(g.dir, name, p, lines...)
	}
	return g
}

// zip writes a mod as a package in the mods folder.
func (g *game) zip(file, name string, p town.Puppet, lines ...string) *game {
	put(filepath.Join(g.dir, file), g.packed(name, p, lines...))
	return g
}

func (g *game) packed(name string, p town.Puppet, lines ...string) []byte {
	var b bytes.Buffer
	must.Do(archive.Write(&b, must.Get(runtime.ReadFolder(write(g.tb.TempDir(), name, p, lines...), g.host.Limits()))))
	return b.Bytes()
}

func (g *game) remove(name string) *game {
	must.Do(os.RemoveAll(filepath.Join(g.dir, name)))
	return g
}

func needs(lines ...string) string { return "[dependencies]\n" + strings.Join(lines, "\n") }

const (
	local   = "local = true"
	trading = "[sandbox]\npermissions = ['trade']"
	setting = "[settings.n]\ndefault = 2\nmin = 1\nmax = 10"
)

// step takes a step, and checks the id and kind of each notice.
func (g *game) step(want string) []manager.Notice {
	g.tb.Helper()
	notices := g.Step(g.ctx)
	var got []string
	for _, n := range notices {
		got = append(got, strings.TrimSpace(n.ID+" "+string(n.Kind)))
	}
	if strings.Join(got, ", ") != want {
		g.tb.Fatalf("got the notices %q, want %q", notices, want)
	}
	return notices
}

// steps takes steps, which must have no notices.
func (g *game) steps(n int) {
	g.tb.Helper()
	for range n {
		g.step("")
	}
}

func (g *game) rescan(want string) []manager.Notice {
	g.tb.Helper()
	must.Do(g.Rescan(g.ctx))
	return g.step(want)
}

func (g *game) mod(id string) mod {
	g.tb.Helper()
	m, ok := g.Get(id)
	if !ok {
		g.tb.Fatalf("mod %s has not started", id)
	}
	return m
}

func (g *game) bump(id string, n uint32) uint32 {
	g.tb.Helper()
	total, err := g.mod(id).CallBump(g.ctx, n)
	if err != nil {
		g.tb.Fatal(err)
	}
	return total
}

// doing has a mod do something in a call of the game's, and returns its total or the call's error.
func (g *game) doing(id string, actions ...town.Action) (uint32, error) {
	g.tb.Helper()
	key := part{id, town.Bump}
	defer func(before func(town.Cue) []town.Action) { g.scripts[key] = before }(g.scripts[key])
	return g.on(id, town.Bump, actions...).mod(id).CallBump(g.ctx, 0)
}

func (g *game) do(id string, actions ...town.Action) uint32 {
	g.tb.Helper()
	total, err := g.doing(id, actions...)
	if err != nil {
		g.tb.Fatal(err)
	}
	return total
}

func (g *game) crash(id string) {
	g.tb.Helper()
	if _, err := g.doing(id, town.Trap); err == nil {
		g.tb.Fatalf("mod %s did not fail", id)
	}
}

func (g *game) wantTotal(id string, want uint32) {
	g.tb.Helper()
	equal(g.tb, "the total of "+id, g.do(id), want)
}

func (g *game) row(id string) manager.Row {
	g.tb.Helper()
	for _, row := range g.List() {
		if row.ID == id {
			return row
		}
	}
	g.tb.Fatalf("there is no row for %s", id)
	panic("unreachable")
}

// statuses returns the list, with the status of each mod that is not running.
func (g *game) statuses() string {
	var rows []string
	for _, row := range g.List() {
		rows = append(rows, strings.TrimSuffix(row.ID+":"+string(row.Status), ":running"))
	}
	return strings.Join(rows, " ")
}

func (g *game) wantList(want string) {
	g.tb.Helper()
	equal(g.tb, "the list", g.statuses(), want)
}

func (g *game) order() string {
	var ids []string
	for m := range g.Running() {
		ids = append(ids, m.ID())
	}
	return strings.Join(ids, " ")
}

func (g *game) save() []byte {
	var b bytes.Buffer
	must.Do(g.Save(g.ctx, &b))
	return b.Bytes()
}

func (g *game) load(saved []byte) manager.Report {
	return must.Get(g.Load(g.ctx, bytes.NewReader(saved)))
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// says checks that the text of v has all the words.
func says[T any](tb testing.TB, v T, words ...string) {
	tb.Helper()
	for _, w := range words {
		if text := fmt.Sprint(v); !strings.Contains(text, w) {
			tb.Errorf("got %s, want it to say %q", text, w)
		}
	}
}
