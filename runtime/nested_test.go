package runtime_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

func TestCallsWithinAFamilyOfComponents(t *testing.T) {
	binary := fixture(t, "family")
	api := runtime.API{Name: "family", Exports: must.Get(component.Decode(binary)).World.Exports}
	host := newHost[struct{}](t, api, runtime.DefaultLimits())
	pkg := must.Get(host.Load(manifest("family"), binary))
	start := func() *subject { return &subject{Mod: must.Get(host.Start(t.Context(), pkg, nil)).Mod, tb: t} }

	// What the parent does once its first child has called it.
	const answer, callThatChild, callAnother, dropThatChildsResource = 0, 1, 2, 3
	for _, export := range []string{"down", "up"} { // the game calls the parent, or the child
		m := start()
		for range 2 {
			wantEqual(t, "the parent's answer", m.do(export, answer).Uint(), 41)
			wantEqual(t, "the other child's answer", m.do(export, callAnother).Uint(), 42)
		}
		for _, then := range []uint64{callThatChild, dropThatChildsResource} {
			wantWords(t, start().fail(runtime.CauseTrap, export, then), "already in a call")
		}
	}
	start().do("back", dropThatChildsResource)
	wantEqual(t, "what it passed to itself", start().do("self").Text(), "two")
}
