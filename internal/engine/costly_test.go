package engine_test

import (
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// costly holds modules that are slow to compile for their size, each made at a scale
// n. Most take wazero time that is quadratic in n.
var costly = map[string]func(n int) *module{
	"nested loops": func(n int) *module {
		c := repeat(code(), n, func(c *wasm.Code, _ uint32) { c.Loop(wasm.Void) })
		return one(repeat(c, n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0).End() }), 0)
	},
	"nested loops with locals": func(n int) *module {
		c := useLocals(repeat(setLocals(code(), 100), n, func(c *wasm.Code, _ uint32) { c.Loop(wasm.Void) }), 100)
		return one(repeat(c, n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0).End() }), 100)
	},
	"loops in a row": row(func(c *wasm.Code, _ uint32) { c.Loop(wasm.Void).LocalGet(0).BrIf(0).End() }),
	"ifs in a row":   row(func(c *wasm.Code, i uint32) { c.LocalGet(0).If(wasm.Void).I32Const(int32(i)).LocalSet(0).End() }),
	"empty blocks":   row(func(c *wasm.Code, _ uint32) { c.Block(wasm.Void).End().LocalGet(0).Op(wasm.OpDrop) }),
	"exits in a row": row(func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) }),
	"nested ifs": func(n int) *module {
		c := repeat(code(), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).If(wasm.Void) })
		return one(repeat(c, n, func(c *wasm.Code, _ uint32) { c.End() }), 0)
	},
	"exits to nested blocks": func(n int) *module {
		c := repeat(code(), n, func(c *wasm.Code, _ uint32) { c.Block(wasm.Void) })
		repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalGet(0).BrIf(i) })
		return one(repeat(c, n, func(c *wasm.Code, _ uint32) { c.End().I32Const(0).GlobalSet(0) }), 0)
	},
	"reads after exits": func(n int) *module {
		c := repeat(code(), 500, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) })
		return one(repeat(c, n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).Op(wasm.OpDrop) }), 0)
	},
	"locals across ifs": func(n int) *module { return one(useLocals(ifs(setLocals(code(), n), n), n), n) },
	"locals across exits": func(n int) *module {
		c := repeat(setLocals(code(), n).Block(wasm.Void), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) })
		return one(useLocals(c.End(), n), n)
	},
	"locals merged at many exits": func(n int) *module {
		c := repeat(setLocals(code(), n).Block(wasm.Void).LocalGet(0), 1, func(c *wasm.Code, _ uint32) { c.If(wasm.Void) })
		c.LocalGet(0).BrTable(slices.Repeat([]uint32{1}, n), 0).End()
		return one(useLocals(setLocals(c, n).End(), n), n)
	},
	"locals merged at nested blocks": func(n int) *module {
		c := repeat(setLocals(code(), n), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).If(wasm.Void) })
		return one(useLocals(repeat(setLocals(c, n), n, func(c *wasm.Code, _ uint32) { c.End() }), n), n)
	},
	"locals past many ways into a loop": func(n int) *module {
		c := setLocals(code(), n).Loop(wasm.Void).Block(wasm.Void).LocalGet(0).BrTable(slices.Repeat([]uint32{1}, n), 0)
		return one(useLocals(c.End().End(), n), n)
	},
	"locals past many ways out of a loop": func(n int) *module {
		c := setLocals(code(), n).Block(wasm.Void).LocalGet(0).BrIf(0).Loop(wasm.Void).LocalGet(0).BrTable(slices.Repeat([]uint32{1}, n), 0)
		return one(useLocals(c.End().End(), n), n)
	},
	// An interpreter's loop, as clang makes it with -O0: each value has a local of its own.
	"temporaries in the cases of a switch": func(n int) *module {
		const each = 50
		c := repeat(code().Loop(wasm.Void).Block(wasm.Void), n, func(c *wasm.Code, i uint32) {
			repeat(c.GlobalGet(0).If(wasm.Void), each, func(c *wasm.Code, j uint32) {
				c.GlobalGet(0).LocalSet(1 + i*each + j).LocalGet(1 + i*each + j).GlobalSet(0)
			}).Br(1).End()
		})
		return one(c.End().Br(0).End(), n*each)
	},
	"locals turned in a loop": func(n int) *module {
		c := setLocals(code(), n).Loop(wasm.Void)
		repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalGet(i).LocalSet(i + 1).LocalGet(0).BrIf(0) })
		return one(useLocals(c.End(), n), n)
	},
	"jumps through a table":    func(n int) *module { return jumps(n, 1) },
	"locals across such jumps": func(n int) *module { return jumps(n, n) },
	"ways back into a loop": func(n int) *module {
		return one(repeat(code().Loop(wasm.Void), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) }).End(), 0)
	},
	"ways out of a block": func(n int) *module {
		return one(repeat(code().Block(wasm.Void), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) }).End(), 0)
	},
	"calls to a shim": func(n int) *module {
		m := newModule().importFunc(unary).table(0).fn(unary, code().LocalGet(0).I32Const(0).CallIndirect(0, 0))
		return m.fn(unary, repeat(code(), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).Op(wasm.OpI32Popcnt).Call(1).LocalSet(0) }).LocalGet(0))
	},
	"operands across ifs": func(n int) *module {
		c := repeat(code(), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).Op(wasm.OpI32Popcnt) })
		return one(repeat(ifs(c, n), n, func(c *wasm.Code, _ uint32) { c.GlobalSet(0) }), 0)
	},
	"addresses across ifs": func(n int) *module { return one(ifs(addresses(n), n), 0) },
	// wazero forgets what it knew of them at an if that has no else, but not at these.
	"addresses across elses": func(n int) *module {
		return one(repeat(addresses(n), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).If(wasm.Void).Else().End() }), 0)
	},
	"addresses across exits": func(n int) *module {
		return one(repeat(addresses(n).Block(wasm.Void), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).BrIf(0) }).End(), 0)
	},
	"addresses across calls": row(func(c *wasm.Code, i uint32) { c.I32Const(int32(i)).Mem(wasm.OpI32Load, 0).Call(0) }),
	"one long br_table":      func(n int) *module { return one(code().LocalGet(0).BrTable(make([]uint32, n), 0), 0) },
	"values passed by a br_table": func(n int) *module {
		m := one(code(), 0)
		c := repeat(code(), 200, func(c *wasm.Code, _ uint32) { c.LocalGet(0).Op(wasm.OpI32Popcnt) })
		return m.fn(sig(types{i32}, slices.Repeat(types{i32}, 200)...), c.LocalGet(0).BrTable(make([]uint32, n), 0))
	},
	"globals across calls": func(n int) *module {
		return withGlobals(n, row(func(c *wasm.Code, _ uint32) { c.LocalGet(0).Call(0) })(n))
	},
	"globals in many functions": func(n int) *module { return withGlobals(n, withFuncs(n, one(code(), 0))) },
	"many functions":            func(n int) *module { return withFuncs(n, one(code(), 0)) },
	"many functions after a large one": func(n int) *module {
		return withFuncs(n, row(func(c *wasm.Code, _ uint32) { c.LocalGet(0).Op(wasm.OpI32Popcnt).GlobalSet(0) })(n))
	},
	"many types":      func(n int) *module { return withTypes(n, 17) },
	"many wide types": func(n int) *module { return withTypes(n, 1000) },
	"wide calls": func(n int) *module {
		wide := slices.Repeat(types{i32}, 200)
		c := repeat(code(), 200, func(c *wasm.Code, _ uint32) { c.LocalGet(0) })
		repeat(c, n, func(c *wasm.Code, _ uint32) { c.Call(1) })
		return one(c.Op(wasm.OpUnreachable), 0).fn(sig(wide, wide...), code().Op(wasm.OpUnreachable))
	},
	"many elements": func(n int) *module { return one(code(), 0).table(make([]uint32, n)...) },
	"many element segments": func(n int) *module {
		m := one(code(), 0)
		m.Elems = slices.Repeat(m.Elems, n)
		return m
	},
	"fills":          spread(func(c *wasm.Code, _ uint32) { c.LocalGet(0).LocalGet(0).LocalGet(0).Op(wasm.OpMemoryFill) }),
	"indirect calls": spread(func(c *wasm.Code, _ uint32) { c.LocalGet(0).LocalGet(0).CallIndirect(0, 0) }),
	"calls":          spread(func(c *wasm.Code, _ uint32) { c.LocalGet(0).Call(0) }),
	"loads":          spread(func(c *wasm.Code, _ uint32) { c.LocalGet(0).Mem(wasm.OpI32Load, 0).Mem(wasm.OpI32Load, 0).LocalSet(0) }),
	"branches":       spread(func(c *wasm.Code, _ uint32) { c.Loop(wasm.Void).LocalGet(0).BrIf(0).End() }),
	"conversions": spread(func(c *wasm.Code, _ uint32) {
		c.LocalGet(0).Op(wasm.OpI64ExtendI32U, wasm.OpF64ConvertI64U, wasm.OpI64TruncF64U, wasm.OpF64ConvertI64U, wasm.OpI32TruncF64U).LocalSet(0)
	}),
	"NaNs in a loop": func(n int) *module {
		c := repeat(code().Loop(wasm.Void), n, func(c *wasm.Code, i uint32) {
			c.LocalGet(0).LocalGet(0).Op(wasm.OpF32ReinterpretI32, wasm.OpF32Sqrt).Mem(wasm.OpF32Store, i%math.MaxInt8)
		})
		return one(c.End(), 0)
	},
	"one long function": row(func(c *wasm.Code, _ uint32) { c.LocalGet(0).Mem(wasm.OpI32Load, 0).LocalSet(0) }),
}

