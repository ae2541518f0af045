package scaffold

import (
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/wit"
)

// addRust adds the bindings for a world to a crate, and returns a stub for each export.
func (t tree) addRust(model *wit.Model, world *wit.World, features wit.Options) (stubs string, err error) {
	if t[rustgen.BindingsFile], err = rustgen.Bindings(model, world, features); err != nil {
		return "", err
	}
	return rustgen.Stubs(model, world)
}

// crateName returns a name that Cargo accepts for a mod's crate.
func crateName(id string) string {
	if id[0] <= '9' || id == "wit-bindgen" || id == "wit_bindgen" || id == "std" || id == "mod-std" || id == "mod_std" {
		return "mod-" + id
	}
	return id
}
