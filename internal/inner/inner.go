// Package inner lets pfx's packages share parts of a public type that games cannot see.
//
// The type embeds a [Part] under a lower-case alias, so that the field is unexported.
// The method that Part adds is unexported too, and only this package can call it:
//
//	type hiddenTerms = inner.Part[terms]
//	type Package struct{ hiddenTerms }
//
//	inner.Of(pkg).Needs // in a sibling package
package inner

// A Part holds a T for pfx's own use.
type Part[T any] struct{ value T } //nolint:unused // Of opens it

func (p *Part[T]) part() *T { return &p.value } //nolint:unused // Of calls it, through Holder

// A Holder is anything that embeds a [Part], however indirectly.
type Holder[T any] interface{ part() *T }

// Of returns the part that h holds.
func Of[T any](h Holder[T]) *T { return h.part() }
