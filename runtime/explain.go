package runtime

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/text"
)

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
