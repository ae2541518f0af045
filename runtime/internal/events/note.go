package events

import (
	"context"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// leastWeight is what the smallest notification counts as, in a queue.
const leastWeight = 1 << 10

// anyPhase is the phase of a note that was raised in none of the game's. No phase has that name.
const anyPhase = "*"

// A note is a copy of a notification, which all the listeners that it waits for share.
type note struct {
	*event
	args  canon.Value
	text  string // the arguments in WAVE, once [note.wave] has been asked
	phase string // in which it was raised
	// size is what the arguments cost a listener's allowance, and weight its queue. They
	// depend on the values alone, so that they are the same after a rollback.
	size, weight int64
}

func newNote(e *event, args canon.Value, phase string) *note {
	size := int64(layout.Of(e.params).Size()) + args.Weight()
	return &note{event: e, args: args, phase: phase, size: size, weight: max(size, leastWeight)}
}

// wave returns the arguments in WAVE, or "" for a nil note.
func (n *note) wave() string {
	if n == nil {
		return ""
	}
	if n.text == "" {
		n.text = wave.Format(abi.Value(n.args))
	}
	return n.text
}

// A waiting is a note in a lane.
type waiting struct {
	*note
	serial uint64
}

func phaseOf(ctx context.Context) string {
	if phase, ok := ctx.Value(inner.PhaseKey{}).(*string); ok {
		return *phase
	}
	return ""
}

// inPhase returns ctx in the phase that the note was raised in. In a later one its listener
// could be stopped by a @phase check, for no more than having had to wait.
func (n *note) inPhase(ctx context.Context) context.Context {
	if phaseOf(ctx) == n.phase || n.phase == anyPhase {
		return ctx
	}
	return checks.WithPhase(ctx, n.phase)
}
