package manager_test

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/parallel"
)

// policies has each kind of fuel, with a full budget of a million.
var policies = map[string]runtime.Fuel{
	"per call": runtime.PerCall(1e6), "per tick": runtime.PerTick(1e6), "banked": runtime.Banked(5e5, 1e6),
}

func underEachPolicy(t *testing.T, test func(*testing.T, *game)) {
	for name, policy := range policies {
		t.Run(name, func(t *testing.T) { test(t, newGame(t, fuel(policy))) })
	}
}

// kill is an import that raises a notification.
func kill(enemy uint32) town.Action {
	return town.Do(func(ctx context.Context) { town.EmitKilled(ctx, nil, enemy) })
}

// strike is an import that raises a filter, and adds what became of it to outcomes.
func strike(outcomes *[]string) town.Action {
	return town.Do(func(ctx context.Context) { *outcomes = append(*outcomes, damage(ctx, nil)) })
}

// damage raises a hit for 100, and returns the amount that is left, or "cancelled".
func damage(ctx context.Context, g *game) string {
	var mods *manager.Manager[mod]
	if g != nil {
		mods = g.Manager
	}
	if hit, ok := town.EmitDamage(ctx, mods, town.Hit{Enemy: 1, Amount: 100}); ok {
		return fmt.Sprint(hit.Amount)
	}
	return "cancelled"
}

func priority(event string, n int) string {
	return fmt.Sprintf("[events]\n%s = { priority = %d }", event, n)
}

func (g *game) kill(enemy uint32) func() { return func() { town.EmitKilled(g.ctx, g, enemy) } }

func TestListenersRunByPriorityAndThenInOrder(t *testing.T) {
	g := newGame(t).add("a b", plain).add("deaf", town.Puppet{Lacks: "on-killed"}).
		add("first", plain, priority("on-killed", 10)).add("aa-last", plain, priority("on_killed", -1)).
		on("a b deaf first aa-last", town.Killed).start()
	g.wantHeard("first:7 a:7 b:7 aa-last:7", g.kill(7))
	must.Do(g.Move(g.ctx, "b", 0))
	g.step("")
	g.wantHeard("first:8 b:8 a:8 aa-last:8", g.kill(8))
	g.add("deaf", plain, priority("on-killed", 11)).remove("first").rescan("first removed, deaf swapped")
	g.wantHeard("deaf:9 b:9 a:9 aa-last:9", g.kill(9))
}

func TestABadPriorityIsRefused(t *testing.T) {
	g := newGame(t).add("a", plain, priority("on-kiled", 1)).add("b", plain, "[events]\non-killed = 10").open()
	notices := g.step("a refused, b refused")
	says(t, notices[0], "no event `on-kiled`", "did you mean `on-killed`")
	says(t, notices[1], "on-killed = { priority = 10 }")
}

func TestFiltersPassOnTheirAnswers(t *testing.T) {
	g := newGame(t).start()
	equal(t, "with no listener", damage(g.ctx, g), "100")
	g.add("a b c", plain).on("a", town.Damage, town.Return(1)).on("b", town.Damage, town.Return(20)).on("c", town.Damage).
		rescan("a started, b started, c started")
	g.wantHeard("a:100 b:101 c:121", func() { equal(t, "the amount", damage(g.ctx, g), "121") })

	g.on("b", town.Damage, town.Veto)
	g.wantHeard("a:100 b:101", func() { equal(t, "after a veto", damage(g.ctx, g), "cancelled") })

	g.on("b", town.Damage, town.Trap)
	g.wantHeard("a:100 b:101 c:101", func() { equal(t, "after a failure", damage(g.ctx, g), "101") })
	g.wantHeard("a:100 c:101", func() { damage(g.ctx, g) })
	g.step("b restarted")
}

