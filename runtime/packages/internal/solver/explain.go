package solver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/pubgrub"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

// A fact is where a rule came from: a mod's need; a request or a provider's
// offer, which have no mod; or a cycle.
type fact struct {
	mod      *mod
	versions pubgrub.Set // of mod
	feature  string      // of mod, if that is what has the need
	need     deps.Dependency

	other     *mod
	matches   pubgrub.Set // of other
	providers []*mod

	cycle []*mod
}

func (g *graph) explain(rules []int) *resolve.Conflict {
	c := &resolve.Conflict{}
	said, mods := map[string]bool{}, map[string]bool{}
	say := func(reason string) {
		if !said[reason] {
			said[reason] = true
			c.Reasons = append(c.Reasons, text.Safe(reason))
		}
	}
	var contested []*mod
	fitAll := map[*mod]pubgrub.Set{}
	for _, i := range rules {
		f := g.facts[i]
		say(f.String())
		for _, m := range append([]*mod{f.mod, f.other}, f.cycle...) {
			if m != nil {
				mods[m.id] = true
			}
		}
		if f.other == nil || f.need.Kind == deps.Conflict || f.matches.Len() == 0 {
			continue
		}
		if before, ok := fitAll[f.other]; !ok {
			fitAll[f.other] = f.matches
		} else if fitAll[f.other] = before.And(f.matches); fitAll[f.other].Len() == 0 {
			contested = append(contested, f.other)
		}
	}
	for _, i := range rules {
		if f := g.facts[i]; f.mod == nil && f.cycle == nil && !deps.IsCapability(f.need.Name) {
			c.Requested = append(c.Requested, f.need.Name)
		}
	}
	for _, m := range contested {
		say(fmt.Sprintf("only one version of `%s` can run, and none suits all of these", m.id))
	}
	slices.Sort(c.Requested)
	c.Requested, c.Mods = slices.Compact(c.Requested), slices.Sorted(maps.Keys(mods))
	return c
}

func (f fact) String() string {
	need := f.need.String()
	if len(f.need.Features) > 0 {
		need += " with the feature" + plural(len(f.need.Features)) + " " + text.ShortList(f.need.Features)
	}
	switch {
	case f.cycle != nil:
		return fmt.Sprintf("%s would need each other in a circle, so none of them could start first", text.ShortList(ids(f.cycle)))
	case f.mod == nil && deps.IsCapability(f.need.Name):
		return fmt.Sprintf("%s is provided by %s", need, f.other.describe(f.matches))
	case f.mod == nil:
		return need + " is asked for" + f.lack()
	}
	subject := f.mod.describe(f.versions)
	if f.feature != "" {
		subject = fmt.Sprintf("the feature `%s` of %s", f.feature, subject)
	}
	switch {
	case f.need.Name == f.mod.id:
		return fmt.Sprintf("%s turns on its feature %s", subject, text.ShortList(f.need.Features))
	case f.need.Kind == deps.Conflict && deps.IsCapability(f.need.Name):
		return fmt.Sprintf("%s conflicts with %s, which %s provides", subject, need, f.other.describe(f.matches))
	case f.need.Kind == deps.Conflict:
		return fmt.Sprintf("%s conflicts with %s", subject, need)
	case f.need.Kind == deps.Optional:
		return fmt.Sprintf("%s can do without `%s`, but otherwise needs %s%s", subject, f.need.Name, need, f.lack())
	}
	return fmt.Sprintf("%s needs %s%s", subject, need, f.lack())
}

// lack says so if nothing at all could meet the need.
func (f fact) lack() string {
	switch {
	case f.other == nil && len(f.providers) == 0:
		return ", but no other mod provides that"
	case f.other == nil:
		return ""
	case len(f.other.candidates) == 0:
		return ", but there is no such mod"
	case f.matches.Len() > 0:
		return ""
	}
	all := f.other.none().Not()
	if slices.ContainsFunc(f.other.candidates, func(c candidate) bool { return f.need.Range.Contains(c.Needs.Version) }) {
		return ", but no such version has that"
	}
	return ", but there is only " + f.other.describe(all)
}

// describe names some versions of m, with each run of neighbours as its two ends.
func (m *mod) describe(set pubgrub.Set) string {
	const most = 6
	order := make([]int, len(m.candidates))
	for i := range order {
		order[i] = i
	}
	version := func(i int) deps.Version { return m.candidates[i].Needs.Version }
	slices.SortStableFunc(order, func(a, b int) int { return version(a).Compare(version(b)) })
	var runs []string
	for i := 0; i < len(order); i++ {
		if !set.Has(order[i]) {
			continue
		}
		run := version(order[i]).String()
		for i+1 < len(order) && set.Has(order[i+1]) {
			i++
		}
		if last := version(order[i]).String(); last != run {
			run += " to " + last
		}
		runs = append(runs, run)
	}
	if len(runs) > most {
		runs = append(runs[:most], "others")
	}
	return fmt.Sprintf("`%s` %s", m.id, strings.Join(runs, " or "))
}

func ids(mods []*mod) (list []string) {
	for _, m := range mods {
		list = append(list, m.id)
	}
	return list
}

func plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}
