package packages

import (
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
)

// Distinct is for a tool that reads mods without loading them. It returns the entry that
// [Load] would choose for each id, and a refusal for every other copy. They are in the order
// to start them, and one whose needs are unmet is not left out.
func (f Found) Distinct(limits runtime.Limits) (entries []Entry, refused []*runtime.Refusal) {
	var mods []plan.Mod
	for _, copies := range groupByID(f.Entries) {
		chosen, rest := choose(copies, limits)
		if refused = append(refused, rest...); chosen != nil {
			entries, mods = append(entries, *chosen), append(mods, chosen.planned())
		}
	}
	rank := plan.Ranks(plan.Order(mods))
	slices.SortFunc(entries, func(a, b Entry) int { return rank(a.id()) - rank(b.id()) })
	return entries, refused
}

// choose returns which of the copies of one id to load, if any, and refuses the
// rest. Only when all have the same bytes is there no wrong choice.
func choose(copies []Entry, limits runtime.Limits) (chosen *Entry, refused []*runtime.Refusal) {
	if len(copies) == 1 {
		return &copies[0], nil
	}
	if !identical(copies, limits) {
		for i, e := range copies {
			other := copies[(i+1)%len(copies)]
			refused = append(refused, e.refusef(RefusedDuplicate, "has the same id as %s (version %s), but other files; remove one of them",
				other.place(), other.Manifest.Version))
		}
		return nil, refused
	}
	// An installed copy comes with its features and providers. Of `hud (1).zip` and `hud.zip`, the second was there first.
	keep := slices.IndexFunc(copies, func(e Entry) bool { return e.Form == Installed })
	if keep < 0 {
		original := slices.MinFunc(copies, func(a, b Entry) int { return len(filepath.Base(a.Path)) - len(filepath.Base(b.Path)) })
		keep = slices.IndexFunc(copies, func(e Entry) bool { return e.Path == original.Path })
	}
	for i, e := range copies {
		if i != keep {
			refused = append(refused, e.refusef(RefusedDuplicate, "is an exact copy of %s, which is used in its place; this one can be removed", copies[keep].place()))
		}
	}
	return &copies[keep], refused
}

func identical(copies []Entry, limits runtime.Limits) bool {
	fingerprints := map[runtime.Fingerprint]bool{}
	for _, e := range copies {
		s, err := e.Read(limits)
		if err != nil {
			return false
		}
		if fingerprints[s.Fingerprint()] = true; len(fingerprints) > 1 {
			return false
		}
	}
	return true
}

func (e Entry) place() string {
	if e.Form == Installed || e.Form == Embedded {
		return "the one that is " + string(e.Form)
	}
	return filepath.ToSlash(e.Path)
}
