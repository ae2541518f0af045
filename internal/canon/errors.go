package canon

import (
	"errors"
	"fmt"
)

// ErrFuel ends a call that has spent more than its budget at the boundary.
var ErrFuel = errors.New("out of fuel")

// A Violation is a mod's breach of the canonical ABI, such as a string that is
// not UTF-8 or a handle that it does not hold.
type Violation string

func (v Violation) Error() string { return string(v) }

func violationf(format string, args ...any) Violation {
	return Violation(fmt.Sprintf(format, args...))
}

// An Excess is a mod's passing one of the boundary's own limits.
type Excess struct {
	Of   Measure
	Size uint64 // what the mod asked for
}

// A Measure is something that the boundary limits.
type Measure uint8

// The boundary's limits.
const (
	// ValueBytes is the size of the strings and lists that leave a mod at once.
	// They may overlap in its memory, so that alone does not bound them.
	ValueBytes Measure = iota
	// Handles is the number of handles that a mod holds or has given the game.
	Handles
	// Nesting is the number of calls in progress between a mod's components
	// and to its destructors.
	Nesting
)

func (e *Excess) Error() string {
	what := [...]string{"bytes of strings and lists in one value", "handles", "nested calls between its components"}
	return fmt.Sprintf("%d %s", e.Size, what[e.Of])
}

// An ImportError is an error or a panic in one of the game's imports.
type ImportError struct {
	Func  string // such as "my-game:play/game@0.1.0#seed"
	Err   error
	Stack []byte // the goroutine's, after a panic
}

func (e *ImportError) Error() string {
	if e.Stack != nil {
		return fmt.Sprintf("`%s` panicked: %v", e.Func, e.Err)
	}
	return fmt.Sprintf("`%s` failed: %v", e.Func, e.Err)
}

func (e *ImportError) Unwrap() error { return e.Err }

// A Mismatch says why a component does not fit a world.
type Mismatch struct {
	Export bool // whether the fault is in an export, not an import
	Type   bool // whether the name matched, and the type did not
	// Interface is the name that the component gives the interface concerned.
	Interface string
	// Absent is whether the API has no version of that import at all.
	Absent bool
	// Text completes the sentence "The mod …".
	Text string
}

func (m *Mismatch) Error() string { return m.Text }
