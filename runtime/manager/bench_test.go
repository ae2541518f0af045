package manager_test

import (
	"context"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
)

// BenchmarkCrossings times what finding an event's raiser must not slow down.
func BenchmarkCrossings(b *testing.B) {
	g := newGame(b).add("a", plain).add("b", town.Puppet{Lacks: "on-killed"}).start()
	mods := slices.Collect(g.Running())
	for _, m := range mods {
		m.Game.Script = func(town.Cue) town.Action { return town.Action{} }
	}
	for name, n := range map[string]int{"one mod": 1, "mods in turn": 2} {
		b.Run(name, func(b *testing.B) {
			for i := range b.N {
				if _, err := mods[i&(n-1)].CallBump(g.ctx, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("event", func(b *testing.B) {
		for range b.N {
			town.EmitKilled(g.ctx, g.Manager, 1)
		}
	})
	for name, mix := range map[string]mixUp{"its own": ownContext, "the game's": mixUps["the game's"]} {
		b.Run("an import's filter, with "+name+" context", func(b *testing.B) {
			strike := town.Do(func(ctx context.Context) { town.EmitDamage(mix(ctx, g), g.Manager, town.Hit{}) })
			mods[1].Game.Script = func(c town.Cue) town.Action { return []town.Action{strike, {}}[c.Step] }
			for range b.N {
				must.Get(mods[1].CallBump(g.ctx, 0))
				g.Step(g.ctx)
			}
		})
	}
}
