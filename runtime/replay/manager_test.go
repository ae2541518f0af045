package replay_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// A troupe is a library, a mod that calls it and one that stands alone, each recorded
// under a manager.
type troupe struct {
	*manager.Manager[*town.Mod[*town.Game]]
	t      *testing.T
	dir    string
	tapes  map[string]*bytes.Buffer
	builds map[string][]string // a copy of each one's folder, in order
}

var troupeIDs = []string{"lib", "user", "solo"}

func newTroupe(t *testing.T, fuel runtime.Fuel, script func(town.Cue) town.Action) *troupe {
	limits := runtime.GameLimits()
	limits.Fuel = fuel
	host := must.Get(town.NewHost[*town.Game](limits))
	t.Cleanup(func() { check(t, host.Close()) })
	g := &troupe{t: t, dir: t.TempDir(), tapes: map[string]*bytes.Buffer{}, builds: map[string][]string{}}
	for _, id := range troupeIDs {
		g.build(id)
		g.tapes[id] = &bytes.Buffer{}
	}
	g.Manager = must.Get(manager.Open(t.Context(), host, town.Start, func(m *runtime.Mod) *town.Game {
		must.Get(record.Start(m, g.tapes[m.ID()]))
		return &town.Game{Script: script}
	}, manager.Config{Dirs: []string{g.dir}, Faults: faults.Policy{Faults: 1000}}))
	t.Cleanup(func() { check(t, g.Close()) })
	return g
}

// build writes the next version of a mod, and returns a copy of its folder.
func (g *troupe) build(id string) string {
	manifest := fmt.Sprintf("id = %q\nversion = '1.%d.0'\napi = '0.1.0'\nentry = 'mod.wasm'\nsettings.n = { default = 2 }\n", id, len(g.builds[id]))
	puppet := town.Puppet{Library: id == "lib"}
	if id == "user" {
		puppet.Asks, manifest = "tally", manifest+"dependencies.lib = '1'"
	}
	kept := filepath.Join(g.t.TempDir(), id)
	for _, folder := range []string{filepath.Join(g.dir, id), kept} {
		must.Do(os.MkdirAll(folder, 0o777))
		must.Do(os.WriteFile(filepath.Join(folder, "mod.toml"), []byte(manifest), 0o666))
		must.Do(os.WriteFile(filepath.Join(folder, "mod.wasm"), puppet.Component(), 0o666))
	}
	g.builds[id] = append(g.builds[id], kept)
	return kept
}

func (g *troupe) bump(id string, n uint32) {
	if m, ok := g.Get(id); ok {
		_, _ = m.CallBump(g.t.Context(), n) // the recording has what came of it
	}
}

func (g *troupe) reload(id string) {
	g.build(id)
	check(g.t, g.Rescan(g.t.Context()))
	g.Step(g.t.Context())
}

func raiseDamage(ctx context.Context) {
	town.EmitDamage(ctx, (*manager.Manager[*town.Mod[*town.Game]])(nil), town.Hit{Amount: 1})
}

func raiseKilled(ctx context.Context) {
	town.EmitKilled(ctx, (*manager.Manager[*town.Mod[*town.Game]])(nil), 7)
}

