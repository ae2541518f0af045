// Package faults tells a game which of its mods have failed, and restarts them if
// the game wants that.
//
//	supervisor := faults.Supervise(mods, faults.Restart())
//
//	mods.Tick()
//	for _, event := range supervisor.Tick(ctx) {
//		log.Print(event)
//	}
//
// Under any policy the call that failed yields no result, and the runtime has
// already released what the mod held. Time is counted in ticks, so lockstep peers
// that share a policy restart and disable the same mods together.
package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/runtime"
)

// A Policy says what becomes of a mod that fails. Under the zero Policy it stays
// stopped for the run.
type Policy struct {
	// A mod is restarted unless this is its Faults-th fault within Window ticks. A
	// Window of 0 is the whole run.
	Faults int
	Window uint64
}

// Restart returns the policy that disables a mod at its tenth fault in 3,600 ticks,
// which is a minute at 60 a second.
func Restart() Policy { return Policy{Faults: 10, Window: 3600} }

// An Action is what was done about a fault.
type Action string

// The actions.
const (
	// Restarted means that the mod runs again, from its start and with the same
	// state on the game's side.
	Restarted Action = "restarted"
	// RestartFailed means that it failed again as it started. The next tick reports
	// that as a fault of its own.
	RestartFailed Action = "restart-failed"
	// Disabled means that it stays stopped, unless the game itself swaps it.
	Disabled Action = "disabled"
)

// An Event is a fault, and what was done about it.
type Event struct {
	// Err is the fault. Its ID names the mod.
	Err    *runtime.ModError
	Action Action
	// Faults counts the mod's faults within the window, this one too.
	Faults int
	// Tick counts the calls to [Supervisor.Tick], from 1.
	Tick uint64
}

// String returns one line for the player, which is safe to print.
func (e Event) String() string {
	outcome := "it is disabled for this run"
	switch {
	case e.Action == Restarted:
		outcome = "it has been restarted"
	case e.Action == RestartFailed:
		outcome = "it could not be restarted"
	case e.Faults > 1:
		outcome = fmt.Sprintf("after %d faults %s", e.Faults, outcome)
	}
	return fmt.Sprintf("mod `%s` %s; %s", e.Err.ID, e.Err.Reason(), outcome)
}

// A Mod is a [*runtime.Mod], or anything that embeds one.
type Mod interface {
	runtime.Member
	Err() error
	Package() *runtime.Package
	Swap(context.Context, *runtime.Package) error
}

// A Supervisor applies a policy to a set. Like the set, it is for one goroutine at
// a time.
type Supervisor[M Mod] struct {
	mods    *runtime.Set[M]
	policy  Policy
	tick    uint64
	records map[string]*record // by id, of the mods that have failed
}

type record struct {
	build  runtime.Fingerprint // another build starts with a clean record
	last   *runtime.ModError   // the latest that has been dealt with
	faults []uint64            // their ticks, within the window
}

// Supervise returns a supervisor for whatever mods are in the set, now or later.
func Supervise[M Mod](mods *runtime.Set[M], policy Policy) *Supervisor[M] {
	return &Supervisor[M]{mods: mods, policy: policy, records: map[string]*record{}}
}

// Clone returns a supervisor of the same set, which knows of the faults so far and
// then goes its own way. A game that rewinds its mods keeps one with each snapshot,
// and carries on from a clone of that, so that no fault is counted twice or missed.
func (s *Supervisor[M]) Clone() *Supervisor[M] {
	clone := Supervise(s.mods, s.policy)
	clone.tick = s.tick
	for id, r := range s.records {
		clone.records[id] = &record{r.build, r.last, slices.Clone(r.faults)}
	}
	return clone
}

// Tick deals with the mods that have failed since it was last called, and returns
// an event for each, in the set's order. Call it once in each tick, outside any call
// to a mod. Start functions run with ctx, and if that has ended it does nothing.
func (s *Supervisor[M]) Tick(ctx context.Context) (events []Event) {
	if s.tick++; ctx.Err() != nil {
		return nil
	}
	maps.DeleteFunc(s.records, func(id string, _ *record) bool {
		_, present := s.mods.Get(id)
		return !present
	})
	for m := range s.mods.All() {
		fault, ok := errors.AsType[*runtime.ModError](m.Err())
		if !ok || fault.Cause == runtime.CauseDisabled {
			continue // it is running, or the game closed it
		}
		r := s.records[fault.ID]
		if r != nil && r.last == fault {
			continue
		}
		if build := m.Package().Fingerprint(); r == nil || r.build != build {
			r = &record{build: build}
			s.records[fault.ID] = r
		}
		events = append(events, s.handle(ctx, m, r, fault))
	}
	return events
}

func (s *Supervisor[M]) handle(ctx context.Context, m M, r *record, fault *runtime.ModError) Event {
	r.last = fault
	r.faults = slices.DeleteFunc(r.faults, func(tick uint64) bool { return s.policy.Window > 0 && s.tick-tick >= s.policy.Window })
	// A call that the game cancelled is no fault of the mod's.
	cancelled := fault.Cause == runtime.CauseDeadline && errors.Is(fault.Err, context.Canceled)
	if !cancelled {
		r.faults = append(r.faults, s.tick)
	}
	event := Event{Err: fault, Action: Disabled, Faults: len(r.faults), Tick: s.tick}
	// A mod that has held up the game once does not get to do so nine times more.
	if late := fault.Cause == runtime.CauseDeadline && !cancelled; late || s.policy.Faults <= max(len(r.faults), 1) {
		return event
	}
	switch again, failed := errors.AsType[*runtime.ModError](m.Swap(ctx, m.Package())); {
	case m.Err() == nil:
		event.Action = Restarted
	case failed && again.Cause != runtime.CauseDisabled:
		event.Action = RestartFailed
	}
	return event
}
