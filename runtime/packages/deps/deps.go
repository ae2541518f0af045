// Package deps reads what a mod's manifest says about other mods:
//
//	[dependencies]
//	base = "^1.2.0"
//	weather = { version = "^2", optional = true }
//	ui = { version = "^1", features = ["icons"] }
//	old-hud = { version = "<2", conflict = true }
//	"render.surface" = "^1"      # a capability: any mod that provides it will do
//
//	[features]
//	default = ["storms"]
//	storms = ["weather", "ui/particles"]
//
//	[provides]
//	"audio.music" = "1.0.0"
//
// Of two mods that conflict with each other, the first by id loads. A pre-release conflicts
// as its release would. An optional dependency that would close a cycle counts as absent.
// If a feature that one mod asks of another needs something that is missing, the asker is
// refused, and the other loads without it. Among the mods of one lock or store, the pinned
// versions count as in range.
package deps

import (
	"maps"
	"slices"
	"strings"
)

// Default is the feature that is on unless the player chooses otherwise. Every
// mod has it, if only as an empty one.
const Default = "default"

// Needs is a manifest's [dependencies], [features] and [provides].
type Needs struct {
	// Version is the mod's own.
	Version Version
	// Dependencies are sorted by name, and no name comes twice.
	Dependencies []Dependency
	Features     map[string]Feature
	// Provides gives the version of each capability that the mod stands for.
	Provides map[string]Version
}

// A Kind says how a mod stands to one that it names.
type Kind uint8

// The kinds of dependency.
const (
	// Required must be there, in the range.
	Required Kind = iota
	// Optional may be absent, until a feature makes it Required. If a mod of
	// that id is there, it must be in the range.
	Optional
	// Conflict must not be there, in the range. A mod never conflicts with
	// itself, so one that provides a capability can rule out other providers.
	Conflict
)

// A Dependency is one line of [dependencies].
type Dependency struct {
	// Name is a mod's id, or a capability.
	Name  string
	Kind  Kind
	Range Range
	// Features are what the other mod must have and turn on. They are sorted,
	// and a capability or a conflict has none.
	Features []string
}

// IsCapability reports whether name is a capability's, which has a dot in it. A
// mod's id never does.
func IsCapability(name string) bool { return strings.Contains(name, ".") }

// String gives the name and the range, for messages: `base` ^1.2.0.
func (d Dependency) String() string {
	if d.Range.String() == "*" {
		return "`" + d.Name + "`"
	}
	return "`" + d.Name + "` " + d.Range.String()
}

// A Feature is one line of [features]: what turning it on directly does.
type Feature struct {
	// Features are others of the same mod that it turns on. They may form a cycle.
	Features []string
	// Requires are the dependencies that it makes [Required], each with all the
	// features that the mod then asks of it.
	Requires []Dependency
}

// Enable returns the features that are on if the named ones are, sorted, and
// the dependencies as those leave them. It passes over a name that is not in
// n.Features.
func (n Needs) Enable(features ...string) (on []string, dependencies []Dependency) {
	dependencies = slices.Clone(n.Dependencies)
	seen := map[string]bool{}
	for queue := slices.Clone(features); len(queue) > 0; queue = queue[1:] {
		f, ok := n.Features[queue[0]]
		if !ok || seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		queue = append(queue, f.Features...)
		for _, d := range f.Requires {
			have := &dependencies[n.index(d.Name)]
			have.Kind, have.Features = Required, union(have.Features, d.Features)
		}
	}
	return slices.Sorted(maps.Keys(seen)), dependencies
}

// index returns the place of a dependency, or -1.
func (n Needs) index(name string) int {
	i, ok := slices.BinarySearchFunc(n.Dependencies, name, func(d Dependency, name string) int { return strings.Compare(d.Name, name) })
	if !ok {
		return -1
	}
	return i
}

func union(a, b []string) []string {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
