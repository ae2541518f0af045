// Package spell finds what a misspelt name was meant to be.
package spell

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
)

// Slip returns the choice that word is, but for letter case or a typing slip, or "".
// It is strict enough to refuse a word on, where unknown words are otherwise allowed.
func Slip(word string, choices []string) string {
	return nearest(word, choices, func(choice string) int {
		if len(choice) > 6 {
			return 2
		}
		return 1
	})
}

// DidYouMean returns the end of a message about a word that is not one of choices,
// or "" if none is like it. It guesses more freely than [Slip].
func DidYouMean(word string, choices []string) string {
	choices = slices.DeleteFunc(slices.Sorted(slices.Values(choices)), func(choice string) bool { return choice == word })
	meant := nearest(word, choices, func(string) int { return min((len(word)+2)/3, len(word)-1, 3) })
	if meant == "" {
		meant = sameStart(word, choices)
	}
	if meant == "" {
		return ""
	}
	return "; did you mean " + text.Quote(meant) + "?"
}

// Hint is [DidYouMean], but lists the choices if it has no guess and they are few.
func Hint(word string, choices []string) string {
	const most = 20
	switch guess := DidYouMean(word, choices); {
	case guess != "" || len(choices) == 0 || len(choices) > most:
		return guess
	case len(choices) == 1:
		return "; there is only " + text.List(choices)
	}
	return "; there are " + text.List(choices)
}

// nearest returns the first of the closest choices, among those within their reach.
func nearest(word string, choices []string, reach func(choice string) int) (best string) {
	const longest = 100 // comparing takes quadratic time
	least := longest
	for _, choice := range choices {
		if len(word) > longest || len(choice) > longest {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least && d <= reach(choice) {
			best, least = choice, d
		}
	}
	return best
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// sameStart returns the first choice that word cuts short or adds to.
func sameStart(word string, choices []string) string {
	a := strings.ToLower(separators.Replace(word))
	for _, choice := range choices {
		b := strings.ToLower(separators.Replace(choice))
		if min(len(a), len(b)) > 1 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			return choice
		}
	}
	return ""
}

// distance is the optimal string alignment distance: the fewest insertions, deletions,
// substitutions and swaps of neighbours that turn one word into the other. Package
// runtime needs it, and links no library for so little.
func distance(from, to string) int {
	a, b := []rune(from), []rune(to)
	twoBack, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		twoBack, last, row = last, row, twoBack
		row[0] = i + 1
		for j := range b {
			row[j+1] = 1 + min(row[j], last[j], last[j+1])
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
