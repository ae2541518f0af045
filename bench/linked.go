package main

import (
	"testing/fstest"

	"github.com/pfx-mod/pfx/bench/api/compute"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// linkedRow times a call from one mod to another that it depends on. Neither does any work.
func linkedRow(l *lab) {
	const (
		calls  = 1000 // in each of the game's, so that that one hardly counts
		shared = "package pfx:shared@1.0.0 { interface counter { next: func(n: u32) -> u32; } }"
	)
	library := guest.Build(guest.World("export pfx:shared/counter@1.0.0;", shared), guest.Bodies{
		"next": guest.Code().LocalGet(0).I32Const(1).Op(wasm.OpI32Add),
	})
	caller := guest.Build(guest.World("import pfx:shared/counter@1.0.0; export run: func(kernel: u32) -> u64;", shared), guest.Bodies{
		"run": guest.Code().Loop(wasm.Void).LocalGet(0).Call(0).LocalTee(0).I32Const(calls).Op(wasm.OpI32LtU).BrIf(0).End().
			LocalGet(0).Op(wasm.OpI64ExtendI32U),
	})
	mods := must(manager.Open(ctx, l.host(standard, compute.API), compute.Start, newPlayer, manager.Config{Embedded: fstest.MapFS{
		"library/mod.toml": {Data: manifest("library")},
		"library/mod.wasm": {Data: library},
		"caller/mod.toml":  {Data: append(manifest("caller"), "dependencies.library = '1'"...)},
		"caller/mod.wasm":  {Data: caller},
	}}))
	keep(l, mods)
	m, _ := mods.Get("caller")
	run := func() uint64 { return must(m.CallRun(ctx, 0)) }
	l.under(250, contest{work: "a scalar call between mods", per: calls, ours: repeating("pfx", run)})
	l.noAllocations("a call between mods, allocations", func() { run() })
}
