package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"runtime/debug"
	"time"

	"github.com/pfx-mod/pfx/bench/api/calls"
	"github.com/pfx-mod/pfx/bench/api/compute"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
)

//go:embed guests/programs.lua
var programsSource string

var luaPrograms = []kernel{
	{name: "recursion", set: tuned, what: "Fibonacci"},
	{name: "tables", set: tuned, what: "lists and maps"},
	{name: "strings", set: tuned, what: "formats and patterns"},
	{name: "bodies", set: tuned, what: "floats"},
	{name: "trees", set: tuned, what: "garbage"},
	{name: "objects", set: heldOut, what: "methods"},
	{name: "sorting", set: heldOut, what: "a comparison"},
	{name: "paths", set: heldOut, what: "a flood fill"},
	{name: "coroutines", set: heldOut, what: "yields"},
	{name: "words", set: heldOut, what: "short strings"},
}

// The names of gopher-lua with a context, which is its only guard against a loop, and without.
const guardedLua, bareLua = "gopher-lua with a context", "gopher-lua"

func (s setup) luaHost(api runtime.API) *runtime.Host[*player] {
	host := s.newHost(api)
	host.Use(lua.New())
	return host
}

func loadLua(host *runtime.Host[*player], id, source string) *runtime.Package {
	return must(host.Load(bytes.Replace(manifest(id), []byte("mod.wasm"), []byte("main.lua"), 1), []byte(source)))
}

// gophers returns a side for gopher-lua with a context, which pfx is to beat by a factor, and one without.
func (l *lab) gophers(source string, factor float64, work func(script) side) []side {
	cancellable, cancel := context.WithCancel(ctx)
	l.later(cancel)
	guarded := l.runLua(source)
	guarded.SetContext(cancellable)
	return []side{work(guarded).named(guardedLua).beaten(factor), work(l.runLua(source)).named(bareLua)}
}

func luaComputeRow(l *lab) {
	host := setup{fuel: 250_000_000}.luaHost(compute.API) // as much as GameLimits gives a start
	l.later(func() { check(host.Close()) })
	var all, held [][]result
	for n, k := range luaPrograms {
		if k.index = uint32(n); !l.kernels.MatchString(k.name) && !l.kernels.MatchString(k.set) {
			continue
		}
		l.scoped(func() {
			m := must(compute.Start(ctx, host, loadLua(host, "programs", programsSource), newPlayer))
			l.later(func() { check(m.Close()) })
			c := k.contest(k.on(m), l.gophers(programsSource, 1.2, func(s script) side { return s.calling("run", k.index) })...)
			c.work, c.batch = "Lua "+c.work, 4 // so that each side's collector works in its own turn
			if all = append(all, l.compare(c)); k.set == heldOut {
				held = append(held, all[len(all)-1])
			}
		})
	}
	l.addMean("Lua compute: mean of the held out", held, nil)
	l.addMean("Lua compute, geometric mean", all, map[string]float64{guardedLua: 0.5})
}

func luaCallsRow(l *lab) {
	host := standard.luaHost(calls.API)
	l.later(func() { check(host.Close()) })
	m := must(calls.Start(ctx, host, loadLua(host, "calls", luaSource), newPlayer))
	l.compare(contest{work: "Lua: a scalar export", ours: bumping(m), peers: l.gophers(luaSource, 0.8, func(s script) side { return s.calling("bump", bumped) })})

	const imports = 1000
	ours := repeating("pfx", func() uint64 { return uint64(must(m.CallCount(ctx, imports))) })
	l.compare(contest{work: "Lua: a scalar import", per: imports, ours: ours, peers: l.gophers(luaSource, 0.6, func(s script) side { return s.calling("count", imports) })})

	me, others := squad()
	l.compare(contest{work: "Lua: a record and 64 more", ours: steering(m, me, others), peers: l.gophers(luaSource, 1.3, func(s script) side { return s.steering(me, others) })})
}

// luaLoadRow includes the start, in which the script is compiled and run.
func luaLoadRow(l *lab) {
	mods := 0
	another := func(host *runtime.Host[*player]) *calls.Mod[*player] {
		mods++
		return must(calls.Start(ctx, host, loadLua(host, "calls", fmt.Sprint(luaSource, "number = ", mods)), newPlayer))
	}
	timed := func(work string, goal time.Duration, f func()) {
		took := l.measure(contest{ours: repeating("pfx", func() uint64 { f(); return 0 }), batch: 1})[0].ours
		l.table.note(work, duration(took), "≤ "+duration(float64(goal)), took <= float64(goal))
	}
	first := func(s setup) func() {
		return func() {
			host := s.luaHost(calls.API)
			another(host)
			check(host.Close())
		}
	}
	timed("Lua: the first mod, cold", 400*time.Millisecond, first(standard))
	cached := first(setup{standard.fuel, []runtime.Option{runtime.WithCache(filepath.Join(l.dir, "cache"))}})
	cached()
	timed("Lua: the first mod, cached", 20*time.Millisecond, cached)

	host := standard.luaHost(calls.API)
	l.later(func() { check(host.Close()) })
	another(host)
	timed("Lua: each further mod", 5*time.Millisecond, func() { check(another(host).Close()) })

	const crowd, goal = 200, 300 << 10
	settled := func() (int, bool) {
		goruntime.GC()
		debug.FreeOSMemory()
		return resident()
	}
	before, ok := settled()
	for range crowd {
		another(host)
	}
	if after, _ := settled(); ok {
		each := (after - before) / crowd
		l.table.note("Lua: each further mod, resident", size(each), "≤ "+size(goal), each <= goal)
	}
}
