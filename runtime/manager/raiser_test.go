package manager_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/parallel"
)

// A mixUp gives the context that an import emits with, in place of its own.
type mixUp func(own context.Context, g *game) context.Context

var mixUps = map[string]mixUp{
	"the game's":   func(_ context.Context, g *game) context.Context { return g.ctx },
	"a new one":    func(context.Context, *game) context.Context { return context.Background() },
	"an ended one": func(context.Context, *game) context.Context { return endedContext() },
}

func ownContext(own context.Context, _ *game) context.Context { return own }

func endedContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestARaiserIsKnownWhicheverContextItsImportPasses(t *testing.T) {
	type actions struct{ kill, strike town.Action }
	scenes := map[string]func(*game, actions){
		"a costly listener": func(g *game, a actions) {
			g.add("a", town.Puppet{Lacks: "on-killed"}).add("b", plain).on("b", town.Killed, town.Burn(400_000)).start()
			g.kill(0)() // so that the next may take the fast path
			g.do("a", a.kill, a.kill, a.kill, a.kill)
		},
		"a filter that its raiser hears": func(g *game, a actions) {
			g.add("a b", plain).on("a", town.Damage, town.Veto).on("b", town.Damage, town.Return(1)).start().do("a", a.strike)
		},
		"a library": func(g *game, a actions) {
			g.add("lib", library).add("a", user, needs("lib = '1'")).on("a lib", town.Damage, town.Veto).on("lib", town.Tally, a.strike, a.kill)
			g.start().do("a", town.Ask(0), a.strike, town.Ask(0))
		},
		"listeners that raise": func(g *game, a actions) {
			g.add("a b c", plain).on("a", town.Killed, a.strike).on("b", town.Damage, a.strike).on("c", town.Timer, a.kill).start().kill(1)()
			g.do("c", town.After(1, 0))
		},
		"a mod that an import called with the game's context": func(g *game, a actions) {
			g.add("a b", plain).on("b", town.Bump, a.kill).start()
			g.do("a", town.Do(func(context.Context) { g.bump("b", 0) }), a.kill, a.kill)
		},
		"a start": func(g *game, a actions) {
			g.add("a", plain).start().on("b", town.Setup, a.strike, a.kill).add("b", plain).rescan("b started")
		},
		"a save": func(g *game, a actions) {
			g.add("a b", plain).on("b", town.Killed, town.Add(1)).start().on("a", town.Save, a.kill, a.strike).save()
		},
		"a local mod": func(g *game, a actions) {
			g.add("a", plain).add("hud", town.Puppet{Lacks: "on-damage"}, local).on("a hud", town.Killed).start().do("hud", a.kill)
		},
	}
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			outcome := func(mix mixUp) (all []string) {
				g := newGame(t, fuel(policies["per tick"]))
				scene(g, actions{
					town.Do(func(ctx context.Context) { town.EmitKilled(mix(ctx, g), g, 1) }),
					town.Do(func(ctx context.Context) { all = append(all, damage(mix(ctx, g), g)) }),
				})
				for m := range g.All() {
					all = append(all, fmt.Sprint(m.ID(), " has ", m.FuelLeft(), " after using ", m.FuelUsed()))
				}
				return append(all, fmt.Sprint(g.Step(g.ctx), g.hashes()))
			}
			want := outcome(ownContext)
			for name, mix := range mixUps {
				equal(t, "with "+name, outcome(mix), want)
			}
		})
	}
}

func TestAQueuedImportsBatchIsItsModsWhicheverContextItPasses(t *testing.T) {
	var order strings.Builder
	var mods *herders
	steps := []herd.Step{{Deed: herd.DeedHurtTwice}, {Deed: herd.DeedHurtTwice}}
	mods = openHerders(t, func(_ context.Context, id, _ string) {
		if order.WriteString(id); order.Len() == 1 {
			herd.EmitKilledEach(t.Context(), mods, steps)
		}
	}, "mod.wasm", "mod.wasm")
	herd.EmitKilledEach(t.Context(), mods, steps)
	equal(t, "the order", order.String(), "aaaabbbb"+"aabbaabb")
}

func TestAModOnAnotherGoroutineIsNotTakenForTheRaiser(t *testing.T) {
	g := newGame(t).add("a b", plain).add("far", town.Puppet{Lacks: "on-killed"}).start()
	entered, leave, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	g.on("far", town.Bump, town.Do(func(context.Context) { entered <- struct{}{}; <-leave }))
	g.on("a", town.Bump, town.Do(func(context.Context) { town.EmitKilled(g.ctx, g, 2) }))
	cost := func(meanwhile func()) uint64 {
		go func() {
			defer close(done)
			must.Get(g.mod("far").CallBump(g.ctx, 0))
		}()
		<-entered
		meanwhile()
		leave <- struct{}{}
		<-done
		done = make(chan struct{})
		return g.mod("far").FuelUsed()
	}
	equal(t, "what it paid", cost(func() { g.kill(1)(); g.bump("a", 0) }), cost(func() {}))
}

func TestWhatForgetRaisesIsTheGames(t *testing.T) {
	g := newGame(t).add("a", plain).add("b", town.Puppet{Lacks: "on-killed"}).on("a", town.Killed)
	g.config.Forget = func(string) { g.wantHeard("a:1", g.kill(1)) }
	g.start().crash("b")
	g.step("b restarted")
	equal(t, "who was forgotten", g.forgotten, []string{"b"})
}

func TestAnEventThatCannotFindItsManagerIsNotLostInSilence(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	town.EmitKilled(g.ctx, nil, 1) // as when a unit test calls the import
	_, err := g.doing("a", town.Do(func(context.Context) { town.EmitKilled(g.ctx, nil, 1) }))
	says(t, err, "pass on the context that the import was given")
}

func TestEventsOfNoKnownRaiserArriveInOneOrderFromParallelCalls(t *testing.T) {
	g := newGame(t).add("a b", town.Puppet{Lacks: "on-killed"}).add("z", plain).start()
	var heard []uint32
	g.with("z", town.Killed, func(c town.Cue) []town.Action { heard = append(heard, c.Arg); return nil })
	for id, enemy := range map[string]uint32{"a": 3, "b": 2, "z": 1} {
		g.on(id, town.Bump, town.Do(func(context.Context) { town.EmitKilled(g.ctx, g, enemy) }))
	}
	parallel.Call(g, func(m mod) (uint32, error) { return m.CallBump(g.ctx, 0) })
	equal(t, "what was heard", heard, []uint32{1, 2, 3})
	says(t, g.step("z warning"), "during parallel.Call", "context")
}
