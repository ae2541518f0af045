package runtime

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
)

// keepsGates reports whether any of the extensions enforces capabilities and tiers.
func keepsGates(extensions []Extension) bool {
	return slices.ContainsFunc(extensions, func(e Extension) bool {
		_, ok := e.(inner.Gatekeeper)
		return ok
	})
}

// checkGates returns an error if api has a gated import that guards leave open.
func checkGates(api API, guards canon.Guards) error {
	for _, i := range api.Imports {
		for _, f := range i.Funcs {
			if _, ok := guards[f]; !ok && (annotation.Gated(i.Meta) || annotation.Gated(f.Meta)) {
				return fmt.Errorf("the `%s` API gives `%s` a capability or a tier, but nothing would enforce it; "+
					"call host.Use(sandbox.New(…)) before loading mods, or use a manager", api.Name, i.Qualify(f.Name))
			}
		}
	}
	return nil
}
