package manager_test

import (
	"bytes"
	"context"
	"flag"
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
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

var seeds = flag.Uint64("seeds", 6, "how many casts TestEveryHistoryEndsTheSame tries, or ten times that with PFX_SLOW")

// Random mods raise, filter, call each other, set timers, hold resources, fail and flood, while
// the players turn them off and change their settings. Nothing that one peer does alone may
// change what comes of it, and only a mod that fails may be blamed.
func TestEveryHistoryEndsTheSame(t *testing.T) {
	count := *seeds
	if os.Getenv("PFX_SLOW") != "" {
		count *= 10
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newCast(t, seed, true)
			rng := rand.New(rand.NewPCG(seed, 1))
			straight := c.play(func(*game, int) {})

			// One player has a mod of their own and a context for each call, and saves.
			own, hud := *c, t.TempDir()
			own.game, own.renews = c.another(), true
			own.config.Dirs = []string{hud, c.dir}
			writeHUD := func(version int) {
				write(hud, fmt.Sprint("m1-hud@1.0.", version), town.Puppet{Lacks: "on-damage", Asks: "take"}, local, setting, priority("on-killed", version%3))
			}
			writeHUD(0)
			withHUD := own.play(func(g *game, tick int) {
				switch rng.IntN(8) {
				case 0, 1, 2:
					g.save()
				case 3:
					must.Do(g.Enable(g.ctx, "m1-hud", rng.IntN(3) > 0))
				case 4:
					must.Do(g.Set(g.ctx, "m1-hud", "n", fmt.Sprint(1+tick%9)))
				case 5:
					writeHUD(tick)
					must.Do(g.Rescan(g.ctx))
				}
				g.List()
				g.Lineup()
			})
			equal(t, "the hashes beside a local mod, with extra saves", withHUD.hashes(), straight.hashes())

			rewound := c.play(func(g *game, tick int) {
				roll := rng.IntN(9)
				// A mod that is waiting to start may do so at any step, and no snapshot spans that.
				if roll > 3 || slices.ContainsFunc(g.List(), func(r manager.Row) bool { return strings.HasPrefix(r.Reason, "could not start") }) {
					return
				}
				var stored bytes.Buffer
				must.Get(g.snapshot().WriteTo(&stored))
				if roll == 0 {
					if joined := g.another().open(); joined.SyncKey() == g.SyncKey() { // unless one fails to start there
						*g = *joined
					}
				} else {
					for ahead := range 1 + rng.IntN(4) {
						c.tick(g, 1000+tick+ahead) // a wrong guess at the input
					}
				}
				must.Do(must.Get(snapshot.Read(&stored, 1<<30)).RestoreSet(g))
			})
			equal(t, "the hashes after rollbacks and joining", rewound.hashes(), straight.hashes())

			// What a load leads to must not depend on the game that it ends.
			if fresh := straight.another().open(); fresh.SyncKey() == withHUD.SyncKey() {
				saved := straight.save()
				for _, g := range []*game{fresh, withHUD} {
					g.load(saved)
					c.tick(g, 0)
				}
				equal(t, "the hashes after a load", withHUD.hashes(), fresh.hashes())
			}

			// Load gives every mod a new start, so these mods do not fail, nor do much as they start.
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
	// idle is whether only the event of a drop sets timers, so that most ticks have none but a local mod's.
	idle bool
	// renews is whether each call has a context of its own.
	renews bool
}

// newCast returns one whose mods, if it is wild, may also fail, hold tokens and act as they start.
func newCast(t *testing.T, seed uint64, wild bool) *cast {
	rng := rand.New(rand.NewPCG(seed, 15))
	policy := policies[slices.Sorted(maps.Keys(policies))[seed%3]]
	c := &cast{game: newGame(t, fuel(policy)), seed: seed, needs: map[string]string{}, fails: map[string]bool{}, floods: map[string]bool{}}
	c.config.Home = ""
	unheard := pick(rng, "", " on-said") // by all but a local mod
	var libraries []string
	for i := range 3 + rng.IntN(4) {
		id := fmt.Sprint("m", i)
		p := town.Puppet{Library: rng.IntN(2) == 0, Lacks: pick(rng, "", "", "on-damage", "on-killed") + unheard}
		lines := []string{priority(pick(rng, "on-killed", "on-damage"), rng.IntN(3)), setting}
		if len(libraries) > 0 && rng.IntN(3) > 0 {
			p.Asks, c.needs[id] = "tally", pick(rng, libraries...)
			lines = append(lines, needs(c.needs[id]+" = '1'"))
		} else if wild {
			p.Asks = "take"
		}
		if p.Library {
			libraries = append(libraries, id)
		}
		c.add(id, p, lines...)
		c.ids, c.fails[id], c.floods[id] = append(c.ids, id), rng.IntN(2) == 0 && wild, rng.IntN(4) == 0
	}
	ids := strings.Join(c.ids, " ") + " m1-hud"
	c.fails["m1-hud"], c.floods["m1-hud"] = true, true
	for _, h := range []town.Handler{town.Bump, town.Killed, town.Said, town.Damage, town.Timer, town.Tally, town.Setting, town.Save} {
		c.with(ids, h, c.improvise)
	}
	setup := []town.Action{town.Every(3, 0), town.After(2, 1)}
	if c.idle = seed%4 == 3; c.idle {
		setup = nil
	}
	if wild {
		c.with(ids, town.Restore, c.improvise)
		setup = append(setup, pick(rng, kill(1), town.Ask(1), town.AddSetting))
	}
	c.on(ids, town.Setup, setup...).on("m1-hud", town.Setup, town.Every(3, 0), town.Ask(2))
	c.dropped = func(ctx context.Context, token uint32) {
		switch mods := abi.EmitterOf(ctx); token % 8 {
		case 0, 3:
			town.EmitKilled(ctx, mods, lost)
		case 1:
			town.EmitDamage(ctx, mods, town.Hit{Amount: token})
		case 2:
			town.EmitKilled(c.ctx, mods, token)
		}
	}
	return c
}

// lost is the enemy that some drops kill.
const lost = 1 << 20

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
	case cue.Step == 1 && cue.Arg == lost:
		action = town.After(2, 0)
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
	case roll < 30 && !c.idle:
		action = pick(rng, town.After(n%7, n%4), town.Every(n%7, n%4), town.Cancel(n%4))
	case roll < 31:
		action = town.AddSetting
	case roll < 35:
		action = town.Burn(100 + 200*n)
	case roll < 36 && cue.Handler == town.Damage:
		action = town.Veto
	case roll < 38 && c.floods[cue.ID] && cue.Handler == town.Bump:
		action = raise(60)
	case roll == 39 && c.fails[cue.ID] && n < 20:
		action = pick(rng, town.Trap, town.Trap, town.Burn(0))
	}
	return append(make([]town.Action, cue.Step), action)
}

