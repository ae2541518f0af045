package engine

import (
	"context"

	"github.com/pfx-mod/pfx/internal/meter"
)

// These interfaces are all that the package asks of a WebAssembly engine. They take any
// valid module, metered or not. Fuel, limits and the meaning of a stop are all above them.

// A linker compiles modules that may import from each other, and owns their code.
type linker interface {
	// compile may use that many goroutines. The name is the one in a [fault]'s frames.
	compile(ctx context.Context, name string, binary []byte, workers int) (module, error)
	// supply makes the functions of [meter.HostModule], once, before any module is instantiated.
	supply(ctx context.Context, services []meter.Service) error
	// diagnose describes the error that a [function] of s has just returned.
	diagnose(s *Sandbox, err error) fault
	// close is called once, after the instances are closed.
	close()
}

// A module is compiled code. It has no start function.
type module interface {
	// instantiate makes an instance. memory becomes the one that the module defines and
	// exports, if any; only Go may grow it. imports gives the instance for a module's name,
	// or nil for the linker's services. A memory may come from another linker of the same kind.
	instantiate(memory *Memory, imports func(module string) instance) (instance, error)
}

// An instance gives its exports by name. Finding one is slow.
type instance interface {
	function(name string) function
	global(name string) global
	// growMemory makes the memory that it defines size bytes long, which its type allows.
	growMemory(size uint64) error
	// close leaves the memory to [Memory.free].
	close()
}

// A function is a handle on an export, and is not re-entrant. Its method is named as
// wazero's is, so that no wrapper stands in a call's way.
type function interface {
	// CallWithStack takes a slot for each parameter, and leaves one for each result.
	// ctx is a [*callContext], which the services are given.
	CallWithStack(ctx context.Context, stack []uint64) error
}

// A global is a mutable one that holds a number.
type global interface {
	Get() uint64
	Set(bits uint64)
	// Type returns its [wasm.ValType].
	Type() byte
}

// A goFunction is a service. It unwinds wasm by a panic: see [Sandbox.stop].
type goFunction interface {
	Call(ctx context.Context, stack []uint64)
}

// A fault is what an engine can tell of a call that did not finish.
type fault struct {
	// panicked is [errStop], or whatever else Go panicked with. It is nil if wasm trapped.
	panicked error
	// overflow is set if the engine's own stack ran out.
	overflow bool
	// kind is the engine's own account of a trap, or 0.
	kind TrapKind
	// frames are innermost first, and end at the call from Go.
	frames []codeFrame
}

// A codeFrame is a place in a module that a [linker] compiled.
type codeFrame struct {
	module string
	// at counts from the start of the code section. Where the engine does not say, it is 0,
	// and function counts those that the module defines.
	function, at uint32
}
