package functype

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Comparer compares types by structure. It remembers the pairs that it has
// seen, so its work is bounded by the number of distinct types however often
// they repeat. The zero Comparer is ready for use.
type Comparer struct {
	// SameResource reports whether a, from the first type, is b, from the
	// second. Nil compares pointers. Its answers must not change.
	SameResource func(a, b *schema.Resource) bool

	seen map[[2]*schema.Type]bool
}

// Types reports whether a and b have the same structure. The names of fields
// and cases count, and the types' own names do not.
func (c *Comparer) Types(a, b *schema.Type) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind() != b.Kind():
		return false
	case a.Resource() != nil && c.SameResource != nil:
		return c.SameResource(a.Resource(), b.Resource())
	case a.Elem() == nil && a.Fields() == nil:
		return a.Resource() == b.Resource()
	case a == b && !layout.Of(a).Contains(layout.Handles):
		return true
	}
	equal, ok := c.seen[[2]*schema.Type{a, b}]
	if !ok {
		equal = c.Types(a.Elem(), b.Elem()) && c.fields(a.Fields(), b.Fields())
		if c.seen == nil {
			c.seen = map[[2]*schema.Type]bool{}
		}
		c.seen[[2]*schema.Type{a, b}] = equal
	}
	return equal
}

// Funcs reports whether a and b take and return the same types. Parameters'
// names are not compared: renaming one changes nothing in a compiled mod.
func (c *Comparer) Funcs(a, b *schema.Func) bool {
	return c.Types(a.Result, b.Result) &&
		slices.EqualFunc(a.Params, b.Params, func(a, b schema.Field) bool { return c.Types(a.Type, b.Type) })
}

func (c *Comparer) fields(a, b []schema.Field) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Field) bool { return a.Name == b.Name && c.Types(a.Type, b.Type) })
}
