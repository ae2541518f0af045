package manager

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A Kind is what a [Notice] tells of.
type Kind string

// The kinds of notice.
const (
	NoticeStarted   Kind = "started"   // a mod has joined
	NoticeSwapped   Kind = "swapped"   // a new build has taken over
	NoticeRemoved   Kind = "removed"   // a mod has left: it is off, gone or refused
	NoticeRefused   Kind = "refused"   // a build does not load. The last good one stays, if it may
	NoticeFailed    Kind = "failed"    // a script's error ended one call, and the mod goes on
	NoticeRestarted Kind = "restarted" // a mod failed, and runs again
	NoticeStopped   Kind = "stopped"   // a mod failed, and does not run
	NoticeAsked     Kind = "asked"     // a mod wants Permissions: see [Manager.Grant]
	NoticeLogged    Kind = "logged"    // a mod logged a line, which is the Text
	NoticeWarning   Kind = "warning"   // something was lost, put off or set aside
)

// A Notice is something that has happened to the mods.
type Notice struct {
	// Tick counts the calls to [Manager.Step], and is 0 for what [Open] did. Loading a
	// saved game or a snapshot sets the count to what it was then.
	Tick uint64
	Kind Kind
	// ID is the mod that it is about, if any. For an event that was cancelled, dropped or
	// put off, that is the listener, and Raiser is the mod that raised it.
	ID, Raiser string
	// Text is one line that is safe to print.
	Text string
	// Err is the [*runtime.Refusal] or the [*runtime.ModError], if there is one.
	Err error
	// At is where in the mod's code that was, if it is known. For a script it has the file and the line.
	At          *runtime.Frame
	Permissions []sandbox.Permission
	// Released is what the old instance gave up, for [NoticeSwapped] and [NoticeRemoved].
	Released live.Released
}

// String returns one line that is safe to print.
func (n Notice) String() string {
	if n.Kind == NoticeLogged {
		return "mod `" + n.ID + "` says: " + n.Text
	}
	return n.Text
}

// Level returns how much the notice matters.
func (n Notice) Level() slog.Level {
	switch n.Kind {
	case NoticeRefused, NoticeFailed, NoticeRestarted, NoticeStopped:
		return slog.LevelError
	case NoticeAsked, NoticeWarning:
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

func (c *core) notify(n Notice) {
	n.Tick = c.supervisor.Ticks
	if stop, ok := errors.AsType[*runtime.ModError](n.Err); ok {
		n.At = stop.At
	} else if refusal, ok := errors.AsType[*runtime.Refusal](n.Err); ok {
		n.At = refusal.At
	}
	c.notices = append(c.notices, n)
}

// tell gives a notice whose text completes the sentence "The mod …".
func (c *core) tell(kind Kind, id string, err error, format string, args ...any) {
	c.notify(Notice{Kind: kind, ID: id, Err: err, Text: "mod " + text.Quote(id) + " " + fmt.Sprintf(format, args...)})
}

func (c *core) warn(err error) {
	c.notify(Notice{Kind: NoticeWarning, Err: err, Text: text.Safe(err.Error())})
}

func (c *core) warnOfEvent(listener, raiser, trouble string) {
	c.notify(Notice{Kind: NoticeWarning, ID: listener, Raiser: raiser, Text: "the event " + trouble})
}

// takeLog gives a notice for each line that a mod has logged, and each error that it has outlived.
func (c *core) takeLog(m *member) {
	for _, line := range m.mod.TakeLog() {
		c.notify(Notice{Kind: NoticeLogged, ID: m.mod.ID(), Text: line})
	}
	for _, err := range inner.Of(m.mod).TakeErrors() {
		m.fault = reconcile.Reason(err)
		c.tell(NoticeFailed, err.ID, err, "%s; that ends only that call", m.fault)
	}
}

// Report implements [reconcile.Runner].
func (r runner) Report(change reconcile.Change) {
	if m := r.members[change.ID]; m != nil {
		defer r.takeLog(m)
		if change.Kind == reconcile.Started || change.Kind == reconcile.Swapped {
			defer r.warnOfScript(m)
		}
	}
	switch id := change.ID; change.Kind {
	case reconcile.Started:
		r.tell(NoticeStarted, id, nil, "%s started", r.members[id].mod.Package().Manifest().Version)
	case reconcile.Swapped:
		m, outcome := r.members[id], change.Swapped.String()
		if m.fault = ""; m.wentBack {
			outcome = "went back to its last good state"
		}
		r.tellReleased(NoticeSwapped, change, "was swapped and "+outcome)
	case reconcile.Removed:
		what := "was removed"
		if l := r.applied.Load().byID[id]; l != nil && l.off {
			what = "was turned off"
		}
		if r.tellReleased(NoticeRemoved, change, what); change.Err != nil {
			r.warn(change.Err)
		}
	case reconcile.Failed:
		r.tell(NoticeStopped, id, change.Err, "could not start: it %s", reconcile.Reason(change.Err))
	case reconcile.Refused:
		n := Notice{Kind: NoticeRefused, ID: id, Err: change.Err, Text: change.Err.Error()}
		if n.Permissions = ungranted(change.Err); n.Permissions != nil {
			n.Kind = NoticeAsked
		}
		r.notify(n)
	case reconcile.WatchFailed:
		r.warn(fmt.Errorf("changes to the mods may go unseen: %w", change.Err))
	}
}

// tellReleased gives the notice of a change that ended an instance.
func (c *core) tellReleased(kind Kind, change reconcile.Change, what string) {
	released := live.Released(change.Released)
	if released != (live.Released{}) {
		what += "; that released " + released.String()
	}
	c.tell(kind, change.ID, nil, "%s", what)
	c.notices[len(c.notices)-1].Released = released
}

// warnOfScript gives a notice for each likely slip in a mod's script, if it has one.
func (c *core) warnOfScript(m *member) {
	if script := inner.Of(m.mod).Script(); script != nil {
		for _, warning := range script.Warnings {
			c.tell(NoticeWarning, m.mod.ID(), nil, "%s", warning)
		}
	}
}

// ungranted returns the permissions for want of which a mod was refused.
func ungranted(err error) []sandbox.Permission {
	if denial, ok := errors.AsType[*sandbox.Denial](err); ok && errors.Is(err, sandbox.RefusedUngranted) {
		return denial.Missing
	}
	return nil
}

// takeRequests gives a notice for each permission that a running mod has asked for.
func (c *core) takeRequests() {
	for _, p := range c.policy.TakeRequests() {
		c.tell(NoticeAsked, p.Mod, nil, "asks for the permission `%s`", p.Name)
		c.notices[len(c.notices)-1].Permissions = []sandbox.Permission{p}
	}
}
