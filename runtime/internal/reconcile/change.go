package reconcile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// A Kind is what happened in a [Change].
type Kind string

// The kinds, which package live describes.
const (
	Started     Kind = "started"
	Swapped     Kind = "swapped"
	Refused     Kind = "refused"
	Failed      Kind = "failed"
	Removed     Kind = "removed"
	WatchFailed Kind = "watch-failed"
)

// A Change is something that happened to a mod as a plan was applied.
type Change struct {
	Kind     Kind
	ID       string
	Swapped  runtime.Swapped
	Released Released
	Err      error
}

// Released is live.Released, which describes it.
type Released struct {
	MemoryBytes int64
	Resources   int
	Timers      int
}

// Reason completes the sentence "The mod …" for a refusal or a stop, in one line that is
// safe to print. It does not say what became of the mod.
func Reason(err error) string {
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		return refusal.Reason
	}
	stop, ok := errors.AsType[*runtime.ModError](err)
	if !ok {
		return text.Safe(fmt.Sprint("failed: ", err))
	}
	reason := stop.Reason()
	if stop.Cause == runtime.CauseScript { // whose message is the reason again, and a traceback
		if at := stop.At; at != nil && !strings.Contains(reason, fmt.Sprintf("%s:%d:", at.File, at.Line)) {
			reason += " in " + at.String()
		}
		return text.Safe(reason)
	}
	if stop.At != nil {
		reason += " in " + stop.At.String()
	}
	if message, _, _ := strings.Cut(stop.Message, "\n\ngoroutine "); message != "" { // Go's trace does not fit a line
		reason += " (" + strings.Join(strings.Fields(message), " ") + ")"
	}
	return text.Safe(reason)
}
