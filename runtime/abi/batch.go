package abi

import (
	"context"
	"iter"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// This file is for generated code, whose …Each functions supply the codecs. lower writes
// all the arguments of one element's call, and lift reads its result.

type (
	// A Batch is the arguments of many calls to one export, and room for their results.
	Batch = canon.Batch

	// A Turn is one listener's part in a batch of events.
	Turn interface {
		// Emitter raises one event, for this listener alone.
		Emitter
		// Deliver calls the listener for as many elements as can go in a batch, and
		// returns how many succeeded. The next has either failed, or needs Emit.
		Deliver(ctx context.Context, b Batch) (n int, failed bool)
	}
)

// turns gives each listener's turn at a batch of events. If the emitter has none to
// give, there is one turn for all, in which the events go singly.
func turns(ctx context.Context, mods Emitter, f *schema.Func, export int) iter.Seq[Turn] {
	type batcher interface {
		Turns(context.Context, *schema.Func, int) iter.Seq[Turn]
	}
	if mods == nil {
		mods = EmitterOf(ctx)
	} else if b, ok := mods.(batcher); ok {
		if seq := b.Turns(ctx, f, export); seq != nil {
			return seq
		}
	}
	return slices.Values([]Turn{singly{mods}})
}

type singly struct{ Emitter }

func (singly) Deliver(context.Context, Batch) (int, bool) { return 0, false }

// CallEach calls an export that has no result, and returns how many calls succeeded.
func CallEach[T any](ctx context.Context, m Callee, export int, args []T, lower func(*Call, T)) (int, error) {
	return m.InvokeEach(ctx, export, canon.BatchOf[T, Unit](args, lower, nil, nil))
}

// MapEach calls an export that has a result, and returns those of the calls that succeeded.
func MapEach[T, R any](ctx context.Context, m Callee, export int, args []T, lower func(*Call, T), lift func(*Call) R) ([]R, error) {
	results := make([]R, len(args))
	n, err := m.InvokeEach(ctx, export, canon.BatchOf(args, lower, results, lift))
	return results[:n:n], err
}

// NotifyEach raises a notification for each of args.
func NotifyEach[T any](ctx context.Context, mods Emitter, f *schema.Func, export int, args []T, lower func(*Call, T)) {
	for turn := range turns(ctx, mods, f, export) {
		for i := 0; i < len(args); i++ {
			n, failed := turn.Deliver(ctx, canon.BatchOf[T, Unit](args[i:], lower, nil, nil))
			if i += n; failed || i == len(args) {
				continue
			}
			for d, c := turn.Emit(ctx, f, export); c != nil; c = d.Next() {
				lower(c, args[i])
				c.Invoke()
			}
		}
	}
}

// FilterEach passes each of args through a filter. One that is cancelled comes back as zero, and not ok.
func FilterEach[T any](ctx context.Context, mods Emitter, f *schema.Func, export int, args []T, lower func(*Call, T), lift func(*Call) Option[T]) (_ []T, ok []bool) {
	// live has the values that have not been cancelled, and ok their places.
	live, ok := slices.Clone(args), slices.Repeat([]bool{true}, len(args))
	var answers []Option[T]
	for turn := range turns(ctx, mods, f, export) {
		answers = slices.Grow(answers[:0], len(live))[:len(live)]
		for i := 0; i < len(live); i++ {
			n, failed := turn.Deliver(ctx, canon.BatchOf(live[i:], lower, answers[i:], lift))
			if i += n; failed {
				answers[i] = Some(live[i])
			} else if i < len(live) {
				answers[i] = filterOne(ctx, turn, f, export, live[i], lower, lift)
			}
		}
		live = keepSome(live[:0], answers, ok)
	}
	return spread(live, ok), ok
}

func filterOne[T any](ctx context.Context, turn Turn, f *schema.Func, export int, value T, lower func(*Call, T), lift func(*Call) Option[T]) Option[T] {
	d, c := turn.Emit(ctx, f, export)
	for c != nil {
		lower(c, value)
		c.Invoke()
		answer, some := lift(c).Get()
		var replace bool
		if c, replace = d.Filtered(some); replace {
			value = answer
		}
	}
	if d != nil && d.Cancelled() {
		return None[T]()
	}
	return Some(value)
}

// keepSome appends the answers that are some to live, and clears the places of the others in ok.
func keepSome[T any](live []T, answers []Option[T], ok []bool) []T {
	for place := range ok {
		if !ok[place] {
			continue
		}
		var value T
		if value, ok[place] = answers[0].Get(); ok[place] {
			live = append(live, value)
		}
		answers = answers[1:]
	}
	return live
}

// spread moves each of live, which has room for all, to its place in ok.
func spread[T any](live []T, ok []bool) []T {
	all, n := live[:len(ok)], len(live)
	for place := len(ok) - 1; place >= n; place-- {
		var value T
		if ok[place] {
			n--
			value = all[n]
		}
		all[place] = value
	}
	return all
}
