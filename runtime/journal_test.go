package runtime_test

import (
	"context"
	goruntime "runtime"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// startSaver starts a mod with those bodies for `bump` and `save`. Its function 0 gets a
// resource of the game's, and held counts those that have not been dropped.
func startSaver(tb testing.TB, bump, save *wasm.Code) (_ *runtime.Mod, held *int) {
	world := guest.World("import pfx-test:mint/game@0.1.0; export bump: func(); export save: func() -> list<u8>;",
		"package pfx-test:mint@0.1.0 { interface game { resource token; mint: func() -> token; } }")
	host, game := newHost[*int](tb, *world, runtime.GameLimits()), schema.FindInterface(world.Imports, "pfx-test:mint/game@0.1.0")
	host.Linker().Dynamic(game.Func("mint"), func(_ context.Context, held *int, _ []abi.Value) (abi.Value, error) {
		*held++
		return abi.HandleValue(schema.Own(game.Resource("token")), abi.HandleOf(uint64(*held))), nil
	})
	host.Linker().Drop(game.Resource("token"), func(_ context.Context, held *int, _ uint64) error {
		*held--
		return nil
	})
	pkg := must.Get(host.Load(manifest("saver"), guest.Build(world, guest.Bodies{"bump": bump, "save": save})))
	m := must.Get(host.Start(tb.Context(), pkg, func(*runtime.Mod) *int { return new(int) }))
	must.Get(m.Call(tb.Context(), "bump"))
	return m.Mod, m.Game
}

func TestUndoingACallDropsTheResourcesThatItGained(t *testing.T) {
	mint := func() *wasm.Code { return guest.Code().Call(0).Op(wasm.OpDrop) }
	for name, save := range map[string]*wasm.Code{"returns": mint().I32Const(0), "traps": mint().Op(wasm.OpUnreachable)} {
		t.Run(name, func(t *testing.T) {
			m, held := startSaver(t, mint(), save)
			before := must.Get(snapshot.Hash(m))
			_, err := inner.Of(m).TrySave(t.Context())
			wantEqual(t, "whether it failed", err != nil, name == "traps")
			wantEqual(t, "the resources held", *held, 1)
			wantEqual(t, "the hash", must.Get(snapshot.Hash(m)), before)
		})
	}
}

// filling grows the memory by some pages, and fills them.
func filling(pages int32) *wasm.Code {
	return guest.Code().I32Const(pages).Op(wasm.OpMemoryGrow).I32Const(wasm.PageSize).Op(wasm.OpI32Mul).
		I32Const(1).I32Const(pages * wasm.PageSize).Op(wasm.OpMemoryFill)
}

func TestWhatSaveGrewIsEmptyWhenTheModGrowsIntoIt(t *testing.T) {
	grow := guest.Code().I32Const(2).Op(wasm.OpMemoryGrow, wasm.OpDrop)
	saver, _ := startSaver(t, grow, filling(2).I32Const(0))
	other, _ := startSaver(t, grow, filling(2).I32Const(0))
	must.Get(saver.Save(t.Context()))
	for _, m := range []*runtime.Mod{saver, other} {
		must.Get(m.Call(t.Context(), "bump"))
	}
	wantEqual(t, "the hash", must.Get(snapshot.Hash(saver)), must.Get(snapshot.Hash(other)))
}

func TestSaveReusesItsCopyAfterCollections(t *testing.T) {
	m, _ := startSaver(t, filling(64), guest.Code().I32Const(0))
	must.Get(m.Save(t.Context()))
	goruntime.GC()
	goruntime.GC()
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	must.Get(m.Save(t.Context()))
	goruntime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
		t.Errorf("a second save allocated %d bytes", n)
	}
}

// BenchmarkSave times what pfx adds to the `save` of a mod with 20 MiB in use.
func BenchmarkSave(b *testing.B) {
	for name, save := range map[string]*wasm.Code{"still": guest.Code(), "growing": filling(1)} {
		b.Run(name, func(b *testing.B) {
			m, _ := startSaver(b, filling(320), save.I32Const(0))
			for b.Loop() {
				must.Get(m.Save(b.Context()))
			}
		})
	}
}
