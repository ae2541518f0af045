// Package store keeps installed mods in a dot-folder inside a mods folder.
package store

import (
	"io/fs"

	"github.com/pfx-mod/pfx/runtime"
)

// A Mod is one mod of a generation.
type Mod struct {
	ID string
	// FS has the mod's mod.toml at its root.
	FS fs.FS
	// Fingerprint is what its files must have.
	Fingerprint runtime.Fingerprint
	// Features are the ones that are on.
	Features []string
	// Providers gives the id of the mod chosen for each capability that it needs.
	Providers map[string]string
}

// Current returns the mods of the current generation of the store in the mods
// folder dir, or none if it has no store.
func Current(dir string) ([]Mod, error) { return nil, nil }
