package spell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
)

// Hyphenated returns the same text for keys that differ only in hyphens and underscores.
func Hyphenated(key string) string { return strings.ReplaceAll(key, "_", "-") }

// AsAmong returns key as known spells it, with hyphens or underscores, or else as it is.
func AsAmong(key string, known []string) string {
	i := slices.IndexFunc(known, func(other string) bool { return Hyphenated(other) == Hyphenated(key) })
	if i < 0 || slices.Contains(known, key) {
		return key
	}
	return known[i]
}

// Twice returns the error for a key that is given in two spellings.
func Twice(one, other string) error {
	return fmt.Errorf("%s and %s are the same key; keep one of them", text.Quote(one), text.Quote(other))
}

// Distinct returns the error of [Twice] if two of keys are spellings of one.
func Distinct(keys []string) error {
	given := map[string]string{}
	for _, key := range keys {
		if other, twice := given[Hyphenated(key)]; twice {
			return Twice(other, key)
		}
		given[Hyphenated(key)] = key
	}
	return nil
}
