package witgen

import (
	"math"
	"math/rand/v2"
	"unicode"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Value returns a random value of type t, which leans to the edges of its range.
// A handle is to one of the game's resources.
func Value(rng *rand.Rand, t *schema.Type) abi.Value { return value(rng, t, 20) }

// value makes lists of at most longest items, and those inside them shorter.
func value(rng *rand.Rand, t *schema.Type, longest int) abi.Value {
	switch t.Kind() {
	case schema.KindBool:
		return abi.BoolValue(rng.IntN(2) == 0)
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return abi.IntValue(t, int64(bits(rng, t)))
	case schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64, schema.KindFlags:
		return abi.UintValue(t, bits(rng, t))
	case schema.KindF32:
		return abi.FloatValue(t, float(rng, float64(math.Float32frombits(uint32(bits(rng, t))))))
	case schema.KindF64:
		return abi.FloatValue(t, float(rng, math.Float64frombits(bits(rng, t))))
	case schema.KindChar:
		return abi.CharValue(char(rng, pick(rng, widths...)))
	case schema.KindString:
		text, widest := make([]rune, rng.IntN(12)), pick(rng, widths...)
		for i := range text {
			text[i] = char(rng, widest)
		}
		return abi.StringValue(string(text))
	case schema.KindList:
		items := make([]abi.Value, min(pick(rng, 0, 1, 2, 3, rng.IntN(longest+1)), longest))
		for i := range items {
			items[i] = value(rng, t.Elem(), max(longest/len(items), 1))
		}
		return abi.ListValue(t, items...)
	case schema.KindRecord, schema.KindTuple:
		fields := make([]abi.Value, len(t.Fields()))
		for i, f := range t.Fields() {
			fields[i] = value(rng, f.Type, longest)
		}
		return abi.RecordValue(t, fields...)
	case schema.KindOwn, schema.KindBorrow:
		return abi.HandleValue(t, abi.HandleOf(rng.Uint64()))
	}
	cases := t.Fields()
	n := pick(rng, len(cases)-1, rng.IntN(len(cases)), rng.IntN(len(cases)), rng.IntN(len(cases)))
	for len(cases) > 10 && n > 0 && cases[n].Type == nil && t.Kind() == schema.KindVariant && rng.IntN(50) > 0 {
		n-- // few of a large variant's cases have payloads
	}
	if cases[n].Type == nil {
		return abi.CaseValue(t, n, abi.Value{})
	}
	return abi.CaseValue(t, n, value(rng, cases[n].Type, longest))
}

func bits(rng *rand.Rand, t *schema.Type) uint64 {
	top := uint64(1) << (8*layout.Of(t).Size() - 1)
	return pick(rng, 0, 1, top-1, top, math.MaxUint64, rng.Uint64(), rng.Uint64(), rng.Uint64())
}

func float(rng *rand.Rand, fromBits float64) float64 {
	return pick(rng, fromBits, fromBits, fromBits, rng.NormFloat64(), math.Inf(pick(rng, 1, -1)))
}

// widths holds the last character of ASCII, Latin-1, one unit of UTF-16, and all.
var widths = []rune{unicode.MaxASCII, unicode.MaxLatin1, math.MaxUint16, unicode.MaxRune}

func char(rng *rand.Rand, widest rune) rune {
	return pick(rng, rng.Int32N(widest+1), rng.Int32N(widest+1), widest, pick(rng, []rune("az \"'\\\n\x00")...))
}
