package echo_test

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pfx-mod/pfx/internal/testing/echo/api/freight"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/types"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/values"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/wave"
)

var byValue = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }),
	cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }),
}

// A pair is two mods that are given the same calls, one of them through a hook.
type pair struct {
	*testing.T
	plain, hooked *mod
	seen          *[]string
}

// echoes requires that v comes back, and that it crosses as the WAVE in text. A
// mistake in lowering that lifting undid would pass without that.
func echoes[V any](p pair, export func(values.Exports, context.Context, V) (V, error), v V, text string) {
	p.Helper()
	*p.seen = nil
	for _, m := range []*mod{p.plain, p.hooked} {
		got, err := export(m.Values(), p.Context(), v)
		if err != nil {
			p.Fatal(err)
		}
		if diff := cmp.Diff(v, got, byValue); diff != "" {
			p.Errorf("%s came back changed:\n%s", text, diff)
		}
	}
	if seen := *p.seen; len(seen) != 2 || seen[0] != seen[1] || !strings.HasSuffix(seen[0], ") -> "+text) {
		p.Errorf("the hook saw %q, want an import and an export that each return %s", seen, text)
	}
	if a, b := p.plain.FuelUsed(), p.hooked.FuelUsed(); a != b {
		p.Errorf("%s used %d fuel, but %d with a hook", text, a, b)
	}
}

