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
//
// Passing a deadline disables a mod at once. A restart that fails is one more fault, and a
// call that the game cancelled is none. A restart runs the mod's start functions and its
// @start export, on a full budget. Without a manager, the mod loses its own state. Swapping in
// another build clears its record. A set's SyncKey does not cover the policy.
package faults

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/supervise"
)

// A Policy says what becomes of a mod that fails. Under the zero Policy it stays
// stopped for the run.
//
// When a dependency fails under a caller, the fault counts against that caller alone.
// So with Faults set to 1, only such dependencies are restarted.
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
	// Waiting means that it will be restarted, with another event, once the mods that
	// it needs are running.
	Waiting Action = "waiting"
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
	outcome := supervise.Event{Action: supervise.Action(e.Action), Faults: e.Faults}.Outcome()
	return fmt.Sprintf("mod `%s` %s; %s", e.Err.ID, e.Err.Reason(), outcome)
}

// A Supervisor applies a policy to a set. Like the set, it is for one goroutine at
// a time.
type Supervisor[M runtime.Member] struct{ inner *supervise.Supervisor }

// Supervise returns a supervisor for whatever mods are in the set, now or later. It
// takes over the reporting of their faults from package live.
func Supervise[M runtime.Member](mods *runtime.Set[M], policy Policy) *Supervisor[M] {
	return &Supervisor[M]{supervise.New(mods, supervise.Policy(policy))}
}

// Clone returns a supervisor of the same set, which knows of the faults so far and
// then goes its own way. A game that rewinds its mods keeps one with each snapshot,
// and carries on from a clone of that, so that no fault is counted twice or missed.
func (s *Supervisor[M]) Clone() *Supervisor[M] { return &Supervisor[M]{s.inner.Clone()} }

// Tick deals with the mods that have failed since it was last called, and returns
// an event for each, in the set's order. Call it once in each tick, outside any call
// to a mod. Start functions run with ctx, and if that has ended it only counts the tick.
func (s *Supervisor[M]) Tick(ctx context.Context) (events []Event) {
	for _, e := range s.inner.Tick(ctx) {
		events = append(events, Event{Err: e.Err, Action: Action(e.Action), Faults: e.Faults, Tick: e.Tick})
	}
	return events
}
