package diff

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Report is the difference between an old API and a new one.
type Report struct {
	OldVersion, NewVersion string
	// Breaks lists what makes a game with the new API refuse, or fail, mods made for the old.
	Breaks []Change
	// Additions lists the other changes, which old mods do not notice.
	Additions []Change
	// Warnings lists what may go wrong with old mods, though they load.
	Warnings []Change

	// grown is set if old mods need to be adapted.
	grown bool
	// outgrown is set if a game with the old API cannot run every mod made for the new.
	outgrown bool
}

// A Change is one difference.
type Change struct {
	What     string // such as "import `my-game:play/game#seed` is gone"
	Old, New string // the item as WIT, if it is new or gone
	// Details has a line for each place at which its type differs, as "unit.at: field w added".
	Details []string
}

// Compare returns the difference between two versions of an API.
//
// If their versions are not compatible, the interfaces of the API's own package are
// still paired by name, so that the report says whether they could have been.
func Compare(older, newer *schema.World) *Report {
	r := &Report{OldVersion: older.Version, NewVersion: newer.Version}
	forOldMods := mismatches(newer, older)
	for _, m := range forOldMods {
		c := Change{Old: m.mod, New: m.game}
		switch m.cause {
		case noImport:
			c.What = "import `%s` is gone"
		case wrongImport:
			r.addRetyped("import", m)
			continue
		case wrongExport:
			r.addRetyped("export", m)
			continue
		case noExport:
			c.What = "export `%s` is new and required; give it a later `@since`, or mark it `@optional`"
		case maybeNoExport:
			c.What = "export `%s` is required, but mods could leave it out"
		case absentExport:
			c.What = "export `%s` is new, and old mods may leave it out"
		}
		if c.What = fmt.Sprintf(c.What, m.name); m.cause == absentExport {
			r.Additions = append(r.Additions, c)
		} else {
			r.Breaks = append(r.Breaks, c)
		}
	}
	r.warnOfResets(forOldMods)
	r.compareAnnotations(older, newer)
	r.compareLuaNames(older, newer)
	for _, m := range mismatches(older, newer) {
		c := Change{Old: m.game, New: m.mod}
		r.outgrown = r.outgrown || m.cause != absentExport && !m.sameTypes
		switch m.cause {
		case noImport:
			c.What = "import `%s` is new"
		case noExport, absentExport:
			c.What = "export `%s` is gone"
		case maybeNoExport:
			c.What = "export `%s` is no longer required"
		default: // a wrong type is wrong both ways, and is listed already
			continue
		}
		c.What = fmt.Sprintf(c.What, m.name)
		r.Additions = append(r.Additions, c)
	}
	return r
}

// Needs returns the version that semantic versioning asks of the new API: the next
// incompatible one if it breaks mods, the next compatible one if old games could
// not run its mods, and else the old one. It is "" if the old API has no version.
func (r *Report) Needs() string {
	switch {
	case r.OldVersion == "" || r.Breaks == nil && !r.outgrown:
		return r.OldVersion
	case r.Breaks == nil:
		return nextVersion(r.OldVersion, false)
	}
	return nextVersion(r.OldVersion, true)
}

// Err returns an error if the new version claims a compatibility that it lacks.
func (r *Report) Err() error {
	versioned := r.OldVersion != "" && r.NewVersion != ""
	switch {
	case r.Breaks != nil && r.NewVersion == "":
		return errNoVersion
	case r.Breaks != nil && schema.Compatible(r.NewVersion, r.OldVersion):
		return fmt.Errorf("version %s claims to run mods made for %s, but breaks them; it needs to be %s", r.NewVersion, r.OldVersion, r.Needs())
	case r.outgrown && versioned && schema.Compatible(r.OldVersion, r.NewVersion):
		return fmt.Errorf("version %s claims that its mods run on a game at %s, but they may not; it needs to be %s", r.NewVersion, r.OldVersion, r.Needs())
	}
	return nil
}

var errNoVersion = errors.New("an API with no version claims to run every mod, but this one breaks some; give its package a version")

// String returns the changes and the verdict, as lines of text.
func (r *Report) String() string {
	var b strings.Builder
	list := func(label string, changes []Change) {
		for _, c := range changes {
			fmt.Fprintf(&b, "%s: %s\n", label, c.What)
			if c.Old != "" {
				fmt.Fprintf(&b, "  old: %s\n", c.Old)
			}
			if c.New != "" {
				fmt.Fprintf(&b, "  new: %s\n", c.New)
			}
			for _, line := range c.Details {
				fmt.Fprintf(&b, "  %s\n", line)
			}
		}
	}
	list("breaking", r.Breaks)
	list("compatible", r.Additions)
	list("warning", r.Warnings)

	fmt.Fprintln(&b, r.verdict())
	if needs := r.Needs(); needs != r.OldVersion {
		fmt.Fprintf(&b, "needs version %s, and has %s\n", needs, cmp.Or(r.NewVersion, "none"))
	}
	return b.String()
}

func (r *Report) verdict() string {
	mods := "mods made for " + cmp.Or(r.OldVersion, "the old API")
	switch {
	case r.Breaks != nil:
		return mods + " break"
	case !schema.Compatible(r.NewVersion, r.OldVersion), r.grown && r.OldVersion != "" && !functype.Older(r.OldVersion, r.NewVersion):
		return mods + " would still work, but version " + r.NewVersion + " refuses them"
	}
	return mods + " still load"
}
