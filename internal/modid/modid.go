// Package modid says what a mod's id may be.
package modid

import "regexp"

const (
	// Pattern is a regular expression for an id, with no anchors.
	Pattern = `[a-z0-9][a-z0-9_-]{0,63}`
	// Characters lists, for a message, what an id is made of.
	Characters = "a-z, 0-9, `-` and `_`"
	// Rule is the whole of the pattern in words.
	Rule = "1 to 64 of " + Characters + ", starting with a letter or a digit"
)

var whole = regexp.MustCompile(`^` + Pattern + `$`)

// Valid reports whether id follows the [Rule].
func Valid(id string) bool { return whole.MatchString(id) }
