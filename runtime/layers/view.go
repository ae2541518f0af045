package layers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
)

// A View is what some layers come to. It is immutable, and safe for concurrent use.
type View struct {
	layers []*Layer // in the order that they apply
	root   *node
}

// A Field is a value in a [View], and the layer that supplied it. An array is one
// value, and so is an empty table.
type Field struct {
	Path  Path            `json:"path"`
	Value json.RawMessage `json:"value"`
	Layer string          `json:"layer"`
	Band  Band            `json:"band"`
}

// Compose applies the layers by band, and within a band in the order given, which for
// mods should be their start order. In the bands up to [BaseGame], the game's own layers
// go beneath those of mods. A layer with the band and id of an earlier one takes its place.
func Compose(layers ...*Layer) *View {
	type name struct {
		id   string
		band Band
		own  bool
	}
	v, places := &View{root: &node{table: map[string]*node{}}}, map[name]int{}
	for _, l := range layers {
		if i, ok := places[name{l.id, l.band, l.own}]; ok {
			v.layers[i] = l
		} else {
			places[name{l.id, l.band, l.own}], v.layers = len(v.layers), append(v.layers, l)
		}
	}
	slices.SortStableFunc(v.layers, func(a, b *Layer) int { return a.height() - b.height() })
	rank := 0
	for _, l := range v.layers {
		for _, file := range l.files {
			rank++
			v.root.merge(file.root, origin{l, file, rank})
		}
	}
	return v
}

// Apply returns v with a variant on top of its band, or in place of its namesake, and the paths at which the
// two differ. v stays as it was: a variant needs no copy of what it changes.
func (v *View) Apply(variant *Layer) (*View, []Path) {
	next := Compose(append(slices.Clip(v.layers), variant)...)
	return next, Changed(v, next)
}

// Changed returns the paths of the fields that differ between two views, in order.
func Changed(a, b *View) (paths []Path) {
	for _, pair := range [][2]*View{{a, b}, {b, a}} {
		for f := range pair[0].Fields() {
			if other, ok := pair[1].Field(f.Path...); !ok || !bytes.Equal(f.Value, other.Value) {
				paths = append(paths, f.Path)
			}
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

// Fields yields every field, in the order of their paths.
func (v *View) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		v.root.walk(nil, func(path Path, n *node) bool { return yield(n.field(path)) })
	}
}

// Field returns the field at path. A table that holds anything is not one.
func (v *View) Field(path ...string) (Field, bool) {
	n := v.root.at(path)
	if n == nil || n == v.root || !n.isField() {
		return Field{}, false
	}
	return n.field(slices.Clone(path)), true
}

func (n *node) field(path Path) Field { return Field{path, n.appendJSON(nil), n.from.id, n.from.band} }

// MarshalJSON returns all the data.
func (v *View) MarshalJSON() ([]byte, error) { return v.root.appendJSON(nil), nil }

// Decode returns the data at path as package json would decode it, except that a
// key which a struct lacks is an error. If T has a method Validate() error, that
// is called too.
func Decode[T any](v *View, path ...string) (value T, err error) {
	n := v.root.at(path)
	if n == nil {
		return value, fmt.Errorf("no layer supplies `%s`", Path(path))
	}
	if err := decode(n.appendJSON(nil), &value); err != nil {
		return value, v.explain(err, path, reflect.TypeFor[T]())
	}
	for _, receiver := range []any{&value, value} { // T may be a pointer already
		if checked, ok := receiver.(interface{ Validate() error }); ok {
			return value, checked.Validate()
		}
	}
	return value, nil
}
