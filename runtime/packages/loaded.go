package packages

import (
	"slices"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
)

// Features returns a mod's features that are on, sorted: those of its [Entry], and
// those that other mods asked of it. What they mean is up to the game.
func Features(pkg *runtime.Package) []string { return slices.Clone(plan.FactsOf(pkg).Features) }

// Dependencies returns the sorted ids of the mods that meet a mod's dependencies,
// with the providers that were chosen, and the optional ones that are there.
func Dependencies(pkg *runtime.Package) []string { return slices.Clone(plan.FactsOf(pkg).Dependencies) }
