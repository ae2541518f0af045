// Package backtrace turns the places where a guest stopped, and what it printed
// on the way, into something that its author can act on.
//
// Names, debug information and printed text are all a stranger's. The work on
// them is bounded, and what is damaged is left out, but the results are not yet
// safe to print.
package backtrace

import "github.com/pfx-mod/pfx/internal/wasm"

// A Place is an instruction in a core module.
type Place struct {
	// Func is the function's index, and Offset counts bytes from the module's start.
	Func, Offset uint32
}

// A Call is a function in the source, and the line that it had reached. Any of
// that may be unknown.
type Call struct {
	Name, File string
	Line       int
}

// Resolve returns the calls at each place, innermost first. There is always one,
// and one more for each function that the compiler inlined there.
func Resolve(m *wasm.Module, places []Place) [][]Call {
	addresses := make([]uint64, len(places))
	for i, p := range places {
		addresses[i] = uint64(p.Offset - m.CodeOffset)
	}
	calls := sourceCalls(m, addresses)
	names := m.FuncNames()
	for i, p := range places {
		if len(calls[i]) == 0 {
			calls[i] = []Call{{}}
		}
		if outer := &calls[i][len(calls[i])-1]; outer.Name == "" {
			outer.Name = demangle(names[p.Func])
		}
	}
	return calls
}
