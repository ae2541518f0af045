package lua

import (
	"math"
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// rulesOf returns an import's @range and @length checks, which the glue makes errors of.
func rulesOf(f *function) ([]annotation.Check, error) {
	checks, err := annotation.ParseChecks(f.in.Meta, f.Func)
	return slices.DeleteFunc(checks, func(c annotation.Check) bool { return c.Name != "range" && c.Name != "length" }), err
}

func (e *encoder) rule(c annotation.Check) []word {
	steps := []word{number(c.Param)}
	for _, step := range c.Path {
		steps = append(steps, number(int(step)))
	}
	bounds := le.AppendUint64(le.AppendUint64(nil, bitsOf(c.Min, c.Type.Kind())), bitsOf(c.Max, c.Type.Kind()))
	return []word{e.text(annotation.Spell(c.Annotation)), number(len(steps)), e.words(steps...), e.blob(bounds)}
}

// bitsOf returns a bound as an f64 or a 64-bit integer. It was printed from such a number, and so parses.
func bitsOf(bound string, kind schema.Kind) uint64 {
	if width := map[schema.Kind]int{schema.KindF32: 32, schema.KindF64: 64}[kind]; width != 0 {
		f, _ := strconv.ParseFloat(bound, width)
		return math.Float64bits(f)
	}
	if n, err := strconv.ParseUint(bound, 10, 64); err == nil {
		return n
	}
	n, _ := strconv.ParseInt(bound, 10, 64)
	return uint64(n)
}
