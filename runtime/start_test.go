package runtime_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func TestTheStartExportRunsAtEveryStart(t *testing.T) {
	api := guest.World(`
		/// @start
		export setup: func();
		export save: func() -> list<u8>;
		export restore: func(state: list<u8>);`)
	host := newHost[int](t, *api, runtime.DefaultLimits())
	pkg := must.Get(host.Load(manifest("a"), guest.Build(api, guest.Bodies{"setup": guest.Code(), "save": guest.Code().I32Const(0), "restore": guest.Code()})))
	var calls []string
	m := must.Get(host.Start(t.Context(), pkg, func(m *runtime.Mod) int {
		must.Do(m.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
			calls = append(calls, x.Func.Name)
			return next(args)
		}))
		return 0
	}))
	must.Do(m.Swap(t.Context(), pkg))
	must.Get(m.Reload(t.Context(), pkg))
	wantEqual(t, "calls", calls, []string{"setup", "setup", "save", "setup", "restore"})

	_, err := host.Start(t.Context(), must.Get(host.Load(manifest("b"), guest.Build(api, nil))), nil)
	wantStop(t, err, runtime.CauseTrap)
}
