package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func TestPerCall(t *testing.T) {
	m := newLab(t, withFuel(runtime.PerCall(501))).start("a")
	for range 3 {
		m.do("spin", 100)
		wantEqual(t, "used and left", [2]uint64{m.FuelUsed(), m.FuelLeft()}, [2]uint64{501, 0})
	}
	stop := m.fail(runtime.CauseFuel, "spin", 101)
	wantEqual(t, "fuel", [2]uint64{stop.Fuel, m.FuelUsed()}, [2]uint64{501, 501})
}

func TestPerTick(t *testing.T) {
	m := newLab(t, withFuel(runtime.PerTick(1200))).start("a")
	for range 3 {
		m.Tick()
		m.Tick()
		wantEqual(t, "left after ticks", m.FuelLeft(), 1200)
		m.do("spin", 100)
		m.do("spin", 100)
		wantEqual(t, "left after two calls", m.FuelLeft(), 198)
	}
	wantEqual(t, "fuel of the stop", m.fail(runtime.CauseFuel, "spin", 100).Fuel, 198)
}

func TestBanked(t *testing.T) {
	m := newLab(t, withFuel(runtime.Banked(100, 1001))).start("a")
	m.do("spin", 200)
	wantEqual(t, "left", m.FuelLeft(), 0)
	for range 3 {
		m.Tick()
	}
	m.do("bump", 1)
	wantEqual(t, "left after three ticks and a bump", m.FuelLeft(), 294)
	for range 100 {
		m.Tick()
	}
	wantEqual(t, "left after many ticks", m.FuelLeft(), 1001)
	m.fail(runtime.CauseFuel, "spin", 201)
}

func TestUnlimitedFuel(t *testing.T) {
	m := newLab(t, withFuel(runtime.PerCall(math.MaxUint64))).start("a")
	m.do("spin", 1000)
	wantEqual(t, "used", m.FuelUsed(), 5001)
}

func TestImportFuel(t *testing.T) {
	for _, c := range []struct {
		budget, charge uint64
		runs, succeeds bool
	}{
		{budget: 102},
		{budget: 103, runs: true, succeeds: true},
		{budget: 152, charge: 50, runs: true},
		{budget: 153, charge: 50, runs: true, succeeds: true},
		{budget: 153, charge: math.MaxUint64, runs: true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			m := newLab(t, withFuel(runtime.PerCall(c.budget))).start("a")
			ran := false
			m.poke = func(ctx context.Context, n uint64) (uint64, error) {
				ran = true
				wantEqual(t, "left in the import", m.FuelLeft(), c.budget-103)
				wantEqual(t, "Charge refuses", errors.Is(runtime.Caller(ctx).Charge(c.charge), runtime.CauseFuel), !c.succeeds)
				return n, nil
			}
			if c.succeeds {
				m.do("relay", 1)
			} else {
				m.fail(runtime.CauseFuel, "relay", 1)
			}
			wantEqual(t, "the import ran", ran, c.runs)
			wantEqual(t, "used", m.FuelUsed(), c.budget)
		})
	}
}

func TestChargeOutsideAnImport(t *testing.T) {
	m := newLab(t, nil).start("a")
	if err := m.Charge(1 << 40); err != nil {
		t.Fatal(err)
	}
	m.poke = func(context.Context, uint64) (uint64, error) { return 0, nil }
	m.do("relay", 1)
	wantEqual(t, "used", m.FuelUsed(), 103)
}

func TestBytesThatCrossCostFuel(t *testing.T) {
	m := newLab(t, nil).start("a")
	cost := func(text string) uint64 {
		got := must.Get(m.Call(t.Context(), "relay-text", abi.StringValue(text)))
		wantEqual(t, "length", len(got.Text()), len(text)+1)
		return m.FuelUsed()
	}
	// The game's argument is free. The import's argument and result, and the mod's result, are not.
	wantEqual(t, "the cost of ten more bytes", cost("0123456789")-cost(""), 30)
}

func TestNestedCallsChargeTheCaller(t *testing.T) {
	l := newLab(t, withFuel(runtime.PerTick(1000)))
	caller, callee := l.start("caller"), l.start("callee")
	callee.do("spin", 190)
	caller.poke = func(ctx context.Context, n uint64) (uint64, error) {
		_, err := callee.tryIn(context.WithoutCancel(ctx), "spin", n)
		return 0, err
	}
	caller.do("relay", 100)
	wantEqual(t, "the caller's bill", caller.FuelUsed(), 103+501)
	wantEqual(t, "the callee's own fuel", callee.FuelLeft(), 49)

	caller.fail(runtime.CauseFuel, "relay", 100)
	wantEqual(t, "the callee finished and runs", [2]bool{callee.FuelUsed() == 501, callee.Stopped()}, [2]bool{true, false})
}

func TestNestedCallsHaveALimit(t *testing.T) {
	l := newLab(t, nil)
	pkg := l.load("link")
	chain := make([]*subject, 10)
	for i := range chain {
		chain[i] = must.Get(l.startPackage(pkg))
		chain[i].poke = func(ctx context.Context, depth uint64) (uint64, error) {
			got, err := chain[i+1].tryIn(ctx, "relay", depth+1)
			if errors.Is(err, runtime.ErrBusy) {
				return depth, nil
			}
			return must.Get(got, err).Uint(), nil
		}
	}
	wantEqual(t, "depth reached", chain[0].do("relay", 0).Uint(), 8)
	wantEqual(t, "the first mod's bill", chain[0].FuelUsed(), 9*103)
	wantEqual(t, "the mod that was not called", chain[9].do("bump", 1).Uint(), 1)
}

func TestKeptContextIsInert(t *testing.T) {
	l := newLab(t, withFuel(runtime.PerTick(1000)))
	a, b := l.start("a"), l.start("b")
	var kept context.Context
	a.poke = func(ctx context.Context, _ uint64) (uint64, error) { kept = ctx; return 0, nil }
	a.do("relay", 0)

	must.Get(b.tryIn(kept, "spin", 100))
	a.do("relay", 0)
	wantEqual(t, "what each has left", [2]uint64{a.FuelLeft(), b.FuelLeft()}, [2]uint64{1000 - 2*103, 499})
}

func TestAUnitTestCanCallAnImportThatCharges(t *testing.T) {
	must.Do(runtime.Caller(t.Context()).Charge(1 << 62))
}
