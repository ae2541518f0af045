package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/profile"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// wander does one thing at random to a recorded mod, which may stop it.
func (s *session) wander(t *testing.T, rng *rand.Rand, other *frozenmod.Mod, past *snapshot.Snapshot) {
	number := func(n int) abi.Value { return abi.UintValue(schema.U32, uint64(rng.IntN(n))) }
	s.Draw = func(ctx context.Context, n uint64) (uint64, error) {
		switch rng.IntN(12) {
		case 0:
			return 0, errors.New("no")
		case 1:
			panic("no")
		case 2:
			return n, s.Charge(rng.Uint64N(60_000))
		case 3:
			_, err := other.Call(ctx, "spin", number(9000))
			return n, err
		}
		return n + 1, nil
	}
	switch n := rng.IntN(16); {
	case n == 0:
		check(t, past.Take(s.Mod.Mod))
	case n == 1:
		check(t, past.Restore(s.Mod.Mod))
	case n == 2 || s.Stopped():
		_ = s.Swap(t.Context(), s.Package())
	case n == 3:
		s.Tick()
	case n == 4:
		_, _ = s.Call(t.Context(), "spin", number(12_000))
	case n == 5: // as a dependency, at its caller's expense
		other.Draw = func(ctx context.Context, _ uint64) (uint64, error) {
			_, _ = s.Call(ctx, "step", number(3))
			return 1, nil
		}
		_, _ = other.Try("divide", 1)
		check(t, other.Swap(t.Context(), other.Package()))
	case n == 6:
		if jar, err := s.Try("pot", 3); err == nil && rng.IntN(2) == 0 {
			_, _ = s.Peek(jar.Handle())
		}
	default:
		names := []string{"step", "grow", "fill", "unwrap", "hoard", "discard", "divide"}
		_, _ = s.Call(t.Context(), names[rng.IntN(len(names))], number(4))
	}
}

func TestAnySessionReplays(t *testing.T) {
	cache := runtime.WithCache(t.TempDir())
	policies := []runtime.Fuel{runtime.PerCall(50_000), runtime.PerTick(50_000), runtime.Banked(9000, 50_000)}
	for seed := range uint64(6) {
		limits := frozenmod.Limits()
		limits.Fuel = policies[seed%3]
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, s := rand.New(rand.NewPCG(seed, 1)), newSession(t, limits)
			other := s.game.Run(s.Package())
			var past snapshot.Snapshot
			check(t, past.Take(s.Mod.Mod))
			for range 300 {
				s.wander(t, rng, other, &past)
			}
			check(t, s.recorder.Close())

			// A plain replay comes first, so that a profile would find its code in the cache.
			plain := must.Get(replay.Run(t.Context(), bytes.NewReader(s.tape.Bytes()), folder, replay.Options{Host: []runtime.Option{cache}}))
			if plain.Difference != nil || plain.CutOff || plain.Calls < 100 || (plain.Fault != nil) != s.Stopped() {
				t.Fatalf("the game saw %v, and the replay:\n%v", s.Err(), plain)
			}
			var p *profile.Profile
			must.Get(replay.Run(t.Context(), &s.tape, folder, replay.Options{
				Host:   []runtime.Option{cache, runtime.WithProfiling()},
				Before: func(m *runtime.Mod) (err error) { p, err = profile.Start(m); return err },
			}))

			var b bytes.Buffer
			check(t, p.Write(&b))
			var total uint64
			for _, sample := range must.Get(pprof.Parse(&b)).Sample {
				total += uint64(sample.Value[1])
			}
			equal(t, "the profile's total", total, plain.Fuel)
		})
	}
}

func TestADataOnlyMod(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "paint")
	check(t, os.MkdirAll(filepath.Join(dir, "assets"), 0o777))
	check(t, os.WriteFile(filepath.Join(dir, "assets", "layer.json"), []byte("{}"), 0o666))
	check(t, os.WriteFile(filepath.Join(dir, "mod.toml"), []byte("id = 'paint'\nversion = '1.0.0'\napi = '0.1.0'\n[layer]\n"), 0o666))
	api := standin.OwnAPI(folder, frozenmod.Limits())
	api.Version = "0.1.0"
	g := must.Get(standin.New(api, frozenmod.Limits()))
	defer g.Close()
	m := must.Get(g.Start(t.Context(), must.Get(g.LoadPath(dir))))
	var tape bytes.Buffer
	must.Get(record.Start(m, &tape))
	equal(t, "the outcome", must.Get(m.Reload(t.Context(), m.Package())).Outcome, runtime.FreshNoSave)
	equal(t, "the report", *run(t, tape.Bytes(), dir), replay.Report{})
}
