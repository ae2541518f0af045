package manager_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
)

func moreToStart(l *runtime.Limits) { l.Fuel, l.StartFuel = runtime.PerCall(50_000), 250_000 }

func TestACheckpointSeldomHasTheFuelForAStart(t *testing.T) {
	g := newGame(t, moreToStart).add("a", plain).start()
	g.on("a", town.Save, town.Burn(100_000))
	for _, c := range []struct {
		ticks int
		total uint32
	}{{600, 3}, {2400, 3}, {1200, 6}} {
		g.bump("a", 3)
		g.steps(c.ticks)
		g.crash("a")
		g.step("a restarted")
		g.wantTotal("a", c.total)
	}
}

func TestARestartThatSpendsTheFuelForAStartIsTheLast(t *testing.T) {
	for _, handler := range []town.Handler{town.Setup, town.Restore} {
		g := newGame(t, moreToStart).add("a", plain).start()
		g.on("a", handler, town.Burn(1_000_000)).crash("a")
		g.Step(g.ctx)
		g.Step(g.ctx)
		g.steps(20)
		if !g.mod("a").Stopped() {
			t.Error("the mod runs")
		}
	}
}