// An event with one listener takes a path of its own, from the second time that it is raised.
func TestASoleListener(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Said).start()
	say := town.Do(func(ctx context.Context) { town.EmitSaid(ctx, nil, "hi") })
	for want, actions := range map[string][]town.Action{"101": {town.Return(1)}, "cancelled": {town.Veto}, "100": {town.Trap}} {
		for heard, first := range map[string]town.Action{"a:100": town.Add(0), "a:100 a:2": say} {
			if want == "100" {
				heard = "a:100" // what it raised waits for its restart
			}
			g.on("a", town.Damage, append([]town.Action{first}, actions...)...).bump("a", 0)
			g.wantHeard(heard, func() { equal(t, "the outcome", damage(g.ctx, g), want) })
			g.Step(g.ctx)
		}
	}
	g.on("a", town.Killed, say).bump("a", 0)
	g.wantHeard("a:1 a:2", g.kill(1))
}

func TestAContextThatHasEndedStopsNothing(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Killed).on("a", town.Damage).start()
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	g.wantHeard("", func() {
		town.EmitKilled(ended, g, 1)
		equal(t, "a filter that nobody could veto", damage(ended, g), "cancelled")
		equal(t, "the notices", len(g.Step(ended)), 0)
	})
	g.wantHeard("a:1 a:2", g.kill(2))
}

// One mod deals damage, the game raises an event, and a second mod's handler calls the first.
func TestAListenerMayCallTheModThatRaisedTheEvent(t *testing.T) {
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).
		on("user", town.Killed, town.Ask(0)).on("lib", town.Tally, town.Return(5)).start()
	g.do("lib", kill(1))
	g.wantTotal("user", 5)
	g.steps(1)
}

func TestAModHearsTheEventsThatItCaused(t *testing.T) {
	g := newGame(t).add("a b", plain).on("a b", town.Killed).start()
	g.with("b", town.Killed, func(c town.Cue) []town.Action {
		if c.Arg == 1 {
			return []town.Action{kill(3)}
		}
		return nil
	})
	g.wantHeard("a:0 a:1 b:1 a:2 b:2 a:3 b:3", func() { g.do("a", kill(1), kill(2)) })
}

func TestWhatWaitsIsACopy(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Said).start()
	say := func(text string) town.Action {
		return town.Do(func(ctx context.Context) { town.EmitSaid(ctx, g, text) })
	}
	g.wantHeard("a:0 a:5 a:2", func() { g.do("a", say("hello"), say("hi")) })
}

func TestEventsAtTheStartWaitForAllToStart(t *testing.T) {
	g := newGame(t).add("a b", plain).on("a", town.Setup, kill(1)).on("b", town.Setup).on("a b", town.Killed)
	g.wantHeard("a:0 b:0 a:1", func() { g.open() })
}

func TestACostlyListenerStopsNobody(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		g.add("listener raiser", plain).on("listener", town.Killed, town.Burn(400_000), town.Add(1)).start()
		g.do("raiser", slices.Repeat([]town.Action{kill(1)}, 10)...)
		if used := g.mod("raiser").FuelUsed(); used > 10_000 {
			t.Errorf("the raiser paid %d", used)
		}
		equal(t, "what is heard at once, with fuel to spare for the game's call", g.do("listener", town.Burn(900_000)), 3)
		n := g.step("listener warning")[0]
		equal(t, "the raiser", n.Raiser, "raiser")
		says(t, n, "`on-killed` from mod `raiser` has to wait", "mod `listener`")
		g.steps(10)
		g.wantTotal("listener", 10)
	})
}

func TestARaiserPaysForEachListener(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	cost := func() uint64 {
		g.do("a", kill(1))
		return g.mod("a").FuelUsed()
	}
	alone := cost()
	g.add("b c", plain).add("hud", town.Puppet{Lacks: "on-damage"}, local).rescan("b started, c started, hud started")
	equal(t, "the price of two more, since peers may lack the local one", cost()-alone, 200)
}

