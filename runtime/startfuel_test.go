package runtime_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// burn returns code that costs 8 for each turn.
func burn(turns int32) *wasm.Code {
	return guest.Code().I32Const(turns).GlobalSet(0).Loop(wasm.Void).
		GlobalGet(0).I32Const(1).Op(wasm.OpI32Sub).GlobalSet(0).GlobalGet(0).Op(wasm.OpI32Eqz).Op(wasm.OpI32Eqz).BrIf(0).End()
}

func TestStartFuel(t *testing.T) {
	world := guest.World("/// @start\n export setup: func(); export work: func(); export rest: func(); export save: func() -> list<u8>; export restore: func(state: list<u8>);")
	component := guest.Build(world, guest.Bodies{
		"start": burn(1000), "setup": burn(1000), "work": burn(1000), "rest": burn(1), "save": burn(1000).I32Const(0), "restore": burn(1000),
	})
	for _, fuel := range []runtime.Fuel{runtime.Banked(10, 500), runtime.PerCall(500)} {
		start := func(startFuel int64) (*runtime.Hosted[any], error) {
			limits := runtime.DefaultLimits()
			limits.Fuel, limits.StartFuel = fuel, startFuel
			host := newHost[any](t, *world, limits)
			return host.Start(t.Context(), must.Get(host.Load(manifest("a"), component)), nil)
		}
		_, err := start(0)
		wantStop(t, err, runtime.CauseFuel)
		_, err = start(12_000) // enough for either part of the start, but not for both
		wantStop(t, err, runtime.CauseFuel)

		m := must.Get(start(20_000))
		if used := m.FuelUsed(); used < 14_000 {
			t.Errorf("%v: the start used %d", fuel, used)
		}
		if perTick, _ := fuel.Amounts(); perTick > 0 {
			wantEqual(t, "left after the start", m.FuelLeft(), 500)
		}
		must.Get(m.Call(t.Context(), "rest"))
		must.Do(m.Restore(t.Context(), must.Get(m.Save(t.Context()))))
		_, err = m.Call(t.Context(), "work")
		if stop := stopOf(t, err, runtime.CauseFuel); stop.Fuel > 500 {
			t.Errorf("%v: an ordinary call had %d", fuel, stop.Fuel)
		}
	}
}
