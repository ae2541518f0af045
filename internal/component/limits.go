package component

import "github.com/pfx-mod/pfx/internal/wasm"

// The limits on a component. Past one, the error holds a [wasm.LimitError].
// Those on the shape of a type are the reference validator's, so that what
// other tools make is accepted here.
const (
	// MaxTypeDepth is how deeply a type may nest. A primitive has depth 1.
	MaxTypeDepth = 100
	// MaxTypeSize is how many parts a type may have when written out in full.
	// A component's own type counts too.
	MaxTypeSize  = 999_999
	MaxFields    = 10_000  // or cases, of one type
	MaxParams    = 1_000   // of one function
	MaxArguments = 100_000 // of one instantiation, or inline exports of one instance

	// MaxNesting is how deeply components, their types and their instances may nest.
	MaxNesting = 100
	// MaxModules is how many core modules a component may hold, at all depths.
	MaxModules = 1_000
	// MaxInstances is how many core instances a [Plan] may have, and how many
	// component instances.
	MaxInstances = 10_000
	// MaxBuiltins is how many [Builtin] functions a [Plan] may have.
	MaxBuiltins = 50_000

	// MaxWork bounds the time and memory that validating and linking take
	// together, beyond what is linear in the size of core code. Types and
	// instantiations can multiply, so the size of a component is no such bound.
	// A step stands for a few tens of nanoseconds and of bytes, and a world of
	// 250 functions takes under 100,000.
	MaxWork = 4_000_000
)

// What things cost, in steps of work.
const (
	costEntry  = 3 // adding to a map or to a growing slice
	costObject = 4 // allocating a type or something of its size
)

// nameCost is the cost of hashing, comparing or copying a name.
func nameCost(name string) int { return 1 + len(name)/32 }

// A budget counts the work done on one component, and knows where in the binary
// that work comes from.
type budget struct {
	spent  int
	offset int
}

func (b *budget) spend(steps int) {
	b.spent += steps
	b.limit(b.spent, MaxWork, "steps of work to check and link a component")
}

func (b *budget) limit(n, limit int, what string) {
	if n > limit {
		b.stop(&wasm.LimitError{What: what, Max: uint64(limit)})
	}
}