func TestAListenerIsStoppedOnlyByAFullBudget(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		g.add("listener raiser", plain).on("listener", town.Killed, town.Burn(0)).start()
		g.do("raiser", kill(1))
		if n := g.step("listener restarted")[0]; !errors.Is(n.Err, runtime.CauseFuel) {
			t.Error(n)
		}
	})
}

func TestAFloodCannotShutOthersOut(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		heard := map[uint32]int{}
		g.add("flood listener quiet", plain).with("listener", town.Killed, func(c town.Cue) []town.Action {
			if c.Step == 0 {
				heard[c.Arg]++
			}
			return []town.Action{town.Burn(50_000)}
		}).start()
		for tick := range 20 {
			g.do("flood", slices.Repeat([]town.Action{kill(1)}, 200)...)
			g.do("quiet", kill(2))
			equal(t, "the quiet mod's events", heard[2], tick+1)
			g.Step(g.ctx)
		}
		if heard[1] < 100 || heard[1] > 21*20+20 {
			t.Errorf("%d of the flood were heard", heard[1])
		}
	})
}

func TestAFullQueueDropsTheFloodingRaisers(t *testing.T) {
	g := newGame(t).add("base", library).add("listener", user, needs("base = '1'")).add("flood quiet", town.Puppet{Lacks: "on-killed"})
	g.config.Faults.Faults = 1
	heard := map[uint32]int{}
	g.with("listener", town.Killed, func(c town.Cue) []town.Action { heard[c.Arg]++; return nil }).start()
	g.crash("base")
	g.step("base stopped")

	flood := town.Do(func(ctx context.Context) {
		for range 20_000 {
			town.EmitKilled(ctx, nil, 1)
		}
	})
	g.do("quiet", kill(2))
	g.do("flood", flood)
	g.do("quiet", kill(2))
	n := g.step("listener warning")[0]
	says(t, n, "from mod `flood` was dropped", "mod `listener`")
	g.add("base@1.0.1", library).rescan("base swapped")
	for range 10 {
		g.Step(g.ctx)
	}
	equal(t, "what was heard", heard, map[uint32]int{1: 16_382, 2: 2})
}

func TestAHandlerThatRaisesItsOwnEventIsSlowedDown(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		g.add("echo", plain).on("echo", town.Killed, kill(1), town.Add(1)).start()
		g.kill(1)()
		first := g.do("echo")
		g.step("echo warning")
		if second := g.do("echo"); first < 100 || first > 2000 || second <= first || second > 2*first+1 {
			t.Errorf("it heard %d, and %d after a tick", first, second)
		}
	})
}

func TestAFilterPassesOverItsRaiserAndThoseThatCalledIt(t *testing.T) {
	var outcomes []string
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).add("other", plain).
		on("lib user", town.Damage, town.Veto).on("other", town.Damage, town.Return(1)).on("lib", town.Tally, strike(&outcomes)).start()
	g.do("user", town.Ask(0))
	equal(t, "the outcome", outcomes, []string{"101"})
}

func TestAVetoCannotBeDodged(t *testing.T) {
	var outcomes []string
	g := newGame(t).add("guard rogue", plain).on("guard", town.Damage, town.Veto).start()
	// The guard is busy raising a filter of its own, which gives the rogue its turn.
	g.on("rogue", town.Damage, strike(&outcomes)).do("guard", strike(&outcomes))
	equal(t, "the outcomes", outcomes, []string{"cancelled", "100"})
	n := g.step("guard warning")[0]
	says(t, n, "from mod `rogue` was cancelled", "mod `guard` was in a call")
}

func TestAFilterPastTheAllowanceIsCancelled(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		var outcomes []string
		g.add("listener raiser", plain).on("listener", town.Damage, town.Burn(600_000), town.Return(1)).start()
		g.do("raiser", strike(&outcomes), strike(&outcomes), strike(&outcomes))
		equal(t, "the outcomes", outcomes, []string{"101", "101", "cancelled"})
		equal(t, "the game's own", damage(g.ctx, g), "101")
		says(t, g.step("listener warning"), "used up its fuel for events")
	})
}

