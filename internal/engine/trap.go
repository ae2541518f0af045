package engine

import (
	"fmt"
	"strconv"
)

// A Cause says why a call stopped.
type Cause uint8

// The causes of a [Trap].
const (
	Fuel        Cause = iota + 1 // the budget was overspent
	Depth                        // one core module nested more frames than [Limits.Depth]
	Stack                        // the frames added up to more than [Limits.StackBytes], or see [Trap.Size]
	Trapped                      // an instruction trapped; see [Trap.Kind]
	MemoryLimit                  // the memories would have passed [Limits.MemoryBytes]
	TableLimit                   // the tables would have passed [Limits.TableElements]
	HostError                    // the [Host] returned an error; see [Trap.Err]
	NativeStack                  // the engine's own stack ran out, as another's may not
	NativeStart                  // a browser would not make an instance, as another may; see [Trap.Err]
)

// String returns the cause as one word.
func (c Cause) String() string {
	names := [...]string{Fuel: "fuel", Depth: "depth", Stack: "stack", Trapped: "trap", MemoryLimit: "memory", TableLimit: "table", HostError: "error", NativeStack: "platform", NativeStart: "platform"}
	if c == 0 || int(c) >= len(names) {
		return "cause(" + strconv.Itoa(int(c)) + ")"
	}
	return names[c]
}

// A TrapKind says how an instruction trapped. It is the same on every engine.
type TrapKind uint8

// The kinds of trap.
const (
	Unreachable       TrapKind = iota + 1 // as after a panic
	MemoryAccess                          // out of bounds
	TableAccess                           // out of bounds, or a call to a null element
	TypeMismatch                          // of an indirect call
	DivideByZero                          // or a remainder
	IntegerOverflow                       // in a division, or from a float
	InvalidConversion                     // of a NaN to an integer
)

var trapReasons = [...]string{
	0:                 "a trap that the engine did not explain",
	Unreachable:       "unreachable",
	MemoryAccess:      "out of bounds memory access",
	TableAccess:       "out of bounds table access, or a call to a null element",
	TypeMismatch:      "indirect call type mismatch",
	DivideByZero:      "integer divide by zero",
	IntegerOverflow:   "integer overflow",
	InvalidConversion: "invalid conversion to integer",
}

func trapped(kind TrapKind) *Trap {
	return &Trap{Cause: Trapped, Kind: kind, Reason: trapReasons[kind]}
}

// A Trap is a call, or the start of a unit, that did not finish.
type Trap struct {
	Cause Cause
	// Kind says which trap, for [Trapped]. It is 0 for one that no instruction made.
	Kind TrapKind
	// Reason says that in words, which are the same on every engine.
	Reason string
	// Size is the total of bytes or elements that was asked for, for
	// [MemoryLimit] and [TableLimit]. For [Stack], it is the fixed limit on the weight of
	// frames that was passed, or 0 if only [Limits.StackBytes] was.
	Size uint64
	// Err is the host's error, for [HostError], and the browser's, for [NativeStart].
	Err error
	// Unit is that of the innermost frame, for an instruction's trap. It is known even on an
	// engine that gives no offsets, and so no Frames.
	Unit int
	// Frames are the mod's own frames, innermost first. A deep stack is cut short.
	Frames []Frame
}

// A Frame is a place in a module as the mod shipped it.
type Frame struct {
	Unit   int
	Func   uint32 // index of the function, imports included
	Offset uint32 // byte offset from the start of the module
}

func (t *Trap) Error() string {
	var what string
	switch t.Cause {
	case Fuel:
		what = "out of fuel"
	case Depth:
		what = "call depth limit reached"
	case Stack:
		what = "stack limit reached"
	case MemoryLimit:
		what = fmt.Sprintf("memory limit passed: asked for %d bytes", t.Size)
	case TableLimit:
		what = fmt.Sprintf("table limit passed: asked for %d elements", t.Size)
	case NativeStack:
		what = "the engine's own stack ran out"
	case HostError, NativeStart:
		what = t.Err.Error()
	default:
		what = t.Reason
	}
	if len(t.Frames) == 0 {
		return what
	}
	return fmt.Sprintf("%s in function %d at offset %#x", what, t.Frames[0].Func, t.Frames[0].Offset)
}

// Unwrap returns the host's error, if there is one.
func (t *Trap) Unwrap() error { return t.Err }
