package deps

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Version is a semantic version. The zero Version is 0.0.0.
type Version struct {
	numbers    [3]uint64
	pre, build string // each with the - or + that starts it
}

// ParseVersion reads a version of three numbers, such as 1.2.0 or 2.0.0-beta.1.
func ParseVersion(s string) (Version, error) {
	v := Version{pre: semver.Prerelease("v" + s), build: semver.Build("v" + s)}
	numbers := strings.Split(strings.TrimSuffix(s, v.pre+v.build), ".")
	if !semver.IsValid("v"+s) || len(numbers) != len(v.numbers) || v.setNumbers(numbers) != nil {
		return Version{}, fmt.Errorf(`%s is not a semantic version of three numbers, such as "1.0.0"`, text.Quote(s))
	}
	return v, nil
}

func (v *Version) setNumbers(numbers []string) (err error) {
	for i := 0; i < len(numbers) && err == nil; i++ {
		v.numbers[i], err = strconv.ParseUint(numbers[i], 10, 64)
	}
	return err
}

// Compare returns -1, 0 or 1 as v is older than w, level with it or newer. Build
// metadata does not count.
func (v Version) Compare(w Version) int {
	byNumber := slices.Compare(v.numbers[:], w.numbers[:])
	if byNumber != 0 || v.pre == w.pre {
		return byNumber
	}
	return semver.Compare("v0.0.0"+v.pre, "v0.0.0"+w.pre)
}

// Prerelease reports whether v has a part such as -beta.1.
func (v Version) Prerelease() bool { return v.pre != "" }

func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d%s%s", v.numbers[0], v.numbers[1], v.numbers[2], v.pre, v.build)
}
