package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"

	"github.com/tetratelabs/wazero"

	"github.com/pfx-mod/pfx/bench/api/calls"
	"github.com/pfx-mod/pfx/bench/api/compute"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// startRow includes a call and the close, so that no side gains by putting work off.
func startRow(l *lab) {
	host := l.host(standard, calls.API)
	pkg := must(host.Load(manifest("calls"), callsMod))
	program, plugin := l.bare(wazero.NewRuntimeConfig(), callsMod), l.compileExtism()
	ours := repeating("pfx", func() uint64 {
		m := must(calls.Start(ctx, host, pkg, newPlayer))
		defer m.Close()
		return uint64(must(m.CallBump(ctx, bumped)))
	})
	l.compare(contest{work: "start a Rust mod, call it and close it", ours: ours, batch: 32, cpu: true, peers: []side{
		repeating("wazero", func() uint64 {
			in := program.start()
			defer in.close()
			return uint64(uint32(must(in.ExportedFunction("bump").Call(ctx, bumped))[0]))
		}).beaten(8),
		l.onWasmtime("start", callsMod, bumped),
		l.onWasmtime("start-pooled", callsMod, bumped).named("wasmtime, pooling"),
		repeating("Extism", func() uint64 {
			p := startPlugin(plugin)
			defer p.Close(ctx)
			return uint64(le.Uint32(p.call("bump", le.AppendUint32(nil, bumped))))
		}),
	}})
}

func loadRow(l *lab) {
	cold := func(language string, api runtime.API, component []byte) {
		code := unbundle(component)
		l.compare(contest{
			work: fmt.Sprintf("load a %s %s mod, cold", size(len(component)), language), batch: 1, cpu: true,
			ours: loading(standard, api, component),
			peers: []side{
				repeating("wazero", func() uint64 {
					code.compile(wazero.NewRuntimeConfig()).close()
					return 0
				}).within(2.5),
				l.onWasmtime("load", component, 0),
			},
		})
	}
	cold("Rust", calls.API, callsMod)
	cold("Rust", compute.API, kernelsMod)
	cold("Go", compute.API, l.goMod())

	cached := loading(setup{standard.fuel, []runtime.Option{runtime.WithCache(filepath.Join(l.dir, "cache"))}}, compute.API, l.goMod())
	cached.turn(1) // fills the cache
	l.compare(contest{work: "load the Go mod, cached, on one core", ours: cached.onOneCore(), batch: 1, cpu: true, peers: []side{
		loading(standard, compute.API, l.goMod()).onOneCore().named("pfx, cold").within(0.07),
	}})

	const mods = 8
	dir := l.writeMods(mods)
	all := repeating("pfx", func() uint64 {
		host := standard.newHost(calls.API)
		defer host.Close()
		return uint64(len(loadDir(host, dir)))
	})
	l.compare(contest{work: fmt.Sprintf("load %d mods, on all cores", mods), ours: all, batch: 1, peers: []side{
		all.onOneCore().named("pfx, on one core").within(1 / (0.75 * float64(min(mods, goruntime.GOMAXPROCS(0))))),
	}})
}

// loading has a new host for each load, since a host shares code between equal mods.
func loading(s setup, api runtime.API, component []byte) side {
	return repeating("pfx", func() uint64 {
		host := s.newHost(api)
		defer host.Close()
		must(host.Load(manifest("mod"), component)).Close()
		return 0
	})
}

func loadDir(host *runtime.Host[*player], dir string) []*runtime.Package {
	loaded := must(host.LoadDir(dir))
	for _, refusal := range loaded.Refused {
		check(refusal)
	}
	return loaded.Packages
}

// onOneCore holds a side in this process to one thread.
func (s side) onOneCore() side {
	turn := s.turn
	s.turn = func(n int) reading {
		defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(1))
		return turn(n)
	}
	return s
}

// writeMods returns a mods folder with n copies of the calls mod. Each has another
// constant in its code, or they would be compiled once for all.
func (l *lab) writeMods(n int) string {
	const marker = 100_000_000
	constant := func(v int) []byte { return new(wasm.Code).I32Const(int32(v)).Bytes() }
	if bytes.Count(callsMod, constant(marker)) != 1 {
		check(errors.New("guests/calls has lost the constant that tells its copies apart"))
	}
	dir := must(os.MkdirTemp(l.dir, "mods"))
	for i := range n {
		id := fmt.Sprintf("mod-%04d", i)
		component := bytes.Replace(callsMod, constant(marker), constant(marker+i), 1)
		check(os.Mkdir(filepath.Join(dir, id), 0o700))
		check(os.WriteFile(filepath.Join(dir, id, "mod.toml"), manifest(id), 0o600))
		check(os.WriteFile(filepath.Join(dir, id, "mod.wasm"), component, 0o600))
	}
	return dir
}