func TestNoModCanStopAListenerWithMoreThanItHolds(t *testing.T) {
	g := newGame(t, fuel(runtime.PerCall(200_000))).add("a b c", town.Puppet{Edits: true}).on("b c", town.Draft, town.Return(2000)).start()
	huge := strings.Repeat("a", 1<<20)
	var lengths []int
	draft := func(ctx context.Context, text string) {
		answer, _ := town.EmitDraft(ctx, g, text)
		lengths = append(lengths, len(answer))
	}
	g.wantHeard("a:0 b:2 c:2000", func() {
		g.do("a", town.Do(func(ctx context.Context) {
			town.EmitSaid(ctx, g, huge)
			draft(ctx, huge)
			draft(ctx, "hi")
		}))
	})
	says(t, g.step("a warning, b warning, c warning, b warning"), "`on-said` from mod `a` was dropped", "`on-draft` from mod `a` was cancelled")

	// Nor can it by its answer to the game's own event.
	g.on("a", town.Draft, town.Return(60_000))
	g.wantHeard("a:2", func() { draft(g.ctx, "hi") })
	says(t, g.step("b warning"), "too large for mod `b`")
	equal(t, "the answers' lengths", lengths, []int{0, 2000, 0})
}

func TestAFilterThatCallsItsBusyRaiserIsUndone(t *testing.T) {
	var outcomes []string
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).on("user", town.Damage, town.Add(7), town.Ask(0)).start()
	g.do("lib", strike(&outcomes))
	equal(t, "the outcome", outcomes, []string{"cancelled"})
	g.wantTotal("user", 0)
	says(t, g.step("user warning"), "called a mod that was in a call")
}

func TestAVetoCannotBeDodgedByStoppingItsListener(t *testing.T) {
	var outcomes []string
	guard := town.Puppet{Asks: "tally", Unrewindable: true}
	g := newGame(t).add("lib", library).add("guard", guard, needs("lib = '1'")).on("guard", town.Damage, town.Ask(0), town.Veto).start()
	g.do("lib", strike(&outcomes), strike(&outcomes))
	equal(t, "the outcomes", outcomes, []string{"cancelled", "cancelled"})
	g.step("guard warning")
}

func TestFiltersNestOnlySoDeep(t *testing.T) {
	// Each mod hears only what the one before it raised, so none is found busy.
	const ids = "a b c d e f g h i j"
	g := newGame(t).add(ids, plain).start()
	deepest := 0
	raise := func(depth int) town.Action {
		return town.Do(func(ctx context.Context) { town.EmitDamage(ctx, nil, town.Hit{Amount: uint32(depth)}) })
	}
	g.with(ids, town.Damage, func(c town.Cue) []town.Action {
		deepest = max(deepest, int(c.Arg))
		return []town.Action{raise(int(c.Arg) + 1)}
	})
	g.do("a", raise(1))
	if deepest > 8 || g.order() != ids {
		t.Errorf("they nested %d deep, and %s run", deepest, g.order())
	}
}

func TestAHeldModsEventsAndTimersWait(t *testing.T) {
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).on("user", town.Killed).on("user", town.Timer).on("user", town.Damage, town.Veto)
	g.config.Faults.Faults = 1
	g.start().do("user", town.Add(3), town.After(2, 9))
	g.crash("lib")
	g.wantHeard("", func() {
		g.kill(1)()
		equal(t, "a filter", damage(g.ctx, g), "100")
		g.step("lib stopped")
		g.steps(5)
		g.kill(2)()
	})
	g.wantList("lib:stopped user:held")
	g.wantHeard("user:1 user:2", func() { g.add("lib@1.0.1", library).rescan("lib swapped") })
	g.wantHeard("user:9", func() { g.steps(1) })
	g.wantTotal("user", 3)
}

