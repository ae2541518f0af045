package escape

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

func loadingAttacks() []attack { return slices.Concat(hugeCounts(), multipliers(), costlyCode()) }

// hugeCounts claim 2³²−1 of something in a few bytes.
func hugeCounts() (attacks []attack) {
	huge := u32(math.MaxUint32)
	module := func(sections ...string) func() []byte {
		return func() []byte { return instantiating(1, wasm.ModuleHeader+strings.Join(sections, "")) }
	}
	function := func(body string) func() []byte {
		return module(section(1, vec("\x60\x00\x00")), section(3, vec("\x00")), section(10, vec(sized(body))))
	}
	for id, what := range map[byte]string{1: "types", 2: "imports", 3: "functions", 4: "tables", 6: "globals", 7: "exports", 9: "element segments", 10: "bodies", 11: "data segments"} {
		attacks = append(attacks, attack{name: "a huge count of core " + what, want: runtime.RefusedInvalid, mod: module(section(id, huge))})
	}
	for id, what := range map[byte]string{2: "core instances", 5: "instances", 6: "aliases", 7: "types", 8: "lifts", 10: "imports", 11: "exports"} {
		attacks = append(attacks, attack{name: "a huge count of " + what, want: runtime.RefusedInvalid, mod: func() []byte { return assemble(section(id, huge)) }})
	}
	slices.SortFunc(attacks, func(a, b attack) int { return strings.Compare(a.name, b.name) })
	return append(attacks,
		attack{name: "a huge count of locals", want: runtime.RefusedTooLarge, saying: "locals", mod: function(vec(huge+"\x7f") + "\x0b")},
		attack{name: "a huge count of labels", want: runtime.RefusedInvalid, mod: function(vec() + "\x41\x00\x0e" + huge + "\x0b")},
		attack{name: "a huge count of names", mod: module(section(0, sized("name"), section(1, huge)))},
		attack{name: "a huge section", want: runtime.RefusedInvalid, mod: func() []byte { return assemble("\x01" + huge) }},
		attack{name: "a core module", want: runtime.RefusedCoreModule, mod: loner().Encode},
		attack{name: "a component's start function", want: runtime.RefusedFeature, mod: func() []byte { return assemble(section(startSection, "\x00\x00\x00")) }},
		attack{name: "a shared memory", want: runtime.RefusedFeature, saying: "threads", mod: module(section(5, vec("\x03\x01\x01")))},
		attack{name: "an import of WASI", want: runtime.RefusedImport, saying: "no WASI", mod: fixture("wasi")},
	)
}

// tooMuch is an attack that must be refused for passing a limit.
func tooMuch(name, saying string, mod func() []byte) attack {
	return attack{name: name, want: runtime.RefusedTooLarge, saying: saying, mod: mod}
}

// multipliers are small components that stand for huge ones.
func multipliers() []attack {
	types := func(n int, next func(previous string) string) func() []byte {
		return func() []byte {
			defs := []string{"\x7d"} // u8
			for i := range n {
				defs = append(defs, next(string(wasm.AppendS64(nil, int64(i)))))
			}
			return assemble(section(typeSection, vec(defs...)))
		}
	}
	// doubling instantiates each of n components twice in the next.
	doubling := func(n uint32, leaf []byte) []byte {
		sections := []string{section(componentSection, string(leaf))}
		for i := range n {
			outerAlias := section(aliasSection, vec("\x04\x02\x01"+u32(i)))
			sections = append(sections, section(componentSection, string(assemble(outerAlias, section(instanceSection, vec(instantiate(0), instantiate(0)))))))
		}
		return assemble(append(sections, section(instanceSection, vec(instantiate(n))))...)
	}
	copies := func(n int, body *wasm.Code, l wasm.Locals) *guest {
		return memoryless(loner().fn(void, body, l).with(func(g *guest) { g.Funcs = slices.Repeat(g.Funcs, n) }))
	}
	// A function that traps at once is within the limit on moves.
	unusedLocals := func(functions int) *guest {
		return copies(functions, code().Op(wasm.OpUnreachable), locals(2000, wasm.I32))
	}
	interpreted := func(a attack) attack {
		a.interpret = true
		return a
	}
	return []attack{
		tooMuch("nested components", "nested", func() []byte {
			c := assemble()
			for range 2000 {
				c = assemble(section(componentSection, string(c)))
			}
			return c
		}),
		tooMuch("nested instance types", "nested", func() []byte { return assemble(section(typeSection, vec(strings.Repeat("\x42\x01\x01", 4e6)+"\x7d"))) }),
		tooMuch("nested lists", "nesting", types(100_000, func(t string) string { return "\x70" + t })),
		tooMuch("types that double", "parts", types(90, func(t string) string { return "\x6f" + vec(t, t) })),
		tooMuch("millions of types", "steps", func() []byte { return assemble(section(typeSection, u32(8e6), strings.Repeat("\x70\x7d", 8e6))) }),
		tooMuch("instances that double", "instances", func() []byte { return doubling(60, assemble()) }),
		tooMuch("core instances that double", "core instances", func() []byte { return doubling(10, instantiating(1, wasm.ModuleHeader)) }),
		tooMuch("much code instantiated often", "code in all", func() []byte { return instantiating(32, string(memoryless(plainCode(1<<20)).Encode())) }),
		interpreted(tooMuch("cheap code instantiated often", "code in all", func() []byte {
			return instantiating(32, string(copies(350, repeat(1000, drop(code().LocalGet(0))), counter).Encode()))
		})),
		interpreted(tooMuch("many locals instantiated often", "locals in all", func() []byte { return instantiating(26, string(unusedLocals(500).Encode())) })),
		interpreted(tooMuch("many locals beside padding", "locals in all", func() []byte {
			return unusedLocals(4500).fn(void, repeat(1<<20, code().Op(wasm.OpNop))).bare()
		})),
		interpreted(attack{name: "as many locals as any mod may have", mod: unusedLocals(524).bare}),
		tooMuch("many elements instantiated often", "elements", func() []byte {
			g := memoryless(loner().fn(void, code()))
			g.Elems = []wasm.Elem{{Mode: wasm.Passive, Type: wasm.FuncRef, Init: wasm.FuncRefs(make([]uint32, 100_000)...)}}
			return instantiating(32, string(g.Encode()))
		}),
		{name: "much data instantiated often", mod: func() []byte {
			g := memoryless(loner())
			g.Datas = []wasm.Data{{Mode: wasm.Passive, Init: make([]byte, 7<<20)}}
			return instantiating(32, string(g.fn(void, code().Index(wasm.OpDataDrop, 0)).Encode()))
		}},
	}
}

// memoryless leaves a loner with nothing that is capped by count.
func memoryless(g *guest) *guest {
	g.Memories, g.Tables, g.Exports = nil, nil, nil
	return g
}

// plainCode returns a loner with about that many bytes of ordinary functions.
func plainCode(bytes int) *guest {
	step := code().LocalGet(0).I32Const(3).Op(wasm.OpI32Mul).GlobalGet(0).Op(wasm.OpI32Add).LocalTee(0).GlobalSet(0)
	g := loner().globals(1, wasm.I32).fn(i32s(1, 0), repeat(10, join(code().Loop(wasm.Void), repeat(4, step)).LocalGet(0).BrIf(0).End()))
	g.Funcs = slices.Repeat(g.Funcs, bytes/len(g.Funcs[0].Code))
	return g
}

// costlyCode takes the engine's compiler time that is quadratic in its size.
func costlyCode() []attack {
	// A function's first local is a condition that the compiler cannot know.
	function := func(body *wasm.Code, n uint32) *guest {
		return loner().globals(1, wasm.I32).fn(i32s(1, 0), body, locals(n, wasm.I32))
	}
	exit, end := code().LocalGet(0).BrIf(0), code().End()
	anIf := code().LocalGet(0).If(wasm.Void).I32Const(1).GlobalSet(0).End()
	nestedLoops := func(n int) *wasm.Code { return join(repeat(n, code().Loop(wasm.Void)), repeat(n, join(exit, end))) }
	localsAcrossIfs := func(n uint32, ifs int) *guest {
		set := each(n, func(i uint32) *wasm.Code { return code().LocalGet(0).Op(wasm.OpI32Popcnt).LocalSet(i + 1) })
		use := each(n, func(i uint32) *wasm.Code { return code().LocalGet(i + 1).GlobalSet(0) })
		return function(join(set, repeat(ifs, anIf), use), n)
	}
	// afterAll allows 0.1 µs a byte for analysing all of the code.
	afterAll := func(a attack) attack {
		a.caps.load = 1500 * time.Millisecond
		return a
	}
	const steps, full = "steps to compile", 15 << 20
	return []attack{
		tooMuch("8,000 nested loops", steps, func() []byte { return function(nestedLoops(8000), 0).bare() }),
		tooMuch("20,000 ifs", steps, func() []byte { return function(repeat(20_000, anIf), 0).bare() }),
		tooMuch("4,000 locals across 4,000 blocks", steps, func() []byte { return localsAcrossIfs(4000, 4000).bare() }),
		tooMuch("3,000 globals across 3,000 calls", steps, func() []byte {
			return function(repeat(3000, code().LocalGet(0).Call(0)), 0).globals(3000, wasm.I64).bare()
		}),
		tooMuch("a br_table of a million", steps, func() []byte { return function(code().LocalGet(0).BrTable(make([]uint32, 1e6), 0), 0).bare() }),
		tooMuch("millions of nested blocks", "bytes of code", func() []byte {
			return function(join(repeat(2e6, code().Block(wasm.Void)), repeat(2e6, end)), 0).bare()
		}),
		tooMuch("a million functions", "steps", func() []byte {
			return loner().fn(void, code()).with(func(g *guest) { g.Funcs = slices.Repeat(g.Funcs, wasm.MaxFuncs) }).bare()
		}),
		tooMuch("many functions of many locals", "locals", func() []byte {
			return function(code(), 49_000).with(func(g *guest) { g.Funcs = slices.Repeat(g.Funcs, 100_000) }).bare()
		}),
		tooMuch("many functions, each just cheap enough", steps, func() []byte {
			return function(nestedLoops(500), 0).with(func(g *guest) { g.Funcs = slices.Repeat(g.Funcs, 4000) }).bare()
		}),
		tooMuch("a costly function after 15 MiB of code", steps, func() []byte { return plainCode(full).fn(i32s(1, 0), nestedLoops(8000)).bare() }),
		// No function of these stands out, so all the code is priced before the refusal.
		afterAll(tooMuch("small functions that tip the total after 14 MiB of code", steps, func() []byte {
			g := plainCode(full-1<<20).globals(1000, wasm.I32).fn(i32s(1, 0), repeat(20, code().LocalGet(0).Call(0)))
			g.Funcs = append(g.Funcs, slices.Repeat(g.Funcs[len(g.Funcs)-1:], 12_000)...)
			return g.bare()
		})),
		afterAll(tooMuch("a function of many locals after 15 MiB of code", "for each unit of fuel", func() []byte {
			return plainCode(full).fn(void, code(), locals(1000, wasm.I32)).bare()
		})),
		{name: "an invalid function after 15 MiB of code", want: runtime.RefusedInvalid, mod: func() []byte { return plainCode(full).fn(void, push(1)).bare() }},

		// These are past what compilers have been seen to make, and must load.
		{name: "a switch of 3,000 cases", caps: caps{load: 3 * time.Second}, mod: func() []byte {
			labels := make([]uint32, 3000)
			for i := range labels {
				labels[i] = uint32(i)
			}
			cases := each(3000, func(i uint32) *wasm.Code { return code().End().I32Const(int32(i)).GlobalSet(0).Br(2999 - i) })
			return function(join(repeat(3000, code().Block(wasm.Void)), code().LocalGet(0).BrTable(labels, 0), cases), 0).bare()
		}},
		{name: "100 locals across 2,000 blocks", caps: caps{load: 3 * time.Second}, mod: func() []byte { return localsAcrossIfs(100, 2000).bare() }},
		{name: "200,000 data segments", mod: func() []byte {
			return loner().data("x").with(func(g *guest) { g.Datas = slices.Repeat(g.Datas, 200_000) }).bare()
		}},
		{name: "15 MiB of code", slow: true, caps: caps{load: time.Minute, wall: 10 * time.Minute, memory: 1 << 30}, mod: func() []byte { return plainCode(full).bare() }},
	}
}
