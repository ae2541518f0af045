package events

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// maxNesting is how many events may be on their way at once, each raised by a listener to the last.
const maxNesting = 8

// A delivery is an event on its way: see [abi.Delivery].
type delivery struct {
	bus *Bus
	*event
	ctx    context.Context
	raiser *runtime.Mod // nil for the game
	from   origin
	rest   []*Listener // those that have yet to have their turn
	serial uint64      // the bus's, when the event was raised

	// current is the listener that call is to. If it is nil, call only copies the arguments:
	// a notification's so that they can wait, and a filter's so that they can be weighed.
	current   *Listener
	call      *canon.Call
	late      []*Listener // those for which a notification is to wait
	plain     bool        // whether call is on the listener's own fuel
	cancelled bool
	// weight is the size of a filter's arguments, if they came from a mod and may be large.
	weight int64
}

// Emit implements [abi.Emitter]. A nil Bus finds the right one from ctx.
func (b *Bus) Emit(ctx context.Context, f *schema.Func, export int) (abi.Delivery, *abi.Call) {
	if b == nil || uint(export) >= uint(len(b.events)) || b.events[export].fn != f || b.unsorted {
		return b.emitSlow(ctx, f, export)
	}
	e := &b.events[export]
	if len(e.listeners) == 0 {
		return nil, nil
	}
	if s := e.sole; s != nil && b.holds == 0 && s.listener.weight == 0 && !s.listener.Muted && s.listener.probe.IsGameContext(ctx) {
		if c, err := s.mod.Enter(ctx, export); err == nil {
			b.holds, s.call = 1, c
			return s, c
		}
	}
	return b.begin(ctx, e, e.listeners)
}

func (b *Bus) emitSlow(ctx context.Context, f *schema.Func, export int) (abi.Delivery, *abi.Call) {
	if b == nil {
		return abi.EmitterOf(ctx).Emit(ctx, f, export)
	}
	b.named(f, export)
	return b.Emit(ctx, f, export)
}

// named returns the event that generated code names, with its listeners up to date.
func (b *Bus) named(f *schema.Func, export int) *event {
	if uint(export) >= uint(len(b.events)) || b.events[export].fn != f {
		panic(fmt.Sprintf("pfx: the event `%s` is from other bindings than the host was made with", f.Name))
	}
	if b.unsorted {
		b.sort()
	}
	return &b.events[export]
}

// begin is the slow path of [Bus.Emit], for some of the event's listeners.
func (b *Bus) begin(ctx context.Context, e *event, listeners []*Listener) (abi.Delivery, *abi.Call) {
	var raiser *runtime.Mod
	if b.outbox != nil || !listeners[0].probe.IsGameContext(ctx) {
		if ctx, raiser = b.raiserIn(ctx); raiser != nil && (!pays(raiser, e) || b.muted(raiser)) {
			return undelivered{}, nil
		}
	}
	if b.outbox != nil {
		return b.outbox.emit(ctx, e, raiser)
	}
	if b.nesting == len(b.stack) {
		b.stack = append(b.stack, &delivery{bus: b})
	}
	d := b.stack[b.nesting]
	b.nesting++
	b.holds++
	d.event, d.ctx, d.rest, d.serial, d.cancelled, d.weight = e, ctx, listeners, b.serial, false, 0
	d.raiser, d.from = raiser, originOf(raiser)
	if raiser != nil && e.fn.Result != nil && layout.Of(e.params).Contains(layout.Pointers) {
		return d, d.collect()
	}
	return d, d.advance()
}

// undelivered is the [abi.Delivery] of an event that is cancelled before it reaches anyone.
type undelivered struct{}

func (undelivered) Next() *abi.Call                 { return nil }
func (undelivered) Filtered(bool) (*abi.Call, bool) { return nil, false }
func (undelivered) Cancelled() bool                 { return true }

// collect returns a call that reaches no mod, and only copies the arguments.
func (d *delivery) collect() *canon.Call {
	d.current, d.call, d.plain = nil, canon.Collect(d.fn, d.params), false
	return d.call
}

