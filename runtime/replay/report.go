package replay

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A Report says how a replay went.
type Report struct {
	// Calls counts the calls that were made, and Fuel what they and the start used.
	Calls int
	Fuel  uint64
	// Rebuilt is set if the mod is not the package that was recorded. Fuel and the
	// place of a fault are then not compared.
	Rebuilt bool
	// CutOff is set if the recording ends in the middle of a call or of a line.
	CutOff bool
	// Part is the one that was replayed, from 1, of the recording's Parts. Both are 0
	// if it is all of one build.
	Part, Parts int

	// Restarts has each failure after which the mod was started again.
	Restarts []*runtime.ModError
	// Errors has each uncaught error of a script that ended one call, as it did when recorded.
	Errors []*runtime.ModError
	// Fault is the failure that the mod ended in, or nil.
	Fault *runtime.ModError
	// Interrupted is the recorded error, if the mod ended in a stop that does not repeat:
	// a deadline, its being closed, the game's passing a bad value, or a stack limit under
	// an older version's rules.
	Interrupted string
	// Difference is where the replay left the recording, or nil if it never did.
	Difference *Difference
}

// Fixed reports whether the mod did all that was recorded up to its fault, and
// then finished that call. Imports that it called past the fault gave zeros.
func (r *Report) Fixed() bool { return r.Difference.pastFault() && r.Fault == nil }

// String sums the report up, but for the Fault's own text.
func (r *Report) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "calls replayed: %d; fuel: %d", r.Calls, r.Fuel)
	if len(r.Restarts) > 0 {
		fmt.Fprintf(&s, "; restarts after a fault: %d", len(r.Restarts))
	}
	if len(r.Errors) > 0 {
		fmt.Fprintf(&s, "; errors that ended one call: %d", len(r.Errors))
	}
	if r.Parts > 1 {
		fmt.Fprintf(&s, "\nthis is part %d of %d in the recording, which has one for each build that ran", r.Part, r.Parts)
	}
	if r.Rebuilt {
		s.WriteString("\nthe mod is not the package that was recorded, so its fuel is not compared")
	}
	switch {
	case r.Difference != nil:
		fmt.Fprintf(&s, "\n%s", r.Difference)
	case r.Fault != nil && r.CutOff:
		s.WriteString("\nthe mod does all that was recorded, up to where the recording is cut off, and ends in a fault")
	case r.Fault != nil:
		s.WriteString("\nthe mod ends in the fault that was recorded")
	case r.Interrupted != "":
		fmt.Fprintf(&s, "\nthe mod does all that was recorded, up to a stop that was not its own doing: %s", r.Interrupted)
	case r.CutOff:
		s.WriteString("\nthe mod does all that was recorded, up to where the recording is cut off")
	default:
		s.WriteString("\nthe mod does all that was recorded")
	}
	return s.String()
}

// A Difference is the first thing that a mod did otherwise than was recorded.
type Difference struct {
	// Call counts from 1, and is 0 for the start. Tick counts from the recording's beginning.
	Call int
	Tick uint64
	// Func is the call, with its arguments.
	Func string
	// Recorded and Replayed each complete the sentence "The mod …".
	Recorded, Replayed string

	atFault bool
}

// pastFault reports whether there is a difference, and the recording has a fault there.
func (d *Difference) pastFault() bool { return d != nil && d.atFault }

func (d *Difference) String() string {
	what := "the start"
	if d.Call > 0 {
		what = fmt.Sprintf("call %d, %s in tick %d,", d.Call, d.Func, d.Tick)
	}
	return fmt.Sprintf("%s differs:\n  recorded: %s\n  replayed: %s", what, d.Recorded, d.Replayed)
}

func showCall(name string, args abi.Value) string {
	var shown []string
	for _, arg := range args.Items() {
		shown = append(shown, show(arg))
	}
	return fmt.Sprintf("`%s(%s)`", brief(name), brief(strings.Join(shown, ", ")))
}

func show(v abi.Value) string {
	if t := v.Type(); t.Kind() == schema.KindOwn || t.Kind() == schema.KindBorrow {
		return fmt.Sprintf("%s#%d", t.Resource().Name, v.Handle().ID())
	}
	return wave.Format(v)
}

func showReturn(result abi.Value, fuel uint64) string {
	if result.Type() == nil {
		return fmt.Sprintf("returned after %d fuel", fuel)
	}
	return fmt.Sprintf("returned %s after %d fuel", brief(show(result)), fuel)
}

func showStop(cause runtime.Cause, fuel uint64, at tape.Place) string {
	s := fmt.Sprintf("stopped (%s) after %d fuel", brief(string(cause)), fuel)
	if at != (tape.Place{}) {
		s += fmt.Sprintf(" in function %d at offset %#x", at.Func, at.Offset)
	}
	return s
}
