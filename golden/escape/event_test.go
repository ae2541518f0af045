package escape

import (
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
)

// This is a limit of the sandbox that docs/security.md warns of, with its remedy.
func TestAListenerSpendsItsRaisersFuel(t *testing.T) {
	listener, raiser := newGuest().export("on-event", void, spin).wrapped(), running(code().Call(raise)).wrapped()

	game := open(t, attack{})
	game.add("listener", listener)
	if err := game.add("raiser", raiser).CallRun(t.Context()); !errors.Is(err, runtime.CauseFuel) {
		t.Errorf("with the event delivered from its import, the raiser got %v", err)
	}

	m := game.add("raiser", raiser)
	if err := m.CallRun(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := game.add("listener", listener).CallOnEvent(t.Context()); !errors.Is(err, runtime.CauseFuel) || m.Stopped() {
		t.Errorf("with the event delivered later, the listener got %v, and the raiser %v", err, m.Err())
	}
}