// raiserIn returns the mod whose import is emitting with ctx, or nil, and the context for the
// listeners. That is the import's own, whichever it has passed.
func (b *Bus) raiserIn(ctx context.Context) (context.Context, *runtime.Mod) {
	if m := runtime.Caller(ctx); m != nil && inner.Of(m).Busy() {
		return ctx, m
	}
	if own := b.calls.ImportContext(); own != nil {
		return own, runtime.Caller(own)
	}
	return ctx, nil
}

// pays charges a mod for raising an event, and reports whether that may go ahead.
func pays(raiser *runtime.Mod, e *event) bool {
	// Local listeners are free, since peers do not all have them.
	return raiser.Charge(uint64(raiseFuel*e.shared)) == nil && !inner.Of(raiser).Traceless()
}

func (b *Bus) muted(m *runtime.Mod) bool {
	l := b.listeners[m.ID()]
	return l != nil && l.Muted
}

// An origin is who raised an event. The zero origin is the game.
type origin struct {
	// account is the id of the mod whose share it comes out of: the raiser, or the mod
	// that is calling it, so that no caller can use up a library's.
	account string
	local   bool
}

func originOf(raiser *runtime.Mod) origin {
	if raiser == nil {
		return origin{}
	}
	local := inner.Of(raiser).Local()
	for inner.Of(raiser).CalledBy() != nil {
		raiser = inner.Of(raiser).CalledBy()
	}
	return origin{raiser.ID(), local}
}

// hears reports whether the listener takes events of that origin. A local mod's reach only local mods.
func (l *Listener) hears(from origin) bool {
	return !l.mod.Stopped() && !l.Muted && (l.local || !from.local)
}

// advance begins the call to the next listener, or else ends the delivery.
func (d *delivery) advance() *canon.Call {
	for len(d.rest) > 0 {
		l := d.rest[0]
		if d.rest = d.rest[1:]; !l.hears(d.from) {
			continue
		}
		var c *canon.Call
		var err error
		if d.raiser == nil && (d.fn.Result != nil || !l.behind()) && !l.blocked() && (d.weight == 0 || l.takes(d.weight)) {
			if c, err = l.mod.Enter(d.ctx, d.export); err == nil {
				d.current, d.call, d.plain = l, c, true
				return c
			}
		}
		if d.fn.Result == nil {
			d.late = append(d.late, l)
		} else if c, over := d.enterFilter(l, err); c != nil || over {
			return c
		}
	}
	if len(d.late) > 0 {
		return d.collect()
	}
	return d.end()
}

// enterFilter begins a filter's call to a listener by the slow path. It returns no call if
// the listener is passed over, or if the delivery is over. refused is the error,
// if any, of trying it on its own fuel.
func (d *delivery) enterFilter(l *Listener, refused error) (_ *canon.Call, over bool) {
	m, from := inner.Of(l.mod), d.from.account
	var trouble string
	switch {
	case m.HeldFor() != "" || errors.Is(refused, runtime.ErrAbsent) || l.isRaising(d.raiser):
		return nil, false
	case d.raiser == nil && d.ctx.Err() != nil:
		return d.cancel(), true
	case m.Busy():
		trouble = "%s from %s was cancelled, since %s was in a call and could not filter it"
	case d.bus.raised() > maxNesting:
		trouble = "%s from %s was cancelled before it reached %s, since events nest too deeply"
	case !l.takes(d.weight):
		trouble = "%s from %s was cancelled, since it had become too large for %s"
	case !l.laneFrom(from).allows():
		trouble = "%s from %s was cancelled, since %s has used up its fuel for events in this tick"
	}
	if trouble != "" {
		l.warn(trouble, d.event, from)
		return d.cancel(), true
	}
	c, err := m.EnterAside(d.ctx, d.export, d.raiser, l.blocked())
	if errors.Is(err, runtime.ErrBusy) {
		l.warn("%s from %s was cancelled, since %s needs a mod that was in a call", d.event, from)
		return d.cancel(), true
	} else if err != nil {
		return nil, false
	}
	d.current, d.call, d.plain = l, c, false
	return c, false
}

// raised counts the events on their way that mods raised. The game's own may not be on the stack.
func (b *Bus) raised() (n int) {
	for _, d := range b.stack[:b.nesting] {
		if d.raiser != nil {
			n++
		}
	}
	return n
}