// one returns a module with a function of an i32, which has n more i32 locals.
func one(c *wasm.Code, n int) *module {
	return newModule().memory(1).table(0).global(i32).fn(sig(types{i32}), c, locals(n, i32))
}

func row(add func(*wasm.Code, uint32)) func(int) *module {
	return func(n int) *module { return one(repeat(code(), n, add), 0) }
}

// spread is row, over functions too short for anything quadratic to show.
func spread(add func(*wasm.Code, uint32)) func(int) *module {
	return func(n int) *module {
		m := row(add)(20)
		m.Funcs = slices.Repeat(m.Funcs, 1+n/20)
		return m
	}
}

func ifs(c *wasm.Code, n int) *wasm.Code {
	return repeat(c, n, func(c *wasm.Code, _ uint32) { c.LocalGet(0).If(wasm.Void).LocalGet(0).GlobalSet(0).End() })
}

// jumps returns a loop of n parts, as Go makes them. Each may jump to one further on.
func jumps(n, locals int) *module {
	c := repeat(setLocals(code(), locals).Loop(wasm.Void), n, func(c *wasm.Code, _ uint32) { c.Block(wasm.Void) })
	table := make([]uint32, n)
	for i := range table {
		table[i] = uint32(i)
	}
	repeat(c.LocalGet(0).BrTable(table, 0), n, func(c *wasm.Code, i uint32) {
		c.End().GlobalGet(0).LocalTee(1 + i%uint32(locals)).If(wasm.Void)
		c.I32Const(int32(i+uint32(n)) / 2).LocalSet(0).Br(uint32(n) - i).End()
	})
	return one(useLocals(c.End(), locals), locals)
}

