package lua

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A component that is older than the API carries the types that it was made for. A script has
// none, so it is taken to be older than any field, flag or case whose name it never mentions.

// A vocabulary is the words in a mod's scripts. It is nil if the mod is as new as the API.
type vocabulary map[string]bool

var wordPattern = regexp.MustCompile(`[\w-]+`)

func vocabularyOf(s *sources, modAPI, gameAPI string) vocabulary {
	if gameAPI == "" || semver.Compare("v"+modAPI, "v"+gameAPI) >= 0 {
		return nil
	}
	v := vocabulary{}
	for _, script := range s.byChunk {
		for _, word := range wordPattern.FindAllString(string(script.text), -1) {
			v[strings.TrimSuffix(luaname.Case(word), "_")] = true
			for part := range strings.SplitSeq(word, "-") { // which may have been a subtraction
				v[strings.TrimSuffix(part, "_")] = true
			}
		}
	}
	return v
}

func (v vocabulary) lacks(f schema.Field) bool { return v != nil && !v[luaname.Case(f.Name)] }

// knownCases returns cases without those that have a fallback and come after the last that the script
// mentions. One that comes before a case with no fallback, which the script gets, is marked instead.
func (v vocabulary) knownCases(cases []schema.Field) []schema.Field {
	for i := len(cases) - 1; i > 0 && v.lacks(cases[i]); i-- {
		switch {
		case cases[i].Fallback == "":
		case i == len(cases)-1:
			cases = cases[:i]
		default:
			cases[i].Name = functype.Unknown + cases[i].Name
		}
	}
	return cases
}

// ungrown returns the types in the lists of the filters that the script mentions, each mapped
// to itself. Those cannot have grown since the filter was added.
func (v vocabulary) ungrown(exports []*schema.Interface) map[*schema.Type]*schema.Type {
	same, seen := map[*schema.Type]*schema.Type{}, map[*schema.Type]bool{}
	var walk func(t *schema.Type, listed bool)
	walk = func(t *schema.Type, listed bool) {
		if t == nil || same[t] != nil || seen[t] && !listed {
			return
		}
		if seen[t] = true; listed {
			same[t] = t
		}
		walk(t.Elem(), listed || t.Kind() == schema.KindList)
		for _, f := range t.Fields() {
			walk(f.Type, listed)
		}
	}
	for _, i := range exports {
		for _, f := range i.Funcs {
			if v[luaname.Case(f.Name)] && functype.IsFilter(f) {
				walk(f.Params[0].Type, false)
			}
		}
	}
	return same
}

// withoutNewCases returns interfaces whose types have only the cases that the script knows.
// The runtime then adapts the mod as it does a component.
// Fields stay, since a script loses nothing by being given one more.
func (v vocabulary) withoutNewCases(interfaces []*schema.Interface, made map[*schema.Type]*schema.Type) (older []*schema.Interface) {
	var typ func(*schema.Type) *schema.Type
	fields := func(all []schema.Field) []schema.Field {
		all = slices.Clone(all)
		for i := range all {
			all[i].Type = typ(all[i].Type)
		}
		return all
	}
	typ = func(t *schema.Type) *schema.Type {
		if t == nil || made[t] != nil {
			return made[t]
		}
		parts := v.knownCases(fields(t.Fields()))
		if made[t] = t; typ(t.Elem()) != t.Elem() || !slices.Equal(parts, t.Fields()) {
			made[t] = rebuilt(t, typ(t.Elem()), parts)
		}
		return made[t]
	}
	for _, i := range interfaces {
		own := &schema.Interface{Name: i.Name, Meta: i.Meta}
		for _, def := range i.Types {
			own.Types = append(own.Types, schema.TypeDef{Name: def.Name, Type: typ(def.Type), Resource: def.Resource})
		}
		for _, f := range i.Funcs {
			own.Funcs = append(own.Funcs, &schema.Func{Name: f.Name, Params: fields(f.Params), Result: typ(f.Result), Meta: f.Meta})
		}
		older = append(older, own)
	}
	return older
}

// passedFlags returns the flags that a script may give for a type. A library that is older than
// the API has fewer than the game gives the script, so the newer ones are taken too, and the
// runtime leaves them out. all is from [flagTypes].
func passedFlags(t *schema.Type, all []*schema.Type) []schema.Field {
	own := t.Fields()
	for _, other := range all {
		grown := other.Fields()
		if other.Name() == t.Name() && len(grown) > len(own) && slices.Equal(grown[:len(own)], own) {
			return grown
		}
	}
	return own
}