// play runs a new game, and calls between before each tick.
func (c *cast) play(between func(g *game, tick int)) *game {
	g, rng := c.another(), rand.New(rand.NewPCG(c.seed, 2))
	g.config.Storage = inMemory{}
	g.open()
	for tick := range 25 {
		between(g, tick)
		switch id, n := pick(rng, c.ids...), rng.IntN(10); rng.IntN(8) {
		case 0:
			must.Do(g.Set(g.ctx, id, "n", fmt.Sprint(1+n)))
		case 1:
			must.Do(g.Enable(g.ctx, id, g.row(id).Status == manager.Off || n > 4))
		}
		c.tick(g, tick)
	}
	return g
}

// An inMemory is a [manager.Storage].
type inMemory map[string][]byte

func (s inMemory) Load(name string) ([]byte, error) { return s[name], nil }

func (s inMemory) Save(name string, contents []byte) error {
	s[name] = contents
	return nil
}

func (c *cast) tick(g *game, input int) {
	ctx := func() context.Context {
		if c.renews {
			return checks.WithSide(g.ctx, checks.Client)
		}
		return g.ctx
	}
	for _, n := range g.Step(ctx()) {
		if n.Level() > slog.LevelWarn && n.Kind != manager.NoticeRefused && !c.mayFail(n.ID) {
			c.tb.Fatalf("a mod that behaves was stopped: %v", n)
		}
	}
	for m := range g.Running() {
		_, _ = m.CallBump(ctx(), uint32(input)) // the next step has a notice of any fault
	}
	town.EmitSaid(ctx(), g, "")
	switch n := uint32(input); input % 3 {
	case 0:
		town.EmitKilled(ctx(), g, n)
		town.EmitDamage(ctx(), g, town.Hit{Amount: n})
	case 1:
		town.EmitKilledEach(ctx(), g, []uint32{n, n + 1})
		town.EmitDamageEach(ctx(), g, []town.Hit{{Amount: n}, {Enemy: n}})
	}
}

// mayFail reports whether a mod fails, or calls one that does.
func (c *cast) mayFail(id string) bool { return id != "" && (c.fails[id] || c.mayFail(c.needs[id])) }
