package abi

import (
	"context"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An Emitter carries events to the mods that listen. A manager is one, and the Emit
// functions of generated bindings take it.
type Emitter interface {
	// Emit is for generated code. It begins an event, which is the API's export f with
	// that number, and returns the call to its first listener. The call is nil if there
	// is none to make, and the Delivery may then be nil too.
	Emit(ctx context.Context, f *schema.Func, export int) (Delivery, *Call)
}

// A Delivery is an event on its way, for generated code. That lowers the arguments into
// each call that it is given and invokes it, and then asks for the next, until it gets nil.
type Delivery interface {
	// Next ends the call for a notification.
	Next() *Call
	// Filtered ends the call for a filter, whose result has been lifted and may be some.
	// It reports whether the listener's answer is to replace the value.
	Filtered(some bool) (next *Call, replace bool)
	// Cancelled reports whether a filter that has ended was cancelled.
	Cancelled() bool
}

// EmitterOf returns the Emitter of the mod whose import was given ctx, or else one that
// nobody listens to. Generated code uses it in place of nil, which is all that a game
// has while its manager is opening. In an import, it panics if ctx is not an import's, since
// the event would be lost.
func EmitterOf(ctx context.Context) Emitter {
	switch e := ctx.Value(inner.CompanionKey{}).(type) {
	case Emitter:
		return e
	case nil:
		if inner.OpenManagers.Load() > 0 && canon.InImports(1) {
			panic("pfx: this event has a nil manager, so pass on the context that the import was given")
		}
	}
	return silence{}
}

type silence struct{}

func (silence) Emit(context.Context, *schema.Func, int) (Delivery, *Call) { return nil, nil }