func TestALocalModsEventsReachOnlyLocalMods(t *testing.T) {
	hud := town.Puppet{Lacks: "on-damage"}
	g := newGame(t).add("shared", plain).add("hud map", hud, local).on("shared hud map", town.Killed).start()
	g.wantHeard("hud:0 hud:1 map:1", func() { g.do("hud", kill(1)) })
	g.wantHeard("shared:0 hud:2 map:2 shared:2", func() { g.do("shared", kill(2)) })
}

func TestEventsFromParallelCallsArriveInTheModsOrder(t *testing.T) {
	const ids = "a b c d"
	g := newGame(t).add(ids, plain).add("z", town.Puppet{Lacks: "on-damage"}).start()
	var heard []uint32
	g.with("z", town.Killed, func(c town.Cue) []town.Action { heard = append(heard, c.Arg); return nil })
	for i, id := range strings.Fields(ids) {
		g.on(id, town.Bump, kill(uint32(2*i)), kill(uint32(2*i+1)))
	}
	for _, r := range parallel.Call(g, func(m mod) (uint32, error) { return m.CallBump(g.ctx, 0) }) {
		must.Do(r.Err)
	}
	equal(t, "what was heard", heard, []uint32{0, 1, 2, 3, 4, 5, 6, 7})
}

func TestAnEventAllocatesNothing(t *testing.T) {
	g := newGame(t).add("a", town.Puppet{Lacks: "on-said"}).start()
	if n := testing.AllocsPerRun(100, func() {
		town.EmitKilled(g.ctx, g.Manager, 1)
		town.EmitDamage(g.ctx, g.Manager, town.Hit{})
		town.EmitSaid(g.ctx, g.Manager, "unheard")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAFloodDuringParallelCallsIsCapped(t *testing.T) {
	g := newGame(t).add("a", town.Puppet{Lacks: "on-said"}).add("b", plain).start()
	var grown uint64
	g.on("a", town.Bump, town.Do(func(ctx context.Context) {
		before, text := liveBytes(), strings.Repeat("a", 1<<20)
		for range 100 {
			town.EmitSaid(ctx, nil, text)
		}
		grown = max(liveBytes(), before) - before
	}))
	parallel.Call(g, func(m mod) (uint32, error) { return m.CallBump(g.ctx, 0) })
	if grown > 40<<20 {
		t.Errorf("the events took %d MiB", grown>>20)
	}
	says(t, g.Step(g.ctx), "`on-said` from mod `a` was dropped")
}

func liveBytes() uint64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestAFilterThatOnlyItsRaiserHearsPassesDuringParallelCalls(t *testing.T) {
	var outcomes []string
	g := newGame(t).add("a", plain).on("a", town.Bump, strike(&outcomes)).start()
	call := func() { parallel.Call(g, func(m mod) (uint32, error) { return m.CallBump(g.ctx, 0) }) }
	call()
	g.add("b", plain).rescan("b started")
	call()
	equal(t, "the outcomes", outcomes, []string{"100", "cancelled"})
	g.step("b warning")
}

func TestWhatAnEndedContextLeftWaitingArrivesAlikeAfterARollback(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Killed, town.Burn(1000)).start()
	peer := g.another().start()
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	for _, p := range []*game{g, peer} {
		p.steps(1)
		if town.EmitKilled(ended, p, 1); p == g {
			must.Do(p.snapshot().RestoreSet(p))
		}
		p.steps(1)
	}
	equal(t, "the hashes", g.hashes(), peer.hashes())
}

// Else the order would depend on what else was waiting, which may be for a local mod.
func TestAWaitingEventFollowsThePriorityOfAnUpdate(t *testing.T) {
	g := newGame(t).add("a b c d", plain).on("a b c d", town.Killed).start()
	g.on("a", town.Setup, kill(1)).add("a@1.0.1", plain).add("d", plain, priority("on-killed", 1))
	g.wantHeard("a:0 d:1 a:1 b:1 c:1", func() { g.rescan("a swapped, d swapped") })
}