// isRaising reports whether the listener is the raiser, or one of the mods that called that one.
func (l *Listener) isRaising(raiser *runtime.Mod) bool {
	for caller := raiser; caller != nil; caller = inner.Of(caller).CalledBy() {
		if caller == l.mod {
			return true
		}
	}
	return false
}

// Next implements [abi.Delivery].
func (d *delivery) Next() *abi.Call {
	if d.current == nil {
		d.bus.enqueue(d.event, noteOf(d.ctx, d.event, d.call), d.from, d.late, d.serial)
		if d.raiser != nil && inner.Of(d.raiser).Outermost().Stopped() {
			// The game is dropping what a stopped mod held, and no end of a call is sure to follow.
			for _, l := range d.late {
				d.bus.ready.park(l.laneFrom(d.from.account))
			}
		}
		d.late = d.late[:0]
		return d.end()
	}
	_ = d.current.mod.Leave(d.call) // a fault is for the set's supervisor to report
	return d.advance()
}

// bulkyBytes is the size past which a filter's answer is weighed before the next listener gets it.
const bulkyBytes = 1 << 10

// takes reports whether the listener has room for arguments of that weight. A mod could
// otherwise stop it with more than it can allocate.
func (l *Listener) takes(weight int64) bool { return weight <= inner.Of(l.mod).Room() }

// Filtered implements [abi.Delivery].
func (d *delivery) Filtered(some bool) (next *abi.Call, replace bool) {
	if d.current == nil {
		args, _ := d.call.Args() // what cannot cross fails at the first listener
		d.weight = args.Weight()
		return d.advance(), false
	}
	var err error
	bulky := len(d.rest) > 0 && d.call.Lifted() > bulkyBytes
	if l, m := d.current, inner.Of(d.current.mod); d.plain {
		err = m.Leave(d.call)
	} else {
		var fuel int64
		fuel, err = m.LeaveAside(d.call)
		from := d.from.account
		if l.laneFrom(from).spend(deliveryFuel + fuel); errors.Is(err, runtime.ErrBusy) {
			l.warn("%s from %s was cancelled, since to filter it %s called a mod that was in a call", d.event, from)
			return d.cancel(), false
		}
	}
	if err == nil && !some {
		return d.cancel(), false
	}
	if err == nil && bulky {
		return d.collect(), true
	}
	return d.advance(), err == nil
}

// Cancelled implements [abi.Delivery].
func (d *delivery) Cancelled() bool { return d.cancelled }

func (d *delivery) cancel() *canon.Call {
	d.cancelled = true
	return d.end()
}

// end ends the delivery, and returns nil. The notifications that are waiting are delivered
// now, or if a mod raised this one, once the outermost call has returned.
func (d *delivery) end() *canon.Call {
	b := d.bus
	if b.holds--; len(b.ready) > 0 && b.holds == 0 {
		if d.raiser == nil {
			b.Flush(d.ctx)
		} else {
			inner.Of(inner.Of(d.raiser).Outermost()).Afterwards(b.flush)
		}
	}
	b.nesting-- // only now, so that nothing reuses d before its Cancelled is read
	return nil
}

// noteOf returns the notification whose arguments c has collected, or nil if they cannot cross.
func noteOf(ctx context.Context, e *event, c *canon.Call) *note {
	args, err := c.Args()
	if err != nil {
		return nil
	}
	return newNote(e, args, phaseOf(ctx))
}

// enqueue makes the result of [noteOf] wait for some listeners. before is the bus's serial when it was raised.
func (b *Bus) enqueue(e *event, n *note, from origin, listeners []*Listener, before uint64) {
	if n == nil {
		listeners[0].warn("%s from %s was dropped before it reached %s, since the game passed a value that cannot cross", e, from.account)
		return
	}
	// The serial is part of a snapshot, so only an event from one shared mod to another takes
	// the next, which is even. Any other gets the odd number after the last.
	w := waiting{n, before + 1}
	if from.account != game && !from.local && slices.ContainsFunc(listeners, func(l *Listener) bool { return !l.local }) {
		b.serial += 2
		w.serial = b.serial
	}
	for _, l := range listeners {
		if from.account == game || l.takes(n.size) {
			l.enqueue(from.account, w)
		} else {
			l.warn("%s from %s was dropped, since it is too large for %s", e, from.account)
		}
	}
}
