package manager_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// If it went with whatever event came next, that could be one which only one peer has.
func TestWhatAFailedModsDropsRaiseWaitsForTheStep(t *testing.T) {
	api := guest.World("import a:b/things;\n/// @event\nexport on-lost: func();\n/// @event\nexport on-draw: func();\nexport crash: func();",
		"package a:b { interface things { resource token { constructor(); } heard: func(); } }")
	api.Version = "0.1.0"
	things, dir, heard := api.Imports[0], t.TempDir(), 0
	for _, id := range []string{"ear", "holder"} {
		put(filepath.Join(dir, id, "mod.toml"), fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'", id))
		put(filepath.Join(dir, id, "mod.wasm"), guest.Build(api, guest.Bodies{
			"crash": guest.Code().Call(0).Op(wasm.OpUnreachable), "on-lost": guest.Code().Call(1), "on-draw": guest.Code(),
		}))
	}
	var mods *manager.Manager[*runtime.Hosted[string]]
	emit := func(ctx context.Context, export int) {
		for d, c := mods.Emit(ctx, api.Exports[0].Funcs[export], export); c != nil; c = d.Next() {
			c.Invoke()
		}
	}
	host := must.Get(runtime.NewHost[string](*api, runtime.GameLimits()))
	defer host.Close()
	host.Linker().Dynamic(things.Funcs[0], func(context.Context, string, []abi.Value) (abi.Value, error) {
		return abi.HandleValue(things.Funcs[0].Result, abi.HandleOf(1)), nil
	})
	host.Linker().Dynamic(things.Funcs[1], func(_ context.Context, id string, _ []abi.Value) (abi.Value, error) {
		if id == "ear" {
			heard++
		}
		return abi.Value{}, nil
	})
	host.Linker().Drop(things.Resource("token"), func(ctx context.Context, _ string, _ uint64) error {
		emit(ctx, 0)
		return nil
	})
	mods = must.Get(manager.Open(t.Context(), host, startHosted, (*runtime.Mod).ID, manager.Config{Dirs: []string{dir}}))
	defer mods.Close()

	holder, _ := mods.Get("holder")
	_, err := holder.Call(t.Context(), "crash")
	says(t, err, "unreachable")
	emit(t.Context(), 1)
	equal(t, "what was heard before the step", heard, 0)
	mods.Step(t.Context())
	equal(t, "what was heard in it", heard, 1)
}