func addresses(n int) *wasm.Code {
	return repeat(code(), n, func(c *wasm.Code, i uint32) { c.I32Const(int32(i)).Mem(wasm.OpI32Load, 0).Op(wasm.OpDrop) })
}

func setLocals(c *wasm.Code, n int) *wasm.Code {
	return repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalGet(0).Op(wasm.OpI32Popcnt).LocalSet(i + 1) })
}

func useLocals(c *wasm.Code, n int) *wasm.Code {
	return repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalGet(i + 1).GlobalSet(0) })
}

func withGlobals(n int, m *module) *module {
	m.Globals = slices.Repeat(m.Globals, n)
	return m
}

func withFuncs(n int, m *module) *module {
	m.Funcs = append(m.Funcs, slices.Repeat([]wasm.Func{{Code: code().End().Bytes()}}, n)...)
	return m
}

// withTypes returns a module of n functions, no two of the same type.
func withTypes(n, width int) *module {
	m := newModule()
	for i := range n {
		params := slices.Repeat(types{i32}, width)
		for bit := range 17 {
			params[bit] -= wasm.ValType(i >> bit & 1)
		}
		m.Types = append(m.Types, sig(params))
		m.Funcs = append(m.Funcs, wasm.Func{Type: uint32(i), Code: code().End().Bytes()})
	}
	return m
}
