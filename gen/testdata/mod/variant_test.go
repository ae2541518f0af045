package mod_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"unsafe"

	"example.com/game/unions"
	"example.com/game/unions/abi"
)

func TestEveryCaseKeepsItsPayload(t *testing.T) {
	spot := unions.Spot{X: -1, Y: float32(math.Inf(1)), Name: "a", Mood: unions.MoodSad}
	tagged := unions.Tagged{At: abi.Some(spot), Deep: abi.Some(abi.Some[int8](-3)), Letter: 'é', On: true}
	big := unions.Big{A: tagged, B: tagged, C: unions.Tagged{}, D: tagged}
	keeps(t, unions.NewMixedOutcome, unions.Mixed.Outcome, abi.Err[uint8]("no"))
	keeps(t, unions.NewMixedSpot, unions.Mixed.Spot, spot)
	keeps(t, unions.NewMixedTagged, unions.Mixed.Tagged, tagged)
	keeps(t, unions.NewMixedTagged, unions.Mixed.Tagged, unions.Tagged{Deep: abi.Some(abi.None[int8]())})
	keeps(t, unions.NewMixedBig, unions.Mixed.Big, big)
	keeps(t, unions.NewMixedPair, unions.Mixed.Pair, abi.Tuple2[int64, uint64]{F0: math.MinInt64, F1: math.MaxUint64})
	keeps(t, unions.NewMixedR4, unions.Mixed.R4, abi.OK[float64, abi.Unit](2.5))
	keeps(t, unions.NewListedFirst, unions.Listed.First, big)
	keeps(t, unions.NewListedSpots, unions.Listed.Spots, []unions.Spot{spot})
	keeps(t, unions.NewListedInner, unions.Listed.Inner, unions.NewMixedBig(big))

	if got := fmt.Sprint(unions.NewMixedSpot(spot)); got != "spot({-1 +Inf a sad})" {
		t.Errorf("it prints as %s", got)
	}
}

func keeps[V, P any](t *testing.T, build func(P) V, open func(V) (P, bool), payload P) {
	t.Helper()
	if got, ok := open(build(payload)); !ok || !reflect.DeepEqual(got, payload) {
		t.Errorf("%v came back as %v, %v", payload, got, ok)
	}
}

func TestAWideVariantComparesAsItsPayloads(t *testing.T) {
	nan, big := unions.Spot{Y: float32(math.NaN())}, unions.Big{B: unions.Tagged{On: true}}
	for i, holds := range []bool{
		unions.Mixed{} == unions.NewMixedOutcome(abi.OK[uint8, string](0)),
		unions.NewMixedBig(big) == unions.NewMixedBig(big),
		unions.NewMixedBig(big) != unions.NewMixedBig(unions.Big{}),
		unions.NewMixedSpot(nan) != unions.NewMixedSpot(nan),
		unions.NewMixedSpot(unions.Spot{}) != unions.NewMixedTagged(unions.Tagged{}),
		!reflect.TypeFor[unions.Listed]().Comparable(),
	} {
		if !holds {
			t.Errorf("comparison %d is false", i)
		}
	}
}

func TestAWideVariantIsAboutOneCase(t *testing.T) {
	if wide, one := unsafe.Sizeof(unions.Wide{}), unsafe.Sizeof(unions.D0{}); wide > one+8 {
		t.Errorf("it has %d bytes, and a payload %d", wide, one)
	}
	if n := testing.AllocsPerRun(1, func() { kept = unions.NewWideE29(unions.D29{Who: "a"}) }); n != 0 {
		t.Errorf("it takes %v allocations", n)
	}
}

var kept unions.Wide
