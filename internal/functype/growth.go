package functype

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Older reports whether a mod that was made for one version of an API is adapted to
// what has been appended in another.
func Older(mod, game string) bool {
	return game != "" && schema.Compatible(game, mod) && !schema.Compatible(mod, game)
}

// IsFilter reports whether an export is an event that answers with its first parameter.
func IsFilter(f *schema.Func) bool {
	return isEvent(f) && len(f.Params) > 0 && f.Result != nil && f.Result.Kind() == schema.KindOption &&
		new(Comparer).Types(f.Params[0].Type, f.Result.Elem())
}

func isEvent(f *schema.Func) bool {
	_, ok := f.Annotation("event")
	return ok
}

// A Difference is one place at which the game's type for a function is not a mod's.
type Difference struct {
	// Path leads there from the outermost type that has a name, as "unit.at" does, or else
	// from a parameter or the result. It is empty for the list of parameters.
	Path string
	// What says how the mod's type became the game's: "field w added".
	What string
	// Adapted is whether a mod that is [Older] works all the same. If it does not, Advice
	// may say why, or what would mend that.
	Adapted bool
	Advice  string

	// Grown is the game's record or flags, if that has more members than the mod's.
	Grown *schema.Type
	// ToMod and FromMod say which ways values cross there.
	ToMod, FromMod bool
}

// String returns the difference as a line that is safe to print.
func (d Difference) String() string {
	s := d.What
	if d.Path != "" {
		s = d.Path + ": " + s
	}
	if d.Advice != "" {
		s += "; " + d.Advice
	}
	return text.Safe(s)
}

// A way is how values reach some place in a function's type.
type way uint8

const (
	toMod   way = 1 << iota
	fromMod     // and so what the mod does not give must come from somewhere
	ofEvent     // which can pass a mod over
	ofFilter
	kept   // the value that came into the filter has what the mod does not give
	listed // in a filter's list, whose items cannot be paired with those that came in
)

// A Differ finds the differences between functions, and judges them by the rules for an
// API that grows. It tells of each pair of types once, however many functions have them,
// so its work is bounded by the number of distinct types.
type Differ struct {
	Comparer

	visited map[visit]bool
	found   []Difference
}

type visit struct {
	game, mod *schema.Type
	way       way
}

// A path is a [Difference.Path] in the making.
type path struct {
	steps []string
	named bool // whether it starts at a type's name
}

func (p path) then(step string) path { return path{append(slices.Clip(p.steps), step), p.named} }

// Differences returns those between two types for an import, or for an export.
func (d *Differ) Differences(game, mod *schema.Func, export bool) []Difference {
	if d.visited == nil {
		d.visited = map[visit]bool{}
	}
	d.found = nil
	params, result := fromMod, toMod
	switch {
	case export && IsFilter(game):
		params, result = toMod|ofEvent, fromMod|ofFilter|kept
	case export && isEvent(game) && game.Result == nil:
		params = toMod | ofEvent
	case export:
		params, result = toMod, fromMod
	}
	d.params(game.Params, mod.Params, params)
	at := path{steps: []string{"result"}}
	if result&ofFilter != 0 && mod.Result != nil && mod.Result.Kind() == schema.KindOption {
		d.types(at, game.Result.Elem(), mod.Result.Elem(), result)
	} else {
		d.types(at, game.Result, mod.Result, result)
	}
	d.emptyLists(game, mod)
	return merge(d.found)
}

// emptyLists tells of each appended list that has no default, though a @length needs items
// in it. An old mod would be stopped at every call.
func (d *Differ) emptyLists(game, mod *schema.Func) {
	checks, _ := annotation.ParseChecks(schema.Meta{}, game) // which were checked with the WIT
	for _, c := range checks {
		if c.Name != "length" || c.Min == "0" || c.Type.Kind() != schema.KindList {
			continue
		}
		trail, known := c.Trail(game), len(c.Trail(mod))
		if known != len(trail)-1 || trail[known].Name == "" || trail[known].Default != "" {
			continue
		}
		at, noun := path{}, "parameter"
		if known > 0 {
			at, noun = at.then(trail[known-1].Type.Name()), "field"
		}
		d.add(at, fromMod, noun+" "+trail[known].Name+" added").Advice =
			"an old mod leaves that empty, against `@length " + c.Text + "`, so it needs a `@default`"
	}
}

// merge joins what was found at one place in both directions. A refusal wins.
func merge(found []Difference) (merged []Difference) {
	index := map[[2]string]int{}
	for _, next := range found {
		key := [2]string{next.Path, next.What}
		i, seen := index[key]
		if !seen {
			index[key], merged = len(merged), append(merged, next)
			continue
		}
		first := &merged[i]
		first.ToMod, first.FromMod = first.ToMod || next.ToMod, first.FromMod || next.FromMod
		if first.Adapted {
			first.Adapted, first.Advice = next.Adapted, next.Advice
		}
	}
	return merged
}

