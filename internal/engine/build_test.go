package engine_test

import (
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A module is a [wasm.Module] being built. Imports must come before definitions.
type module struct{ wasm.Module }

func sig(params types, results ...wasm.ValType) wasm.FuncType {
	return wasm.FuncType{Params: params, Results: results}
}

func newModule() *module { return &module{} }

func (m *module) importing(d wasm.Desc) *module {
	m.Imports = append(m.Imports, wasm.Import{Desc: d})
	return m
}

func (m *module) importFunc(t wasm.FuncType) *module {
	return m.importing(wasm.Desc{Func: m.AddType(t)})
}

func (m *module) memory(pages uint32) *module {
	m.Memories = []wasm.Limits{{Min: pages}}
	return m
}

// table adds a table that holds the given functions.
func (m *module) table(funcs ...uint32) *module {
	m.Elems = append(m.Elems, wasm.Elem{Type: wasm.FuncRef, Table: uint32(len(m.Tables)), Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(funcs...)})
	m.Tables = append(m.Tables, wasm.TableType{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: uint32(len(funcs))}})
	return m
}

func (m *module) global(t wasm.ValType) *module {
	m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: t, Mutable: true}, Init: wasm.ConstZero(t)})
	return m
}

// fn adds a function, and its final end.
func (m *module) fn(t wasm.FuncType, body *wasm.Code, locals ...wasm.Locals) *module {
	m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(t), Locals: locals, Code: body.End().Bytes()})
	return m
}

func locals(n int, t wasm.ValType) wasm.Locals { return wasm.Locals{Count: uint32(n), Type: t} }

// decode returns m as a mod would ship it, with offsets.
func (m *module) decode(tb testing.TB) *wasm.Module {
	tb.Helper()
	decoded, err := wasm.Decode(m.Encode())
	if err != nil {
		tb.Fatal(err)
	}
	return decoded
}

// alone returns a graph of one module, whose imports are all the host's functions, and
// an entry for each function that it defines.
func alone(m *wasm.Module) (*wasm.Graph, []wasm.Extern) {
	g := &wasm.Graph{Units: []wasm.Unit{{Module: m}}}
	for i, imp := range m.Imports {
		g.Hosts = append(g.Hosts, m.Types[imp.Func])
		g.Units[0].Imports = append(g.Units[0].Imports, wasm.Extern{Unit: wasm.Host, Index: uint32(i)})
	}
	var entries []wasm.Extern
	for i := range m.Funcs {
		entries = append(entries, wasm.Extern{Index: uint32(len(m.Imports) + i)})
	}
	return g, entries
}

// A mod is a sandbox whose units have all started.
type mod struct {
	*engine.Sandbox
	testHost
	tb    testing.TB
	graph *wasm.Graph
}

func (m mode) startGraph(tb testing.TB, g *wasm.Graph, entries []wasm.Extern, l engine.Limits) *mod {
	tb.Helper()
	r := &mod{tb: tb, graph: g}
	r.Sandbox = m.sandbox(tb, g, entries, l, &r.testHost)
	for i := range g.Units {
		if err := r.Start(i); err != nil {
			tb.Fatal(err)
		}
	}
	return r
}

func (m mode) start(tb testing.TB, src *module, l engine.Limits) *mod {
	tb.Helper()
	g, entries := alone(src.decode(tb))
	return m.startGraph(tb, g, entries, l)
}

// try calls an entry, and returns its stack.
func (m *mod) try(entry int, args ...uint64) ([]uint64, error) {
	stack := slices.Concat(args, make([]uint64, 2+engine.SpareSlots))
	return stack, m.Func(entry).Call(stack)
}

// run calls an entry that must succeed, and returns its first slot.
func (m *mod) run(entry int, args ...uint64) uint64 {
	m.tb.Helper()
	stack, err := m.try(entry, args...)
	if err != nil {
		m.tb.Fatal(err)
	}
	return stack[0]
}

// fail calls an entry that must stop for the given cause.
func (m *mod) fail(cause engine.Cause, entry int, args ...uint64) engine.Trap {
	m.tb.Helper()
	_, err := m.try(entry, args...)
	return wantTrap(m.tb, err, cause)
}

// cost returns the fuel that a successful call uses.
func (m *mod) cost(entry int, args ...uint64) int64 {
	m.tb.Helper()
	m.SetFuel(plenty)
	m.run(entry, args...)
	return plenty - m.Fuel()
}

// opAt returns the instruction that a frame names, which must be in its function.
func (m *mod) opAt(f engine.Frame) wasm.Op {
	m.tb.Helper()
	src := m.graph.Units[f.Unit].Module
	fn := src.Funcs[f.Func-src.Spaces().Imported(wasm.KindFunc)]
	for d := wasm.NewDecoder(fn.Code, fn.Offset); d.Next(); {
		if d.Instr.Offset == f.Offset {
			return d.Instr.Op
		}
	}
	m.tb.Fatalf("%+v is not an instruction of its function", f)
	return 0
}

// repeat returns c with n things added to it.
func repeat(c *wasm.Code, n int, add func(c *wasm.Code, i uint32)) *wasm.Code {
	for i := range uint32(n) {
		add(c, i)
	}
	return c
}
