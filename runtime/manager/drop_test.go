package manager_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/manager"
)

const (
	thingsWIT = "package a:b { interface things { resource token { constructor(); } heard: func(); } }"
	mintWIT   = "package mint:api { interface mint { take: func(); } }"
)

// A lender is a game that raises on-lost as it drops a token, and counts how often that is heard.
type lender struct {
	*manager.Manager[*runtime.Hosted[string]]
	api   *runtime.API
	dir   string
	heard int
}

// newLender returns one whose mod `ear` listens to both of its events.
func newLender(t *testing.T) *lender {
	const world = "import a:b/things;\n/// @event\nexport on-lost: func();\n/// @event\nexport on-draw: func();\n/// @optional\nexport crash: func();"
	g := &lender{api: guest.World(world, thingsWIT), dir: t.TempDir()}
	g.api.Version = "0.1.0"
	return g.add("ear", "import a:b/things; export on-lost: func(); export on-draw: func();", guest.Bodies{"on-lost": guest.Code().Call(1), "on-draw": guest.Code()}, "")
}

func (g *lender) add(id, world string, bodies guest.Bodies, manifest string) *lender {
	put(filepath.Join(g.dir, id, "mod.toml"), fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'\n%s", id, manifest))
	put(filepath.Join(g.dir, id, "mod.wasm"), guest.Build(guest.World(world, thingsWIT, mintWIT), bodies))
	return g
}

func (g *lender) emit(ctx context.Context, export int) {
	for d, c := g.Emit(ctx, g.api.Exports[0].Funcs[export], export); c != nil; c = d.Next() {
		c.Invoke()
	}
}

func (g *lender) start(t *testing.T) *lender {
	host, things := must.Get(runtime.NewHost[string](*g.api, runtime.GameLimits())), g.api.Imports[0]
	host.Linker().Dynamic(things.Funcs[0], func(context.Context, string, []abi.Value) (abi.Value, error) {
		return abi.HandleValue(things.Funcs[0].Result, abi.HandleOf(1)), nil
	})
	host.Linker().Dynamic(things.Funcs[1], func(context.Context, string, []abi.Value) (abi.Value, error) {
		g.heard++
		return abi.Value{}, nil
	})
	host.Linker().Drop(things.Resource("token"), func(ctx context.Context, _ string, _ uint64) error {
		g.emit(ctx, 0)
		return nil
	})
	g.Manager = must.Get(manager.Open(t.Context(), host, startHosted, (*runtime.Mod).ID, manager.Config{Dirs: []string{g.dir}}))
	t.Cleanup(func() { must.Do(g.Close()); must.Do(host.Close()) })
	for _, n := range g.Step(t.Context()) {
		equal(t, n.String(), n.Kind, manager.NoticeStarted)
	}
	return g
}

// If it went with whatever event came next, that could be one which only one peer has.
func TestWhatAFailedModsDropsRaiseWaitsForTheStep(t *testing.T) {
	g := newLender(t).add("holder", "import a:b/things; export crash: func();", guest.Bodies{"crash": guest.Code().Call(0).Op(wasm.OpUnreachable)}, "").start(t)
	holder, _ := g.Get("holder")
	_, err := holder.Call(t.Context(), "crash")
	says(t, err, "unreachable")
	g.emit(t.Context(), 1)
	equal(t, "what was heard before the step", g.heard, 0)
	g.Step(t.Context())
	equal(t, "what was heard in it", g.heard, 1)
}

func TestUndoingASaveInALibraryRaisesNothing(t *testing.T) {
	g := newLender(t).
		add("mint", "import a:b/things; export mint:api/mint;", guest.Bodies{"take": guest.Code().Call(0).Op(wasm.OpDrop)}, "").
		add("saver", "import mint:api/mint; export save: func() -> list<u8>;", guest.Bodies{"save": guest.Code().Call(0).I32Const(0)}, needs("mint = '1'")).start(t)
	must.Do(g.Save(t.Context(), io.Discard))
	equal(t, "the notices", len(g.Step(t.Context())), 0)
	equal(t, "what was heard", g.heard, 0)
}

func TestWhatAFailedModsDropsLeadToWaitsForTheStep(t *testing.T) {
	g := newGame(t).add("ear", plain).add("taker", taker).on("ear", town.Damage, kill(7)).on("ear", town.Killed)
	g.dropped = func(ctx context.Context, _ uint32) { damage(ctx, nil) }
	g.start().do("taker", town.Ask(1))
	g.crash("taker")
	g.wantHeard("", func() { town.EmitSaid(g.ctx, g, "") })
	g.wantHeard("ear:7", func() { g.step("taker restarted") })
}

func TestALocalModsDropsStayLocalAsItIsReloaded(t *testing.T) {
	hud := town.Puppet{Lacks: "on-damage save", Asks: "take"}
	g := newGame(t).add("ear", plain).add("hud", hud, local).on("ear hud", town.Killed)
	g.dropped = func(_ context.Context, token uint32) { town.EmitKilled(g.ctx, g, token) }
	g.start().do("hud", town.Ask(1))
	g.do("ear")
	g.wantHeard("hud:1", func() { g.add("hud@1.0.1", hud, local).rescan("hud swapped") })
}

func TestNoModHearsTheDropsOfTheGameThatALoadEnds(t *testing.T) {
	g := newGame(t).add("ear", plain).add("taker", taker).on("ear", town.Killed)
	g.dropped = func(ctx context.Context, token uint32) { town.EmitKilled(ctx, nil, token) }
	saved := g.start().save()
	g.do("taker", town.Ask(1))
	g.wantHeard("", func() { g.load(saved); g.steps(1) })
}

// Whether a mod is held is cached until any mod starts or stops, which may be a local one.
func TestAModIsHeldByTheTimeThatItsDependencysDropsRun(t *testing.T) {
	g := newGame(t).add("lib", town.Puppet{Library: true, Asks: "take"}).add("user", user, needs("lib = '1'")).on("user", town.Damage)
	g.dropped = func(ctx context.Context, _ uint32) { damage(ctx, nil) }
	g.start().do("lib", town.Ask(1))
	g.wantList("lib user")
	g.wantHeard("lib:0", func() { g.crash("lib") })
}
