package manager

import (
	"math"
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/runtime/internal/settings"
)

// A Setting is one that a mod declares, for [Manager.Set].
type Setting struct {
	Key, Label, Description string
	// Type is "boolean", "integer", "number", "choice" or "text".
	Type           string
	Value, Default string
	// Min and Max bound a number, or the characters in text. They may be infinite.
	Min, Max float64
	Choices  []string
}

// Next returns the value after n presses of a button for more, or if n is negative, for less.
// Booleans and choices go round. An integer moves by 1, and a number by a power of ten that suits
// its bounds, as far as those. Text stays as it is.
func (s Setting) Next(n int) string {
	switch settings.Type(s.Type) {
	case settings.Boolean:
		return strconv.FormatBool((s.Value == "true") == (n%2 == 0))
	case settings.Choice:
		if count := len(s.Choices); count > 0 {
			return s.Choices[(slices.Index(s.Choices, s.Value)+n%count+count)%count]
		}
	case settings.Integer:
		from, _ := strconv.ParseInt(s.Value, 10, 64)
		to := from + int64(n)
		if float64(to) < s.Min {
			to = int64(math.Ceil(s.Min))
		} else if float64(to) > s.Max {
			to = int64(math.Floor(s.Max))
		}
		if (to > from) == (n > 0) { // or it has overflowed
			return strconv.FormatInt(to, 10)
		}
	case settings.Number:
		from, _ := strconv.ParseFloat(s.Value, 64)
		places := 1 // which gives from 5 to 50 steps between the bounds
		if span := s.Max - s.Min; span > 0 && !math.IsInf(span, 0) {
			places = -int(math.Floor(math.Log10(span / 5)))
		}
		// Rounding keeps 0.1 and 0.2 from making 0.30000000000000004.
		to, _ := strconv.ParseFloat(strconv.FormatFloat(from+float64(n)*math.Pow10(-places), 'f', max(places, 0), 64), 64)
		if to = max(s.Min, min(to, s.Max)); n != 0 {
			return settings.FormatNumber(to)
		}
	}
	return s.Value
}
