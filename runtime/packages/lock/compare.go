package lock

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Kind is the way in which one lock differs from another over a mod.
type Kind string

// The kinds of difference. A mod gets the first that applies.
const (
	Missing       Kind = "missing"  // it is wanted, and is not there
	Extra         Kind = "extra"    // it is there, and is not wanted
	OtherVersion  Kind = "version"  // it is there in another version
	OtherContent  Kind = "content"  // it has the same version, but other bytes
	OtherFeatures Kind = "features" // it has other features on
	OtherProvider Kind = "provider" // it takes a capability from another mod
)

// A Difference is a mod over which two locks disagree.
type Difference struct {
	ID   string
	Kind Kind
	// Want is zero for [Extra], and Have for [Missing].
	Want, Have Mod
}

// Compare returns what keeps have from being want, in the order of the ids. A
// client passes the server's lock and its own. Only causes are listed, and not
// the mods above them, whose closures differ as a result.
func Compare(want, have Lock) []Difference {
	var differences []Difference
	for _, w := range want.Mods {
		h, ok := have.Get(w.ID)
		d := Difference{ID: w.ID, Want: w, Have: h}
		switch {
		case !ok:
			d.Kind = Missing
		case h.Version != w.Version:
			d.Kind = OtherVersion
		case h.Content != w.Content:
			d.Kind = OtherContent
		case !slices.Equal(h.Features, w.Features):
			d.Kind = OtherFeatures
		case !maps.Equal(h.Providers, w.Providers):
			d.Kind = OtherProvider
		default:
			continue
		}
		differences = append(differences, d)
	}
	for _, h := range have.Mods {
		if _, ok := want.Get(h.ID); !ok {
			differences = append(differences, Difference{ID: h.ID, Kind: Extra, Have: h})
		}
	}
	slices.SortFunc(differences, func(a, b Difference) int { return strings.Compare(a.ID, b.ID) })
	return differences
}

// String says what differs, in words for the player who has it otherwise.
func (d Difference) String() string {
	switch d.Kind {
	case Missing:
		return fmt.Sprintf("mod `%s` %s is missing", d.ID, d.Want.Version)
	case Extra:
		return fmt.Sprintf("mod `%s` %s is here, but is not wanted", d.ID, d.Have.Version)
	case OtherVersion:
		return fmt.Sprintf("mod `%s` is version %s, but %s is wanted", d.ID, d.Have.Version, d.Want.Version)
	case OtherContent:
		return fmt.Sprintf("mod `%s` %s has other bytes than are wanted: its fingerprint is %.12s, not %.12s", d.ID, d.Have.Version, d.Have.Content, d.Want.Content)
	case OtherFeatures:
		return fmt.Sprintf("mod `%s` has %s on, but should have %s", d.ID, some("features", d.Have.Features), some("features", d.Want.Features))
	default:
		return fmt.Sprintf("mod `%s` uses %s, but should use %s", d.ID, providers(d.Have), providers(d.Want))
	}
}

func providers(m Mod) string {
	var pairs []string
	for _, capability := range slices.Sorted(maps.Keys(m.Providers)) {
		pairs = append(pairs, capability+"="+m.Providers[capability])
	}
	return some("providers", pairs)
}

func some(what string, names []string) string {
	if len(names) == 0 {
		return "no " + what
	}
	return "the " + what + " " + text.List(names)
}
