package diff

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A mark is an annotation that a function has or lacks, with what it means to gain and to lose it.
type mark struct {
	name, gained, lost string
	// reliedOn is whether a mod can need it: then losing it breaks old mods, and
	// old games cannot run every mod that is made after it is gained.
	reliedOn bool
}

var (
	importMarks = []mark{{"local", "is now open to local mods", "is no longer open to local mods", true}}
	exportMarks = []mark{
		{"start", "is now called at every start", "is no longer called at every start", true},
		{"event", "is now an event", "is no longer an event", false},
	}
)

// compareAnnotations reports on the functions that both APIs have.
func (r *Report) compareAnnotations(older, newer *schema.World) {
	for _, f := range keptFuncs(older, newer, older.Imports, newer.Imports) {
		// Lowering has refused any annotation that does not parse.
		before, _ := annotation.ParseGate(f.before)
		after, _ := annotation.ParseGate(f.after)
		for _, need := range newNeeds(before, after) {
			r.Breaks = append(r.Breaks, Change{What: fmt.Sprintf("import `%s` now needs %s", f.name, need)})
		}
		r.compareMarks("import", f, importMarks)
		r.compareRoutes(f)
		r.compareChecks(f)
	}
	for _, f := range keptFuncs(older, newer, older.Exports, newer.Exports) {
		r.compareMarks("export", f, exportMarks)
	}
}

func (r *Report) compareMarks(side string, f keptFunc, marks []mark) {
	change := func(what string) Change { return Change{What: fmt.Sprintf("%s `%s` %s", side, f.name, what)} }
	for _, m := range marks {
		_, had := f.before.Annotation(m.name)
		switch _, has := f.after.Annotation(m.name); {
		case has == had:
		case has:
			r.Additions, r.outgrown = append(r.Additions, change(m.gained)), r.outgrown || m.reliedOn
		case m.reliedOn:
			r.Breaks = append(r.Breaks, change(m.lost))
		default:
			r.Additions = append(r.Additions, change(m.lost))
		}
	}
}

// compareRoutes reports a change either way, since a mod can tell when its calls run and what they see.
func (r *Report) compareRoutes(f keptFunc) {
	for _, name := range annotation.RouteNames {
		_, had := f.before.Annotation(name)
		if _, has := f.after.Annotation(name); has != had {
			change := map[bool]string{true: "now", false: "no longer"}[has]
			r.Breaks = append(r.Breaks, Change{What: fmt.Sprintf("import `%s` is %s `@%s`, which changes the order of a mod's calls", f.name, change, name)})
		}
	}
}

// compareChecks warns of each check that may refuse a call which used to pass. One on what
// has been appended is for the default, and so refuses none.
func (r *Report) compareChecks(f keptFunc) {
	checks := func(of schema.Func, m schema.Meta) []annotation.Check {
		of.Meta = m
		all, _ := annotation.ParseChecks(schema.Meta{}, &of)
		return all
	}
	before := checks(*f.was, f.before)
	for _, c := range checks(*f.now, f.after) {
		appended := c.Type != nil && len(c.Trail(f.was)) <= len(c.Path)
		if !appended && !slices.ContainsFunc(before, func(old annotation.Check) bool { return implies(old, c) }) {
			r.Warnings = append(r.Warnings, Change{
				What: fmt.Sprintf("import `%s` now has the rule `@%s %s`, which stops an old mod that breaks it", f.name, c.Name, c.Text),
			})
		}
	}
}

// implies reports whether every call that passes a passes b.
func implies(a, b annotation.Check) bool {
	atMost := func(x, y string) bool {
		m, _ := new(big.Rat).SetString(cmp.Or(x, "0"))
		n, _ := new(big.Rat).SetString(cmp.Or(y, "0"))
		return m.Cmp(n) <= 0
	}
	return a.Name == b.Name && a.Param == b.Param && slices.Equal(a.Path, b.Path) && atMost(b.Min, a.Min) && atMost(a.Max, b.Max) &&
		!slices.ContainsFunc(a.Allowed, func(word string) bool { return !slices.Contains(b.Allowed, word) })
}

// A keptFunc is a function in both APIs. Its annotations include its interface's.
type keptFunc struct {
	name          string
	before, after schema.Meta
	was, now      *schema.Func
}

// keptFuncs pairs the functions on one side of two APIs.
func keptFuncs(older, newer *schema.World, oldSide, newSide []*schema.Interface) (kept []keptFunc) {
	among := byBaseName(newSide)
	for _, was := range oldSide {
		now := counterpart(was, older, newer, among)
		if now == nil {
			continue
		}
		base, _, _ := strings.Cut(was.Name, "@")
		funcs := funcsOf(now)
		for _, f := range was.Funcs {
			if g := funcs[f.Name]; g != nil {
				kept = append(kept, keptFunc{
					was: f, now: g,
					name:   strings.TrimPrefix(base+"#"+f.Name, "#"),
					before: schema.Meta{Annotations: slices.Concat(was.Annotations, f.Annotations)},
					after:  schema.Meta{Annotations: slices.Concat(now.Annotations, g.Annotations)},
				})
			}
		}
	}
	return kept
}

func newNeeds(before, after annotation.Gate) (needs []string) {
	for _, c := range after.Capabilities {
		same := func(old annotation.Capability) bool {
			return old.Name == c.Name && (old.Param == "") == (c.Param == "")
		}
		if !slices.ContainsFunc(before.Capabilities, same) {
			needs = append(needs, c.Permission())
		}
	}
	const scripted = 2 // every mod that has code is at least this
	if after.Tier > max(before.Tier, scripted) {
		needs = append(needs, fmt.Sprintf("the tier `%s`", annotation.Tiers[after.Tier-1]))
	}
	return needs
}
