package events

import (
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// A sole is the fast path of a [delivery], for an event of the game's that has one listener,
// which calls no other mod. With more listeners, the calls themselves outweigh the slow path.
type sole struct {
	bus       *Bus
	listener  *Listener
	mod       *runtime.Mod
	call      *canon.Call
	cancelled bool
}

// soleOf returns the fast path for an event's listeners, or nil if they have none.
func soleOf(listeners []*Listener) *sole {
	if len(listeners) != 1 || listeners[0].linked {
		return nil
	}
	l := listeners[0]
	return &sole{bus: l.bus, listener: l, mod: l.mod}
}

// Next implements [abi.Delivery].
func (s *sole) Next() *abi.Call {
	if len(s.bus.ready) > 0 {
		_ = s.leaveAndFlush() // a fault is for the set's supervisor to report
		return nil
	}
	_ = s.mod.Leave(s.call)
	s.bus.holds--
	return nil
}

// Filtered implements [abi.Delivery].
func (s *sole) Filtered(some bool) (_ *abi.Call, replace bool) {
	var err error
	if len(s.bus.ready) > 0 {
		err = s.leaveAndFlush()
	} else {
		err = s.mod.Leave(s.call)
		s.bus.holds--
	}
	s.cancelled = err == nil && !some
	return nil, err == nil && some
}

// leaveAndFlush ends the call, and delivers the notifications that it raised.
func (s *sole) leaveAndFlush() error {
	ctx := inner.Of(s.mod).Context()
	defer s.bus.Release(ctx)
	return s.mod.Leave(s.call)
}

// Cancelled implements [abi.Delivery].
func (s *sole) Cancelled() bool { return s.cancelled }
