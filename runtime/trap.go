package runtime

import "github.com/pfx-mod/pfx/internal/engine"

// A TrapKind is how a mod trapped, and is the same on every engine. It is an error too,
// so that errors.Is(err, runtime.TrapDivideByZero) works.
type TrapKind string

// The kinds of trap.
const (
	TrapUnreachable       TrapKind = "unreachable"        // as after a panic
	TrapMemoryAccess      TrapKind = "memory-access"      // out of bounds
	TrapTableAccess       TrapKind = "table-access"       // out of bounds, or a call to a null element
	TrapTypeMismatch      TrapKind = "type-mismatch"      // of an indirect call
	TrapDivideByZero      TrapKind = "divide-by-zero"     // or a remainder
	TrapIntegerOverflow   TrapKind = "integer-overflow"   // in a division, or from a float
	TrapInvalidConversion TrapKind = "invalid-conversion" // of a NaN to an integer
	TrapABI               TrapKind = "abi"                // it broke the canonical ABI, as with a bad string or handle
)

func (k TrapKind) Error() string { return string(k) }

var trapKinds = map[engine.TrapKind]TrapKind{
	engine.Unreachable:       TrapUnreachable,
	engine.MemoryAccess:      TrapMemoryAccess,
	engine.TableAccess:       TrapTableAccess,
	engine.TypeMismatch:      TrapTypeMismatch,
	engine.DivideByZero:      TrapDivideByZero,
	engine.IntegerOverflow:   TrapIntegerOverflow,
	engine.InvalidConversion: TrapInvalidConversion,
}
