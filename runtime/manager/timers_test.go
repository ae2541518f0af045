package manager_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
)

func TestTimersFireInTheOrderThatTheyWereSet(t *testing.T) {
	g := newGame(t).add("a b", plain).on("a b", town.Timer).start()
	g.do("b", town.After(2, 1), town.Every(2, 2), town.After(0, 3), town.After(1, 4), town.Cancel(4), town.After(1, 5), town.After(3, 5))
	g.do("a", town.After(2, 6))
	for _, want := range []string{"b:3", "a:6 b:1 b:2", "b:5", "b:2", "", "b:2"} {
		g.wantHeard(want, func() { g.steps(1) })
	}
}

func TestATimerThatSetsItselfFiresOnceATick(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Timer, town.After(0, 1), town.Add(1)).start()
	g.do("a", town.After(1, 1))
	g.steps(5)
	g.wantTotal("a", 5)
}

func TestAFloodOfTimersIsSpreadOverTicks(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		g.add("a", plain).on("a", town.Timer, town.Burn(100_000), town.Add(1)).start()
		var many []town.Action
		for tag := range uint32(50) {
			many = append(many, town.After(1, tag))
		}
		g.do("a", many...)
		g.steps(1)
		equal(t, "those of the first tick, with fuel to spare for the game's call", g.do("a", town.Burn(900_000)), 10)
		g.steps(10)
		g.wantTotal("a", 50)
	})
}

func TestATimerNeedsItsExport(t *testing.T) {
	g := newGame(t).add("a", town.Puppet{Lacks: "on-timer"}).start()
	_, err := g.doing("a", town.After(1, 1))
	says(t, err, "no export `on-timer`")
}

func TestTimersOutlastAReloadAndBeingOff(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Setup, town.After(1, 1), town.Every(4, 2)).on("a", town.Timer).open()
	g.wantHeard("a:1", func() { g.step("a started") })

	// Of the timers that it sets as it starts, only the one that is new is kept.
	g.on("a", town.Setup, town.After(1, 1), town.Every(4, 2), town.After(2, 3)).add("a@1.1.0", plain)
	g.wantHeard("a:0", func() { g.rescan("a swapped") })
	g.wantHeard("a:3", func() { g.steps(1) })

	must.Do(g.Enable(g.ctx, "a", false))
	g.step("a removed")
	g.steps(10)
	must.Do(g.Enable(g.ctx, "a", true))
	g.wantHeard("a:0 a:2", func() { g.step("a started") })
}

func TestAFilterThatIsUndoneHasItsTimersPutBack(t *testing.T) {
	var outcomes []string
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).on("user", town.Timer).start()
	g.do("user", town.After(1, 1), town.Every(1, 2), town.After(1, 3))
	g.on("user", town.Damage, town.After(5, 1), town.Cancel(2), town.Cancel(3), town.Cancel(1), town.After(1, 4), town.Ask(0))
	g.do("lib", strike(&outcomes))
	g.wantHeard("user:1 user:2 user:3", func() { g.step("user warning") })

	g.on("user", town.Damage, town.Cancel(2), town.After(1, 5)).do("lib", strike(&outcomes))
	g.wantHeard("user:5", func() { g.steps(2) })
	equal(t, "the outcomes", outcomes, []string{"cancelled", "100"})
}

func TestALocalModsTimersDoNotMoveASharedOnes(t *testing.T) {
	g := newGame(t).add("a", plain).add("hud", town.Puppet{Lacks: "on-damage"}, local).on("a", town.Killed, town.After(1, 1)).on("a", town.Timer, town.Add(1)).start()
	peer := g.another().start()
	g.do("hud", town.After(100, 0))
	for _, p := range []*game{g, peer} {
		town.EmitKilled(endedContext(), p, 1) // which waits for the step
		p.steps(1)
	}
	equal(t, "the total", g.do("a"), peer.do("a"))
}

// A checkpoint with nothing in it is not taken again, except by a peer that had it from a snapshot.
func TestAPeerThatJoinedRestartsAStatelessModAlike(t *testing.T) {
	g := newGame(t).add("a", town.Puppet{Lacks: "save"}).on("a", town.Timer, town.Add(1)).start()
	joined := g.another().start()
	g.on("a", town.Setup, town.After(1, 0)).crash("a")
	g.step("a restarted")
	must.Do(g.snapshot().RestoreSet(joined))
	for _, peer := range []*game{g, joined} {
		peer.steps(600)
		peer.crash("a")
		peer.step("a restarted")
	}
	equal(t, "the hashes", joined.hashes(), g.hashes())
}
