package golden

import (
	"context"
	"math"
	"slices"
	"testing/fstest"

	"github.com/pfx-mod/pfx/golden/internal/play"
	"github.com/pfx-mod/pfx/runtime"
)

// The scenario, in order. Each scene begins with a fresh mod.
var scenario = []struct {
	title  string
	adjust func(*runtime.Limits)
	play   func(context.Context, *transcript)
}{
	{"State and seeds", nil, playState},
	{"Float loops", nil, playLoops},
	{"NaNs", nil, playNaNs},
	{"Floats at the boundary", nil, playBoundary},
	{"Strings, imports and the log", nil, playImports},
	{"Traps", nil, playTraps},
	{"Growth and bulk memory", nil, playGrowth},
	{"Fuel", nil, playFuel},
	{"Depth", nil, playDepth},
	{"Stack, with the depth limit lifted", func(l *runtime.Limits) { l.Depth = 1 << 30 }, playStack},
	{"A budget of 501 a call", func(l *runtime.Limits) { l.Fuel = runtime.PerCall(501) }, playExact},
	{"A budget of 1000 a tick", func(l *runtime.Limits) { l.Fuel = runtime.PerTick(1000) }, playTicks},
	{"A budget of 400 a tick, banked up to 1000", func(l *runtime.Limits) { l.Fuel = runtime.Banked(400, 1000) }, playTicks},
	// The deadline is one of the limits that a SyncKey covers.
	{"Identity", func(l *runtime.Limits) { l.Deadline = 0 }, playIdentity},
}

// Signalling, negative, with a payload and canonical NaNs; then -1, 0, infinity
// and the least subnormal.
var (
	doubles = []uint64{
		0x7ff4000000000001, 0xfff8000000000000, 0x7ff800000000beef, 0x7ff8000000000000,
		0xbff0000000000000, 0, 0x7ff0000000000000, 1,
	}
	singles = []uint32{0x7fa00001, 0xffc00000, 0x7fc0beef, 0x7fc00000, 0xbf800000, 0, 0x7f800000, 1}
)

func each[From, To any](convert func(From) To) func(...From) []To {
	return func(from ...From) (to []To) {
		for _, x := range from {
			to = append(to, convert(x))
		}
		return to
	}
}

var bitsOfDoubles, bitsOfSingles = each(math.Float64bits), each(math.Float32bits)

func playState(ctx context.Context, r *transcript) {
	r.printf("start, fuel %d", r.mod().FuelUsed())
	for range 3 {
		r.call("bump(1)")(r.mod().CallBump(ctx, 1))
		r.call("roll()")(r.mod().CallRoll(ctx))
	}
}

func playLoops(ctx context.Context, r *transcript) {
	for _, steps := range []uint32{1, 100, 20_000} {
		r.call("mix(0.123, 4.56, %d)", steps)(r.mod().CallMix(ctx, 0.123, 4.56, steps))
		r.call("mix-single(0.123, 4.56, %d)", steps)(r.mod().CallMixSingle(ctx, 0.123, 4.56, steps))
	}
	// From outside 0 to 1 the map runs off to infinity, and then to NaN.
	r.call("mix(2, -1, 100)")(r.mod().CallMix(ctx, 2, -1, 100))
	r.call("mix-single(2, -1, 100)")(r.mod().CallMixSingle(ctx, 2, -1, 100))
}

func playNaNs(ctx context.Context, r *transcript) {
	for op := range play.OpMoved + 1 {
		for _, x := range doubles {
			r.call("f64 %s(%016x)", op, x)(r.mod().CallDoubleOp(ctx, op, x))
			r.call("f64x2 %s(%016x)", op, x)(r.mod().CallDoubleLanes(ctx, op, x))
		}
		for _, x := range singles {
			r.call("f32 %s(%08x)", op, x)(r.mod().CallSingleOp(ctx, op, x))
			r.call("f32x4 %s(%08x)", op, x)(r.mod().CallSingleLanes(ctx, op, x))
		}
	}
}

func playBoundary(ctx context.Context, r *transcript) {
	for _, x := range doubles {
		r.call("bits-of(%016x)", x)(r.mod().CallBitsOf(ctx, math.Float64frombits(x)))
		r.call("from-bits(%016x)", x)(r.mod().CallFromBits(ctx, x))
	}
	// Lists are checked eight at a time, so these have a ninth.
	wide, narrow := slices.Concat(doubles, doubles[:1]), slices.Concat(singles, singles[:1])
	r.call("bits-of-doubles")(r.mod().CallBitsOfDoubles(ctx, each(math.Float64frombits)(wide...)))
	r.call("doubles-from-bits")(r.mod().CallDoublesFromBits(ctx, wide))
	r.call("bits-of-singles")(r.mod().CallBitsOfSingles(ctx, each(math.Float32frombits)(narrow...)))
	r.call("singles-from-bits")(r.mod().CallSinglesFromBits(ctx, narrow))
	r.call("bits-of-samples()")(r.mod().CallBitsOfSamples(ctx))
}