func TestEveryKindOfValue(t *testing.T) {
	type (
		E      = values.Exports
		unit   = abi.Unit
		joined = types.Joined
	)
	p := pair{T: t, plain: shared(t).start(t), hooked: shared(t).start(t)}
	p.seen = watch(t, p.hooked)
	point, pointText := types.Point{X: 1.5, Y: -2, ID: 3}, "{x: 1.5, y: -2, id: 3}"
	scalars := types.Scalars{A: true, B: 1 << 63, C: -3, D: 0.1, E: 250, F: -600, G: '☃', H: 65000, I: -7, J: -1 << 40, K: 1 << 31, L: 0.25}
	scalarsText := "{a: true, b: 9223372036854775808, c: -3, d: 0.1, e: 250, f: -600, g: '☃', h: 65000, i: -7, " +
		"j: -1099511627776, k: 2147483648, l: 0.25}"

	echoes(p, E.CallEchoBool, true, "true")
	echoes(p, E.CallEchoS8, math.MinInt8, "-128")
	echoes(p, E.CallEchoU8, math.MaxUint8, "255")
	echoes(p, E.CallEchoS16, math.MinInt16, "-32768")
	echoes(p, E.CallEchoU16, math.MaxUint16, "65535")
	echoes(p, E.CallEchoS32, math.MinInt32, "-2147483648")
	echoes(p, E.CallEchoU32, math.MaxUint32, "4294967295")
	echoes(p, E.CallEchoS64, math.MinInt64, "-9223372036854775808")
	echoes(p, E.CallEchoU64, math.MaxUint64, "18446744073709551615")
	echoes(p, E.CallEchoF32, float32(math.Copysign(0, -1)), "-0")
	echoes(p, E.CallEchoF64, math.Inf(-1), "-inf")
	echoes(p, E.CallEchoChar, 0x10ffff, `'\u{10ffff}'`)
	echoes(p, E.CallEchoString, "", `""`)
	echoes(p, E.CallEchoString, "a\x00é☃👋", `"a\u{0}é☃👋"`)

	echoes(p, E.CallEchoBytes, nil, "[]")
	echoes(p, E.CallEchoBytes, []byte{0, 1, 255}, "[0, 1, 255]")
	echoes(p, E.CallEchoBools, []bool{true, false, true}, "[true, false, true]")
	echoes(p, E.CallEchoShorts, []int16{-1, 258}, "[-1, 258]")
	echoes(p, E.CallEchoFloats, []float32{0.1, -2}, "[0.1, -2]")
	echoes(p, E.CallEchoDoubles, []float64{0.1, -2}, "[0.1, -2]")
	echoes(p, E.CallEchoChars, []rune("a👋"), "['a', '👋']")
	echoes(p, E.CallEchoStrings, []string{"a", "", "bc"}, `["a", "", "bc"]`)
	echoes(p, E.CallEchoGrid, [][]uint32{{1, 2}, nil, {3}}, "[[1, 2], [], [3]]")
	echoes(p, E.CallEchoPoints, []types.Point{{}, point}, "[{x: 0, y: 0, id: 0}, "+pointText+"]")

	echoes(p, E.CallEchoPoint, point, pointText)
	echoes(p, E.CallEchoScalars, scalars, scalarsText)
	echoes(p, E.CallEchoSingle, types.Single{Only: 2.5}, "{only: 2.5}")
	echoes(p, E.CallEchoDirection, types.DirectionWest, "west")
	echoes(p, E.CallEchoMany, types.ManyC256, "c256")
	echoes(p, E.CallEchoBits8, types.Bits8B0|types.Bits8B7, "{b0, b7}")
	echoes(p, E.CallEchoBits9, types.Bits9B8, "{b8}")
	echoes(p, E.CallEchoBits16, types.Bits16B15, "{b15}")
	echoes(p, E.CallEchoBits17, types.Bits17B1|types.Bits17B16, "{b1, b16}")
	echoes(p, E.CallEchoBits32, types.Bits32B31, "{b31}")
	echoes(p, E.CallEchoAlias, 7, "7")
	echoes(p, E.CallEchoPath, types.Path{point}, "["+pointText+"]")

	echoes(p, E.CallEchoNarrow, types.NewNarrowNothing(), "nothing")
	echoes(p, E.CallEchoNarrow, types.NewNarrowInt(-1), "int(-1)")
	echoes(p, E.CallEchoNarrow, types.NewNarrowFloat(-0.5), "float(-0.5)")
	echoes(p, E.CallEchoNarrow, types.NewNarrowSmall(-128), "small(-128)")
	echoes(p, E.CallEchoJoined, types.NewJoinedInt(-1), "int(-1)")
	echoes(p, E.CallEchoJoined, types.NewJoinedLong(1<<40), "long(1099511627776)")
	echoes(p, E.CallEchoJoined, types.NewJoinedFloat(-0.5), "float(-0.5)")
	echoes(p, E.CallEchoJoined, types.NewJoinedDouble(0.1), "double(0.1)")
	echoes(p, E.CallEchoJoined, types.NewJoinedText("é"), `text("é")`)
	echoes(p, E.CallEchoJoined, types.NewJoinedMixed(abi.Tuple2[float32, float64]{F0: -1, F1: 0.1}), "mixed((-1, 0.1))")
	echoes(p, E.CallEchoShape, types.NewShapeDot(point), "dot("+pointText+")")
	echoes(p, E.CallEchoShape, types.NewShapeInner(types.NewJoinedFloat(3)), "inner(float(3))")
	echoes(p, E.CallEchoScene, types.Scene{
		Name: "a", Numbers: scalars,
		Shapes: []types.Shape{types.NewShapeLabel(abi.Some("b")), types.NewShapeEmpty()},
		Layers: []abi.Option[abi.Result[[]string, joined]]{
			{}, abi.Some(abi.OK[[]string, joined]([]string{"c"})), abi.Some(abi.Err[[]string](types.NewJoinedText("d"))),
		},
		Marks:  []abi.Tuple3[types.Many, types.Bits9, types.Bits17]{{F0: 256, F1: 1 << 8, F2: 1 << 16}},
		Facing: abi.Some(types.DirectionEast),
	}, `{name: "a", numbers: `+scalarsText+`, shapes: [label(some("b")), empty], `+
		`layers: [none, some(ok(["c"])), some(err(text("d")))], marks: [(c256, {b8}, {b16})], facing: some(east)}`)

	echoes(p, E.CallEchoOption, abi.None[uint32](), "none")
	echoes(p, E.CallEchoOption, abi.Some[uint32](0), "some(0)")
	echoes(p, E.CallEchoOptions, abi.Some(abi.None[string]()), "some(none)")
	echoes(p, E.CallEchoOptions, abi.Some(abi.Some("a")), `some(some("a"))`)
	echoes(p, E.CallEchoResult, abi.OK[types.Point, string](point), "ok("+pointText+")")
	echoes(p, E.CallEchoResult, abi.Err[types.Point]("no"), `err("no")`)
	echoes(p, E.CallEchoOK, abi.OK[float64, unit](0.5), "ok(0.5)")
	echoes(p, E.CallEchoErr, abi.Err[unit](types.DirectionSouth), "err(south)")
	echoes(p, E.CallEchoOutcome, abi.Err[unit](unit{}), "err")
	echoes(p, E.CallEchoPair, abi.Tuple2[uint8, string]{F0: 1, F1: "a"}, `(1, "a")`)
	echoes(p, E.CallEchoFive, five{true, 0.5, -1, 'x', []uint16{9}}, "(true, 0.5, -1, 'x', [9])")

	echoes(p, func(e E, ctx context.Context, v sixteen) (sixteen, error) {
		return e.CallEchoSixteen(ctx, v.F0, v.F1, v.F2)
	}, sixteen{scalars, "a", abi.Some[float32](2)}, "("+scalarsText+`, "a", some(2))`)
	echoes(p, func(e E, ctx context.Context, v seventeen) (seventeen, error) {
		return e.CallEchoSeventeen(ctx, v.F0, v.F1, v.F2, v.F3)
	}, seventeen{9, scalars, "a", abi.Some[float32](2)}, "(9, "+scalarsText+`, "a", some(2))`)
	echoes(p, func(e E, ctx context.Context, v unit) (unit, error) { return v, e.CallEchoNothing(ctx) }, unit{}, "()")
}

