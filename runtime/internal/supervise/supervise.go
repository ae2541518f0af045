// Package supervise counts the faults of a set's mods, and restarts them. It is the
// fault policy of both package faults and the manager.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// A Policy restarts a mod unless it has had Faults faults within Window ticks.
type Policy struct {
	Faults int
	Window uint64
}

// An Action is what was done about a fault.
type Action string

// The actions, which package faults describes.
const (
	Restarted     Action = "restarted"
	RestartFailed Action = "restart-failed"
	Waiting       Action = "waiting"
	Disabled      Action = "disabled"
)

// An Event is a fault, and what was done about it.
type Event struct {
	Err    *runtime.ModError
	Action Action
	Faults int
	Tick   uint64
}

// Outcome completes the sentence "The mod failed; …".
func (e Event) Outcome() string {
	const disabled = "it is disabled for this run"
	switch {
	case e.Action == Restarted:
		return "it has been restarted"
	case e.Action == RestartFailed:
		return "it could not be restarted"
	case e.Action == Waiting:
		return "it will restart when the mods that it needs are running"
	case e.Faults > 1:
		return fmt.Sprintf("after %d faults %s", e.Faults, disabled)
	}
	return disabled
}

// A Record is what is known of a mod that has failed.
type Record struct {
	Build   runtime.Fingerprint // another build starts with a clean record
	Last    *runtime.ModError   // the latest fault that has been counted
	Faults  []uint64            // their ticks, within the window
	Waiting bool                // whether it is to restart once its dependencies run
}

// A Supervisor applies a policy to a set. Like the set, it is for one goroutine at a time.
type Supervisor struct {
	Policy
	mods runtime.Mods
	// Restart starts a stopped mod again.
	Restart func(context.Context, *runtime.Mod) error

	Ticks   uint64
	Records map[string]*Record // by id
	seen    uint64             // the set's count of changes, plus 1, when there was last nothing to do
}

// New returns a supervisor, which from now on is the one to report the set's faults.
func New(mods runtime.Mods, policy Policy) *Supervisor {
	inner.Of(mods).Supervised.Store(true)
	inner.Of(mods).Restarts.Store(policy.Faults > 1)
	return &Supervisor{
		Policy: policy, mods: mods, Records: map[string]*Record{},
		Restart: func(ctx context.Context, m *runtime.Mod) error { return m.Swap(ctx, m.Package()) },
	}
}

// Clone returns a supervisor that knows of the faults so far, and then goes its own way.
func (s *Supervisor) Clone() *Supervisor {
	clone := *s
	clone.Records, clone.seen = map[string]*Record{}, 0
	for id, r := range s.Records {
		clone.Records[id] = &Record{r.Build, r.Last, slices.Clone(r.Faults), r.Waiting}
	}
	return &clone
}

// SetRecord replaces what is known of a mod. Nil forgets it.
func (s *Supervisor) SetRecord(id string, r *Record) {
	if s.Records[id], s.seen = r, 0; r == nil {
		delete(s.Records, id)
	}
}

// Disable keeps a mod that has stopped from being restarted. The caller reports its fault.
func (s *Supervisor) Disable(m *runtime.Mod) {
	fault, _ := inner.Of(m).Fault()
	s.SetRecord(m.ID(), &Record{Build: m.Package().Fingerprint(), Last: fault})
}

// Tick deals with the mods that have failed since it was last called, in the set's
// order. If ctx has ended it only counts the tick.
func (s *Supervisor) Tick(ctx context.Context) []Event {
	s.Ticks++
	return s.Review(ctx)
}

// Due reports whether any mod has started or stopped since the last review.
func (s *Supervisor) Due() bool { return inner.Of(s.mods).Changes()+1 != s.seen }

// Review is [Supervisor.Tick] within a tick.
func (s *Supervisor) Review(ctx context.Context) (events []Event) {
	set := inner.Of(s.mods)
	changes := set.Changes() + 1
	if changes == s.seen || ctx.Err() != nil {
		return nil
	}
	maps.DeleteFunc(s.Records, func(id string, _ *Record) bool { return set.Find(id) == nil })
	for i := range set.Len() {
		if event, ok := s.review(ctx, set.At(i)); ok {
			events = append(events, event)
		}
	}
	if ctx.Err() == nil {
		s.seen = changes
	}
	return events
}

// review returns what it did about a mod, if that is news.
func (s *Supervisor) review(ctx context.Context, m *runtime.Mod) (_ Event, news bool) {
	fault, blameless := inner.Of(m).Fault()
	r := s.Records[m.ID()]
	if fault == nil || r != nil && r.Last == fault && !r.Waiting {
		return Event{}, false
	}
	if build := m.Package().Fingerprint(); r == nil || r.Build != build {
		r = &Record{Build: build}
		s.Records[m.ID()] = r
	}
	if news = r.Last != fault; news {
		inner.Of(m).MarkReported(fault)
		r.Last, r.Waiting = fault, s.count(r, m, fault, blameless)
	}
	event := Event{Err: fault, Action: Disabled, Faults: len(r.Faults), Tick: s.Ticks}
	switch {
	case !r.Waiting:
	case inner.Of(m).HeldFor() != "" || ctx.Err() != nil:
		event.Action = Waiting
	default:
		r.Waiting, event.Action, news = false, s.restart(ctx, m), true
	}
	return event, news
}

// count puts a fault on record, and reports whether the mod is to restart.
func (s *Supervisor) count(r *Record, m *runtime.Mod, fault *runtime.ModError, blameless bool) bool {
	r.Faults = slices.DeleteFunc(r.Faults, func(tick uint64) bool { return s.Window > 0 && s.Ticks-tick >= s.Window })
	late := errors.Is(fault, runtime.CauseDeadline) // its own deadline, or that of a mod that it called
	if blameless || late && errors.Is(fault, context.Canceled) {
		return len(r.Faults) < s.Faults
	}
	r.Faults = append(r.Faults, s.Ticks)
	// A mod that has held up the game once, to its deadline or with the fuel for a start, does
	// not get to do so nine times more.
	call, start := inner.Of(m).Budgets()
	stalled := late || start > call && fault.Cause == runtime.CauseFuel && fault.Fuel > call
	// Nor is a script restarted for its errors, since only the tenth of those stops it.
	return !stalled && fault.Cause != runtime.CauseScript && len(r.Faults) < s.Faults
}

func (s *Supervisor) restart(ctx context.Context, m *runtime.Mod) Action {
	switch again, failed := errors.AsType[*runtime.ModError](s.Restart(ctx, m)); {
	case m.Err() == nil:
		return Restarted
	case failed && again.Cause != runtime.CauseDisabled:
		return RestartFailed
	}
	return Disabled
}
