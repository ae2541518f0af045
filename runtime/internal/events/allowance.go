package events

import (
	"cmp"

	"github.com/pfx-mod/pfx/runtime"
)

const (
	// raiseFuel is what a mod pays, for each listener, to raise an event.
	raiseFuel = 100
	// deliveryFuel comes out of a listener's allowance for each call, beside what it uses.
	deliveryFuel = 500
)

// An allowance is the fuel that a listener has for the events that mods raise. It fills as
// the mod's own fuel does, and by one budget a tick where that is per call.
//
// While any is left, every raiser may draw on it. Once it has gone, each raiser may still
// draw an equal share of one tick's refill, so a flood cannot shut the others out. A call
// may overdraw both, and the debts are paid off by later ticks.
type allowance struct {
	perTick, most int64
	used          int64
	isActive      bool // whether it is in the bus's list
}

func (a *allowance) setPolicy(fuel runtime.Fuel) {
	perTick, most := fuel.Amounts()
	a.perTick, a.most = int64(cmp.Or(perTick, most)), int64(most)
}

func (l *Listener) share() int64 { return max(l.perTick/int64(len(l.lanes)), 1) }

// allows reports whether the lane's raiser may have one more call.
func (n *lane) allows() bool { return n.to.used < n.to.most || n.debt < n.to.share() }

func (n *lane) spend(fuel int64) {
	l := n.to
	n.debt, l.used = min(n.debt+fuel, 2*l.most), min(l.used+fuel, 3*l.most)
}

func (l *Listener) refill() {
	for _, n := range l.lanes {
		if n.debt = max(n.debt-l.share(), 0); l.used < l.most {
			n.debt = 0 // the allowance was enough for all, so no raiser owes
		}
	}
	l.used = max(l.used-l.perTick, 0)
}
