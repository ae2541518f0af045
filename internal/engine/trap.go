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
	Trapped                      // an instruction trapped; see [Trap.Reason]
	MemoryLimit                  // the memories would have passed [Limits.MemoryBytes]
	TableLimit                   // the tables would have passed [Limits.TableElements]
	HostError                    // the [Host] returned an error; see [Trap.Err]
)

// String returns the cause as one word.
func (c Cause) String() string {
	names := [...]string{Fuel: "fuel", Depth: "depth", Stack: "stack", Trapped: "trap", MemoryLimit: "memory", TableLimit: "table", HostError: "error"}
	if c == 0 || int(c) >= len(names) {
		return "cause(" + strconv.Itoa(int(c)) + ")"
	}
	return names[c]
}

// A Trap is a call, or the start of a unit, that did not finish.
type Trap struct {
	Cause Cause
	// Reason says which trap, for [Trapped], in the same words on every engine.
	Reason string
	// Size is the total of bytes or elements that was asked for, for
	// [MemoryLimit] and [TableLimit]. For [Stack], it is the fixed limit on the weight of
	// frames that was passed, or 0 if only [Limits.StackBytes] was.
	Size uint64
	// Err is the host's error, for [HostError].
	Err error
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
	case HostError:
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
