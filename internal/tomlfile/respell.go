package tomlfile

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/pfx-mod/pfx/internal/spell"
)

// SpeltFor returns the document with the hyphens and underscores in its keys as the
// struct that v points to has them. The keys of a map are names, and stay as they are.
func (d *Document) SpeltFor(v any) (*Document, error) {
	spelt := &Document{text: bytes.Clone(d.text), typed: d.typed}
	if err := spelt.respell(outlineOf(d.text), reflect.TypeOf(v)); err != nil {
		return nil, err
	}
	if bytes.Equal(spelt.text, d.text) {
		return d, nil
	}
	return spelt, d.explain(toml.Unmarshal(spelt.text, &spelt.tree), nil)
}

// respell changes the text in place, so that go-toml's errors still give the right lines.
func (d *Document) respell(o *outline, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		for _, item := range o.items {
			if err := d.respell(item, t.Elem()); err != nil {
				return err
			}
		}
		return nil
	}
	fields := fieldsOf(t)
	known, given := slices.Sorted(maps.Keys(fields)), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(o.keys)) {
		meant := spell.AsAmong(key, known)
		if other, twice := given[meant]; twice {
			return fmt.Errorf("lines %d and %d: %w", d.lineOf(o.keys[other]), d.lineOf(o.keys[key]), spell.Twice(other, key))
		}
		given[meant] = key
		for _, r := range o.keys[key].written {
			raw := d.text[r.Offset:][:r.Length]
			copy(raw, bytes.Replace(raw, []byte(key), []byte(meant), 1))
		}
		inner := fields[meant]
		if t.Kind() == reflect.Map {
			inner = t.Elem()
		}
		if inner == nil {
			continue
		}
		if err := d.respell(o.keys[key], inner); err != nil {
			return err
		}
	}
	return nil
}