func TestAllThatAManagerDoesReplays(t *testing.T) {
	var all strings.Builder
	for seed, fuel := range []runtime.Fuel{runtime.PerCall(60_000), runtime.PerTick(60_000), runtime.Banked(20_000, 60_000), runtime.Banked(2_000, 90_000)} {
		ctx, rng := t.Context(), rand.New(rand.NewPCG(uint64(seed), 1))
		g := newTroupe(t, fuel, func(c town.Cue) town.Action {
			// A mod that fails as it starts or in `restore` stays stopped, which would end the test early.
			if c.Handler == town.Restore || c.Handler == town.RestoringFrom || c.Step > 2 {
				return town.Action{}
			}
			actions := []town.Action{town.Add(c.Arg + 1), town.AddSetting, town.Log, town.After(2, 1), town.Every(9, 2), town.Cancel(2), town.Return(1), {}, {}}
			if c.Handler != town.Setup {
				actions = append(actions, town.Ask(1), town.Ask(2), town.Do(raiseDamage), town.Do(raiseKilled), town.Burn(9_000))
				if rng.IntN(6) == 0 {
					actions = append(actions, town.Trap, town.Burn(0), town.Veto)
				}
			}
			return actions[rng.IntN(len(actions))]
		})
		var saved bytes.Buffer
		check(t, g.Save(ctx, &saved))
		for range 250 {
			switch id := troupeIDs[rng.IntN(len(troupeIDs))]; rng.IntN(40) {
			case 0:
				saved.Reset()
				check(t, g.Save(ctx, &saved))
			case 1:
				must.Get(g.Load(ctx, bytes.NewReader(saved.Bytes())))
			case 2:
				g.reload(id)
			case 3, 4:
				check(t, g.Set(ctx, id, "n", strconv.Itoa(rng.IntN(9))))
			case 5:
				var s snapshot.Snapshot
				check(t, s.TakeSet(g))
				g.bump(id, 1)
				check(t, s.RestoreSet(g))
			default:
				g.bump(id, 1)
				town.EmitSaid(ctx, g, "hello")
				town.EmitDamage(ctx, g, town.Hit{Amount: 3})
			}
			g.Step(ctx)
		}

		for id, tape := range g.tapes {
			all.Write(tape.Bytes())
			calls := 0
			for n, folder := range g.builds[id] {
				r := run(t, tape.Bytes(), folder)
				if calls += r.Calls; r.Difference != nil || r.Rebuilt || r.CutOff || max(r.Part, 1) != n+1 {
					t.Errorf("with seed %d, build %d of %s:\n%v", seed, n, id, r)
				}
			}
			equal(t, "the calls replayed", calls, strings.Count(tape.String(), `"event":"call"`))
		}
	}
	for word := range strings.FieldsSeq("setup on-killed on-said on-damage on-timer on-setting restore restoring-from undo snapshot stop") {
		if !strings.Contains(all.String(), strconv.Quote(word)) {
			t.Errorf("no recording has %s", word)
		}
	}
}

func TestWhatWasUndoneReplaysOnAnotherBuild(t *testing.T) {
	g := newTroupe(t, runtime.PerCall(100_000), func(c town.Cue) town.Action {
		switch {
		case c.Step == 0:
			return town.Add(1)
		case c.Step == 1 && c.ID == "lib" && c.Handler == town.Bump:
			return town.Do(raiseDamage) // which user cannot filter, since it calls lib
		case c.Step == 1 && c.ID == "user" && (c.Handler == town.Damage || c.Handler == town.Save):
			return town.Ask(1)
		}
		return town.Action{}
	})
	g.bump("lib", 0)
	check(t, g.Save(t.Context(), io.Discard))
	for _, id := range []string{"user", "lib"} {
		g.bump(id, 0)
		tape := g.tapes[id]
		says(t, tape.String(), `"undo"`)
		if r := run(t, tape.Bytes(), g.build(id)); !r.Rebuilt || r.Difference != nil || r.Fault != nil || r.Restarts != nil {
			t.Errorf("%s:\n%v", id, r)
		}
	}
}

func TestAFaultIsReportedThoughTheModWasRestarted(t *testing.T) {
	g := newTroupe(t, runtime.PerCall(100_000), func(c town.Cue) town.Action {
		if c.Handler == town.Bump && c.Arg == 13 {
			return town.Trap
		}
		return town.Action{}
	})
	g.bump("solo", 13)
	g.Step(t.Context())
	g.bump("solo", 1)
	g.reload("solo")

	// A stream that cannot seek has its parts too.
	r := must.Get(replay.Run(t.Context(), bytes.NewBuffer(g.tapes["solo"].Bytes()), g.builds["solo"][0], replay.Options{}))
	if len(r.Restarts) != 1 || r.Restarts[0].Cause != runtime.CauseTrap || r.Fault != nil {
		t.Errorf("got the faults %v and %v", r.Restarts, r.Fault)
	}
	says(t, r.String(), "restarts after a fault: 1\nthis is part 1 of 2")
	equal(t, "the part for a new build", run(t, g.tapes["solo"].Bytes(), g.build("solo")).Part, 2)
}
