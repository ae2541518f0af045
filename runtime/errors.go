package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// The errors of a call that was not made. They leave the mod running, as does the
// error of a context that had ended before the call. After one of these, or after
// [CauseDisabled], the game still owns any resource that it meant to pass.
var (
	// ErrAbsent is for an export that the mod was allowed to leave out, and did.
	ErrAbsent = errors.New("it does not have that export")
	// ErrBusy is for a mod that is in a call already, on this goroutine or
	// another, and for a call from an import that would nest too deeply.
	ErrBusy = errors.New("it is busy")
	// ErrHeld is for a mod that needs another, which has stopped. It keeps its
	// state, and goes on when that one runs again.
	ErrHeld = errors.New("it is held")
)

// A Cause is why a mod stopped. It is an error too, so that
// errors.Is(err, runtime.CauseFuel) works.
type Cause string

// The causes.
const (
	CauseFuel     Cause = "fuel"     // it overspent its budget
	CauseDepth    Cause = "depth"    // it called deeper than Limits.Depth
	CauseStack    Cause = "stack"    // its frames passed Limits.StackBytes
	CauseTrap     Cause = "trap"     // it trapped, or broke the canonical ABI
	CauseMemory   Cause = "memory"   // it passed Limits.MemoryBytes
	CauseTable    Cause = "table"    // it passed Limits.TableElements or Limits.Handles
	CauseError    Cause = "error"    // an import failed or panicked, or the game passed a bad value
	CauseDeadline Cause = "deadline" // it passed Limits.Deadline, or ran on after its context had ended
	CausePlatform Cause = "platform" // a browser ran out of stack, or of room for it, within its limits, so peers may differ
	CauseScript   Cause = "script"   // its script did not catch an error, which may end only that call
	CauseDisabled Cause = "disabled" // it had stopped before, or was closed
)

func (c Cause) Error() string { return string(c) }

// A ModError says why a mod stopped. With [CauseScript] it may be only a call that
// failed, and [Mod.Stopped] says which.
//
// [errors.Is] looks inside an import's error. So if an import passes on the error of a call
// to another mod, this one matches that call's cause, [ErrBusy] or [ErrAbsent] too. The
// Cause field speaks of one mod only.
type ModError struct {
	ID    string
	Cause Cause
	// Trap is the kind of trap, for [CauseTrap].
	Trap TrapKind
	// Asked is the total that would have passed the limit: bytes for [CauseMemory], and
	// elements or handles for [CauseTable].
	Asked uint64
	// Fuel is what the call had used: its whole budget for [CauseFuel], and else
	// the count at the last call or return.
	Fuel uint64
	// At is where the mod was, or nil if it was not in its own code.
	At *Frame
	// Backtrace is At and the calls that led there.
	Backtrace Backtrace
	// Message is what the mod printed as it panicked, if anything, or a script's traceback.
	Message string
	// Err is the error that an import returned or panicked with, or the
	// context's. [errors.Is] and [errors.As] see it.
	Err error

	what  string // completes the sentence "The mod …"
	stack []byte // of a panic in an import
	fate  string // what has become of the mod, as the end of that sentence
	// blameless is set if it failed as a dependency of its caller, or for want of one of its own.
	blameless bool
	// earlierFuel is what the calls before it in a batch used.
	earlierFuel uint64
}

func (e *ModError) Error() string {
	var s strings.Builder
	fmt.Fprintf(&s, "mod `%s` %s", e.ID, e.what)
	if e.what == "" {
		fmt.Fprintf(&s, "failed (%s)", e.Cause)
	}
	if e.Cause == CauseDisabled {
		return s.String()
	}
	if e.Cause == CauseError {
		s.WriteByte(',') // or the import's own words would run into ours
	}
	fmt.Fprintf(&s, " after %d fuel", e.Fuel)
	if e.At != nil && e.At.Offset == 0 { // in a script
		fmt.Fprintf(&s, " in %s", e.At)
	} else if e.At != nil {
		fmt.Fprintf(&s, " in function %d at offset %#x", e.At.Func, e.At.Offset)
	}
	s.WriteString(cmp.Or(e.fate, fateDisabled))
	if e.Message != "" {
		fmt.Fprintf(&s, "\n%s", e.Message)
	}
	if e.stack != nil {
		fmt.Fprintf(&s, "\n%s", e.stack)
	}
	return s.String()
}

// Reason completes the sentence "The mod …", and leaves out what became of it.
func (e *ModError) Reason() string { return e.what }

// Is reports whether target is the error's [Cause] or its [TrapKind].
func (e *ModError) Is(target error) bool {
	return target == e.Cause || e.Trap != "" && target == e.Trap
}

// Unwrap returns Err.
func (e *ModError) Unwrap() error { return e.Err }

// disabled returns the error for a call to a mod that has stopped or is about to.
func (m *Mod) disabled() *ModError {
	e := m.closedError()
	if m.state.Load() == stopped {
		if why := m.err.Load(); why.Cause != CauseDisabled {
			e.what = "is disabled: earlier in this run it " + why.what
		}
	}
	return e
}

func (m *Mod) closedError() *ModError {
	return &ModError{ID: m.id, Cause: CauseDisabled, what: "is disabled: the game closed it"}
}

const (
	fateDisabled = "; it is stopped and disabled for this run"
	fateCallOnly = "; that ends only this call"
	fateUndone   = "; that call was undone"
)

// cannot says that something cannot be done to the mod, unless err is nil.
func (m *Mod) cannot(done string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mod `%s` cannot be %s: %w", m.id, done, err)
}
