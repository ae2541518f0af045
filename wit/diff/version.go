package diff

import (
	"fmt"
	"strings"
)

// numbers returns the three numbers of a valid version, and whether it is a pre-release.
func numbers(version string) (major, minor, patch uint64, pre bool) {
	version, _, _ = strings.Cut(version, "+")
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // an invalid one counts as 0.0.0
	return major, minor, patch, strings.Contains(version, "-")
}

// nextVersion returns the release after version. A pre-release or 0.0.x has none
// that is compatible with it.
func nextVersion(version string, breaking bool) string {
	major, minor, patch, pre := numbers(version)
	switch {
	case pre:
	case major > 0 && breaking:
		major, minor, patch = major+1, 0, 0
	case major > 0, minor > 0 && breaking:
		minor, patch = minor+1, 0
	default:
		patch++
	}
	return fmt.Sprintf("%d.%d.%d", major, minor, patch)
}

// earliest returns the first version whose mods run on the given one.
func earliest(version string) string {
	switch major, minor, _, pre := numbers(version); {
	case pre || major == 0 && minor == 0:
		return version
	case major == 0:
		return fmt.Sprintf("0.%d.0", minor)
	default:
		return fmt.Sprintf("%d.0.0", major)
	}
}
