package layers

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
)

// checkSpelling refuses two keys that would fill one field of a struct in t, as
// package json lets them by ignoring letter case. To a view they are two fields,
// so it would name the wrong layer for the value that the game gets.
func (n *node) checkSpelling(t reflect.Type, path Path) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	filled := map[string]string{} // the key for each of a struct's fields
	for _, key := range sortedKeys(n.table) {
		var inner reflect.Type
		if t.Kind() == reflect.Map {
			inner = t.Elem()
		} else if field, ok := fieldFor(t, key); !ok {
			continue
		} else if other, ok := filled[field.Name]; ok {
			return fmt.Errorf("%s and %s are one field, so spell it as the game does",
				text.Quote(append(path, other).String()), text.Quote(append(path, key).String()))
		} else {
			filled[field.Name], inner = key, field.Type
		}
		if err := n.table[key].checkSpelling(inner, append(path, key)); err != nil {
			return err
		}
	}
	return nil
}

// fieldFor returns the field that package json fills from key, if t is a struct.
func fieldFor(t reflect.Type, key string) (field reflect.StructField, ok bool) {
	if t.Kind() != reflect.Struct {
		return field, false
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch name = cmp.Or(name, f.Name); {
		case !f.IsExported():
		case name == key:
			return f, true
		case !ok && strings.EqualFold(name, key):
			field, ok = f, true
		}
	}
	return field, ok
}

// typeAt returns the type that package json fills from the data at path, in a t.
func typeAt(t reflect.Type, path Path) reflect.Type {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return typeAt(t.Elem(), path)
	case len(path) == 0:
		return t
	case kind == reflect.Map || kind == reflect.Slice || kind == reflect.Array:
		return typeAt(t.Elem(), path[1:])
	}
	if field, ok := fieldFor(t, path[0]); ok {
		return typeAt(field.Type, path[1:])
	}
	return reflect.TypeFor[any]()
}

// keysOf returns the keys of a struct's fields, spelt as in table where that has them. It may be nil.
func keysOf(t reflect.Type, table *node) (keys []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var given []string
	if table != nil {
		given = sortedKeys(table.table)
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || name == "-" || f.Anonymous && name == "" {
			continue
		}
		name = cmp.Or(name, strings.ToLower(f.Name))
		if i := slices.IndexFunc(given, func(key string) bool { return strings.EqualFold(key, name) }); i >= 0 {
			name = given[i]
		}
		keys = append(keys, name)
	}
	return keys
}
