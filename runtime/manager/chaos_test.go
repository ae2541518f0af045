package manager_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// Random mods raise, filter, call each other, set timers, fail and flood. Neither
// rollbacks nor saves may change what comes of it, and only a mod that fails may be blamed.
func TestEveryHistoryEndsTheSame(t *testing.T) {
	seeds := uint64(6)
	if os.Getenv("PFX_SLOW") != "" {
		seeds = 60
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newCast(t, seed, true)
			rng := rand.New(rand.NewPCG(seed, 1))

			straight := c.play(func(*game, int) {})
			saving := c.play(func(g *game, _ int) {
				if rng.IntN(3) == 0 {
					g.save()
				}
			})
			equal(t, "the hashes after extra saves", saving.hashes(), straight.hashes())

			rewound := c.play(func(g *game, tick int) {
				if rng.IntN(3) > 0 {
					return
				}
				var stored bytes.Buffer
				must.Get(g.snapshot().WriteTo(&stored))
				for ahead := range 1 + rng.IntN(4) {
					c.tick(g, 1000+tick+ahead) // a wrong guess at the input
				}
				must.Do(must.Get(snapshot.Read(&stored, 1<<30)).RestoreSet(g))
			})
			equal(t, "the hashes after rollbacks", rewound.hashes(), straight.hashes())

			// Nor may one player's own mod, a context for each call, or joining from a stored snapshot.
			own := c.another()
			own.config.Dirs = append(slices.Clone(own.config.Dirs), t.TempDir())
			write(own.config.Dirs[1], "m1-hud", town.Puppet{Lacks: "on-damage"}, local, priority("on-killed", 1))
			withHUD := (&cast{own, c.seed, c.ids, c.needs, c.fails, c.floods, true}).play(func(*game, int) {})
			equal(t, "the hashes beside a local mod", withHUD.hashes(), straight.hashes())
			joined := c.play(func(g *game, _ int) {
				if rng.IntN(8) == 0 {
					var stored bytes.Buffer
					must.Get(g.snapshot().WriteTo(&stored))
					*g = *g.another().open()
					must.Do(must.Get(snapshot.Read(&stored, 1<<30)).RestoreSet(g))
				}
			})
			equal(t, "the hashes after joining", joined.hashes(), straight.hashes())

			// Load gives a failed mod a new start, so these mods do not fail.
			c = newCast(t, seed, false)
			reloaded := c.play(func(g *game, _ int) {
				if rng.IntN(5) == 0 {
					saved := g.save()
					*g = *g.another().open()
					equal(t, "the report", g.load(saved), manager.Report{})
				}
			})
			equal(t, "the saved state after loads", reloaded.save(), c.play(func(*game, int) {}).save())
		})
	}
}

// A cast is some mods whose every action follows from a seed and their own state.
type cast struct {
	*game
	seed  uint64
	ids   []string
	needs map[string]string
	// fails are the mods that trap or loop now and then, and floods those that raise too much.
	fails, floods map[string]bool
	// renews is whether each call has a context of its own.
	renews bool
}

func newCast(t *testing.T, seed uint64, failing bool) *cast {
	rng := rand.New(rand.NewPCG(seed, 15))
	policy := policies[slices.Sorted(maps.Keys(policies))[seed%3]]
	c := &cast{game: newGame(t, fuel(policy)), seed: seed, needs: map[string]string{}, fails: map[string]bool{}, floods: map[string]bool{}}
	c.config.Home = ""
	var libraries []string
	for i := range 3 + rng.IntN(4) {
		id := fmt.Sprint("m", i)
		p := town.Puppet{Library: rng.IntN(2) == 0, Lacks: pick(rng, "", "", "on-damage", "on-killed")}
		lines := []string{priority(pick(rng, "on-killed", "on-damage"), rng.IntN(3))}
		if len(libraries) > 0 && rng.IntN(3) > 0 {
			p.Asks, c.needs[id] = "tally", pick(rng, libraries...)
			lines = append(lines, needs(c.needs[id]+" = '1'"))
		}
		if p.Library {
			libraries = append(libraries, id)
		}
		c.add(id, p, lines...)
		c.ids, c.fails[id], c.floods[id] = append(c.ids, id), rng.IntN(3) == 0 && failing, rng.IntN(4) == 0
	}
	ids := strings.Join(c.ids, " ") + " m1-hud"
	c.fails["m1-hud"], c.floods["m1-hud"] = true, true
	for _, h := range []town.Handler{town.Bump, town.Killed, town.Said, town.Damage, town.Timer, town.Tally} {
		c.with(ids, h, c.improvise)
	}
	c.on(ids, town.Setup, town.Every(3, 0), town.After(2, 1))
	return c
}

// improvise returns a script whose action at that step follows from the cue.
func (c *cast) improvise(cue town.Cue) []town.Action {
	hash := fnv.New64a()
	fmt.Fprint(hash, cue)
	rng := rand.New(rand.NewPCG(c.seed, hash.Sum64()))
	n := rng.Uint32N(100)
	raise := func(times int) town.Action {
		return town.Do(func(ctx context.Context) {
			for i := range times {
				town.EmitKilled(ctx, nil, n+uint32(i))
			}
		})
	}
	var action town.Action
	switch roll := rng.IntN(40); {
	case cue.Step == 0:
		action = town.Add(cue.Arg + 1)
	case cue.Step > 3 || roll < 14:
		action = town.Return(n % 5)
	case roll < 17:
		action = raise(1)
	case roll < 18:
		action = town.Do(func(ctx context.Context) { town.EmitSaid(ctx, nil, strings.Repeat("é", int(n))) })
	case roll < 21:
		action = town.Do(func(ctx context.Context) { town.EmitDamage(ctx, nil, town.Hit{Amount: n}) })
	case roll < 26:
		action = town.Ask(n)
	case roll < 30:
		action = pick(rng, town.After(n%7, n%4), town.Every(n%7, n%4), town.Cancel(n%4))
	case roll < 35:
		action = town.Burn(100 + 200*n)
	case roll < 36 && cue.Handler == town.Damage:
		action = town.Veto
	case roll < 38 && c.floods[cue.ID] && cue.Handler == town.Bump:
		action = raise(60)
	case roll == 39 && c.fails[cue.ID] && n < 10:
		action = pick(rng, town.Trap, town.Trap, town.Burn(0))
	}
	return append(make([]town.Action, cue.Step), action)
}

// play runs a new game, and calls between before each tick.
func (c *cast) play(between func(g *game, tick int)) *game {
	g := c.another().open()
	for tick := range 25 {
		between(g, tick)
		c.tick(g, tick)
	}
	return g
}

func (c *cast) tick(g *game, input int) {
	ctx := func() context.Context {
		if c.renews {
			return checks.WithSide(g.ctx, checks.Client)
		}
		return g.ctx
	}
	for _, n := range g.Step(ctx()) {
		if n.Level() > slog.LevelWarn && !c.mayFail(n.ID) {
			c.tb.Fatalf("a mod that behaves was stopped: %v", n)
		}
	}
	for m := range g.Running() {
		_, _ = m.CallBump(ctx(), uint32(input)) // the next step has a notice of any fault
	}
	town.EmitKilled(ctx(), g, uint32(input))
	town.EmitDamage(ctx(), g, town.Hit{Amount: uint32(input)})
}

// mayFail reports whether a mod fails, or calls one that does.
func (c *cast) mayFail(id string) bool { return id != "" && (c.fails[id] || c.mayFail(c.needs[id])) }
