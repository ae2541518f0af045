package main

import (
	"echo/api/abi"
	"echo/api/types"
	"echo/api/values"
)

// mirror passes each value to the game, and returns the answer.
type mirror struct{}

type five = struct {
	F0 bool
	F1 float32
	F2 int64
	F3 rune
	F4 []uint16
}

func (mirror) EchoNothing() { values.EchoNothing() }

func (mirror) EchoBool(v bool) bool { return collect(values.EchoBool(v)) }

func (mirror) EchoS8(v int8) int8 { return collect(values.EchoS8(v)) }

func (mirror) EchoU8(v uint8) uint8 { return collect(values.EchoU8(v)) }

func (mirror) EchoS16(v int16) int16 { return collect(values.EchoS16(v)) }

func (mirror) EchoU16(v uint16) uint16 { return collect(values.EchoU16(v)) }

func (mirror) EchoS32(v int32) int32 { return collect(values.EchoS32(v)) }

func (mirror) EchoU32(v uint32) uint32 { return collect(values.EchoU32(v)) }

func (mirror) EchoS64(v int64) int64 { return collect(values.EchoS64(v)) }

func (mirror) EchoU64(v uint64) uint64 { return collect(values.EchoU64(v)) }

func (mirror) EchoF32(v float32) float32 { return collect(values.EchoF32(v)) }

func (mirror) EchoF64(v float64) float64 { return collect(values.EchoF64(v)) }

func (mirror) EchoChar(v rune) rune { return collect(values.EchoChar(v)) }

func (mirror) EchoString(v string) string { return collect(values.EchoString(v)) }

func (mirror) EchoBytes(v []byte) []byte { return collect(values.EchoBytes(v)) }

func (mirror) EchoBools(v []bool) []bool { return collect(values.EchoBools(v)) }

func (mirror) EchoShorts(v []int16) []int16 { return collect(values.EchoShorts(v)) }

func (mirror) EchoFloats(v []float32) []float32 { return collect(values.EchoFloats(v)) }

func (mirror) EchoDoubles(v []float64) []float64 { return collect(values.EchoDoubles(v)) }

func (mirror) EchoChars(v []rune) []rune { return collect(values.EchoChars(v)) }

func (mirror) EchoStrings(v []string) []string { return collect(values.EchoStrings(v)) }

func (mirror) EchoGrid(v [][]uint32) [][]uint32 { return collect(values.EchoGrid(v)) }

func (mirror) EchoPoints(v []types.Point) []types.Point { return collect(values.EchoPoints(v)) }

func (mirror) EchoPoint(v types.Point) types.Point { return collect(values.EchoPoint(v)) }

func (mirror) EchoScalars(v types.Scalars) types.Scalars { return collect(values.EchoScalars(v)) }

func (mirror) EchoSingle(v types.Single) types.Single { return collect(values.EchoSingle(v)) }

func (mirror) EchoDirection(v types.Direction) types.Direction {
	return collect(values.EchoDirection(v))
}

func (mirror) EchoMany(v types.Many) types.Many { return collect(values.EchoMany(v)) }

func (mirror) EchoBits8(v types.Bits8) types.Bits8 { return collect(values.EchoBits8(v)) }

func (mirror) EchoBits9(v types.Bits9) types.Bits9 { return collect(values.EchoBits9(v)) }

func (mirror) EchoBits16(v types.Bits16) types.Bits16 { return collect(values.EchoBits16(v)) }

func (mirror) EchoBits17(v types.Bits17) types.Bits17 { return collect(values.EchoBits17(v)) }

func (mirror) EchoBits32(v types.Bits32) types.Bits32 { return collect(values.EchoBits32(v)) }

func (mirror) EchoNarrow(v types.Narrow) types.Narrow { return collect(values.EchoNarrow(v)) }

func (mirror) EchoJoined(v types.Joined) types.Joined { return collect(values.EchoJoined(v)) }

func (mirror) EchoShape(v types.Shape) types.Shape { return collect(values.EchoShape(v)) }

func (mirror) EchoScene(v types.Scene) types.Scene { return collect(values.EchoScene(v)) }

func (mirror) EchoAlias(v types.Alias) types.Alias { return collect(values.EchoAlias(v)) }

func (mirror) EchoPath(v types.Path) types.Path { return collect(values.EchoPath(v)) }

func (mirror) EchoOption(v abi.Option[uint32]) abi.Option[uint32] {
	return collect(values.EchoOption(v))
}

func (mirror) EchoOptions(v abi.Option[abi.Option[string]]) abi.Option[abi.Option[string]] {
	return collect(values.EchoOptions(v))
}

func (mirror) EchoResult(v abi.Result[types.Point, string]) abi.Result[types.Point, string] {
	return collect(values.EchoResult(v))
}

func (mirror) EchoOK(v abi.Result[float64, abi.Unit]) abi.Result[float64, abi.Unit] {
	return collect(values.EchoOK(v))
}

func (mirror) EchoErr(v abi.Result[abi.Unit, types.Direction]) abi.Result[abi.Unit, types.Direction] {
	return collect(values.EchoErr(v))
}

func (mirror) EchoOutcome(v abi.Result[abi.Unit, abi.Unit]) abi.Result[abi.Unit, abi.Unit] {
	return collect(values.EchoOutcome(v))
}

func (mirror) EchoPair(v abi.Tuple2[uint8, string]) abi.Tuple2[uint8, string] {
	return collect(values.EchoPair(v))
}

func (mirror) EchoFive(v five) five { return collect(values.EchoFive(v)) }

func (mirror) EchoSixteen(numbers types.Scalars, text string, maybe abi.Option[float32]) abi.Tuple3[types.Scalars, string, abi.Option[float32]] {
	return collect(values.EchoSixteen(numbers, text, maybe))
}

func (mirror) EchoSeventeen(first uint8, numbers types.Scalars, text string, maybe abi.Option[float32]) abi.Tuple4[uint8, types.Scalars, string, abi.Option[float32]] {
	return collect(values.EchoSeventeen(first, numbers, text, maybe))
}