func playImports(ctx context.Context, r *transcript) {
	for _, text := range []string{"", "mod", "größe 🎲", "bad \xff"} {
		r.call("double(%+q)", text)(r.mod().CallDouble(ctx, text))
	}
	for _, text := range []string{"\x1b[2J", "cut inside the é", "one too many"} {
		r.call("say(%+q)", text)(nil, r.mod().CallSay(ctx, text))
	}
	r.printf("log %+q, %d dropped", r.mod().TakeLog(), r.mod().DroppedLines())
	for _, fuel := range []uint32{0, 5000, 20_000_000} {
		r.call("work(%d)", fuel)(nil, r.mod().CallWork(ctx, fuel))
	}
}

func playTraps(ctx context.Context, r *transcript) {
	r.call("dive(9)")(nil, r.mod().CallDive(ctx, 9))
	r.call("bump(1) after that")(r.current.CallBump(ctx, 1))
	for _, x := range [][2]int32{{-7, 2}, {1, 0}, {math.MinInt32, -1}} {
		r.call("divide(%d, %d)", x[0], x[1])(r.mod().CallDivide(ctx, x[0], x[1]))
		r.call("remainder(%d, %d)", x[0], x[1])(r.mod().CallRemainder(ctx, x[0], x[1]))
	}
	for _, x := range []float64{-2.9, 3e9, math.NaN()} {
		r.call("truncate(%g)", x)(r.mod().CallTruncate(ctx, x))
	}
	for _, address := range []uint32{65532, 65533, math.MaxUint32} {
		r.call("peek(%d)", address)(r.mod().CallPeek(ctx, address))
	}
	for index, what := range []string{"bump", "the wrong type", "null", "past the end"} {
		r.call("dispatch(%s)", what)(r.mod().CallDispatch(ctx, uint32(index)))
	}
}

func playGrowth(ctx context.Context, r *transcript) {
	for _, pages := range []uint32{0, 65536, 1023, 1} {
		r.call("grow(%d)", pages)(r.mod().CallGrow(ctx, pages))
	}
	for _, elements := range []uint32{0, 9997, 1, math.MaxUint32} {
		r.call("grow-table(%d)", elements)(r.mod().CallGrowTable(ctx, elements))
	}
	r.call("smear(65536)")(r.mod().CallSmear(ctx, 65536))
	r.call("grow(100)")(r.mod().CallGrow(ctx, 100))
	for _, bytes := range []uint32{0, 1000, 3 << 20, 6 << 20} {
		r.call("smear(%d)", bytes)(r.mod().CallSmear(ctx, bytes))
	}
}

func playFuel(ctx context.Context, r *transcript) {
	for _, turns := range []uint32{1, 100_000, 0} {
		r.call("spin(%d)", turns)(nil, r.mod().CallSpin(ctx, turns))
	}
	for _, calls := range []uint32{5000, math.MaxUint32} {
		r.call("hop(%d)", calls)(r.mod().CallHop(ctx, calls))
	}
}

func playDepth(ctx context.Context, r *transcript) {
	for _, frames := range []uint32{999, 1000, 1001, 0} {
		r.call("dive(%d)", frames)(nil, r.mod().CallDive(ctx, frames))
	}
	r.call("dive-heavy(0)")(nil, r.mod().CallDiveHeavy(ctx, 0))
}

func playStack(ctx context.Context, r *transcript) {
	for _, frames := range []uint32{1927, 1928, 0} {
		r.call("dive(%d)", frames)(nil, r.mod().CallDive(ctx, frames))
	}
	for _, frames := range []uint32{613, 614, 0} {
		r.call("dive-heavy(%d)", frames)(nil, r.mod().CallDiveHeavy(ctx, frames))
	}
}

func playExact(ctx context.Context, r *transcript) {
	for _, turns := range []uint32{100, 100, 101} {
		r.call("spin(%d)", turns)(nil, r.mod().CallSpin(ctx, turns))
	}
	for _, fuel := range []uint32{398, 399} {
		r.call("work(%d)", fuel)(nil, r.mod().CallWork(ctx, fuel))
	}
}

func playTicks(ctx context.Context, r *transcript) {
	m := r.mod()
	for _, tick := range [][]uint32{{100, 80}, {}, {20}, {150, 49, 1}} {
		m.Tick()
		r.printf("tick, %d left", m.FuelLeft())
		for _, turns := range tick {
			r.call("spin(%d)", turns)(nil, m.CallSpin(ctx, turns))
		}
	}
}

func playIdentity(ctx context.Context, r *transcript) {
	dressed, err := r.host.LoadFS(fstest.MapFS{
		"mod.toml":       {Data: manifest("dressed")},
		"play.wasm":      {Data: playWasm},
		"assets/a/b.txt": {Data: []byte("b")},
		"assets/a.txt":   {Data: []byte("a")},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	r.printf("package play %s", r.pkg.Fingerprint())
	r.printf("package dressed %s", dressed.Fingerprint())
	for _, packages := range [][]*runtime.Package{{}, {r.pkg, dressed}, {dressed, r.pkg}} {
		set, failed := play.StartAll(ctx, r.host, packages, newState)
		if len(failed) > 0 {
			r.t.Fatal(failed)
		}
		ids := each(func(p *runtime.Package) string { return p.Manifest().ID })(packages...)
		r.printf("set %s %s", ids, set.Fingerprint())
		r.printf("sync key %s %s", ids, set.SyncKey())
	}
}
