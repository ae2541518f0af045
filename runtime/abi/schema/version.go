package schema

import (
	"strings"

	"golang.org/x/mod/semver"
)

// ValidVersion reports whether v is a whole semantic version, such as "1.0.0".
func ValidVersion(v string) bool {
	return semver.Canonical("v"+v)+semver.Build("v"+v) == "v"+v
}

// Compatible reports whether a mod made for one version of an API runs on a
// game that has another: the game's is no older, and has the same major
// version, or the same minor one under 1.0. Pre-releases and 0.0.x match only
// themselves. A game whose API has no version takes any mod.
func Compatible(game, mod string) bool {
	return game == "" || ValidVersion(mod) && track(game) == track(mod) && compare(game, mod) >= 0
}

// FindInterface returns the interface of list that stands for name: the one of
// exactly that name, or else the highest version on the same track, or nil.
func FindInterface(list []*Interface, name string) *Interface {
	base, version, _ := strings.Cut(name, "@")
	var best *Interface
	var bestVersion string
	for _, i := range list {
		if i.Name == name {
			return i
		}
		b, v, _ := strings.Cut(i.Name, "@")
		if b == base && ValidVersion(v) && ValidVersion(version) && track(v) == track(version) &&
			(best == nil || compare(v, bestVersion) > 0) {
			best, bestVersion = i, v
		}
	}
	return best
}

// MayBeAbsent reports whether a mod made for the given version of the API may
// leave the export out: it is marked @optional or @event, or came in a later version.
func (m Meta) MayBeAbsent(modAPI string) bool {
	_, optional := m.Annotation("optional")
	_, event := m.Annotation("event")
	return optional || event || m.Since != "" && compare(m.Since, modAPI) > 0
}

// track returns what compatible versions have in common.
func track(version string) string {
	v := "v" + version
	switch {
	case semver.Prerelease(v) != "" || semver.MajorMinor(v) == "v0.0":
		return semver.Canonical(v)
	case semver.Major(v) == "v0":
		return semver.MajorMinor(v)
	}
	return semver.Major(v)
}

func compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }
