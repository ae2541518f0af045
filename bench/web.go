package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/browser"
	"github.com/pfx-mod/pfx/runtime"
)

// A timing is what a kernel took natively, for a page to compare itself with.
type timing struct {
	Nanoseconds float64
	Answer      uint64
}

// A brief is what the native bench tells the one in a page, on its standard input.
type brief struct {
	In      browser.Name
	Kernels map[string]timing
	Time    time.Duration
	Quick   bool
}

// webRow returns a row that builds this program for js/wasm, and has it run [pageRows] in Node or a browser.
func webRow(in browser.Name) func(*lab) {
	return func(l *lab) {
		b := brief{in, map[string]timing{}, l.time, l.quick}
		m := l.startCompute(standard, kernelsMod)
		for _, k := range rustKernels {
			if l.kernels.MatchString(k.name) || l.kernels.MatchString(k.set) {
				b.Kernels[k.name] = timing{l.measure(contest{ours: k.on(m)})[0].ours, k.on(m).turn(1).answer}
			}
		}
		p := browser.Program{Wasm: filepath.Join(l.dir, "bench.wasm"), Stdin: string(must(json.Marshal(b)))}
		check(browser.Go(ctx, ".", "build", "-o", p.Wasm))
		check(p.Run(ctx, in, l.table.out))
		l.table.lines++
	}
}

// runInPage is all of main on js/wasm.
func runInPage() {
	var b brief
	check(json.NewDecoder(os.Stdin).Decode(&b))
	l := &lab{options: defaultOptions(), table: table{out: os.Stdout, prefix: fmt.Sprint(b.In, ": ")}}
	l.time, l.quick = b.Time, b.Quick
	l.scoped(func() { pageComputeRow(l, b.Kernels) })
	for _, row := range pageRows {
		l.scoped(func() { row(l) })
	}
}

// pageRows are those that need no disk and no other program.
var pageRows = []func(*lab){pageCallsRow, pageEntitiesRow}

func pageComputeRow(l *lab, native map[string]timing) {
	var all [][]result
	m := l.startCompute(standard, kernelsMod)
	for _, k := range rustKernels {
		if t, ok := native[k.name]; ok {
			all = append(all, l.measure(contest{work: k.name, ours: k.on(m), peers: []side{{name: "native pfx", turn: func(n int) reading {
				return reading{wall: time.Duration(float64(n) * t.Nanoseconds), answer: t.Answer}
			}}}}))
		}
	}
	l.addMean("compute, geometric mean", all, map[string]float64{"native pfx": 1.3})
}

func pageCallsRow(l *lab) {
	const imports, goal = 1000, 150
	m := l.startCalls(standard)
	for _, c := range []contest{
		{work: "scalar call into a mod", ours: bumping(m)},
		{work: "call to an import", per: imports, ours: repeating("pfx", func() uint64 { return uint64(must(m.CallCount(ctx, imports))) })},
	} {
		took := l.measure(c)[0].ours
		l.table.note(c.work, duration(took), "≤ "+duration(goal), took <= goal)
	}
}

func pageEntitiesRow(l *lab) {
	compare := func(language, entry string, code []byte) {
		l.compare(contest{
			work: language + ", each of 5,000 entities", per: population,
			ours:  l.loadFlock(runtime.GameLimits(), entry, code)().updating(),
			peers: []side{l.runLua(entitiesSource).playing("update").beaten(3)},
		})
	}
	compare("Rust", "mod.wasm", entitiesMod)
	compare("Lua", "main.lua", []byte(entitiesSource))
}
