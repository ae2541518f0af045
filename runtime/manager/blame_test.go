package manager_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/checks"
)

func TestAListenersTimeIsNotTheRaisers(t *testing.T) {
	const deadline = time.Hour
	g := newGame(t, func(l *runtime.Limits) { l.Deadline = deadline })
	g.add("lib", library).add("user", user, needs("lib = '1'")).add("slow", plain).start()
	var outcomes []string
	g.on("slow", town.Damage, town.Do(func(context.Context) { time.Sleep(deadline + time.Millisecond) }))
	g.on("lib", town.Tally, strike(&outcomes), town.Add(1))
	synctest.Test(t, func(*testing.T) { g.do("user", town.Ask(0), town.Add(1)) })
	g.step("slow stopped")
}

func TestAWaitingEventKeepsItsPhase(t *testing.T) {
	g := newGame(t, fuel(runtime.PerCall(1e6))).add("listener raiser", plain).start()
	var inPlay []bool
	note := town.Do(func(ctx context.Context) { inPlay = append(inPlay, checks.InPhase(ctx, "play") == nil) })
	g.on("listener", town.Killed, note, town.Burn(999_000))
	g.ctx = checks.WithPhase(g.ctx, "play")
	g.do("raiser", kill(1), kill(2), kill(3), kill(4))
	g.ctx = checks.WithPhase(g.ctx, "draw")
	g.Step(g.ctx)
	g.load(g.save())
	for range 4 {
		g.Step(g.ctx)
	}
	equal(t, "whether each was heard in play", inPlay, []bool{true, true, true, true})
}

func TestAModThatFailsALibraryAtLoadStopsNoOther(t *testing.T) {
	for _, h := range []town.Handler{town.Setup, town.Restore} {
		g := newGame(t).add("lib", library).add("bad good", user, needs("lib = '1'")).on("good", h, town.Ask(0)).start()
		g.bump("lib", 3)
		g.bump("good", 5)
		saved := g.save()
		g.on("bad", h, town.Ask(13)).with("lib", town.Tally, func(c town.Cue) []town.Action {
			if c.Arg == 13 {
				return []town.Action{town.Trap}
			}
			return nil
		})
		equal(t, "the mods that failed", g.load(saved).Failed, []string{"bad"})
		g.wantList("lib bad:stopped good")
		g.wantTotal("lib", 3)
		g.wantTotal("good", 5)
	}
}

func TestAModThatFailsForWantOfALibraryAtLoadWaitsForIt(t *testing.T) {
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).on("user", town.Restore, town.Ask(0)).start()
	g.bump("user", 5)
	g.on("lib", town.Restore, town.Trap).load(g.save())
	g.on("lib", town.Restore).add("lib@1.0.1", library)
	must.Do(g.Rescan(g.ctx))
	g.Step(g.ctx)
	g.wantList("lib user")
	g.wantTotal("user", 5)
}

func TestAHookThatPanicsStopsOnlyItsMod(t *testing.T) {
	g := newGame(t).add("a b", plain).on("b", town.Killed).start()
	must.Do(g.mod("a").SetHook(func(abi.Crossing, abi.Value, func(abi.Value) (abi.Value, error)) (abi.Value, error) { panic("oops") }))
	g.wantHeard("b:1", g.kill(1))
	says(t, g.mod("a").Err(), "hook panicked", "oops")
	g.wantHeard("b:0 b:2", func() { g.do("b", kill(2)) })
}
