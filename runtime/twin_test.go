package runtime_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/herd/field"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

type herder = herd.Mod[*herd.Game]

// A pasture starts mods from one package.
type pasture struct {
	host *runtime.Host[*herd.Game]
	pkg  *runtime.Package
}

func newPasture(t *testing.T, entry string, limit func(*runtime.Limits), options ...runtime.Option) pasture {
	limits := runtime.DefaultLimits()
	if limit != nil {
		limit(&limits)
	}
	host := must.Get(herd.NewHost[*herd.Game](limits, options...))
	t.Cleanup(func() { must.Do(host.Close()) })
	source := herd.Herder
	if entry == "main.lua" {
		host.Use(lua.New())
		source = herd.Script
	}
	return pasture{host, must.Get(host.Load(herd.Manifest("herder", entry), source))}
}

func (p pasture) start(tables ...abi.AnyTable) *herder {
	return must.Get(herd.Start(context.Background(), p.host, p.pkg, func(m *runtime.Mod) *herd.Game {
		for _, t := range tables {
			must.Do(m.SetTable(t))
		}
		return &herd.Game{}
	}))
}

// A trial is a seeded game, in which anything may go wrong.
type trial struct {
	price    uint64
	refuseAt int // the call to the game that fails
	batches  [][]herd.Step
	exports  []int
}

func newTrial(seed uint64, script bool) (tr trial) {
	r := rand.New(rand.NewPCG(seed, 18))
	tr.price, tr.refuseAt = []uint64{0, 1, 900}[r.IntN(3)], r.IntN(6000)
	for range 3 {
		steps, calls := make([]herd.Step, 1+r.IntN([]int{4, 60, 300}[r.IntN(3)])), []int{2, 6, 300}[r.IntN(3)]
		if script || calls > 6 {
			steps = steps[:min(len(steps), 5)]
		}
		for i := range steps {
			if steps[i] = (herd.Step{Seed: r.Uint32(), Calls: uint16(r.IntN(calls))}); r.IntN(20) == 0 {
				steps[i].Deed = herd.DeedOddResult
			}
		}
		export, deeds := r.IntN(6), int(herd.DeedHurtTwice)+2 // the last cannot cross
		if export == 4 {
			deeds-- // a hook would see that before the mod has allocated
		}
		if r.IntN(3) == 0 {
			steps[r.IntN(len(steps))].Deed = herd.Deed(r.IntN(deeds))
		}
		tr.batches, tr.exports = append(tr.batches, steps), append(tr.exports, export)
	}
	return tr
}

// play returns all that can be seen of a trial.
func (tr trial) play(m *herder) (seen []string) {
	ctx := context.Background()
	m.Game.Price, m.Game.OnCall = tr.price, func(context.Context, string) error {
		if len(m.Game.Calls) == tr.refuseAt {
			return herd.ErrRefused
		}
		return nil
	}
	note := func(results any, err error) {
		seen = append(seen, fmt.Sprint(results, err, m.FuelUsed(), m.FuelLeft(), len(m.Game.Calls)))
	}
	for i, steps := range tr.batches {
		switch m.Tick(); tr.exports[i] {
		case 0:
			note(m.CallUpdateEach(ctx, steps))
		case 1:
			note(m.CallDigestEach(ctx, steps, 1<<63))
		case 2:
			note(m.CallFindEach(ctx, steps))
		case 3:
			note(m.CallClassifyEach(ctx, steps))
		case 4:
			note(m.CallWeighEach(ctx, steps, field.Load{}))
		default:
			note(m.CallFind(ctx, steps[0]))
		}
		var s snapshot.Snapshot
		must.Do(s.Take(m.Mod))
		seen = append(seen, fmt.Sprint(maps.Collect(s.Hashes())))
	}
	return append(seen, m.Game.Calls...)
}

// A recorder makes a mod take the plain path, which is so the twin of the fast one, and a replay a third.
func TestFastPathAgreesWithPlainPathAndReplay(t *testing.T) {
	deadline := func(l *runtime.Limits) { l.Fuel, l.Deadline = runtime.PerCall(150_000), time.Hour }
	yielding := func(l *runtime.Limits) { l.Fuel, l.Deadline = runtime.Banked(100_000, 300_000), time.Hour }
	for n, c := range []struct {
		name, entry string
		seeds       uint64
		limit       func(*runtime.Limits)
		options     []runtime.Option
	}{
		{"per call", "mod.wasm", 40, withFuel(runtime.PerCall(40_000)), nil},
		{"per tick", "mod.wasm", 40, withFuel(runtime.PerTick(100_000)), nil},
		{"per call, yielding", "mod.wasm", 40, deadline, nil},
		{"banked, yielding", "mod.wasm", 40, yielding, nil},
		{"interpreted", "mod.wasm", 10, yielding, []runtime.Option{runtime.WithInterpreter()}},
		{"script", "main.lua", 10, withFuel(runtime.Banked(1_000_000, 3_000_000)), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, tables, causes := newPasture(t, c.entry, c.limit, c.options...), herd.Tables(40), map[runtime.Cause]bool{}
			for seed := range c.seeds {
				seed += uint64(n) * 1000
				tr, fast, plain := newTrial(seed, c.entry == "main.lua"), p.start(tables...), p.start(tables...)
				var tape bytes.Buffer
				recorder := must.Get(record.Start(plain.Mod, &tape))
				got, want := tr.play(fast), tr.play(plain)
				for i := range max(len(got), len(want)) {
					if i == len(got) || i == len(want) || got[i] != want[i] {
						t.Fatalf("seed %d, line %d: the fast path gave\n%.600q\nand the plain path\n%.600q", seed, i, got[i:], want[i:])
					}
				}
				if must.Do(recorder.Close()); seed%8 == 0 && c.entry == "mod.wasm" {
					checkReplay(t, seed, &tape)
				}
				if stop, ok := errors.AsType[*runtime.ModError](fast.Err()); ok {
					causes[stop.Cause] = true
				}
				must.Do(errors.Join(fast.Close(), plain.Close()))
			}
			if c.seeds >= 40 && (!causes[runtime.CauseFuel] || !causes[runtime.CauseTrap] || !causes[runtime.CauseError]) {
				t.Errorf("the only stops were for %v", slices.Collect(maps.Keys(causes)))
			}
		})
	}
}

func checkReplay(t *testing.T, seed uint64, tape *bytes.Buffer) {
	if strings.Contains(tape.String(), "the game passed") {
		return // which a recording cannot hold
	}
	dir := filepath.Join(t.TempDir(), "herder")
	must.Do(os.Mkdir(dir, 0o700))
	must.Do(os.WriteFile(filepath.Join(dir, "mod.toml"), herd.Manifest("herder", "mod.wasm"), 0o600))
	must.Do(os.WriteFile(filepath.Join(dir, "mod.wasm"), herd.Herder, 0o600))
	if report := must.Get(replay.Run(t.Context(), tape, dir, replay.Options{})); report.Difference != nil || report.CutOff || report.Rebuilt {
		t.Errorf("seed %d: %v", seed, report)
	}
}
