package layers

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// An Extension honours the [layer] table of mods. Add it with host.Use. A mod
// whose layer is bad is refused at load, so composing never fails.
type Extension struct {
	// Bands are those that a mod may use. Nil allows them all.
	Bands []Band
	// Check, if it is set, may refuse a mod's layer. See [Fits].
	Check func(*Layer) error
}

var layerKey = new(inner.Key[*Layer])

// Tables implements [runtime.Extension].
func (Extension) Tables() []string { return []string{"layer"} }

// Admit implements [runtime.Extension].
func (e Extension) Admit(c *runtime.Candidate) error {
	l, err := Read(c.Source)
	switch {
	case l == nil && err == nil:
		return nil
	case err == nil && e.Bands != nil && !slices.Contains(e.Bands, l.band):
		return fmt.Errorf("has a layer in the band `%s`, but this game lets mods use only %v", l.band, e.Bands)
	case err == nil && e.Check != nil:
		err = e.Check(l)
	}
	if err != nil {
		return fmt.Errorf("has a bad layer: %w", err)
	}
	layerKey.Set(c, l)
	return nil
}

// Fits returns a check that a layer, on top of the game's own, gives data that
// [Decode] accepts as a T, and spells each of T's fields as the game's own do.
// It sees one layer at a time, so a rule that ties two fields together can still fail in [Decode].
func Fits[T any](base ...*Layer) func(*Layer) error {
	return func(l *Layer) error {
		view := Compose(append(slices.Clip(base), l)...)
		if err := view.root.checkSpelling(reflect.TypeFor[T](), nil); err != nil {
			return err
		}
		_, err := Decode[T](view)
		return err
	}
}

// Of returns the layers of those packages that have one, in the same order.
func Of(pkgs ...*runtime.Package) (layers []*Layer) {
	for _, pkg := range pkgs {
		if l, ok := layerKey.Get(pkg); ok {
			layers = append(layers, l)
		}
	}
	return layers
}
