package events

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// An outbox keeps the events that are raised while mods run on several goroutines.
type outbox struct {
	bus *Bus

	mu    sync.Mutex
	items []*outgoing
	// weights has how much each raiser has raised of each event. What no queue could hold is not kept.
	weights map[stream]int64
}

// A stream is the events of one kind from one raiser.
type stream struct {
	*event
	origin
}

// An outgoing is an event in an outbox. For a notification it is the [abi.Delivery] too.
type outgoing struct {
	undelivered
	stream
	outbox *outbox
	call   *canon.Call // that collects the arguments
	note   *note
	// ctx and rank are those of the game's call, and of its mod, that led to the event.
	ctx  context.Context
	rank int
	// missed is a listener that a filter was cancelled for.
	missed *Listener
}

// Fork lets mods raise events on several goroutines at once. join then delivers the
// notifications, in the order of the mods whose calls led to them. Filters are cancelled.
//
// Only its context can then say who raised an event. Those whose contexts do not say come
// first, sorted by what they hold, so that their order does not depend on the scheduler.
func (b *Bus) Fork() (join func()) {
	if b.unsorted {
		b.sort()
	}
	o := &outbox{bus: b, weights: map[stream]int64{}}
	b.outbox = o
	b.holds++
	b.calls.KeepHints(false)
	return func() {
		b.calls.KeepHints(true)
		b.outbox = nil
		b.holds--
		slices.SortStableFunc(o.items, compareOutgoing)
		for _, item := range o.items {
			listeners := slices.DeleteFunc(slices.Clone(item.listeners), func(l *Listener) bool { return !l.hears(item.origin) })
			if item.missed != nil {
				item.missed.warn("%s from %s was cancelled before it reached %s, since a filter cannot run during parallel.Call", item.event, item.account)
			} else if len(listeners) > 0 {
				if item.rank == unranked {
					listeners[0].warn("%s from %s may reach %s out of order, since it was emitted during parallel.Call without an import's context", item.event, game)
				}
				b.enqueue(item.event, item.note, item.origin, listeners, b.serial)
			}
		}
		if len(o.items) > 0 {
			b.Flush(o.items[0].ctx)
		}
	}
}

// unranked is the rank of an event whose raiser is not known.
const unranked = -1

func compareOutgoing(x, y *outgoing) int {
	if x.rank != unranked || y.rank != unranked {
		return cmp.Compare(x.rank, y.rank)
	}
	return cmp.Or(cmp.Compare(x.export, y.export), cmp.Compare(x.note.wave(), y.note.wave()))
}

func (o *outbox) emit(ctx context.Context, e *event, raiser *runtime.Mod) (abi.Delivery, *abi.Call) {
	item := &outgoing{stream: stream{e, originOf(raiser)}, outbox: o, ctx: ctx, rank: unranked}
	if raiser != nil {
		outermost := inner.Of(raiser).Outermost()
		if l := o.bus.listeners[outermost.ID()]; l != nil {
			item.ctx, item.rank = inner.Of(outermost).Context(), l.rank
		}
	}
	if e.fn.Result == nil {
		item.call = canon.Collect(e.fn, e.params)
		return item, item.call
	}
	// Whether another mod has stopped by now is a race, so even a stopped one counts.
	i := slices.IndexFunc(e.listeners, func(l *Listener) bool { return !item.local && !l.isRaising(raiser) })
	if i < 0 {
		return nil, nil
	}
	item.missed = e.listeners[i]
	o.keep(item, maxWeight) // one or two are enough for the warning
	return undelivered{}, nil
}

// Next implements [abi.Delivery].
func (item *outgoing) Next() *abi.Call {
	weight := int64(leastWeight)
	if item.note, item.call = noteOf(item.ctx, item.event, item.call), nil; item.note != nil {
		weight = min(item.note.weight, maxWeight)
	}
	item.outbox.keep(item, weight)
	return nil
}

// keep adds an item, unless its stream has overfilled a queue. The one that did so is kept, to be dropped with a warning.
func (o *outbox) keep(item *outgoing, weight int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.weights[item.stream] <= maxWeight {
		o.weights[item.stream] += weight
		o.items = append(o.items, item)
	}
}
