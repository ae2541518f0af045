package echo_test

import (
	"context"

	"github.com/pfx-mod/pfx/internal/testing/echo/api/values"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// The game's side of the interface values.

type (
	five = struct {
		F0 bool
		F1 float32
		F2 int64
		F3 rune
		F4 []uint16
	}
	sixteen   = abi.Tuple3[values.Scalars, string, abi.Option[float32]]
	seventeen = abi.Tuple4[uint8, values.Scalars, string, abi.Option[float32]]
)

func (g *game) EchoNothing(ctx context.Context) error { return runtime.Caller(ctx).Charge(g.toll) }

func (*game) EchoBool(_ context.Context, v bool) (bool, error)                        { return v, nil }
func (*game) EchoS8(_ context.Context, v int8) (int8, error)                          { return v, nil }
func (*game) EchoU8(_ context.Context, v uint8) (uint8, error)                        { return v, nil }
func (*game) EchoS16(_ context.Context, v int16) (int16, error)                       { return v, nil }
func (*game) EchoU16(_ context.Context, v uint16) (uint16, error)                     { return v, nil }
func (*game) EchoS32(_ context.Context, v int32) (int32, error)                       { return v, nil }
func (*game) EchoU32(_ context.Context, v uint32) (uint32, error)                     { return v, nil }
func (*game) EchoS64(_ context.Context, v int64) (int64, error)                       { return v, nil }
func (*game) EchoU64(_ context.Context, v uint64) (uint64, error)                     { return v, nil }
func (*game) EchoF32(_ context.Context, v float32) (float32, error)                   { return v, nil }
func (*game) EchoF64(_ context.Context, v float64) (float64, error)                   { return v, nil }
func (*game) EchoChar(_ context.Context, v rune) (rune, error)                        { return v, nil }
func (*game) EchoString(_ context.Context, v string) (string, error)                  { return v, nil }
func (*game) EchoBytes(_ context.Context, v []byte) ([]byte, error)                   { return v, nil }
func (*game) EchoBools(_ context.Context, v []bool) ([]bool, error)                   { return v, nil }
func (*game) EchoShorts(_ context.Context, v []int16) ([]int16, error)                { return v, nil }
func (*game) EchoFloats(_ context.Context, v []float32) ([]float32, error)            { return v, nil }
func (*game) EchoDoubles(_ context.Context, v []float64) ([]float64, error)           { return v, nil }
func (*game) EchoChars(_ context.Context, v []rune) ([]rune, error)                   { return v, nil }
func (*game) EchoStrings(_ context.Context, v []string) ([]string, error)             { return v, nil }
func (*game) EchoGrid(_ context.Context, v [][]uint32) ([][]uint32, error)            { return v, nil }
func (*game) EchoPoints(_ context.Context, v []values.Point) ([]values.Point, error)  { return v, nil }
func (*game) EchoPoint(_ context.Context, v values.Point) (values.Point, error)       { return v, nil }
func (*game) EchoScalars(_ context.Context, v values.Scalars) (values.Scalars, error) { return v, nil }
func (*game) EchoSingle(_ context.Context, v values.Single) (values.Single, error)    { return v, nil }
func (*game) EchoDirection(_ context.Context, v values.Direction) (values.Direction, error) {
	return v, nil
}
func (*game) EchoMany(_ context.Context, v values.Many) (values.Many, error)       { return v, nil }
func (*game) EchoBits8(_ context.Context, v values.Bits8) (values.Bits8, error)    { return v, nil }
func (*game) EchoBits9(_ context.Context, v values.Bits9) (values.Bits9, error)    { return v, nil }
func (*game) EchoBits16(_ context.Context, v values.Bits16) (values.Bits16, error) { return v, nil }
func (*game) EchoBits17(_ context.Context, v values.Bits17) (values.Bits17, error) { return v, nil }
func (*game) EchoBits32(_ context.Context, v values.Bits32) (values.Bits32, error) { return v, nil }
func (*game) EchoNarrow(_ context.Context, v values.Narrow) (values.Narrow, error) { return v, nil }
func (*game) EchoJoined(_ context.Context, v values.Joined) (values.Joined, error) { return v, nil }
func (*game) EchoShape(_ context.Context, v values.Shape) (values.Shape, error)    { return v, nil }
func (*game) EchoScene(_ context.Context, v values.Scene) (values.Scene, error)    { return v, nil }
func (*game) EchoAlias(_ context.Context, v values.Alias) (values.Alias, error)    { return v, nil }
func (*game) EchoPath(_ context.Context, v values.Path) (values.Path, error)       { return v, nil }

func (*game) EchoOption(_ context.Context, v abi.Option[uint32]) (abi.Option[uint32], error) {
	return v, nil
}

func (*game) EchoOptions(_ context.Context, v abi.Option[abi.Option[string]]) (abi.Option[abi.Option[string]], error) {
	return v, nil
}

func (*game) EchoResult(_ context.Context, v abi.Result[values.Point, string]) (abi.Result[values.Point, string], error) {
	return v, nil
}

func (*game) EchoOK(_ context.Context, v abi.Result[float64, abi.Unit]) (abi.Result[float64, abi.Unit], error) {
	return v, nil
}

func (*game) EchoErr(_ context.Context, v abi.Result[abi.Unit, values.Direction]) (abi.Result[abi.Unit, values.Direction], error) {
	return v, nil
}

func (*game) EchoOutcome(_ context.Context, v abi.Result[abi.Unit, abi.Unit]) (abi.Result[abi.Unit, abi.Unit], error) {
	return v, nil
}

func (*game) EchoPair(_ context.Context, v abi.Tuple2[uint8, string]) (abi.Tuple2[uint8, string], error) {
	return v, nil
}

func (*game) EchoFive(_ context.Context, v five) (five, error) { return v, nil }

func (*game) EchoSixteen(_ context.Context, a values.Scalars, b string, c abi.Option[float32]) (sixteen, error) {
	return sixteen{a, b, c}, nil
}

func (*game) EchoSeventeen(_ context.Context, a uint8, b values.Scalars, c string, d abi.Option[float32]) (seventeen, error) {
	return seventeen{a, b, c, d}, nil
}
