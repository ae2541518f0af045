package deps

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Version is a semantic version. The zero Version is 0.0.0.
type Version struct{ v semver.Version }

// ParseVersion reads a version of three numbers, such as 1.2.0 or 2.0.0-beta.1.
func ParseVersion(s string) (Version, error) {
	v, err := semver.StrictNewVersion(s)
	if err != nil {
		return Version{}, fmt.Errorf(`%s is not a semantic version of three numbers, such as "1.0.0"`, text.Quote(s))
	}
	return Version{*v}, nil
}

// Compare returns -1, 0 or 1 as v is older than w, level with it or newer. Build
// metadata does not count.
func (v Version) Compare(w Version) int { return v.v.Compare(&w.v) }

// Prerelease reports whether v has a part such as -beta.1.
func (v Version) Prerelease() bool { return v.v.Prerelease() != "" }

func (v Version) String() string { return v.v.String() }

// A Range is a set of versions. The zero Range holds them all.
type Range struct {
	text        string
	constraints *semver.Constraints
}

// bareVersion matches one alternative of a range, if it has no operator or wildcard.
var bareVersion = regexp.MustCompile(`^v?\d+(\.\d+){0,2}([-+]\S+)?$`)

// ParseRange reads a range as Cargo or npm would: ^1.2, ~1.2.3, =1.2.3, 1.x,
// ">=1.2, <2" with or without the comma, "1.2 - 1.4", and any of those joined by
// ||. Where the two differ it follows Cargo, so 1.2.3 means ^1.2.3.
//
// A pre-release is in a range only if the range names one, or is *.
func ParseRange(s string) (Range, error) {
	if strings.TrimSpace(s) == "*" {
		return Range{}, nil
	}
	alternatives := strings.Split(s, "||")
	for i, a := range alternatives {
		if alternatives[i] = strings.Join(strings.Fields(a), " "); bareVersion.MatchString(alternatives[i]) {
			alternatives[i] = "^" + alternatives[i]
		}
	}
	r := Range{text: strings.Join(alternatives, " || ")}
	var err error
	if r.constraints, err = semver.NewConstraint(r.text); err != nil {
		return Range{}, fmt.Errorf(`%s is not a range of versions, such as "^1.2.0", ">=1.2, <3" or "*"`, text.Quote(s))
	}
	return r, nil
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool { return r.constraints == nil || r.constraints.Check(&v.v) }

// Any reports whether the range is *.
func (r Range) Any() bool { return r.constraints == nil }

// String returns the range as it was written, with any implied ^ put in.
func (r Range) String() string {
	if r.Any() {
		return "*"
	}
	return r.text
}
