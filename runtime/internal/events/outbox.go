package events

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// An outbox keeps the events that are raised while mods run on several goroutines.
type outbox struct {
	bus *Bus

	mu    sync.Mutex
	items []*outgoing
}

// An outgoing is an event in an outbox. It is its own [abi.Delivery].
type outgoing struct {
	*event
	call *canon.Call
	origin
	// ctx and rank are those of the game's call, and of its mod, that led to the event.
	ctx  context.Context
	rank int
}

// Fork lets mods raise events on several goroutines at once. join then delivers the
// notifications, in the order of the mods whose calls led to them. Filters are cancelled.
func (b *Bus) Fork() (join func()) {
	if b.unsorted {
		b.sort()
	}
	o := &outbox{bus: b}
	b.outbox = o
	b.holds++
	return func() {
		b.outbox = nil
		b.holds--
		slices.SortStableFunc(o.items, func(x, y *outgoing) int { return cmp.Compare(x.rank, y.rank) })
		for _, item := range o.items {
			listeners := slices.DeleteFunc(slices.Clone(item.listeners), func(l *Listener) bool { return !l.hears(item.origin) })
			switch {
			case len(listeners) == 0:
			case item.call == nil:
				listeners[0].warn("%s from %s was cancelled before it reached %s, since a filter cannot run during parallel.Call", item.event, item.account)
			default:
				b.enqueue(item.event, item.call, item.origin, listeners, b.serial)
			}
		}
		if len(o.items) > 0 {
			b.Flush(o.items[0].ctx)
		}
	}
}

func (o *outbox) emit(ctx context.Context, e *event) (abi.Delivery, *abi.Call) {
	raiser := raiserIn(ctx)
	item := &outgoing{event: e, origin: originOf(raiser), ctx: ctx, rank: -1}
	if raiser != nil {
		if !pays(raiser, e) {
			return item, nil
		}
		outermost := inner.Of(raiser).Outermost()
		if l := o.bus.listeners[outermost.ID()]; l != nil {
			item.ctx, item.rank = inner.Of(outermost).Context(), l.rank
		}
	}
	if e.fn.Result == nil {
		item.call = canon.Collect(e.fn, e.params)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.items = append(o.items, item)
	return item, item.call
}

func (*outgoing) Next() *abi.Call                 { return nil }
func (*outgoing) Filtered(bool) (*abi.Call, bool) { return nil, false }
func (*outgoing) Cancelled() bool                 { return true }
