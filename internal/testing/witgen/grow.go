package witgen

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// Grow returns a later version of a [World], with random members appended to its types and
// to its lists of parameters. Each has the default or the fallback that old mods need.
// What has one name grows in one way, on both sides.
func Grow(rng *rand.Rand, w *schema.World, version string) *schema.World {
	g := &grower{rng, map[string]*schema.Type{}, map[string][]schema.Field{}}
	out := *w
	out.Version, out.Imports, out.Exports = version, g.interfaces(w.Imports), g.interfaces(w.Exports)
	return &out
}

type grower struct {
	rng    *rand.Rand
	named  map[string]*schema.Type
	params map[string][]schema.Field
}

func (g *grower) interfaces(list []*schema.Interface) (out []*schema.Interface) {
	for _, i := range list {
		grown := &schema.Interface{Name: i.Name, Types: slices.Clone(i.Types)}
		for n, def := range i.Types {
			grown.Types[n].Type = g.typ(def.Type)
		}
		for _, f := range i.Funcs {
			if _, done := g.params[f.Name]; !done {
				g.params[f.Name] = g.withFields(g.fields(f.Params))
			}
			grown.Funcs = append(grown.Funcs, &schema.Func{Name: f.Name, Params: g.params[f.Name], Result: g.typ(f.Result), Meta: f.Meta})
		}
		out = append(out, grown)
	}
	return out
}

func (g *grower) fields(fields []schema.Field) []schema.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Type = g.typ(f.Type)
	}
	return fields
}

func (g *grower) typ(t *schema.Type) *schema.Type {
	if t == nil {
		return nil
	}
	if t.Name() == "" {
		return g.anonymous(t)
	}
	if g.named[t.Name()] == nil {
		g.named[t.Name()] = g.extend(t)
	}
	return g.named[t.Name()]
}

func (g *grower) anonymous(t *schema.Type) *schema.Type {
	switch fields := g.fields(t.Fields()); t.Kind() {
	case schema.KindList:
		return schema.List(g.typ(t.Elem()))
	case schema.KindOption:
		return schema.Option(fields[1].Type)
	case schema.KindResult:
		return schema.Result(fields[0].Type, fields[1].Type)
	case schema.KindTuple:
		return (&schema.Func{Params: fields}).ParamsType()
	}
	return t
}

func (g *grower) extend(t *schema.Type) *schema.Type {
	fields := g.fields(t.Fields())
	switch t.Kind() {
	case schema.KindRecord:
		return schema.Record(t.Name(), g.withFields(fields)...)
	case schema.KindVariant:
		return schema.Variant(t.Name(), g.withCases(fields, true)...)
	case schema.KindFlags:
		for range min(pick(g.rng, 0, 1, 2, 9), 32-len(fields)) {
			fields = append(fields, schema.Field{Name: newName(fields)})
		}
		return schema.Flags(t.Name(), names(fields)...)
	}
	fields, fallbacks := g.withCases(fields, false), map[string]string{}
	for _, c := range fields {
		fallbacks[c.Name] = c.Fallback
	}
	return schema.Enum(t.Name(), names(fields)...).WithFallbacks(fallbacks)
}

func names(fields []schema.Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

func newName(fields []schema.Field) string { return fmt.Sprint("new", len(fields)) }

// newTypes change a type's size, its alignment and its flat form.
var newTypes = []*schema.Type{
	schema.Bool, schema.S8, schema.U16, schema.F32, schema.S64, schema.F64, schema.String, schema.List(schema.String),
	schema.Option(schema.U64), schema.Tuple(slices.Repeat([]*schema.Type{schema.U8}, layout.MaxFlatParams)...),
}

func (g *grower) withFields(fields []schema.Field) []schema.Field {
	for range pick(g.rng, 0, 0, 1, 1, 3) {
		f := schema.Field{Name: newName(fields), Type: pick(g.rng, newTypes...)}
		if f.Type.Elem() == nil || g.rng.IntN(2) == 0 {
			f.Default = wave.Format(value(g.rng, f.Type, 3))
		}
		fields = append(fields, f)
	}
	return fields
}

func (g *grower) withCases(cases []schema.Field, payloads bool) []schema.Field {
	for range pick(g.rng, 0, 1, 1, 2, 4) {
		c, n := schema.Field{Name: newName(cases)}, pick(g.rng, len(cases)-1, g.rng.IntN(len(cases)))
		older := cases[n]
		if older.Type != nil && layout.Of(older.Type).Contains(layout.Handles) {
			continue
		}
		if payloads {
			c.Type = pick(g.rng, nil, older.Type, older.Type, pick(g.rng, newTypes...))
		}
		if c.Fallback = "%" + older.Name; older.Type != nil && (c.Type != older.Type || g.rng.IntN(4) == 0) {
			c.Fallback = wave.Format(abi.CaseValue(schema.Variant("", older), 0, value(g.rng, older.Type, 2)))
		}
		if len(c.Fallback) < 1000 {
			cases = append(cases, c)
		}
	}
	return cases
}
