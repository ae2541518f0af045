package live

import (
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
)

// A Kind is what happened in an [Event].
type Kind string

// The kinds of event.
const (
	Started     Kind = "started"      // a module that was not running has joined the set
	Swapped     Kind = "swapped"      // a new build has taken over
	Missing     Kind = "missing"      // its file is not there, so it stays as it was
	Refused     Kind = "refused"      // a build did not load. It stays on its last good one, if that may still run
	Failed      Kind = "failed"       // it stopped: in a call, at its start or in restore
	Removed     Kind = "removed"      // it has left the set: its files have gone, or it is refused
	WatchFailed Kind = "watch-failed" // changes may go unseen
)

// An Event is something that happened to a module.
type Event struct {
	// Tick counts the calls to [Modules.Tick] so far.
	Tick uint64
	// ID is the module's. It is empty for [WatchFailed].
	ID   string
	Kind Kind
	// Swapped says what became of its state, for [Swapped].
	Swapped runtime.Swapped
	// Released is what the old instance gave up, for [Swapped] and [Removed].
	Released Released
	// Err is a [*runtime.Refusal] for [Refused] and a [*runtime.ModError] for
	// [Failed], unless the mistake is the game's. It is the system's for [Missing]
	// and [WatchFailed].
	Err error

	noun string // "module" or "mod"
	path string // that is missing
}

// Level returns how much the event matters.
func (e Event) Level() slog.Level {
	switch e.Kind {
	case Refused, Failed, WatchFailed:
		return slog.LevelError
	case Missing:
		return slog.LevelWarn
	case Swapped:
		if e.Swapped.Outcome != runtime.Kept {
			return slog.LevelWarn
		}
	}
	return slog.LevelInfo
}

// String returns the event's notice: one line, which is safe to print.
func (e Event) String() string {
	what := fmt.Sprintf("%s %s", e.noun, text.Quote(e.ID))
	switch e.Kind {
	case Swapped:
		return fmt.Sprintf("%s swapped at tick %d and %s; that released %s", what, e.Tick, e.Swapped, e.Released)
	case Missing:
		return fmt.Sprintf("%s is missing at tick %d: there is no %s", what, e.Tick, text.Safe(filepath.ToSlash(e.path)))
	case Refused:
		return fmt.Sprintf("%s was refused at tick %d: it %s", what, e.Tick, reconcile.Reason(e.Err))
	case Failed:
		return fmt.Sprintf("%s failed at tick %d: it %s", what, e.Tick, reconcile.Reason(e.Err))
	case Removed:
		return fmt.Sprintf("%s was removed at tick %d; that released %s", what, e.Tick, e.Released)
	case WatchFailed:
		return fmt.Sprintf("changes may go unseen from tick %d: %s", e.Tick, text.Safe(e.Err.Error()))
	}
	return fmt.Sprintf("%s %s at tick %d", what, e.Kind, e.Tick)
}
