package annotation

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Route is the way that a call to an import reaches the game.
type Route uint8

// The routes.
const (
	Direct Route = iota // it runs at once
	Queued              // it waits in the mod's queue
	Table               // it is answered from the rows that the game has published, if it can be
)

// FixedSize reports whether t holds no string, list or resource.
func FixedSize(t *schema.Type) bool {
	return !layout.Of(t).Contains(layout.Pointers | layout.Handles)
}

// RouteOf is [ParseRoute] for a function that has been checked.
func RouteOf(f *schema.Func) Route {
	route, _ := ParseRoute(f)
	return route
}

// ParseRoute returns the route of an import. Its error is an [*Error].
func ParseRoute(f *schema.Func) (route Route, err error) {
	for _, a := range f.Annotations {
		var this Route
		switch a.Name {
		case "queued":
			this, err = Queued, checkQueued(a, f)
		case "table":
			this, err = Table, checkTable(a, f)
		default:
			continue
		}
		switch {
		case route != Direct && route != this:
			return Direct, errorf(a, "a function cannot be both `@queued` and `@table`")
		case err != nil:
			return Direct, err
		}
		route = this
	}
	return route, nil
}

const notFixed = "must be of fixed size, with no string, list or resource in it"

func checkQueued(a schema.Annotation, f *schema.Func) error {
	if f.Result != nil {
		return errorf(a, "the function must have no result, since the mod goes on before it runs")
	}
	if i := slices.IndexFunc(f.Params, func(p schema.Field) bool { return !FixedSize(p.Type) }); i >= 0 {
		return errorf(a, "%s %s, but it is a `%s`", text.Quote(f.Params[i].Name), notFixed, f.Params[i].Type)
	}
	return nil
}

func checkTable(a schema.Annotation, f *schema.Func) error {
	switch {
	case len(f.Params) != 1 || f.Params[0].Type.Kind() < schema.KindS8 || f.Params[0].Type.Kind() >= schema.KindF32:
		return errorf(a, "the function must take one integer, which is the number of a row")
	case f.Result == nil:
		return errorf(a, "the function must have a result, which is the row")
	case !FixedSize(f.Result):
		return errorf(a, "the result %s, but it is a `%s`", notFixed, f.Result)
	}
	return nil
}
