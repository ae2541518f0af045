// Package functype compares the types of functions, and gives the core signatures that
// the canonical ABI makes of them.
package functype

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Mentions reports whether any of c occurs in a function's parameters or result.
func Mentions(f *schema.Func, c layout.Contents) bool {
	return f.Result != nil && layout.Of(f.Result).Contains(c) ||
		slices.ContainsFunc(f.Params, func(p schema.Field) bool { return layout.Of(p.Type).Contains(c) })
}

// ResultInMemory reports whether a function's result is too large to return flat.
func ResultInMemory(f *schema.Func) bool {
	if f.Result == nil {
		return false
	}
	flat, ok := layout.Of(f.Result).Flat()
	return !ok || len(flat) > layout.MaxFlatResults
}

// Lifted returns the core signature of a function that a component exports.
func Lifted(f *schema.Func) (params, results []layout.Core) {
	params, ok := layout.Of(f.ParamsType()).Flat()
	if !ok {
		params = []layout.Core{layout.I32}
	}
	switch {
	case ResultInMemory(f):
		results = []layout.Core{layout.I32}
	case f.Result != nil:
		results, _ = layout.Of(f.Result).Flat()
	}
	return params, results
}

// Lowered returns the core signature of a function that a component imports.
// The caller passes the address for a result in memory as a last parameter.
func Lowered(f *schema.Func) (params, results []layout.Core) {
	params, results = Lifted(f)
	if ResultInMemory(f) {
		return append(params, layout.I32), nil
	}
	return params, results
}
