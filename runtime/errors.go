package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/text"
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

// explain turns the failure of a call into a ModError. It looks at each error
// itself and never inside one, which may wrap another mod's.
//
//nolint:errorlint // as above
func (m *Mod) explain(err error, used int64) *ModError {
	e := &ModError{ID: m.id, Fuel: uint64(used), blameless: m.servesCaller()}
	if trap, ok := err.(*engine.Trap); ok {
		if m.raised(e, trap) {
			e.fate = fateDisabled
			return e
		}
		m.locate(e, trap)
		if trap.Cause == engine.HostError {
			err = trap.Err
		}
	}
	var during string
	if m.box != nil && m.box.Fuel() < 0 && !isPanic(err) {
		if other, ok := errors.AsType[*ModError](err); ok {
			during = fmt.Sprintf(" in a call to mod `%s` (which %s)", other.ID, text.Cut(other.what, maxMessage))
		}
		err = canon.ErrFuel // whatever else went wrong came after that
	}
	var asked uint64
	switch err := err.(type) {
	case *engine.Trap:
		e.Cause, e.what = explainTrap(err, m.Package().limits)
		e.Trap, asked = trapKinds[err.Kind], err.Size
	case canon.Violation:
		e.Cause, e.Trap, e.what = CauseTrap, TrapABI, "trapped ("+text.Safe(string(err))+")"
	case *canon.Excess:
		e.Cause = map[canon.Measure]Cause{canon.ValueBytes: CauseMemory, canon.Handles: CauseTable, canon.Nesting: CauseDepth}[err.Of]
		e.what, asked = "passed a limit with "+err.Error(), err.Size
	case *canon.ImportError:
		e.Cause, e.Err, e.stack, e.what = CauseError, err.Err, err.Stack, "called an import, and "+retell(err)
		if _, absent := err.Err.(inner.AbsentError); absent {
			e.blameless = true
		}
		if other, ok := err.Err.(*ModError); ok && err.Stack == nil { // whose whole text would end this one early
			e.what = fmt.Sprintf("called an import, and `%s` failed: mod `%s` %s", text.Safe(err.Func), other.ID, text.Cut(other.what, maxMessage))
		}
	case interruption:
		e.Cause, e.Err, e.what = CauseDeadline, err.error, "was interrupted ("+err.Error()+")"
	default:
		switch err {
		case canon.ErrFuel:
			e.Cause, e.what = CauseFuel, "ran out of fuel"+during
		case CauseDisabled:
			e.Cause, e.what = CauseDisabled, "is disabled: the game closed it during the call"
		default:
			e.Cause, e.Err, e.what = CauseError, err, "failed ("+retell(err)+")"
		}
	}
	if e.Cause == CauseMemory || e.Cause == CauseTable {
		e.Asked = asked
	}
	if e.fate = m.fate(e.blameless); e.Cause == CauseFuel {
		e.Fuel = uint64(m.budget)
	}
	return e
}

const (
	fateDisabled = "; it is stopped and disabled for this run"
	fateCallOnly = "; that ends only this call"
	fateUndone   = "; that call was undone"
)

func (m *Mod) fate(blameless bool) string {
	switch r := m.roster.Load(); {
	case m.admit != nil:
		return fateCallOnly
	case r != nil && r.Supervised.Load() && (blameless || r.Restarts.Load()):
		return "; it is stopped"
	}
	return fateDisabled
}

// retell returns the text of one of the game's errors, which may repeat megabytes
// of a mod's.
func retell(err error) string { return text.Safe(text.Cut(err.Error(), maxMessage)) }

func isPanic(err error) bool {
	e, ok := err.(*canon.ImportError) //nolint:errorlint // see explain
	return ok && e.Stack != nil
}

func explainTrap(t *engine.Trap, l Limits) (Cause, string) {
	switch t.Cause {
	case engine.Fuel:
		return CauseFuel, "ran out of fuel"
	case engine.Depth:
		return CauseDepth, fmt.Sprintf("called deeper than its call-depth limit of %d", l.Depth)
	case engine.Stack:
		if t.Size == meter.MaxWeight {
			return CauseStack, fmt.Sprintf("passed the fixed limit of %d MiB on the weight of its frames (a larger stack would not help)", t.Size>>20)
		} else if t.Size > 0 {
			return CauseStack, fmt.Sprintf("passed the fixed limit of %d KiB on the weight of a nested call's frames (a larger stack would not help)", t.Size>>10)
		}
		return CauseStack, fmt.Sprintf("overflowed its stack of %d bytes", l.StackBytes)
	case engine.NativeStack:
		return CausePlatform, "overflowed this platform's own stack within its limits (peers may differ)"
	case engine.NativeStart:
		return CausePlatform, "could not start in this browser, which may have no room for more mods (peers may differ): " + retell(t.Err)
	case engine.MemoryLimit:
		return CauseMemory, fmt.Sprintf("passed its memory limit of %d bytes by asking for %d", l.MemoryBytes, t.Size)
	case engine.TableLimit:
		return CauseTable, fmt.Sprintf("passed its table limit of %d elements by asking for %d", l.TableElements, t.Size)
	}
	return CauseTrap, "trapped (" + t.Reason + ")"
}
