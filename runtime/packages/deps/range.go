package deps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Range is a set of versions. The zero Range holds them all.
type Range struct {
	text string
	// A version must pass all the comparators of one alternative.
	alternatives [][]comparator
	// asRelease has a pre-release judged as its release is, unless the range names one.
	asRelease bool
	// flipped are the versions for which [Range.With] has reversed the answer.
	flipped []Version
}

// A comparator is an operator and a version, which may lack its last numbers.
type comparator struct {
	op      string // one of ^ ~ = != < <= > >=
	version Version
	given   int // how many numbers it has
}

// maxRange bounds the time that [Range.Contains] takes.
const maxRange = 1024

var (
	// bareVersion matches one alternative of a range, if it has no operator or wildcard.
	bareVersion = regexp.MustCompile(`^v?\d+(\.\d+){0,2}([-+]\S+)?$`)
	hyphenRange = regexp.MustCompile(`([^ ,]+) - ([^ ,]+)`)
	// nextComparator matches an operator, numbers, a pre-release, and what ends them.
	nextComparator = regexp.MustCompile(`^([<>!]=|=[<>]|~>|[=<>~^])? ?v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-[\w.-]+)?(?:\+[\w.-]+)?( ?, ?| |$)`)

	otherSpellings = strings.NewReplacer("=>", ">=", "=<", "<=", "~>", "~")
)

// ParseRange reads a range as Cargo does: 1.2.3, which means ^1.2.3, ~1.2.3, =1.2.3,
// 1.x or ">=1.2, <2". It also takes a space for the comma, "1.2 - 1.4", != and
// alternatives joined by ||.
//
// A pre-release is in a range only if the range names one with the same three numbers.
// The one exception, and the one difference from Cargo, is *, which holds every version.
func ParseRange(s string) (Range, error) {
	if strings.TrimSpace(s) == "*" {
		return Range{}, nil
	}
	var r Range
	alternatives := strings.Split(s, "||")
	for i, a := range alternatives {
		if a = strings.Join(strings.Fields(a), " "); bareVersion.MatchString(a) {
			a = "^" + a
		}
		comparators := parseComparators(hyphenRange.ReplaceAllString(a, ">=$1, <=$2"))
		if comparators == nil {
			return Range{}, fmt.Errorf(`%s is not a range of versions, such as "^1.2.0", ">=1.2, <3" or "*"`, text.Quote(s))
		}
		alternatives[i], r.alternatives = a, append(r.alternatives, comparators)
	}
	if r.text = strings.Join(alternatives, " || "); len(r.text) > maxRange {
		return Range{}, fmt.Errorf("the range of versions %s is longer than %d bytes", text.Quote(s), maxRange)
	}
	return r, nil
}

// parseComparators returns nil unless all of s is comparators.
func parseComparators(s string) (list []comparator) {
	for {
		match := nextComparator.FindStringSubmatch(s)
		if match == nil {
			return nil
		}
		c := comparator{op: otherSpellings.Replace(match[1]), version: Version{pre: match[3]}}
		numbers := strings.Split(match[2], ".")
		wildcard := slices.IndexFunc(numbers, func(n string) bool { return strings.ContainsAny(n, "xX*") })
		switch {
		case c.op == "" && wildcard >= 0:
			c.op = "="
		case c.op == "":
			c.op = "^"
		}
		if wildcard >= 0 {
			numbers = numbers[:wildcard]
		}
		if c.given = len(numbers); c.version.pre != "" && wildcard < 0 {
			c.given = 3 // 2.0-beta is 2.0.0-beta
		}
		if c.version.setNumbers(numbers) != nil || !semver.IsValid("v0.0.0"+c.version.pre) {
			return nil
		}
		if list, s = append(list, c), s[len(match[0]):]; match[4] == "" {
			return list
		}
	}
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool {
	in := r.alternatives == nil || slices.ContainsFunc(r.alternatives, func(all []comparator) bool { return r.admits(all, v) })
	return in != slices.Contains(r.flipped, v)
}

func (r Range) admits(all []comparator, v Version) bool {
	namesIt := func(c comparator) bool { return c.version.Prerelease() && c.version.numbers == v.numbers }
	if v.Prerelease() && !slices.ContainsFunc(all, namesIt) {
		if !r.asRelease {
			return false
		}
		v.pre = ""
	}
	return !slices.ContainsFunc(all, func(c comparator) bool { return !c.passes(v) })
}

func (c comparator) passes(v Version) bool {
	byFirst := func(n int) int { return slices.Compare(v.numbers[:n], c.version.numbers[:n]) }
	// A pre-release of 1.2.3 is neither before 1.2 nor after it, and yet is not level with it.
	order, level := byFirst(c.given), !v.Prerelease()
	if c.given == 3 {
		order, level = v.Compare(c.version), true
	}
	level = level && order == 0
	switch c.op {
	case "=":
		return level
	case "!=":
		return !level
	case "<":
		return order < 0
	case "<=":
		return order < 0 || level
	case ">":
		return order > 0
	case ">=":
		return order > 0 || level
	case "~":
		return byFirst(min(c.given, 2)) == 0 && (order > 0 || level)
	}
	fixed := 0 // a caret fixes the numbers up to the first that is not 0
	for fixed < c.given && (fixed == 0 || c.version.numbers[fixed-1] == 0) {
		fixed++
	}
	return byFirst(fixed) == 0 && order >= 0
}

// With returns a range like r that holds v, or that does not.
func (r Range) With(v Version, holds bool) Range {
	if r.Contains(v) == holds {
		return r
	}
	if i := slices.Index(r.flipped, v); i >= 0 {
		r.flipped = slices.Delete(slices.Clone(r.flipped), i, i+1)
	} else {
		r.flipped = append(slices.Clip(r.flipped), v)
	}
	return r
}

// String returns the range as it was written, with the ^ put in that a lone version implies.
func (r Range) String() string {
	s := r.text
	if r.alternatives == nil {
		s = "*"
	}
	for _, v := range r.flipped {
		if r.Contains(v) {
			s += " or " + v.String()
		} else {
			s += " but not " + v.String()
		}
	}
	return s
}
