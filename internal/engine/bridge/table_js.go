package bridge

import (
	"sync"
	"syscall/js"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The hub's table has every function that Go calls. Only the few callers import it: V8 keeps
// a copy for each instance that does, and never frees one.

// A run is some neighbouring slots of the table.
type run struct{ first, length uint32 }

var table = struct {
	sync.Mutex // a goroutine can be put aside whenever it allocates
	used       uint32
	// free has the first slot of each free run, by its length.
	free map[uint32][]uint32
}{used: fixedSlots, free: map[uint32][]uint32{}}

// install puts functions in the table.
func install(functions ...js.Value) run {
	table.Lock()
	defer table.Unlock()
	slots, r := hub.Get("table"), run{table.used, uint32(len(functions))}
	if free := table.free[r.length]; len(free) > 0 {
		r.first, table.free[r.length] = free[len(free)-1], free[:len(free)-1]
	} else if table.used += r.length; int(table.used) > slots.Length() {
		slots.Call("grow", table.used)
	}
	for i, f := range functions {
		slots.Call("set", int(r.first)+i, f)
	}
	return r
}

func (r run) free() {
	table.Lock()
	defer table.Unlock()
	must(cross(clearSlot, r.first, 0, 0, r.length))
	table.free[r.length] = append(table.free[r.length], r.first)
}

var (
	// callers has the slot of the [callerModule] for each type.
	callers                             sync.Map
	getterSlot, setterSlot, scannerSlot uint32
)

// callerOf panics with what JavaScript throws.
func callerOf(t wasm.FuncType) uint32 {
	slot, ok := callers.Load(t.String())
	if !ok {
		slot = install(instantiateGlue(callerModule(t)).Get("caller")).first
		callers.Store(t.String(), slot)
	}
	return slot.(uint32)
}
