package profile_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/profile"
)

// stacks returns the fuel of each chain of calls, outermost first, and the total.
func stacks(t *testing.T, p *profile.Profile) (map[string]int64, uint64) {
	t.Helper()
	var b bytes.Buffer
	frozenmod.Check(t, p.Write(&b))
	fuel, total := map[string]int64{}, uint64(0)
	for _, sample := range must.Get(pprof.Parse(&b)).Sample {
		var stack string
		for _, l := range sample.Location {
			stack = l.Line[0].Function.Name + " " + stack
		}
		if sample.Value[1] < 0 {
			t.Errorf("%s used %d", stack, sample.Value[1])
		}
		fuel[strings.TrimSpace(stack)] += sample.Value[1]
		total += uint64(sample.Value[1])
	}
	return fuel, total
}

func TestFuelGoesToTheFunctionThatUsedIt(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits(), runtime.WithProfiling())
	var p *profile.Profile
	m := g.Run(g.Package("abacus"), func(m *frozenmod.Mod) { p = must.Get(profile.Start(m.Mod)) })
	m.Do("spin", 100)
	m.Do("step", 1)
	step := int64(m.FuelUsed())
	m.Say("four")
	frozenmod.Check(t, p.Stop())
	m.Do("spin", 100)
	got, _ := stacks(t, p)
	want := map[string]int64{
		"start": 4 + 100, "spin": 2 + 5*100,
		"step": step - 3 - 2*6, "step hop": 3, "step stir": 2 * 6, // once in place of hop, which tail-calls it
		"realloc": 2, "say": 9 + 2*100 + 3*4 + 25, "say realloc": 2, profile.Boundary: 4,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheTotalIsTheFuelUsed(t *testing.T) {
	yielding := frozenmod.Limits()
	yielding.Fuel, yielding.Deadline = runtime.PerCall(300_000), 1<<50
	for _, limits := range []runtime.Limits{frozenmod.Limits(), yielding} {
		plain, traced := frozenmod.New(t, limits), frozenmod.New(t, limits, runtime.WithProfiling())
		for name, end := range map[string]func(*frozenmod.Mod) error{
			"a trap":       func(m *frozenmod.Mod) error { _, err := m.Try("divide", 0); return err },
			"no fuel":      func(m *frozenmod.Mod) error { _, err := m.Try("spin", 0); return err },
			"a bulk write": func(m *frozenmod.Mod) error { _, err := m.Try("fill", 1<<30); return err },
			"an import's error": func(m *frozenmod.Mod) error {
				m.Draw = func(context.Context, uint64) (uint64, error) { return 0, errors.Join(m.Charge(50), errors.New("no")) }
				_, err := m.Try("step", 0)
				return err
			},
		} {
			m, other := traced.Run(traced.Package("abacus")), plain.Run(plain.Package("abacus"))
			p := must.Get(profile.Start(m.Mod))
			var used uint64
			for n := range uint64(3) {
				other.Do("step", n)
				m.Do("step", n)
				used += other.FuelUsed()
			}
			if got, want := end(m), end(other); got == nil || got.Error() != want.Error() {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
			if _, total := stacks(t, p); total != used+other.FuelUsed() {
				t.Errorf("%s: the total is %d, want %d", name, total, used+other.FuelUsed())
			}
		}
	}
}

func TestARustGuest(t *testing.T) {
	const echo = "../../internal/testing/echo/testdata/echo"
	api := standin.OwnAPI(echo, runtime.DefaultLimits())
	run := func(prepare func(*runtime.Mod), options ...runtime.Option) (used uint64) {
		g := must.Get(standin.New(api, runtime.DefaultLimits(), options...))
		defer g.Close()
		m := must.Get(g.Start(t.Context(), must.Get(g.LoadPath(echo))))
		prepare(m)
		values, rng := schema.FindInterface(api.Exports, "pfx:echo/values@0.1.0"), rand.New(rand.NewPCG(1, 2))
		for _, f := range values.Funcs {
			must.Get(m.Call(t.Context(), values.Qualify(f.Name), witgen.Value(rng, f.ParamsType()).Items()...))
			used += m.FuelUsed()
		}
		return used
	}
	want := run(func(m *runtime.Mod) {
		if _, err := profile.Start(m); err == nil {
			t.Error("a host without WithProfiling gave a profile")
		}
	})
	var p *profile.Profile
	run(func(m *runtime.Mod) { p = must.Get(profile.Start(m)) }, runtime.WithProfiling())
	if _, total := stacks(t, p); total != want {
		t.Errorf("the total is %d, want %d", total, want)
	}
}

func TestDeepCallsCountForTheirCallers(t *testing.T) {
	const counter = "../../cmd/pfxgen/testdata/run/counter.wasm"
	g := must.Get(standin.New(standin.OwnAPI(counter, frozenmod.Limits()), frozenmod.Limits(), runtime.WithProfiling()))
	defer g.Close()
	m := must.Get(g.Start(t.Context(), must.Get(g.LoadPath(counter))))
	p := must.Get(profile.Start(m))
	if _, err := m.Call(t.Context(), "dive", abi.UintValue(schema.U32, 5000)); !errors.Is(err, runtime.CauseDepth) {
		t.Fatalf("got %v, want a stop for depth", err)
	}
	if chains, total := stacks(t, p); len(chains) != 128 || total != m.FuelUsed() {
		t.Errorf("%d chains used %d, want 128 to use %d", len(chains), total, m.FuelUsed())
	}
}
