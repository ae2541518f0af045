package runtime

import (
	"slices"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A provider is an [Extension] that serves interfaces itself.
type provider interface{ Provides() []*schema.Interface }

func provided(extensions []Extension) (all []*schema.Interface) {
	for _, e := range extensions {
		if p, ok := e.(provider); ok {
			all = append(all, p.Provides()...)
		}
	}
	return all
}

// without returns a copy of api that lacks the given imports.
func without(api API, imports ...*schema.Interface) API {
	api.Imports = slices.DeleteFunc(slices.Clone(api.Imports), func(i *schema.Interface) bool {
		return i.Name != "" && schema.FindInterface(imports, i.Name) != nil
	})
	return api
}

// offering returns a copy of api with the given imports in place of its own.
func offering(api API, imports ...*schema.Interface) API {
	out := without(api, imports...)
	for _, i := range imports {
		out.Imports = append(out.Imports, withNotesOf(api, i))
	}
	return out
}

// withNotesOf returns i with what api's world says about it, such as a higher tier.
func withNotesOf(api API, i *schema.Interface) *schema.Interface {
	own := schema.FindInterface(api.Imports, i.Name)
	if own == nil || slices.Equal(own.Annotations, i.Annotations) {
		return i
	}
	merged := *i
	merged.Annotations = slices.Concat(own.Annotations, i.Annotations)
	return &merged
}