// The interpreter lowers what Rust lifts, and Rust lowers what the bindings lift.
func TestRandomValuesWithoutBindings(t *testing.T) {
	m, rng := shared(t).start(t), rand.New(rand.NewPCG(1, 2))
	for _, f := range values.ExportedInterface.Funcs {
		for range 50 {
			args := witgen.Value(rng, f.ParamsType())
			want := args
			switch args.Len() {
			case 0:
				want = abi.Value{}
			case 1:
				want = args.Index(0)
			}
			got, err := m.Call(t.Context(), values.ExportedInterface.Qualify(f.Name), args.Items()...)
			if err != nil || !got.Equal(want) {
				t.Fatalf("%s%s = %s, %v", f.Name, wave.Format(args), wave.Format(got), err)
			}
		}
	}
}

// A NaN at any place in a list is made canonical, and its neighbours are not touched.
func TestNaNsInLists(t *testing.T) {
	withAndWithoutHook(t, shared(t), func(t *trial) {
		const n = 70
		for at := range n {
			floats, doubles := make([]float32, n), make([]float64, n)
			for i := range n {
				doubles[i] = []float64{1, math.Inf(1), -math.MaxFloat32, math.Inf(-1), 1e-40}[i%(1+at%5)]
				floats[i] = float32(doubles[i])
			}
			floats[at], doubles[at] = math.Float32frombits(0xff800001), math.Float64frombits(0xfff0000000000001)
			gotFloats, gotDoubles := call(t, t.Values().CallEchoFloats, floats), call(t, t.Values().CallEchoDoubles, doubles)
			if math.Float32bits(floats[at]) != 0xff800001 {
				t.Fatal("the game's own list was changed")
			}
			floats[at], doubles[at] = math.Float32frombits(0x7fc00000), math.Float64frombits(0x7ff8000000000000)
			if diff := cmp.Diff(floats, gotFloats, byValue) + cmp.Diff(doubles, gotDoubles, byValue); diff != "" {
				t.Fatalf("with a NaN at %d:\n%s", at, diff)
			}
		}
	})
}

func TestTheGameGetsItsOwnCopy(t *testing.T) {
	withAndWithoutHook(t, shared(t), func(t *trial) {
		t.done(t.CallKeep(t.Context(), freight.NewCargoBytes([]byte("kept"))))
		for range 2 {
			t.done(t.CallSend(t.Context()))
			got, _ := t.Game.received.Bytes()
			if string(got) != "kept" {
				t.Fatalf("received %q", got)
			}
			clear(got)
		}
	})
}
