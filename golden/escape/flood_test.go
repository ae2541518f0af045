package escape

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// A flood is a hostile mod under a manager, beside one that listens to everything.
type flood struct {
	name string
	// want is the cause of its first stop, or nil if it is only slowed down.
	want   error
	script func(town.Cue) town.Action
}

func floodAttacks() (attacks []attack) {
	kill := town.Do(func(ctx context.Context) { town.EmitKilled(ctx, nil, 1) })
	strike := town.Do(func(ctx context.Context) { town.EmitDamage(ctx, nil, town.Hit{}) })
	say := func(bytes int) town.Action {
		text := strings.Repeat("a", bytes)
		return town.Do(func(ctx context.Context) { town.EmitSaid(ctx, nil, text) })
	}
	// in has a handler act so many times, or with -1, for ever.
	in := func(h town.Handler, times int, act func(town.Cue) town.Action) func(town.Cue) town.Action {
		return func(c town.Cue) town.Action {
			if c.Handler == h && int(c.Step) != times {
				return act(c)
			}
			return town.Action{}
		}
	}
	just := func(a town.Action) func(town.Cue) town.Action { return func(town.Cue) town.Action { return a } }
	tags := uint32(0)
	setTimer := func(town.Cue) town.Action { tags++; return town.Every(1, tags) }
	for _, f := range []flood{
		{"raising notifications for ever", runtime.CauseFuel, in(town.Bump, -1, just(kill))},
		{"raising filters for ever", runtime.CauseFuel, in(town.Bump, -1, just(strike))},
		{"raising all that it can afford", nil, in(town.Bump, 1500, just(kill))},
		{"raising long text", nil, in(town.Bump, 50, just(say(100<<10)))},
		{"raising more text than a listener can hold", nil, in(town.Bump, 1, just(say(1<<20)))},
		{"a handler that raises its own event twice", nil, in(town.Killed, 2, just(kill))},
		{"a filter that raises its own event", nil, in(town.Damage, 100, just(strike))},
		{"setting timers for ever", runtime.CauseFuel, in(town.Bump, -1, setTimer)},
		{"timers that each set more", runtime.CauseError, func(c town.Cue) town.Action {
			if c.Handler == town.Setup && c.Step == 0 || c.Handler == town.Timer && c.Step < 2000 {
				return setTimer(c)
			}
			return town.Action{}
		}},
	} {
		for name, policy := range map[string]runtime.Fuel{"per call": runtime.PerCall(1e6), "per tick": runtime.PerTick(1e6), "banked": runtime.Banked(8e5, 2e6)} {
			attacks = append(attacks, attack{
				name: f.name + ", " + name, want: f.want, mod: healthy, caps: caps{run: 4 * time.Second},
				play: func(ctx context.Context, _ *arena, _ *mod) error { return f.play(ctx, policy) },
			})
		}
	}
	return attacks
}

// play returns the hostile mod's first stop, or how it harmed the other.
func (f flood) play(ctx context.Context, policy runtime.Fuel) (stop error) {
	limits := runtime.GameLimits()
	limits.Fuel = policy
	host := must.Get(town.NewHost[*town.Game](limits))
	defer func() { must.Do(host.Close()) }()
	folders := fstest.MapFS{}
	for _, id := range []string{"hostile", "victim"} {
		folders[id+"/mod.toml"] = &fstest.MapFile{Data: []byte(manifest(id))}
		folders[id+"/"+entryName] = &fstest.MapFile{Data: town.Puppet{}.Component()}
	}
	// The victim spends most of its own fuel in each tick, and some on each event.
	const fromTheGame = 7
	heard := 0
	script := func(c town.Cue) town.Action {
		switch {
		case c.ID == "hostile":
			return f.script(c)
		case c.Step > 0:
			return town.Action{}
		case c.Handler == town.Bump:
			return town.Burn(700_000)
		case c.Handler == town.Killed && c.Arg == fromTheGame:
			heard++
		}
		return town.Burn(20_000)
	}
	mods := must.Get(manager.Open(ctx, host, town.Start, func(*runtime.Mod) *town.Game { return &town.Game{Script: script} }, manager.Config{Embedded: folders}))
	defer func() { must.Do(mods.Close()) }()

	const ticks = 100
	for range ticks {
		for _, n := range mods.Step(ctx) {
			if n.Err != nil && n.ID != "hostile" {
				return errors.New("harmed another: " + n.Text)
			} else if stop == nil {
				stop = n.Err
			}
		}
		for m := range mods.Running() {
			_, _ = m.CallBump(ctx, 0) // the next step has a notice
		}
		town.EmitKilled(ctx, mods, fromTheGame)
		town.EmitDamage(ctx, mods, town.Hit{})
	}
	if heard != ticks {
		return fmt.Errorf("let the victim hear %d of the game's %d events", heard, ticks)
	}
	return stop
}
