// Package tomlfile reads TOML as people save it, with errors that they can act
// on: a line number, the key, and what was wanted.
package tomlfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

// A Document is a file that is well-formed TOML.
type Document struct {
	text  []byte
	typed []byte // the text before any key was respelt, for errors
	tree  map[string]any
}

// Parse reads UTF-8, or UTF-16 with a byte-order mark, as Notepad writes both.
func Parse(data []byte) (*Document, error) {
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := checkBrackets(decoded); err != nil {
		return nil, err
	}
	d := &Document{text: decoded, typed: decoded}
	if err := toml.Unmarshal(decoded, &d.tree); err != nil {
		return nil, d.explain(err, nil)
	}
	if nestsOver(d.tree, 1+maxNesting) { // the file itself is a table
		return nil, fmt.Errorf("its dotted keys nest tables over %d deep", maxNesting)
	}
	return d, nil
}

// Decode fills the struct that v points to, and ignores keys that it lacks. A key may
// have hyphens for underscores, or the reverse.
func (d *Document) Decode(v any) error {
	d, err := d.SpeltFor(v)
	if err != nil {
		return err
	}
	return d.explain(toml.Unmarshal(d.text, v), reflect.TypeOf(v))
}

// DecodeStrict is like Decode, but refuses a key that the struct lacks.
func (d *Document) DecodeStrict(v any) error {
	d, err := d.SpeltFor(v)
	if err != nil {
		return err
	}
	if err := checkKeys(d.tree, reflect.TypeOf(v)); err != nil {
		return err
	}
	return d.Decode(v)
}

// Tree returns all the data, for a file whose shape is not known.
func (d *Document) Tree() map[string]any { return d.tree }

// Has reports whether there is a value at the path of keys.
func (d *Document) Has(path ...string) bool { return d.at(path) != nil }

// IsTable reports whether there is a table at path.
func (d *Document) IsTable(path ...string) bool {
	_, ok := d.at(path).(map[string]any)
	return ok
}

// String returns the string at path.
func (d *Document) String(path ...string) (s string, ok bool) {
	s, ok = d.at(path).(string)
	return s, ok
}

// Bool returns the boolean at path.
func (d *Document) Bool(path ...string) (b, ok bool) {
	b, ok = d.at(path).(bool)
	return b, ok
}

// Strings returns the list at path, if it holds only strings.
func (d *Document) Strings(path ...string) (list []string, ok bool) {
	items, ok := d.at(path).([]any)
	for _, item := range items {
		s, ok := item.(string)
		if !ok {
			return nil, false
		}
		list = append(list, s)
	}
	return list, ok
}

// Keys returns the sorted keys of the table at path.
func (d *Document) Keys(path ...string) []string {
	table, _ := d.at(path).(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

func (d *Document) at(path []string) any {
	var v any = d.tree
	for _, key := range path {
		table, _ := v.(map[string]any)
		v = table[key]
	}
	return v
}

// UnknownKey returns the error for a key that is not one of known.
func UnknownKey(key string, known []string) error {
	hint := cmp.Or(spell.DidYouMean(key, known), "; the keys are "+text.List(known))
	return fmt.Errorf("%s is not a known key%s", text.Quote(key), hint)
}

// checkKeys is stricter than go-toml, which would take a key in any letter case.
func checkKeys(table map[string]any, t reflect.Type) error {
	fields := fieldsOf(t)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		field, ok := fields[key]
		if !ok {
			return UnknownKey(key, slices.Sorted(maps.Keys(fields)))
		}
		if inner, ok := table[key].(map[string]any); ok && field.Kind() == reflect.Struct {
			if err := checkKeys(inner, field); err != nil {
				return fmt.Errorf("in `[%s]`, %w", key, err)
			}
		}
	}
	return nil
}

// fieldsOf returns the types of a struct's tagged fields, by key.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields := map[string]reflect.Type{}
	if t == nil || t.Kind() != reflect.Struct {
		return fields
	}
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("toml"), ","); key != "" && key != "-" {
			fields[key] = f.Type
		}
	}
	return fields
}

// explain rewords one of go-toml's errors, which speak of Go's types.
func (d *Document) explain(err error, t reflect.Type) error {
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		if err != nil {
			err = errors.New(text.Safe(strings.TrimPrefix(err.Error(), "toml: ")))
		}
		return err
	}
	problem := strings.TrimPrefix(decodeErr.Error(), "toml: ")
	for _, key := range decodeErr.Key() {
		t = fieldsOf(t)[key]
	}
	if t != nil && len(decodeErr.Key()) > 0 && strings.HasPrefix(problem, "cannot") {
		problem = fmt.Sprintf("`%s` must be %s", strings.Join(decodeErr.Key(), "."), describe(t))
	}
	row, _ := decodeErr.Position()
	lines := strings.Split(string(d.typed), "\n")
	row = min(max(row, 1), len(lines))
	if t == nil {
		problem = cmp.Or(typingSlip(lines[row-1]), problem)
	}
	return fmt.Errorf("line %d, %s: %s", row, text.Quote(strings.TrimSpace(lines[row-1])), text.Safe(problem))
}

// typingSlip names what is hard to see in a line that did not parse, if anything.
func typingSlip(line string) string {
	for _, r := range strings.TrimSuffix(line, "\r") {
		switch {
		case strings.ContainsRune("“”‘’„", r):
			return `it has curly quotes, but TOML needs straight ones (")`
		case r == '\r':
			return "its lines end in CR alone; save it with LF or CRLF line endings"
		case r >= utf8.RuneSelf && !strconv.IsPrint(r):
			return fmt.Sprintf("it has the invisible character %U, which pasted text often does; type the line again", r)
		}
	}
	return ""
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "text in quotes"
	case kind == reflect.Bool:
		return "true or false"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "a number"
	case kind == reflect.Slice || kind == reflect.Array:
		return "a list in square brackets, each item " + describe(t.Elem())
	}
	return "a table"
}
