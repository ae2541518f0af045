package abi

import "github.com/pfx-mod/pfx/runtime/abi/schema"

// A Hook stands in the way of every call between the game and a mod, in either
// direction, to watch it, change it or refuse it. args is the tuple of the
// arguments, and next makes the call. An error or a panic stops the mod.
//
// The mod sees no difference, and pays the same fuel.
type Hook func(x Crossing, args Value, next func(args Value) (Value, error)) (Value, error)

// A Crossing says which call a [Hook] is seeing.
type Crossing struct {
	// Import is whether the mod calls the game.
	Import bool
	// Interface and Func are the API's. Dropping the resource r crosses as a
	// function named "[resource-drop]r".
	Interface *schema.Interface
	Func      *schema.Func
}
