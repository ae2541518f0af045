// Package events carries a game's events to the mods that listen.
//
// An event that the game raises is a plain call to each listener, on that mod's own fuel.
// One that a mod raises, by way of an import, must neither enter a mod twice nor let one
// mod harm another:
//
//   - A notification is copied into a lane, which holds what one raiser has waiting for one
//     listener. Lanes are drained, oldest event first, when the outermost call returns.
//   - A filter is delivered at once, or else cancelled.
//   - Either runs on a full budget, and what it used comes out of the listener's allowance.
//     See allowance.go.
package events

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Bus has the listeners of one set. Like the set, it is for one goroutine at a time,
// except between [Bus.Fork] and its join.
type Bus struct {
	calls   calls
	events  []event // by export number
	byName  map[string]*event
	exports []*schema.Interface // the API's

	listeners map[string]*Listener
	unsorted  bool // whether the events' lists of listeners are out of date

	ready   lanes                 // those that may have something to deliver now
	active  []*Listener           // those that have lanes, or have used some allowance
	serial  uint64                // orders what is waiting
	holds   int                   // while there are any, nothing that waits is delivered
	stack   []*delivery           // reused, by how deep they nest
	nesting int                   // how many of those are in use
	outbox  *outbox               // between Fork and its join
	flush   func(context.Context) // Flush, as a value that is made only once

	warnings warnings
}

// calls is what a set can tell of its calls in progress, for an import that has emitted
// with another context than its own.
type calls interface {
	KeepHints(on bool)
	ImportContext() context.Context
}

// An event is an export that mods listen with.
type event struct {
	name   string
	fn     *schema.Func // nil for an export that is no event
	params *schema.Type
	export int
	stored []*schema.Interface // has fn as it is read from a saved game, once one has been

	listeners []*Listener
	shared    int   // how many of them are not local
	sole      *sole // or nil
}

// Is reports whether an export is an event.
func Is(f *schema.Func) bool { return annotation.Has(f.Meta, "event") }

// New returns a bus for a set, and its API's events. own are the manager's, such as on-setting, which
// [Listener.Post] raises. warn is told of events that are cancelled, dropped or put off.
func New(mods runtime.Mods, api runtime.API, own []*schema.Func, warn func(listener, raiser, text string)) *Bus {
	b := &Bus{calls: inner.Of(mods), exports: api.Exports, byName: map[string]*event{}, listeners: map[string]*Listener{}, warnings: warnings{tell: warn, told: map[warning]bool{}}}
	b.flush = b.Flush
	b.calls.KeepHints(true)
	for _, i := range api.Exports {
		for _, f := range i.Funcs {
			e := event{name: i.Qualify(f.Name), export: len(b.events)}
			if Is(f) {
				e.fn, e.params = f, f.ParamsType()
			}
			b.events = append(b.events, e)
		}
	}
	for _, f := range own {
		b.byName[f.Name] = &event{name: f.Name, fn: f, params: f.ParamsType()}
	}
	for i := range b.events {
		if e := &b.events[i]; e.fn != nil {
			b.byName[e.name] = e
		}
	}
	return b
}

// A Listener is a mod as the bus sees it, whether or not it listens to anything.
type Listener struct {
	bus *Bus
	mod *runtime.Mod
	// probe is inner.Of(mod), which is a call that the fast path can do without.
	probe interface{ IsGameContext(context.Context) bool }
	// rank is its place in the order of mods.
	rank       int
	priorities Priorities
	local      bool
	linked     bool // whether it calls other mods
	// Muted is set while it is neither to hear events nor to raise them, as when a saved game is loading.
	Muted bool

	allowance
	lanes  []*lane // by raiser
	weight int64   // of all that waits in them
}

// Add makes a listener of a mod, which may still be starting.
func (b *Bus) Add(m *runtime.Mod) *Listener {
	l := &Listener{bus: b, mod: m, probe: *inner.Of(m)}
	b.listeners[m.ID()] = l
	l.Refresh()
	return l
}

// Refresh reads the priorities and limits of the mod's package, which may be new.
func (l *Listener) Refresh() {
	pkg := l.mod.Package()
	l.priorities, _ = prioritiesKey.Get(pkg)
	l.local, l.linked = pkg.Manifest().Local, len(inner.Of(pkg).Calls) > 0
	l.setPolicy(pkg.Limits().Fuel)
	l.bus.unsorted = true
}

// SetRank gives the listener its place in the order of mods.
func (l *Listener) SetRank(rank int) {
	if l.rank != rank {
		l.rank, l.bus.unsorted = rank, true
	}
}

// Remove takes the listener off the bus, with all that waits for it.
func (l *Listener) Remove() {
	l.reset()
	delete(l.bus.listeners, l.mod.ID())
	l.bus.unsorted = true
}

// sort lists the listeners of each event: the highest priority first, and then in the mods' order.
func (b *Bus) sort() {
	all := slices.SortedFunc(maps.Values(b.listeners), func(x, y *Listener) int {
		return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(x.mod.ID(), y.mod.ID()))
	})
	for i := range b.events {
		e := &b.events[i]
		e.listeners, e.shared = nil, 0 // a delivery may be reading the old list
		for _, l := range all {
			if e.fn != nil && l.mod.Has(e.export) {
				if e.listeners = append(e.listeners, l); !l.local {
					e.shared++
				}
			}
		}
		slices.SortStableFunc(e.listeners, func(x, y *Listener) int { return cmp.Compare(y.priorities[e.name], x.priorities[e.name]) })
		e.sole = soleOf(e.listeners)
	}
	b.ready.reorder()
	b.unsorted = false
}

// Hold keeps notifications waiting until the matching [Bus.Release].
func (b *Bus) Hold() { b.holds++ }

// Release ends a [Bus.Hold], and delivers what has been waiting if it was the last.
func (b *Bus) Release(ctx context.Context) {
	if b.holds--; len(b.ready) > 0 {
		b.Flush(ctx)
	}
}

// Postpone keeps all that is waiting until the next [Bus.Tick], whatever is raised before then.
func (b *Bus) Postpone() {
	for len(b.ready) > 0 {
		b.ready.park(b.ready[0])
	}
}

// Tick refills the allowances, and lets the parked lanes try again.
func (b *Bus) Tick(tick uint64) {
	b.warnings.tick(tick)
	b.active = slices.DeleteFunc(b.active, func(l *Listener) bool {
		l.refill()
		l.lanes = slices.DeleteFunc(l.lanes, func(n *lane) bool { return n.debt == 0 && len(n.queue) == 0 })
		for _, n := range l.lanes {
			n.parked = false
			b.ready.add(n)
		}
		l.isActive = l.used > 0 || len(l.lanes) > 0
		return !l.isActive
	})
}

// callsBusy reports whether m calls a mod, however indirectly, that is in a call now.
func callsBusy(m *runtime.Mod, seen []*runtime.Mod) (_ bool, _ []*runtime.Mod) {
	for _, id := range inner.Of(m.Package()).Calls {
		other := inner.Of(m).Peer(id)
		if other == nil || slices.Contains(seen, other) {
			continue
		}
		var busy bool
		if busy, seen = callsBusy(other, append(seen, other)); busy || inner.Of(other).Busy() {
			return true, seen
		}
	}
	return false, seen
}

// blocked reports whether the listener could fail for want of a dependency that is in a call.
func (l *Listener) blocked() bool {
	if !l.linked {
		return false
	}
	var room [8]*runtime.Mod
	busy, _ := callsBusy(l.mod, room[:0])
	return busy
}
