package abi

import "github.com/pfx-mod/pfx/internal/canon"

// A Handle is a resource in the game's hands.
//
// For one of the game's own resources it is just the integer that the game picked,
// which h.ID() returns. For one of a mod's it is checked: it works with that mod
// alone, until it is dropped or given back, and using it after that stops the mod.
type Handle = canon.Handle

// A Ref is a [Handle] as plain data, to be stored or sent along with a snapshot.
// h.Ref() makes one, and ref.In(mod) gives the handle back.
type Ref = canon.Ref

// HandleOf returns the Handle for one of the game's resources.
func HandleOf(id uint64) Handle { return canon.HandleOf(id) }