// flagTypes returns the sets of flags that functions take or give, the largest first.
func flagTypes(funcs []*function) (all []*schema.Type) {
	seen := map[*schema.Type]bool{nil: true}
	var walk func(*schema.Type)
	walk = func(t *schema.Type) {
		if seen[t] {
			return
		}
		if seen[t] = true; t.Kind() == schema.KindFlags {
			all = append(all, t)
		}
		walk(t.Elem())
		for _, f := range t.Fields() {
			walk(f.Type)
		}
	}
	for _, f := range funcs {
		walk(schema.Record("", f.Params...))
		walk(f.Result)
	}
	slices.SortStableFunc(all, func(a, b *schema.Type) int { return len(b.Fields()) - len(a.Fields()) })
	return all
}

// rebuilt returns a type like t, with other parts.
func rebuilt(t, elem *schema.Type, parts []schema.Field) *schema.Type {
	var types []*schema.Type
	var names []string
	for _, p := range parts {
		types, names = append(types, p.Type), append(names, p.Name)
	}
	switch t.Kind() {
	case schema.KindList:
		return schema.List(elem)
	case schema.KindOption:
		return schema.Option(elem)
	case schema.KindResult:
		return schema.Result(types[0], types[1])
	case schema.KindTuple:
		return schema.Tuple(types...)
	case schema.KindEnum:
		return schema.Enum(t.Name(), names...)
	case schema.KindVariant:
		return schema.Variant(t.Name(), parts...)
	}
	return schema.Record(t.Name(), parts...)
}

// defaultOf returns a Lua chunk that gives the value of a field or parameter which a script
// leaves out, or "" if that is an error. An option needs none.
func (v vocabulary) defaultOf(f schema.Field) string {
	if f.Default == "" && (!v.lacks(f) || f.Type.Kind() != schema.KindList) || !functype.HasDefault(f) {
		return ""
	}
	value, err := literal.Default(f)
	if err != nil { // which the WIT resolver would have refused
		return ""
	}
	return "return " + expression(value)
}

// expression writes a value in Lua.
func expression(v literal.Value) string {
	t, parts := v.Type, []string{}
	item := func(i int, t *schema.Type) literal.Value {
		if i < len(v.Items) {
			return v.Items[i]
		}
		return literal.Value{Type: t}
	}
	switch kind := t.Kind(); kind {
	case schema.KindBool:
		return strconv.FormatBool(v.Core != 0)
	case schema.KindS8, schema.KindS16, schema.KindS32:
		return strconv.Itoa(int(int32(v.Core)))
	case schema.KindF32:
		return float(float64(math.Float32frombits(uint32(v.Core))))
	case schema.KindF64:
		return float(math.Float64frombits(v.Core))
	case schema.KindChar:
		return quote(string(rune(v.Core)))
	case schema.KindString:
		return quote(v.Text)
	case schema.KindEnum:
		return quote(t.Fields()[v.Core].Name)
	case schema.KindList:
		var bytes []byte
		for _, item := range v.Items {
			parts, bytes = append(parts, expression(item)), append(bytes, byte(item.Core))
		}
		if t.Elem().Kind() == schema.KindU8 {
			return quote(string(bytes))
		} else if t.Elem().Kind() == schema.KindOption {
			parts = append(parts, fmt.Sprint("n=", len(v.Items)))
		}
	case schema.KindRecord, schema.KindTuple:
		for i, f := range t.Fields() {
			parts = append(parts, strings.TrimPrefix(luaname.Key(f.Name)+"=", "=")+expression(item(i, f.Type)))
		}
	case schema.KindFlags:
		for i, f := range t.Fields() {
			parts = append(parts, fmt.Sprint(luaname.Key(f.Name), "=", v.Core>>i&1 != 0))
		}
	case schema.KindOption:
		if v.Core == 0 {
			return "nil"
		} else if t.Elem().Kind() != schema.KindOption {
			return expression(item(0, t.Elem()))
		}
		parts = append(parts, "value="+expression(item(0, t.Elem())))
	case schema.KindVariant, schema.KindResult:
		c := t.Fields()[v.Core]
		if parts = append(parts, "tag="+quote(c.Name)); c.Type != nil {
			parts = append(parts, "value="+expression(item(0, c.Type)))
		}
	default:
		return fmt.Sprintf("%#x", v.Core) // which Lua wraps round, as a u64 or an s64 needs
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func float(f float64) string {
	switch {
	case math.IsNaN(f):
		return "0/0"
	case math.IsInf(f, 0):
		return fmt.Sprint(math.Copysign(1, f), "/0")
	}
	return strconv.FormatFloat(f, 'x', -1, 64)
}

func quote(s string) string {
	var escaped []byte
	for _, b := range []byte(s) {
		escaped = fmt.Appendf(escaped, `\x%02x`, b)
	}
	return `"` + string(escaped) + `"`
}
