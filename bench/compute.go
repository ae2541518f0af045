package main

import (
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"

	"github.com/pfx-mod/pfx/bench/api/compute"
)

// A kernel is some computing that stays inside the mod.
type kernel struct {
	name, what string
	// set is tuned for the kernels that the rewrite's passes were shaped on. A pass
	// stays only if it wins on those that were held out, too.
	set    string
	floats bool
	lua    bool // whether guests/bench.lua has it too
	index  uint32
}

const (
	tuned   = "tuned"
	heldOut = "held-out"
)

var rustKernels = []kernel{
	{index: 0, set: tuned, name: "recursion", what: "Fibonacci", lua: true},
	{index: 1, set: tuned, name: "hashing", what: "`sha2`"},
	{index: 2, set: tuned, name: "sorting", what: "`sort_unstable`", lua: true},
	{index: 3, set: tuned, name: "paths", what: "`A*`"},
	{index: 4, set: tuned, name: "trees", what: "`BTreeMap`"},
	{index: 5, set: tuned, name: "machine", what: "an interpreter's loop"},
	{index: 6, set: tuned, name: "physics", what: "f32", floats: true},
	{index: 7, set: tuned, name: "simd", what: "f32x4", floats: true},
	{index: 8, set: heldOut, name: "deflate", what: "`miniz_oxide`"},
	{index: 9, set: heldOut, name: "regex", what: "`regex-lite`"},
	{index: 10, set: heldOut, name: "rays", what: "f64", floats: true},
	{index: 11, set: heldOut, name: "queens", what: "backtracking"},
}

var goKernel = kernel{set: tuned, name: "gopher", what: "a Go mod"}

func (k kernel) on(m *compute.Mod[*player]) side {
	return repeating("pfx", func() uint64 { return must(m.CallRun(ctx, k.index)) })
}

// contest has the same batch for every side, so that a Go mod's collector works in
// the same turns on each.
func (k kernel) contest(ours side, peers ...side) contest {
	c := contest{work: fmt.Sprintf("compute: %s (%s)", k.name, k.what), ours: ours, peers: peers, batch: 1, cpu: true}
	if k.set == heldOut {
		c.work += ", held out"
	}
	if k == goKernel {
		c.batch = 16 // enough for a collection
	}
	return c
}

// eachKernelMod calls f with each mod that has kernels to run.
func (l *lab) eachKernelMod(f func(component []byte, kernels []kernel)) {
	unwanted := func(k kernel) bool { return !l.kernels.MatchString(k.name) && !l.kernels.MatchString(k.set) }
	if kernels := slices.DeleteFunc(slices.Clone(rustKernels), unwanted); len(kernels) > 0 {
		l.scoped(func() { f(kernelsMod, kernels) })
	}
	if !unwanted(goKernel) {
		l.scoped(func() { f(l.goMod(), []kernel{goKernel}) })
	}
}

func computeRow(l *lab) {
	var all, held, floats [][]result
	l.eachKernelMod(func(component []byte, kernels []kernel) {
		m, bare := l.startCompute(standard, component), l.bare(wazero.NewRuntimeConfig(), component).start()
		for _, k := range kernels {
			results := l.compare(k.contest(k.on(m), bare.calling("run", k.index).within(1.6), l.onWasmtime("run", component, k.index)))
			if all = append(all, results); k.set == heldOut {
				held = append(held, results)
			}
			if k.floats {
				floats = append(floats, results)
			}
		}
	})
	l.addMean("compute: mean of the held out", held, nil)
	l.addMean("compute: mean of the float work", floats, nil)
	l.addMean("metered compute, geometric mean", all, map[string]float64{"wazero": 1.10, "wasmtime": 1})
}

// yieldRow times the meter that a deadline or a very large budget brings in.
func yieldRow(l *lab) {
	var all [][]result
	l.eachKernelMod(func(component []byte, kernels []kernel) {
		m, plain := l.startCompute(yielding, component), l.startCompute(standard, component)
		bare := l.bare(wazero.NewRuntimeConfig(), component).start()
		for _, k := range kernels {
			all = append(all, l.measure(k.contest(k.on(m), bare.calling("run", k.index), k.on(plain).named("pfx, not yielding"))))
		}
	})
	l.addMean("the meter that yields, geometric mean", all, nil)
	l.compare(contest{work: "the meter that yields, scalar call", ours: bumping(l.startCalls(yielding)), peers: []side{
		bumping(l.startCalls(standard)).named("pfx, not yielding"),
	}})
}

// interpreterRow times what a platform gets if it forbids generated code, on the
// kernels that Lua can run too.
func interpreterRow(l *lab) {
	m, compiled, script := l.startCompute(interpreted, kernelsMod), l.startCompute(standard, kernelsMod), l.startLua()
	bare := l.bare(wazero.NewRuntimeConfigInterpreter(), kernelsMod).start()
	for _, k := range rustKernels {
		if k.lua {
			c := k.contest(k.on(m), bare.calling("run", k.index).named("wazero's interpreter"),
				script.calling(k.name, 0), k.on(compiled).named("pfx, compiled"))
			c.work = "interpreted: " + k.name
			l.compare(c)
		}
	}
	l.compare(contest{work: "interpreted: scalar call", ours: bumping(l.startCalls(interpreted)), peers: []side{
		l.bare(wazero.NewRuntimeConfigInterpreter(), callsMod).start().calling("bump", bumped).named("wazero's interpreter"),
		script.calling("bump", bumped),
	}})
}

// addMean adds the geometric mean of some contests to the table, with goals of its own.
func (l *lab) addMean(work string, contests [][]result, goals map[string]float64) {
	if len(contests) == 0 {
		return
	}
	means := geomean(contests)
	for i := range means {
		means[i].peer.goal = goals[means[i].peer.name]
	}
	l.table.add(work, means)
}
