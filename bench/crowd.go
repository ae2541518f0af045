package main

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/pfx-mod/pfx/bench/api/calls"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/parallel"
)

type callsSet = runtime.Set[*calls.Mod[*player]]

// loadCrowd loads the calls mod under n ids. They share machine code, as
// wasmtime's instances of one component do.
func loadCrowd(host *runtime.Host[*player], n int) []*runtime.Package {
	pkgs := make([]*runtime.Package, n)
	for i := range pkgs {
		pkgs[i] = must(host.Load(manifest(fmt.Sprint("mod-", i)), callsMod))
	}
	return pkgs
}

func startCrowd(host *runtime.Host[*player], pkgs []*runtime.Package) *callsSet {
	mods, failed := calls.StartAll(ctx, host, pkgs, newPlayer)
	check(errors.Join(failed...))
	return mods
}

func crowdRow(l *lab) {
	const crowd = 1000
	host := l.host(standard, calls.API)
	var pkgs []*runtime.Package
	var mods *callsSet
	tick := func() uint64 {
		mods.Tick()
		for m := range mods.Running() {
			check(m.CallIdle(ctx))
		}
		return 0
	}
	loaded, _ := growth(func() { pkgs = loadCrowd(host, crowd) })
	started, ok := growth(func() {
		mods = startCrowd(host, pkgs)
		tick()
	})

	one := l.startCalls(standard)
	l.compare(contest{work: "1,000 mods, an empty call each a tick", per: crowd, batch: 64, cpu: true, ours: repeating("pfx", tick), peers: []side{
		local("pfx, one mod", func(n int) uint64 {
			for range n * crowd {
				check(one.CallIdle(ctx))
			}
			return 0
		}).within(2),
		l.bareCrowd(crowd),
		l.onWasmtime("crowd", callsMod, crowd),
	}})
	if ok {
		l.table.note("an idle Rust mod, resident", size(started/crowd), "< 96 KiB", started/crowd < 96<<10)
		l.table.print(line{work: "its package, without machine code", ours: size(loaded / crowd)})
	}
}

// bareCrowd returns a side that makes an empty call to each of n instances.
func (l *lab) bareCrowd(n int) side {
	program := l.bare(wazero.NewRuntimeConfig(), callsMod)
	funcs := make([]api.Function, n)
	for i := range funcs {
		funcs[i] = program.start().ExportedFunction("idle")
	}
	return repeating("wazero", func() uint64 {
		for _, f := range funcs {
			check(f.CallWithStack(ctx, nil))
		}
		return 0
	})
}

// growth returns how much more memory the process has in RAM after f.
func growth(f func()) (bytes int, ok bool) {
	debug.FreeOSMemory()
	before, _ := resident()
	f()
	debug.FreeOSMemory()
	after, ok := resident()
	return after - before, ok
}

func parallelRow(l *lab) {
	const crowd = 64
	host := l.host(standard, calls.API)
	mods := startCrowd(host, loadCrowd(host, crowd))
	for _, imports := range []uint32{1000, 10} {
		work := func(m *calls.Mod[*player]) (uint32, error) { return m.CallCount(ctx, imports) }
		ours := repeating("pfx", func() (digest uint64) {
			for _, r := range parallel.Call(mods, work) {
				digest += uint64(must(r.Value, r.Err))
			}
			return digest
		})
		inTurn := repeating("pfx, on one goroutine", func() (digest uint64) {
			for m := range mods.Running() {
				digest += uint64(must(work(m)))
			}
			return digest
		})
		l.compare(contest{work: fmt.Sprintf("%d mods on all cores, %d imports each", crowd, imports), ours: ours, peers: []side{inTurn}})
	}
}
