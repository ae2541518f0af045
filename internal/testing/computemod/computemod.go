// Package computemod builds small compute modules, for tests.
package computemod

import (
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/compute"
)

// The functions that every [Module] imports.
const (
	KBRead uint32 = iota
	NarrativeQuery
)

// The parameters of compute.
const (
	In uint32 = iota
	InLen
	Out
	OutCap
)

// Heap is the first address that the default alloc gives. Data lies at 0.
const Heap = 8 << 20

// Empty is an output that changes nothing.
var Empty = Reporting("{}")

// Reporting returns an output that has only a report.
func Reporting(report string) string {
	return `{"state_delta":[],"timeline_events":[],"new_key_blocks":[],"battle_report":` + report + "}"
}

// A Module is the bodies of a module's functions, without their final ends. Each may be
// nil. It has 16 MiB of memory, a table of one, and two mutable i32 globals, of which
// the first is the default alloc's.
type Module struct {
	Init, Alloc, Compute *wasm.Code
	Data                 string
	// Change, if set, makes any other change.
	Change func(*wasm.Module)
}

// Saying returns a module that answers with output, or with -2.
func Saying(output string) Module {
	return Module{Data: output, Compute: Say(new(wasm.Code), len(output))}
}

// Say appends code that returns the first n bytes of memory, or -2.
func Say(c *wasm.Code, n int) *wasm.Code {
	return c.LocalGet(OutCap).I32Const(int32(n)).Op(wasm.OpI32LtU).If(wasm.Void).I64Const(-2).Op(wasm.OpReturn).End().
		LocalGet(Out).I32Const(0).I32Const(int32(n)).Op(wasm.OpMemoryCopy).I64Const(int64(n))
}

// Pair returns the module, with the id "test" and a manifest that allows its imports.
func (t Module) Pair() compute.Pair {
	i32 := wasm.I32
	m := wasm.Module{
		Memories: []wasm.Limits{{Min: 256}},
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: 1}}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
		Datas:    []wasm.Data{{Offset: wasm.ConstI32(0), Init: []byte(t.Data)}},
	}
	for _, value := range []int32{Heap, 0} {
		m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: i32, Mutable: true}, Init: wasm.ConstI32(value)})
	}
	exchange := m.AddType(wasm.FuncType{Params: []wasm.ValType{i32, i32, i32, i32}, Results: []wasm.ValType{wasm.I64}})
	imports := []string{KBRead: "kb_read", NarrativeQuery: "narrative_query"}
	for _, name := range imports {
		m.Imports = append(m.Imports, wasm.Import{Module: "nexus", Name: name, Desc: wasm.Desc{Func: exchange}})
	}
	export := func(name string, typ uint32, body, otherwise *wasm.Code) {
		if body == nil {
			body = otherwise
		}
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(imports) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: typ, Code: new(wasm.Code).Raw(body.Bytes()).End().Bytes()})
	}
	bump := new(wasm.Code).GlobalGet(0).GlobalGet(0).LocalGet(0).Op(wasm.OpI32Add).GlobalSet(0)
	export("alloc", m.AddType(wasm.FuncType{Params: []wasm.ValType{i32}, Results: []wasm.ValType{i32}}), t.Alloc, bump)
	export("compute", exchange, t.Compute, new(wasm.Code).I64Const(-1))
	export("init", m.AddType(wasm.FuncType{}), t.Init, new(wasm.Code))
	if t.Change != nil {
		t.Change(&m)
	}
	return compute.Pair{Wasm: m.Encode(), Manifest: compute.Manifest{
		ModuleID: "test", Name: "Test", Version: "1.0.0", NexusABIVersion: 1, RequiredKeyBlockTypes: []string{"character"},
		ComputeExport: "compute", InitExport: "init", HostFunctions: imports,
	}}
}
