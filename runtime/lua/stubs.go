package lua

import "github.com/pfx-mod/pfx/internal/wasm"

// The stubs move core values between a function's own signature and slots in memory, which
// is where the interpreter has them.

const slotSize = 8

var (
	loads  = map[wasm.ValType]wasm.Op{wasm.I32: wasm.OpI32Load, wasm.I64: wasm.OpI64Load, wasm.F32: wasm.OpF32Load, wasm.F64: wasm.OpF64Load}
	stores = map[wasm.ValType]wasm.Op{wasm.I32: wasm.OpI32Store, wasm.I64: wasm.OpI64Store, wasm.F32: wasm.OpF32Store, wasm.F64: wasm.OpF64Store}
)

// importStubs returns a module that has the memory, and call_import as glue/host.c declares it.
func (in *interpreter) importStubs(imports []wasm.FuncType) []byte {
	const number, slots = 0, 1
	m := &wasm.Module{Memories: []wasm.Limits{in.module.Imports[0].Memory}}
	code, labels := new(wasm.Code).Block(wasm.Void), make([]uint32, len(imports))
	for n, t := range imports {
		m.Imports = append(m.Imports, wasm.Import{Desc: wasm.Desc{Kind: wasm.KindFunc, Func: m.AddType(t)}})
		labels[n] = uint32(n)
		code.Block(wasm.Void)
	}
	code.LocalGet(number).BrTable(labels, uint32(len(imports))).End()
	for n, t := range imports {
		for range t.Results {
			code.LocalGet(slots)
		}
		for i, param := range t.Params {
			code.LocalGet(slots).Mem(loads[param], uint32(i*slotSize))
		}
		code.Call(uint32(n))
		for _, result := range t.Results {
			code.Mem(stores[result], 0)
		}
		code.Op(wasm.OpReturn).End()
	}
	m.Funcs = []wasm.Func{{Type: m.AddType(words(2, 0)), Code: code.Op(wasm.OpUnreachable).End().Bytes()}}
	return m.Encode()
}

// The functions of the module from exportStubs. The destructor follows the exports' stubs.
const (
	importedCallExport = iota
	importedDestroy
	firstExportStub
)

// exportStubs returns a module with a function for each export, and then the destructor. They
// trap if the script has raised an error, which is how a call ends with no result.
func (in *interpreter) exportStubs(exports []*function) []byte {
	m := &wasm.Module{}
	imported := wasm.Import{Desc: wasm.Desc{Kind: wasm.KindFunc, Func: m.AddType(words(1, 1))}}
	m.Imports = []wasm.Import{in.module.Imports[0], imported, imported}
	trapIfRaised := func(code *wasm.Code) *wasm.Code { return code.If(wasm.Void).Op(wasm.OpUnreachable).End() }
	for n, f := range exports {
		code := new(wasm.Code)
		for i, param := range f.core.Params {
			code.I32Const(int32(in.shared)).LocalGet(uint32(i)).Mem(stores[param], uint32(i*slotSize))
		}
		trapIfRaised(code.I32Const(int32(n)).Call(importedCallExport))
		for _, result := range f.core.Results {
			code.I32Const(int32(in.shared)).Mem(loads[result], 0)
		}
		m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(f.core), Code: code.End().Bytes()})
	}
	destructor := trapIfRaised(new(wasm.Code).LocalGet(0).Call(importedDestroy)).End()
	m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(words(1, 0)), Code: destructor.Bytes()})
	return m.Encode()
}
