package meter

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// link assigns every index of the group's module, and writes all of it but the
// mod's own code. Earlier groups must have been linked.
func (g *group) link() {
	hosts := g.addImports()
	shortcuts := g.importShortcuts(hosts)
	g.fuel, g.stack = g.addCounter(FuelGlobal), g.addCounter(StackGlobal)
	shortcuts.write()
	for _, h := range hosts {
		if x := (wasm.Extern{Kind: wasm.KindFunc, Unit: wasm.Host, Index: h}); g.escapes[x] {
			g.addStub(x)
		}
	}
	for _, u := range g.members {
		g.define(u)
		u.state, g.state = g.state, nil
	}
	if g.Browser {
		g.addNote()
	}
	g.addRefTable()
}

// addImports imports what the group needs from Go and from other groups. It
// returns the host functions that the group uses.
func (g *group) addImports() (hosts []uint32) {
	used := map[uint32]bool{}
	need := func(x wasm.Extern) {
		if x.Unit == wasm.Host {
			used[x.Index] = true
			g.importService(hostService(g.hosts[x.Index]))
		} else if g.units[x.Unit].group != g {
			g.importExtern(x)
		}
	}
	for _, u := range g.members {
		for _, x := range u.imports {
			need(x)
		}
		for _, c := range u.constants {
			if c.op == wasm.OpRefFunc {
				need(c.fn)
			}
		}
		if u.growsMemory {
			g.importService(growMemoryService)
		}
		if u.growsTables {
			g.importService(growTableService)
		}
	}
	if g.Trace {
		g.importService(traceService)
	}
	for _, s := range yieldServices {
		if g.addType(s.Type); g.Yield { // the budget counts types, and must not depend on the option
			g.importService(s)
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// importExtern imports something from another group, once however often it is
// asked for: wazero reads stale values from a global that is imported twice.
func (g *group) importExtern(x wasm.Extern) {
	t, _ := g.typeOf(x)
	if _, done := g.indices[x]; done || x.Kind == wasm.KindGlobal && !t.Global.Mutable {
		return
	}
	owner := g.units[x.Unit].group
	from := func(index uint32, d wasm.Desc) uint32 {
		d.Kind = x.Kind
		return g.importFrom(owner, index, d)
	}
	switch index := owner.indices[x]; {
	case x.Kind == wasm.KindFunc:
		g.indices[x] = from(index, wasm.Desc{Func: g.addType(t.Func)})
	case t.Global.Type == wasm.V128:
		g.indices[x] = from(index, wasm.Desc{Global: counter})
		from(index+1, wasm.Desc{Global: counter})
	default:
		t.Table.Limits = wasm.Limits{}
		g.indices[x] = from(index, wasm.Desc{Table: t.Table, Global: t.Global})
	}
}

var counter = wasm.GlobalType{Type: wasm.I64, Mutable: true}

func i64(n uint64) wasm.Instr { return wasm.Instr{Op: wasm.OpI64Const, Bits: n} }

// addCounter gives the group one of the i64 globals that the whole graph shares.
func (g *group) addCounter(name string) uint32 {
	if g.index > 0 {
		return g.addImport(groupName(0), name, wasm.Desc{Kind: wasm.KindGlobal, Global: counter})
	}
	return g.addNamedGlobal(name)
}

// define adds what a unit defines, and works out what its indices become.
func (g *group) define(u *unit) {
	u.types = make([]uint32, len(u.Types))
	for i, named := range u.namedTypes {
		if named {
			u.types[i] = g.addType(u.Types[i])
		}
	}
	g.defineFuncs(u)
	for i, t := range u.Tables {
		x := u.extern(wasm.KindTable, uint32(i))
		if x.Unit == u.index {
			t.Limits.Min = 0
			g.indices[x] = g.addTable(t)
		}
		u.tables = append(u.tables, g.indices[x])
	}
	start := &g.plan.Units[u.index]
	if start.OwnsMemory {
		m := &g.plan.Memories[start.Memory]
		g.out.Memories = []wasm.Limits{{Max: m.Limits.Max, HasMax: m.Limits.HasMax}}
		m.Export = g.export(wasm.KindMemory, 0)
	}
	for i, t := range u.Globals {
		x := u.extern(wasm.KindGlobal, uint32(i))
		if x.Unit == u.index && t.Mutable {
			g.indices[x] = g.defineGlobal(t.Type, u.constants[i])
		}
		u.globals = append(u.globals, g.indices[x])
	}
	if u != g.primary && len(u.module.Funcs) > 0 {
		u.depth = g.addGlobal(wasm.I64, i64(0))
		start.DepthGlobal = g.export(wasm.KindGlobal, u.depth)
	}
	g.defineSegments(u)
	g.addThunks(u)
}

func (g *group) defineFuncs(u *unit) {
	u.exits = map[uint32]wasm.BlockType{}
	for i, typeIndex := range u.Funcs {
		x, t := u.extern(wasm.KindFunc, uint32(i)), u.Types[typeIndex]
		if x.Unit == u.index {
			g.indices[x] = g.addFunc(g.signature(x))
			u.exits[typeIndex] = g.blockType(t.Results)
		}
		u.funcs = append(u.funcs, g.callee(x))
	}
}

func (g *group) blockType(results []wasm.ValType) wasm.BlockType {
	switch len(results) {
	case 0:
		return wasm.Void
	case 1:
		return wasm.BlockOf(results[0])
	}
	return wasm.BlockType(g.addType(wasm.FuncType{Results: results}))
}

// defineGlobal adds one of the mod's mutable globals. A vector becomes two i64s,
// since Go can read no more than 64 bits of a global.
func (g *group) defineGlobal(t wasm.ValType, c constant) uint32 {
	switch {
	case c.op == wasm.OpRefFunc:
		return g.addGlobal(t, wasm.Instr{Op: c.op, Index: g.indices[c.fn]})
	case t.IsRef():
		return g.addGlobal(t, c.instr(t))
	case t == wasm.V128:
		low := g.addState(wasm.I64, i64(c.bits))
		g.addState(wasm.I64, i64(c.high))
		return low
	}
	return g.addState(t, c.instr(t))
}

// addState adds a global that is part of [Plan.State].
func (g *group) addState(t wasm.ValType, init wasm.Instr) uint32 {
	index := g.addGlobal(t, init)
	g.state = append(g.state, g.export(wasm.KindGlobal, index))
	return index
}

// addRefTable fills in g.refs and g.refSlots.
func (g *group) addRefTable() {
	var funcs []uint32
	add := func(x wasm.Extern) {
		if _, ok := g.refSlots[x]; !ok {
			g.refSlots[x] = uint32(len(funcs))
			funcs = append(funcs, g.indices[x])
		}
	}
	for _, u := range g.members {
		for _, f := range u.referenced {
			add(u.extern(wasm.KindFunc, f))
		}
		for _, c := range u.constants {
			if c.op == wasm.OpRefFunc {
				add(c.fn)
			}
		}
	}
	if len(funcs) > 0 {
		g.refs = g.addTable(wasm.TableType{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: uint32(len(funcs))}})
		g.out.Elems = append(g.out.Elems, wasm.Elem{Type: wasm.FuncRef, Table: g.refs, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(funcs...)})
	}
}
