//go:build wasip1

package guestabi

import "runtime"

// A call in Go's WebAssembly costs as much as dozens of instructions, so the usual
// path through each step of a crossing is kept small enough to be inlined.

// A Call is one crossing of the boundary, as generated code sees it.
type Call struct {
	// Flat holds the core parameters and the address for a result, and then the core result.
	Flat [17]uint64
}

type dropper interface{ Drop() }

var (
	call     Call
	borrowed []dropper // lent by the game until the export returns

	// idle is false for as long as the Call and the arena are in use, and between
	// exports. Any allocation can let another goroutine run, which must not then call
	// an import: over a value half copied, or from inside cabi_realloc, where the ABI
	// forbids it. There is one thread, so a flag is lock enough.
	idle = true
)

// Import starts a call to the game. Lower the arguments, call the core function,
// lift the result, and [Call.Finish].
func Import() *Call {
	if !idle {
		Await()
	}
	idle = false
	return &call
}

// Await returns once no other goroutine is crossing.
//
//go:noinline
func Await() {
	for !idle {
		runtime.Gosched()
	}
}

// Finish ends a call to the game.
func (*Call) Finish() {
	if len(pinned) > 0 {
		unpin()
	}
	used, idle = 0, true
}

// Export starts a call from the game. Lift the arguments, [Call.Begin], run the
// mod's code, settle, [Call.End], and lower the result.
func Export() *Call {
	idle = false // it is so already, unless this is the first call
	return &call
}

// Begin marks the point at which an export has its arguments. It also frees the
// last export's result, which spares every export a post-return function.
func (c *Call) Begin() { c.Finish() }

// Unsettled reports whether an export whose code has returned must call [Call.Settle].
func (*Call) Unsettled() bool { return unsettled() || len(borrowed) > 0 }

// Settle runs the goroutines that are ready, since nothing runs between exports, and ends
// the handles that were lent.
func (*Call) Settle() {
	settle()
	for _, handle := range borrowed {
		handle.Drop()
	}
	borrowed = emptied(borrowed)
	Await()
}

// End marks the point at which an export lowers its result.
func (*Call) End() { idle = false }

// emptied returns s with nothing in it, keeping its room unless that is large.
func emptied[T any](s []T) []T {
	if cap(s) > 1024 {
		return nil
	}
	clear(s)
	return s[:0]
}