// add notes a difference that no mod is adapted to, and returns it.
func (d *Differ) add(at path, w way, what string) *Difference {
	d.found = append(d.found, Difference{Path: strings.Join(at.steps, "."), What: what, ToMod: w&toMod != 0, FromMod: w&fromMod != 0})
	return &d.found[len(d.found)-1]
}

// params pairs parameters by position, since renaming one changes nothing in a mod. But
// one that was put in before the end must not pass for a new name and an append.
func (d *Differ) params(game, mod []schema.Field, w way) {
	if len(game) < len(mod) || len(game) > len(mod) && shifted(game, mod) {
		d.rearranged(path{}, "parameter", game, mod, w)
		return
	}
	for i, p := range mod {
		d.member(path{}, "parameter", game[i].Name, game[i], p, w)
	}
	d.appended(path{}, "parameter", nil, game[len(mod):], w, func(i int) string { return lacksDefault(game[len(mod)+i], w) })
}

func shifted(game, mod []schema.Field) bool {
	numbers := numbersOf(game)
	for i, p := range mod {
		if n, ok := numbers[p.Name]; ok && n != i {
			return true
		}
	}
	return false
}

func (d *Differ) types(at path, game, mod *schema.Type, w way) {
	switch {
	case game == nil && mod == nil:
		return
	case game == nil || mod == nil || game.Kind() != mod.Kind(),
		game.Kind() == schema.KindTuple && len(game.Fields()) != len(mod.Fields()):
		d.add(at, w, sketch(mod)+" became "+sketch(game))
		return
	case game.Resource() != nil:
		if !d.Types(game, mod) {
			d.otherResource(at, game, mod, w)
		}
		return
	case d.visited[visit{game, mod, w}]:
		return
	}
	d.visited[visit{game, mod, w}] = true
	if game.Name() != "" && !at.named {
		at = path{[]string{game.Name()}, true}
	}
	if game.HasCases() {
		w &^= kept // the mod may answer with another case than came in
	}
	switch game.Kind() {
	case schema.KindList:
		if w&ofFilter != 0 {
			w |= listed
		}
		d.types(at, game.Elem(), mod.Elem(), w)
	case schema.KindOption:
		d.types(at, game.Elem(), mod.Elem(), w)
	case schema.KindTuple, schema.KindResult:
		for i, f := range game.Fields() {
			d.types(at.then(cmp.Or(f.Name, strconv.Itoa(i))), f.Type, mod.Fields()[i].Type, w)
		}
	case schema.KindRecord, schema.KindVariant, schema.KindEnum, schema.KindFlags:
		d.members(at, game, mod, w)
	}
}

func (d *Differ) otherResource(at path, game, mod *schema.Type, w way) {
	if game.Resource().Name == mod.Resource().Name {
		d.add(at, w, "resource "+game.Resource().Name+" became another of the same name")
	} else {
		d.add(at, w, sketch(mod)+" became "+sketch(game))
	}
}

var nouns = map[schema.Kind]string{schema.KindRecord: "field", schema.KindVariant: "case", schema.KindEnum: "case", schema.KindFlags: "flag"}

// members compares two records, variants, enums or sets of flags.
func (d *Differ) members(at path, gameType, modType *schema.Type, w way) {
	game, mod, noun := gameType.Fields(), modType.Fields(), nouns[gameType.Kind()]
	known := len(mod)
	if known > len(game) || !slices.EqualFunc(game[:known], mod, func(a, b schema.Field) bool { return a.Name == strings.TrimPrefix(b.Name, Unknown) }) {
		d.rearranged(at, noun, game, mod, w)
		return
	}
	for i, f := range mod {
		d.member(at, noun, f.Name, game[i], f, w)
	}
	switch {
	case known == len(game):
	case gameType.HasCases():
		fallbacks := Fallbacks(gameType)
		d.appended(at, noun, nil, game[known:], w, func(i int) string {
			// A fallback to another new case stands or falls with that one's.
			if fallbacks[known+i] < 0 && w&(toMod|ofEvent) == toMod {
				return "an old mod could be given that, so it needs a `@fallback`"
			}
			return ""
		})
	default:
		d.appended(at, noun, gameType, game[known:], w, func(i int) string { return lacksDefault(game[known+i], w) })
	}
}

func lacksDefault(f schema.Field, w way) string {
	if f.Type != nil && !HasDefault(f) && w&(fromMod|kept) == fromMod {
		return "an old mod does not give that, so it needs a `@default`"
	}
	return ""
}

