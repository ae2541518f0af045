//go:build wasip1

package guestabi

import "sync"

// A Call is one crossing of the boundary, as generated code sees it.
type Call struct {
	// Flat holds the core parameters, and then the core result.
	Flat []uint64

	borrowed []dropper // lent by the game until the export returns
}

type dropper interface{ Drop() }

var (
	flat [17]uint64 // the most flat parameters, and the address for a result
	call = Call{Flat: flat[:]}

	// turn is held for as long as the Call and the arena are in use, and between
	// exports. Any allocation can let another goroutine run, and without turn that
	// one could call an import: over a value half copied, or from inside
	// cabi_realloc, where the ABI forbids it.
	turn sync.Mutex
)

// Import starts a call to the game. Lower the arguments, call the core function,
// lift the result, and [Call.Finish].
func Import() *Call {
	turn.Lock()
	return &call
}

// Finish ends a call to the game.
func (c *Call) Finish() {
	reclaim()
	turn.Unlock()
}

// Export starts a call from the game. Lift the arguments, [Call.Begin], run the
// mod's code, [Call.End], and lower the result.
func Export() *Call {
	turn.TryLock() // it is held already, unless this is the first call
	return &call
}

// Begin marks the point at which an export has its arguments. It also frees the
// last export's result, which spares every export a post-return function.
func (c *Call) Begin() { c.Finish() }

// End marks the point at which the mod's code has returned from an export.
func (c *Call) End() {
	for _, handle := range c.borrowed {
		handle.Drop()
	}
	c.borrowed = emptied(c.borrowed)
	turn.Lock()
}

// emptied returns s with nothing in it, keeping its room unless that is large.
func emptied[T any](s []T) []T {
	if cap(s) > 1024 {
		return nil
	}
	clear(s)
	return s[:0]
}
