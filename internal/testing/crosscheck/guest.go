package crosscheck

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// heapTop is the guest's one global: the end of what it has allocated.
const heapTop = 0

// guest returns a mod whose every export passes its core values to the import of
// the same name. It is built from the WIT and not from the bindings, so that
// loading it checks their description of the world.
func guest(seed uint64, encoding component.Encoding) ([]byte, error) {
	source, _ := World(seed)
	world, err := source.Schema()
	if err != nil {
		return nil, err
	}
	return guestFor(world, encoding)
}

func guestFor(world *schema.World, encoding component.Encoding) ([]byte, error) {
	m := builder{&wasm.Module{
		Memories: []wasm.Limits{{Min: 256}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(0)}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}}
	calls := world.Exports[0]
	for _, f := range calls.Funcs {
		m.Imports = append(m.Imports, wasm.Import{Module: calls.Name, Name: f.Name, Desc: wasm.Desc{Func: m.typeOf(functype.Lowered(f))}})
	}
	realloc := m.addRealloc()
	for n, f := range calls.Funcs {
		params, results := functype.Lifted(f)
		code, scratch := new(wasm.Code), uint32(len(params))
		for i := range scratch {
			code.LocalGet(i)
		}
		if functype.ResultInMemory(f) {
			code.I32Const(0).I32Const(0).I32Const(int32(layout.Of(f.Result).Align())).I32Const(int32(layout.Of(f.Result).Size())).Call(realloc)
			code.LocalTee(scratch).Call(uint32(n)).LocalGet(scratch)
		} else {
			code.Call(uint32(n))
		}
		m.export(calls.Qualify(f.Name), params, results, code)
		m.export("cabi_post_"+calls.Qualify(f.Name), results, nil, new(wasm.Code).I32Const(0).GlobalSet(heapTop))
	}
	return wrap.Component(m.Encode(), world, wrap.Options{Encoding: encoding})
}

type builder struct{ *wasm.Module }

// addRealloc adds an allocator that hides no mistake. It aligns no further than it
// must and leaves junk in what it gives, at a cost in fuel that shows the size.
func (m builder) addRealloc() uint32 {
	const old, oldSize, align, size, addr = 0, 1, 2, 3, 4
	code := new(wasm.Code)
	// The next odd multiple of align.
	code.GlobalGet(heapTop).LocalGet(align).Op(wasm.OpI32Add).I32Const(0).LocalGet(align).Op(wasm.OpI32Sub, wasm.OpI32And)
	code.LocalGet(align).Op(wasm.OpI32Or).LocalTee(addr).LocalGet(size).Op(wasm.OpI32Add).GlobalSet(heapTop)
	code.LocalGet(addr).I32Const(0xa5).LocalGet(size).Instr(&wasm.Instr{Op: wasm.OpMemoryFill})
	code.LocalGet(addr).LocalGet(old)
	code.LocalGet(oldSize).LocalGet(size).LocalGet(oldSize).LocalGet(size).Op(wasm.OpI32LtU, wasm.OpSelect)
	code.Instr(&wasm.Instr{Op: wasm.OpMemoryCopy}).LocalGet(addr)
	four := slices.Repeat([]layout.Core{layout.I32}, 4)
	return m.export("cabi_realloc", four, four[:1], code)
}

// export adds a function with one i32 local, and returns its index.
func (m builder) export(name string, params, results []layout.Core, code *wasm.Code) uint32 {
	index := uint32(len(m.Imports) + len(m.Funcs))
	m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: wasm.KindFunc, Index: index})
	m.Funcs = append(m.Funcs, wasm.Func{
		Type: m.typeOf(params, results), Locals: []wasm.Locals{{Count: 1, Type: wasm.I32}}, Code: code.End().Bytes(),
	})
	return index
}

func (m builder) typeOf(params, results []layout.Core) uint32 {
	return m.AddType(wasm.FuncType{Params: valTypes(params), Results: valTypes(results)})
}

func valTypes(cores []layout.Core) (types []wasm.ValType) {
	for _, c := range cores {
		types = append(types, wasm.ValType(c))
	}
	return types
}
