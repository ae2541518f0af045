package events

import (
	"context"
	"errors"
	"iter"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Turns gives each listener's turn at a batch of the game's events. It returns nil for
// those that a mod raises, which it pays for singly.
func (b *Bus) Turns(ctx context.Context, f *schema.Func, export int) iter.Seq[abi.Turn] {
	if _, raiser := b.raiserIn(ctx); raiser != nil || b.outbox != nil {
		return nil
	}
	return func(yield func(abi.Turn) bool) {
		e := b.named(f, export)
		b.Hold()
		defer b.Release(ctx)
		for _, l := range e.listeners {
			if !yield(&turn{l, e}) {
				return
			}
		}
	}
}

// A turn is one listener's, for the game's own events.
type turn struct {
	*Listener
	event *event
}

// Deliver implements [abi.Turn].
func (t *turn) Deliver(ctx context.Context, b abi.Batch) (n int, failed bool) {
	if !t.hears(origin{}) || t.event.fn.Result == nil && t.behind() || t.blocked() || inner.Of(t.mod).Busy() {
		return 0, false
	}
	n, err := t.mod.InvokeEach(ctx, t.event.export, b)
	_, failed = errors.AsType[*runtime.ModError](err) // a fault is for the set's supervisor to report
	return n, failed && n < b.Len()
}

// Emit implements [abi.Turn].
func (t *turn) Emit(ctx context.Context, _ *schema.Func, _ int) (abi.Delivery, *abi.Call) {
	if !t.hears(origin{}) {
		return nil, nil
	}
	return t.bus.begin(ctx, t.event, []*Listener{t.Listener})
}
