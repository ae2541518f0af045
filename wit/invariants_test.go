package wit_test

import (
	"testing"

	"github.com/pfx-mod/pfx/wit"
)

// checkModel checks what generators rely on: in a world that lowers, everything has
// a counterpart on its side, and comes after what it mentions.
func checkModel(t *testing.T, model *wit.Model) {
	t.Helper()
	for _, pkg := range model.Packages {
		for _, w := range pkg.Worlds {
			if l, err := w.Lower(); err == nil {
				c := &checker{t, l, map[wit.Side]map[*wit.Type]bool{wit.Import: {}, wit.Export: {}}}
				c.side(w, wit.Import)
				c.side(w, wit.Export)
			}
		}
	}
}

type checker struct {
	*testing.T
	*wit.Lowered
	defined map[wit.Side]map[*wit.Type]bool
}

func (c *checker) side(w *wit.World, side wit.Side) {
	for _, item := range w.Items(side) {
		switch {
		case item.Type != nil:
			c.define(item.Type, side)
		case item.Func != nil:
			c.function(item.Func, side)
		default:
			if c.Interface(item.Interface, side).Name != item.Name {
				c.Errorf("%s: %s has the wrong counterpart", item.Pos, item.Name)
			}
			for _, t := range item.Interface.Types {
				c.define(t, side)
			}
			for _, f := range item.Interface.Funcs {
				c.function(f, side)
			}
		}
	}
}

func (c *checker) function(f *wit.Func, side wit.Side) {
	if c.Func(f, side).Result != c.Type(f.Result, side) {
		c.Errorf("%s: the result is not shared", f.Pos)
	}
	c.mention(f.Result, side)
	c.mention(f.Resource, side)
	for _, p := range f.Params {
		c.mention(p.Type, side)
	}
}

func (c *checker) define(t *wit.Type, side wit.Side) {
	if c.Type(t, side) == nil && c.Resource(t, side) == nil {
		c.Errorf("%s: this %s has no counterpart", t.Pos, t.Kind)
	}
	for _, part := range t.Parts() {
		c.mention(part, side)
	}
	c.defined[side][t] = true
}

func (c *checker) mention(t *wit.Type, side wit.Side) {
	switch {
	case t == nil:
	case t.Name == "":
		c.define(t, side)
	case !c.defined[c.Side(t, side)][t]:
		c.Errorf("%s: `%s` is mentioned before it is defined", t.Pos, t.Name)
	}
}
