package golden

import (
	"math"
	"testing"

	"github.com/pfx-mod/pfx/golden/internal/play"
)

// A golden shows only that results are stable. These tests work some of them out
// from the rules, to show that they are right.

func startPlay(t *testing.T) *mod {
	host := newHost(t, limits())
	return start(t, host, load(t, host, "play"))
}

func TestFuelFollowsTheTable(t *testing.T) {
	// The other numbers count the instructions of play.wat that cost 1.
	const entry, anImport, realloc, release = 1, 100, 1 + 5, 1 + 2
	m, ctx := startPlay(t), t.Context()
	check := func(want uint64) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if got := m.FuelUsed(); err != nil || got != want {
				t.Errorf("used %d fuel with error %v, want %d", got, err, want)
			}
		}
	}
	check(entry+2)(nil, nil) // the start function
	check(entry + 5)(m.CallBump(ctx, 1))
	check(entry + 1 + anImport)(m.CallRoll(ctx))
	check(entry+5*1000)(nil, m.CallSpin(ctx, 1000))
	check(entry + 26*100 + 3)(m.CallMix(ctx, 0.1, 0.2, 100))
	check(50*(entry+7) + entry + 4)(m.CallHop(ctx, 50))
	check(entry+2+anImport+77)(nil, m.CallWork(ctx, 77))
	check(entry + 10 + 2*1000)(m.CallSmear(ctx, 1000))
	check(entry + 3 + 40)(m.CallGrowTable(ctx, 40))
	check(entry + 2)(m.CallGrow(ctx, 3))
	// The game's argument is free. The import's argument and result, and the
	// export's result, cost their bytes.
	check(realloc + entry + 5 + anImport + 3 + 6 + realloc + 6 + release)(m.CallDouble(ctx, "mod"))
}

func TestFloatsFollowIEEE(t *testing.T) {
	const steps = 20_000
	a, b := 0.123, 4.56
	got, err := startPlay(t).CallMix(t.Context(), a, b, steps)
	for range steps {
		a = float64(3.99 * a * (1 - a)) // the conversion keeps Go from fusing this into a sum
		b = b/(1.1+a) + math.Sqrt(max(a, min(b, 0.3)))
	}
	if err != nil || got != a+b {
		t.Errorf("got %x with error %v, want %x", got, err, a+b)
	}
}

func TestNaNsFollowTheRule(t *testing.T) {
	const canonical, sign = 0x7ff8000000000000, 1 << 63
	m := startPlay(t)
	for _, nan := range doubles[:4] {
		others := map[play.Op]uint64{
			play.OpBranched: canonical | sign, // it negates a sum
			play.OpNeg:      nan ^ sign, play.OpAbs: nan &^ sign, play.OpCopysign: nan | sign, play.OpMoved: nan,
		}
		for op := range play.OpMoved + 1 {
			want, ok := others[op]
			if !ok {
				want = canonical
			}
			if got, err := m.CallDoubleOp(t.Context(), op, nan); err != nil || got != want {
				t.Errorf("%s(%x) gave %x with error %v, want %x", op, nan, got, err, want)
			}
		}
	}
}
