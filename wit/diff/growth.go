package diff

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// addRetyped reports a function whose type differs. Mods are adapted to one that has only
// grown, if the API has a version to tell the old ones by.
func (r *Report) addRetyped(side string, m mismatch) {
	var c Change
	adapted := r.NewVersion != "" && m.differences != nil
	for _, d := range m.differences {
		c.Details, adapted = append(c.Details, d.String()), adapted && d.Adapted
	}
	if adapted {
		c.What = fmt.Sprintf("%s `%s` has grown, and old mods are adapted", side, m.name)
		r.Additions, r.grown = append(r.Additions, c), true
	} else {
		c.What = fmt.Sprintf("%s `%s` has another type", side, m.name)
		r.Breaks = append(r.Breaks, c)
	}
}

// warnOfResets warns of each grown type that an old mod can get from one import and give
// to another.
func (r *Report) warnOfResets(mismatches []mismatch) {
	type use struct {
		importName string
		functype.Difference
	}
	var sets []use
	getter := map[*schema.Type]string{}
	for _, m := range mismatches {
		for _, d := range m.differences {
			if m.cause != wrongImport || d.Grown == nil || !d.Adapted {
				continue
			}
			if d.ToMod && getter[d.Grown] == "" {
				getter[d.Grown] = m.name
			}
			if d.FromMod && !slices.ContainsFunc(sets, func(u use) bool { return u.Grown == d.Grown }) {
				sets = append(sets, use{m.name, d})
			}
		}
	}
	for _, set := range sets {
		if from := getter[set.Grown]; from != "" {
			r.Warnings = append(r.Warnings, Change{
				What:    fmt.Sprintf("an old mod that gets a `%s` from `%s` and passes it to `%s` resets what is new in it", set.Grown, from, set.importName),
				Details: []string{set.String()},
			})
		}
	}
}
