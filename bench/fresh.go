package main

import (
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/tetratelabs/wazero"

	"github.com/pfx-mod/pfx/bench/api/calls"
	"github.com/pfx-mod/pfx/runtime/fresh"
)

// freshRow times a call that nothing carries over to. The peers get that from a new instance.
func freshRow(l *lab) {
	host := l.host(standard, calls.API)
	pool := must(fresh.NewPool(ctx, host, must(host.Load(manifest("calls"), callsMod)), calls.Start, newPlayer))
	l.later(pool.Close)
	game, program := &player{}, l.bare(wazero.NewRuntimeConfig(), callsMod)

	compare := func(work, export, job string, arg uint32, call func(*calls.Mod[*player]) (uint32, error)) func() uint64 {
		once := func() uint64 { return uint64(must(fresh.Call(ctx, pool, game, call)).Value) }
		l.compare(contest{work: work, ours: repeating("pfx", once), batch: 32, cpu: true, peers: []side{
			repeating("wazero", func() (answer uint64) {
				in := program.start()
				defer in.close()
				for _, result := range must(in.ExportedFunction(export).Call(ctx, uint64(arg))) {
					answer = uint64(uint32(result))
				}
				return answer
			}).beaten(10),
			l.onWasmtime(job, callsMod, arg).beaten(2),
			l.onWasmtime(job+"-pooled", callsMod, arg).named("wasmtime, pooling"),
		}})
		return once
	}
	bump := compare("a fresh call to a Rust mod", "bump", "start", bumped, func(m *calls.Mod[*player]) (uint32, error) {
		return m.CallBump(ctx, bumped)
	})
	compare("a fresh call that allocates, and so grows", "chatter", "start-chatter", 1, func(m *calls.Mod[*player]) (uint32, error) {
		return 0, m.CallChatter(ctx, 1)
	})

	const each = 256
	cores := goruntime.GOMAXPROCS(0)
	on := func(name string, goroutines, calls int) side {
		return repeating(name, func() uint64 {
			var wg sync.WaitGroup
			for range goroutines {
				wg.Go(func() {
					for range calls / goroutines {
						bump()
					}
				})
			}
			wg.Wait()
			return 0
		})
	}
	l.compare(contest{
		work: fmt.Sprintf("fresh calls on %d goroutines", cores), per: each * cores, batch: 1,
		ours: on("pfx", cores, each*cores), peers: []side{on("pfx, on one goroutine", 1, each*cores).within(1)},
	})

	total := 1_000_000
	if l.quick {
		total = 1000
	}
	if grown, ok := growth(func() { on("", cores, total).turn(1) }); ok {
		l.table.note(fmt.Sprintf("memory gained over %d fresh calls", total), size(max(grown, 0)), "< 1 MiB", grown < 1<<20)
	}
}