// member compares a field, a case or a parameter that both sides have. Only an older
// version of the API has annotations, which mods that are older still may rely on.
func (d *Differ) member(at path, noun, name string, game, mod schema.Field, w way) {
	switch {
	case mod.Default != "" && lacksDefault(game, w) != "":
		d.add(at, w, noun+" "+name+" lost its `@default`").Advice = "mods that are older than it need one"
	case mod.Fallback != "" && game.Fallback == "" && w&(toMod|ofEvent) == toMod:
		d.add(at, w, noun+" "+name+" lost its `@fallback`").Advice = "mods that are older than it need one"
	}
	d.types(at.then(name), game.Type, mod.Type, w)
}

// appended tells of the members that only the game has. lacks says why an old mod cannot
// do without one of them, or else "".
func (d *Differ) appended(at path, noun string, grown *schema.Type, added []schema.Field, w way, lacks func(i int) string) {
	var order []string
	byAdvice := map[string][]string{}
	for i, f := range added {
		advice := lacks(i)
		switch {
		case f.Type != nil && layout.Of(f.Type).Contains(layout.Handles):
			advice = "an old mod can neither take nor give the resource in that; add a function for it"
		case w&listed != 0:
			advice = "nothing in a filter's list can grow, since an old mod may reorder it"
		}
		if byAdvice[advice] == nil {
			order = append(order, advice)
		}
		byAdvice[advice] = append(byAdvice[advice], f.Name)
	}
	for _, advice := range order {
		found := d.add(at, w, enumerate(noun, byAdvice[advice])+" added")
		found.Adapted, found.Advice, found.Grown = advice == "", advice, grown
	}
}

// rearranged tells of members that have changed in any way but by an append.
func (d *Differ) rearranged(at path, noun string, game, mod []schema.Field, w way) {
	inGame, inMod := numbersOf(game), numbersOf(mod)
	var gone, added []string
	var order []int // in the game's, of those that both have
	renamed := map[int]bool{}
	for i, f := range mod {
		if n, ok := inGame[f.Name]; ok {
			order = append(order, n)
			d.types(at.then(f.Name), game[n].Type, f.Type, w)
		} else if i < len(game) && !has(inMod, game[i].Name) && d.Types(game[i].Type, f.Type) {
			renamed[i] = true
			d.add(at, w, fmt.Sprintf("%s %s renamed to %s", noun, brief(f.Name), brief(game[i].Name)))
		} else {
			gone = append(gone, f.Name)
		}
	}
	inserted := false
	for i, f := range game {
		if has(inMod, f.Name) || renamed[i] {
			inserted = inserted || added != nil
		} else {
			added = append(added, f.Name)
		}
	}
	if gone != nil {
		d.add(at, w, enumerate(noun, gone)+" removed")
	}
	if added != nil {
		if found := d.add(at, w, enumerate(noun, added)+" added"); inserted {
			found.Advice = "a new " + noun + " must come after all the old ones"
		}
	}
	if !slices.IsSorted(order) || len(gone)+len(added)+len(renamed) == 0 {
		d.add(at, w, noun+"s reordered")
	}
}

func has(numbers map[string]int, name string) bool {
	_, ok := numbers[name]
	return ok
}

func numbersOf(fields []schema.Field) map[string]int {
	numbers := make(map[string]int, len(fields))
	for i, f := range fields {
		numbers[f.Name] = i
	}
	return numbers
}

// enumerate returns "field w", or "fields v, w".
func enumerate(noun string, names []string) string {
	const most = 6
	if len(names) > 1 {
		noun += "s"
	}
	list := brief(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return noun + " " + list
}

// sketch names a type in a few words.
func sketch(t *schema.Type) string {
	switch {
	case t == nil:
		return "nothing"
	case t.Name() != "":
		return t.Kind().String() + " " + brief(t.Name())
	}
	return brief(t.String())
}

func brief(s string) string {
	if short := text.Cut(s, 160); short != s {
		return short + "…"
	}
	return s
}

// Refusal returns the first difference that keeps a mod from being called or served, if
// there is one. Unless the mod is older, even one that is Adapted does.
func (d *Differ) Refusal(game, mod *schema.Func, export, older bool) (_ Difference, found bool) {
	if d.Funcs(game, mod) {
		return Difference{}, false
	}
	differences := d.Differences(game, mod, export)
	if i := slices.IndexFunc(differences, func(d Difference) bool { return !d.Adapted }); i >= 0 {
		if !older {
			differences[i].Advice = "" // which is on how to suit old mods
		}
		return differences[i], true
	}
	if older || differences == nil {
		return Difference{}, false
	}
	return differences[0], true
}
