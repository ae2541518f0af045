package events

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
)

// game is the raiser of the game's own events.
const game = ""

// maxWeight is the most that a listener may have waiting.
const maxWeight = 16 << 20

// A lane is what one raiser has waiting for one listener, and has drawn on its allowance.
type lane struct {
	to     *Listener
	from   string
	debt   int64
	queue  []waiting
	weight int64
	parked bool // until the next tick
	place  int  // in the bus's ready lanes, from 1, or 0
}

// laneFrom returns the listener's lane for a raiser, which it makes if need be.
func (l *Listener) laneFrom(raiser string) *lane {
	i, found := slices.BinarySearchFunc(l.lanes, raiser, func(n *lane, id string) int { return strings.Compare(n.from, id) })
	if !found {
		l.lanes = slices.Insert(l.lanes, i, &lane{to: l, from: raiser})
	}
	l.activate()
	return l.lanes[i]
}

func (l *Listener) activate() {
	if !l.isActive {
		l.isActive, l.bus.active = true, append(l.bus.active, l)
	}
}

// behind reports whether any of the game's own notifications are waiting for the listener.
func (l *Listener) behind() bool {
	return l.weight > 0 && l.lanes[0].from == game && len(l.lanes[0].queue) > 0
}

// reset empties the lanes and fills the allowance.
func (l *Listener) reset() {
	for _, n := range l.lanes {
		l.bus.ready.remove(n)
	}
	l.lanes, l.weight, l.used = nil, 0, 0
}

// enqueue makes a notification wait. If there is no room, the raiser that has the most
// waiting loses its latest.
func (l *Listener) enqueue(raiser string, w waiting) {
	n := l.laneFrom(raiser)
	n.push(w)
	for l.weight > maxWeight {
		flooding := slices.MaxFunc(l.lanes, func(a, b *lane) int { return cmp.Compare(a.weight, b.weight) })
		lost := flooding.take(len(flooding.queue) - 1)
		l.warn("%s from %s was dropped, since too many events are waiting for %s", lost.event, flooding.from)
	}
}

func (n *lane) push(w waiting) {
	n.queue = append(n.queue, w)
	n.weight += w.weight
	n.to.weight += w.weight
	n.to.bus.ready.add(n)
}

// take removes the first or the last event.
func (n *lane) take(i int) waiting {
	w := n.queue[i]
	n.to.bus.ready.remove(n)
	if n.queue[i] = (waiting{}); i == 0 {
		n.queue = n.queue[1:]
	} else {
		n.queue = n.queue[:i]
	}
	n.weight -= w.weight
	n.to.weight -= w.weight
	n.to.bus.ready.add(n)
	return w
}

// Due reports whether [Bus.Flush] has anything to try.
func (b *Bus) Due() bool { return len(b.ready) > 0 }

// Flush delivers the notifications that are waiting, oldest first, and those that they
// lead to. It leaves any whose listener cannot take them until the next tick.
func (b *Bus) Flush(ctx context.Context) {
	if b.holds > 0 {
		return
	}
	if b.unsorted {
		b.sort() // an update may have changed a priority
	}
	b.holds++
	defer func() { b.holds-- }()
	for len(b.ready) > 0 && ctx.Err() == nil {
		n := b.ready[0]
		l := n.to
		if available := l.available(); !available || !n.allows() {
			if available {
				l.warn("%s from %s has to wait, since %s has used up its fuel for events in this tick", n.queue[0].event, n.from)
			}
			b.ready.park(n)
			continue
		}
		w := n.take(0)
		if export, ok := inner.Of(l.mod).Export(w.name); ok { // a new build may not listen
			n.call(w.inPhase(ctx), export, w.size, func(c *canon.Call) { c.InvokeWith(w.args) })
		}
	}
}

// available reports whether the listener can be called now, and call those that it needs.
func (l *Listener) available() bool {
	m := inner.Of(l.mod)
	return !m.Stopped() && !l.Muted && !m.Busy() && m.HeldFor() == "" && !l.blocked()
}

// call calls the listener on its allowance. A fault is for the set's supervisor to report.
func (n *lane) call(ctx context.Context, export int, bytes int64, invoke func(*canon.Call)) {
	m := inner.Of(n.to.mod)
	if c, err := m.EnterAside(ctx, export, nil, false); err == nil {
		invoke(c)
		fuel, _ := m.LeaveAside(c)
		n.spend(deliveryFuel + bytes + fuel)
	}
}

// Post makes one of the bus's own events wait for the listener alone, as if from the game.
func (l *Listener) Post(ctx context.Context, name string, args canon.Value) {
	if _, listens := inner.Of(l.mod).Export(name); listens {
		l.enqueue(game, waiting{newNote(l.bus.byName[name], args, phaseOf(ctx)), l.bus.serial + 1})
	}
}

// PostForTick is [Listener.Post] from outside a tick. The event waits for the next
// [Bus.Tick], and has the phase in which it is delivered.
func (l *Listener) PostForTick(name string, args canon.Value) {
	if _, listens := inner.Of(l.mod).Export(name); listens {
		l.bus.ready.park(l.laneFrom(l.mod.ID())) // in the game's lane it would hold up the game's events
		l.enqueue(l.mod.ID(), waiting{newNote(l.bus.byName[name], args, anyPhase), l.bus.serial + 1})
	}
}

// Waiting returns the arguments of each event of that name that waits for the listener.
func (l *Listener) Waiting(name string) (args []canon.Value) {
	for _, n := range l.lanes {
		for _, w := range n.queue {
			if w.name == name {
				args = append(args, w.args)
			}
		}
	}
	return args
}

// Ready reports whether the listener can take a call that it asked for itself, such as a timer's.
func (l *Listener) Ready() bool { return l.available() && l.laneFrom(l.mod.ID()).allows() }

// Call makes such a call, and then delivers the notifications that it led to.
func (l *Listener) Call(ctx context.Context, export int, invoke func(*canon.Call)) {
	l.bus.Hold()
	l.laneFrom(l.mod.ID()).call(ctx, export, 0, invoke)
	l.bus.Release(ctx)
}

// lanes is a heap, with the lane whose first event is to be delivered next on top.
type lanes []*lane

func (h lanes) Len() int { return len(h) }

func (h lanes) Less(i, j int) bool {
	a, b := h[i], h[j]
	x, y := a.queue[0], b.queue[0]
	if x.serial != y.serial {
		return x.serial < y.serial
	}
	return cmp.Or(cmp.Compare(b.to.priorities[y.name], a.to.priorities[x.name]), cmp.Compare(a.to.rank, b.to.rank), cmp.Compare(a.from, b.from)) < 0
}

func (h lanes) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *lanes) Push(x any) {
	*h = append(*h, x.(*lane))
	x.(*lane).place = len(*h)
}

func (h *lanes) Pop() any {
	n := (*h)[len(*h)-1]
	*h, n.place = (*h)[:len(*h)-1], 0
	return n
}

// add puts a lane in the heap if it belongs there.
func (h *lanes) add(n *lane) {
	if n.place == 0 && !n.parked && len(n.queue) > 0 {
		heap.Push(h, n)
	}
}

func (h *lanes) remove(n *lane) {
	if n.place != 0 {
		heap.Remove(h, n.place-1)
	}
}

// park takes a lane out of the heap until the next tick.
func (h *lanes) park(n *lane) {
	h.remove(n)
	n.parked = true
}

func (h *lanes) reorder() { heap.Init(h) }
