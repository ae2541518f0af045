package wit

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// This file reads and checks @default and @fallback, which say what a mod gives and
// gets in place of a field or a case that is newer than it.

// decl returns the field as a declaration, for the sake of its annotations.
func (f Field) decl() *Decl { return &Decl{Name: f.Name, Docs: f.Docs, Pos: f.Pos} }

// growthNote returns the text of f's annotation of that name, or "". It refuses the other
// of the two, and a slip for either.
func (f Field) growthNote(name string) (note string) {
	if !strings.Contains(f.Docs, "@") {
		return ""
	}
	d := f.decl()
	for _, a := range d.Annotations() {
		switch meant := annotation.Meant(a); {
		case slices.Contains(annotation.GrowthNames, meant):
			misspelt(d, a, meant)
		case !slices.Contains(annotation.GrowthNames, a.Name):
		case a.Name != name:
			misplaced(d, a)
		case note != "":
			fail(d.find(a), "`%s` has more than one `@%s`", f.Name, name)
		case a.Text == "":
			fail(d.find(a), "`@%s` needs a value, as in `@default 5` or `@fallback older-case`", name)
		default:
			note = a.Text
		}
	}
	return note
}

func (f Field) failIn(name, note, problem string) {
	const shown = 80
	failAt(&annotation.Error{Annotation: schema.Annotation{Name: name, Text: text.Cut(note, shown)}, Problem: problem}, f.decl())
}

// lowerFields lowers the fields of a record, or parameters.
func (l *Lowered) lowerFields(fields []Field, side Side) (out []schema.Field) {
	for _, f := range fields {
		lowered := schema.Field{Name: f.Name, Type: l.lowerType(f.Type, side), Default: f.growthNote("default")}
		if lowered.Default != "" {
			if _, err := literal.Default(lowered); err != nil {
				f.failIn("default", lowered.Default, err.Error())
			}
		}
		out = append(out, lowered)
	}
	return out
}

func (l *Lowered) lowerVariant(t *Type, side Side) *schema.Type {
	var cases []schema.Field
	for _, f := range t.Fields {
		cases = append(cases, schema.Field{Name: f.Name, Type: l.lowerType(f.Type, side)})
	}
	return withFallbacks(schema.Variant(t.Name, cases...), t.Fields)
}

// withFallbacks returns a variant or an enum with the annotations of its cases.
func withFallbacks(t *schema.Type, cases []Field) *schema.Type {
	notes := map[string]string{}
	for _, f := range cases {
		if note := f.growthNote("fallback"); note != "" {
			notes[f.Name] = note
		}
	}
	if len(notes) == 0 {
		return t
	}
	t = t.WithFallbacks(notes)
	for n, older := range functype.Fallbacks(t) {
		if c := t.Fields()[n]; c.Fallback != "" {
			if problem := checkFallback(t, n, older); problem != "" {
				cases[n].failIn("fallback", c.Fallback, problem)
			}
		}
	}
	return t
}

// checkFallback says what is wrong with the fallback from case n of t to case older.
func checkFallback(t *schema.Type, n, older int) string {
	c := t.Fields()[n]
	name, hasPayload := functype.SplitFallback(c)
	if older < 0 {
		var names []string
		for _, earlier := range t.Fields()[:n] {
			names = append(names, earlier.Name)
		}
		return "there is no case " + text.Quote(name) + " before `" + c.Name + "`" + spell.Hint(name, names)
	}
	if hasPayload {
		if _, err := literal.Default(schema.Field{Type: t, Default: c.Fallback}); err != nil {
			return err.Error()
		}
	} else if payload := t.Fields()[older].Type; payload != nil && (c.Type == nil || !sameType(payload, c.Type)) {
		return "`" + name + "` carries a `" + payload.String() + "` and `" + c.Name + "` does not, so give one, as in `@fallback " + name + "(…)`"
	}
	return ""
}

// checkDefaults refuses a check that a @default along its path fails, since that would stop
// an old mod for a value that it never gave.
func checkDefaults(check annotation.Check, f *schema.Func) error {
	if check.Type == nil {
		return nil
	}
	problem := "is out of bounds, so it would stop every old mod"
	if check.Name == "own-id" {
		problem = "cannot have each mod's id, so it would stop old mods; make the id an option, with no default"
	}
	for i, field := range check.Trail(f) {
		if field.Default == "" {
			continue
		}
		if v, _ := literal.Default(field); !passes(check, check.Path[i:], v) {
			return &annotation.Error{Annotation: check.Annotation, Problem: "the `@default` of `" + field.Name + "` " + problem}
		}
	}
	return nil
}

// passes reports whether all that path leads to from v passes the check.
func passes(check annotation.Check, path []annotation.Step, v literal.Value) bool {
	if len(path) > 0 {
		items := v.Items // all of a list's, or an option's payload
		if field := path[0]; field >= 0 {
			items = items[field:][:1]
		}
		return !slices.ContainsFunc(items, func(item literal.Value) bool { return !passes(check, path[1:], item) })
	}
	number := v.Text
	switch check.Name {
	case "own-id":
		return false
	case "length":
		number = strconv.Itoa(len(v.Text) + len(v.Items)) // of a string, or of a list
	}
	least, _ := new(big.Rat).SetString(check.Min)
	most, _ := new(big.Rat).SetString(check.Max)
	n, finite := new(big.Rat).SetString(number)
	return finite && least.Cmp(n) <= 0 && n.Cmp(most) <= 0
}
