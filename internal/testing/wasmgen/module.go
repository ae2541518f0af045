package wasmgen

import (
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The first page of memory holds the data that programs work on, and then for
// each unit a ring to which its functions write their locals.
const (
	dataSize  = 2048
	ringStart = 8192
	ringSize  = 16384
	ringGap   = 4096 // room for one write to run past the end of a ring
)

// The tables.
const (
	callTable   = iota // every function at its own index, then a null; never changed
	leafTable          // leaves and nulls
	externTable        // nulls

	tableSize   = 8 // of the last two, at first
	segmentSize = 8
)

// The segments. Only the first of each kind is active, and only the last one is
// ever dropped.
const (
	passiveSegment = 1
	spareSegment   = 2
)

// leafType is the type of every function that a funcref value can refer to, so
// any such value that is not null is safe to call.
var leafType = wasm.FuncType{Params: []wasm.ValType{wasm.I32}, Results: []wasm.ValType{wasm.I32}}

// A module is a unit in the making.
type module struct {
	*generator
	*wasm.Module
	unit    int
	externs []wasm.Extern // what its imports are bound to

	// funcs is the index space. A function calls only those before it, unless it
	// takes one from the global recursions, which is what ends every recursion.
	funcs      []callee
	leaves     []uint32
	recursions uint32
	// shim only passes its arguments to the first function, through the table.
	shim uint32
	// cursor is the global that holds the position in the ring.
	cursor uint32
	// variables are the globals that code may set, by type, and globalTypes is the
	// whole index space.
	variables   map[wasm.ValType][]uint32
	globalTypes []wasm.GlobalType
}

type callee struct {
	wasm.FuncType
	// cost is a rough bound on the instructions that a call runs.
	cost int
}

func (g *generator) addModule(lib *module) *module {
	m := &module{generator: g, Module: new(wasm.Module), unit: len(g.Graph.Units), variables: map[wasm.ValType][]uint32{}}
	for i, t := range g.Graph.Hosts {
		m.importFunc(wasm.Extern{Unit: wasm.Host, Index: uint32(i)}, callee{t, 1})
	}
	if lib != nil {
		m.importFrom(lib)
	}
	first := len(m.funcs)
	m.declareFuncs()
	m.addMemory(lib)
	m.addGlobals()
	m.addTables()
	for i := first; i < len(m.funcs); i++ {
		m.defineFunc(uint32(i))
	}
	m.addCalls()
	g.Graph.Units = append(g.Graph.Units, wasm.Unit{Module: m.Module, Imports: m.externs})
	return m
}

func (m *module) addImport(e wasm.Extern, d wasm.Desc) {
	from := HostModule
	if e.Unit != wasm.Host {
		from = strconv.Itoa(e.Unit)
	}
	m.Imports = append(m.Imports, wasm.Import{Module: from, Name: Name(e), Desc: d})
	m.externs = append(m.externs, e)
}

func (m *module) export(kind wasm.ExternKind, index uint32) wasm.Extern {
	e := wasm.Extern{Kind: kind, Unit: m.unit, Index: index}
	if export := (wasm.Export{Name: Name(e), Kind: kind, Index: index}); !slices.Contains(m.Exports, export) {
		m.Exports = append(m.Exports, export)
	}
	return e
}

func (m *module) importFunc(e wasm.Extern, f callee) {
	m.addImport(e, wasm.Desc{Func: m.AddType(f.FuncType)})
	m.funcs = append(m.funcs, f)
}

func (m *module) importFrom(lib *module) {
	for i := len(lib.funcs) - len(lib.Funcs); i < len(lib.funcs); i++ {
		m.importFunc(lib.export(wasm.KindFunc, uint32(i)), lib.funcs[i])
	}
	for range 3 {
		t := pick(m.generator, m.types...)
		e := lib.export(wasm.KindGlobal, lib.variables[t][0]) // often one that is already imported
		m.addImport(e, wasm.Desc{Kind: wasm.KindGlobal, Global: lib.globalTypes[e.Index]})
		m.variables[t] = append(m.variables[t], uint32(len(m.globalTypes)))
		m.globalTypes = append(m.globalTypes, lib.globalTypes[e.Index])
	}
}

// The last functions of a module, counted from its end.
const (
	reportFunc = 1 + iota
	entryFunc
	startFunc
)

func (m *module) last(n int) uint32 { return uint32(len(m.funcs) - n) }

func (m *module) declareFuncs() {
	add := func(t wasm.FuncType) { m.funcs = append(m.funcs, callee{FuncType: t}) }
	for range 2 {
		m.leaves = append(m.leaves, uint32(len(m.funcs)))
		add(leafType)
	}
	m.shim = uint32(len(m.funcs))
	add(m.funcs[0].FuncType)
	// Functions share their results, or few could tail-call each other.
	results := [][]wasm.ValType{m.typeList(scalars, 2), m.typeList(m.types, pick(m.generator, 1, 3, 12)), m.funcs[0].Results}
	for range 1 + m.IntN(4) {
		params := m.typeList(pick(m.generator, m.types, m.types, scalars, scalars[:2]), pick(m.generator, 2, 5, 14))
		add(wasm.FuncType{Params: params, Results: pick(m.generator, results...)})
	}
	add(wasm.FuncType{})
	add(wasm.FuncType{Params: append(m.typeList(scalars, 4), wasm.I32), Results: results[0]})
	add(wasm.FuncType{})
}

func (m *module) addMemory(lib *module) {
	if lib != nil && m.oneIn(2) {
		m.addImport(lib.export(wasm.KindMemory, 0), wasm.Desc{Kind: wasm.KindMemory, Memory: wasm.Limits{Min: 1}})
	} else {
		m.Memories = []wasm.Limits{{Min: 1, Max: 1 + m.Uint32N(4), HasMax: true}}
		m.generator.Memories = append(m.generator.Memories, m.export(wasm.KindMemory, 0))
	}
	m.Datas = []wasm.Data{
		{Offset: new(wasm.Code).I32Const(4).I32Const(-4).Op(wasm.OpI32Add).End().Bytes(), Init: m.bytes(dataSize)},
		passiveSegment: {Mode: wasm.Passive, Init: m.bytes(8 * segmentSize)},
		spareSegment:   {Mode: wasm.Passive, Init: m.bytes(segmentSize)},
	}
}

func (m *module) addGlobals() {
	add := func(t wasm.ValType, mutable bool, init wasm.Expr) uint32 {
		g := wasm.Global{Type: wasm.GlobalType{Type: t, Mutable: mutable}, Init: init}
		m.Globals, m.globalTypes = append(m.Globals, g), append(m.globalTypes, g.Type)
		return uint32(len(m.globalTypes) - 1)
	}
	for _, t := range slices.Concat(allTypes, m.typeList(m.types, 3)) {
		m.variables[t] = append(m.variables[t], add(t, true, m.constant(new(wasm.Code), t).End().Bytes()))
	}
	add(wasm.I64, false, new(wasm.Code).I64Const(m.Int64()).I64Const(m.Int64()).Op(wasm.OpI64Mul).End().Bytes())
	m.recursions = add(wasm.I32, true, wasm.ConstI32(m.Int32N(12)))
	m.cursor = add(wasm.I32, true, wasm.ConstI32(0))
}

func (m *module) addTables() {
	growing := wasm.Limits{Min: tableSize, Max: tableSize + m.Uint32N(24), HasMax: true}
	if m.standalone {
		growing = wasm.Limits{Min: tableSize}
	}
	m.Tables = []wasm.TableType{
		callTable:   {Elem: wasm.FuncRef, Limits: wasm.Limits{Min: uint32(len(m.funcs) + 1)}},
		leafTable:   {Elem: wasm.FuncRef, Limits: growing},
		externTable: {Elem: wasm.ExternRef, Limits: growing},
	}
	var all, leaves []wasm.Ref
	for i := range m.funcs {
		all = append(all, wasm.Ref{Op: wasm.OpRefFunc, Index: uint32(i)})
	}
	for range segmentSize {
		leaves = append(leaves, pick(m.generator, append(wasm.FuncRefs(m.leaves...), wasm.Ref{Op: wasm.OpRefNull})...))
	}
	m.Elems = []wasm.Elem{
		{Type: wasm.FuncRef, Table: callTable, Offset: wasm.ConstI32(0), Init: all},
		passiveSegment: {Type: wasm.FuncRef, Mode: wasm.Passive, Init: leaves},
		spareSegment:   {Type: wasm.FuncRef, Mode: wasm.Passive, Init: leaves},
		{Type: wasm.FuncRef, Table: leafTable, Offset: wasm.ConstI32(2), Init: leaves[2:]},
	}
}

func (m *module) addCalls() {
	if m.oneIn(4) {
		m.Start = new(m.last(startFunc))
	}
	entry := m.last(entryFunc)
	for range 3 {
		call := Call{Func: m.export(wasm.KindFunc, entry), Type: m.funcs[entry].FuncType}
		for _, t := range call.Type.Params {
			call.Args = append(call.Args, m.scalar(t))
		}
		call.Args[len(call.Args)-1] = uint64(m.Uint32()) // most conditions test a bit of this
		m.Calls = append(m.Calls, call)
	}
	m.reports = append(m.reports, Call{Func: m.export(wasm.KindFunc, m.last(reportFunc))})
}
