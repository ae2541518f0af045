package wrap

import (
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A shim breaks the cycles between core instances. An import that passes a
// string needs the memory of the very module that imports it, so that module is
// given a function that calls through a table, which a last module fills.
type shim struct {
	slots    []slot
	instance uint32
}

type slot struct {
	typ wasm.FuncType
	// target defines the real function, once every unit has started.
	target func() uint32
}

const shimTable = "table"

// reserve adds a slot, and returns its number.
func (s *shim) reserve(t wasm.FuncType, target func() uint32) int {
	s.slots = append(s.slots, slot{t, target})
	return len(s.slots) - 1
}

// types returns a module with the types of the slots, and each one's index.
func (s *shim) types() (*wasm.Module, []uint32) {
	m := &wasm.Module{}
	known := map[string]uint32{}
	indices := make([]uint32, len(s.slots))
	for n, slot := range s.slots {
		encoded := string(wasm.AppendFuncType(nil, slot.typ))
		if _, ok := known[encoded]; !ok {
			known[encoded] = uint32(len(m.Types))
			m.Types = append(m.Types, slot.typ)
		}
		indices[n] = known[encoded]
	}
	return m, indices
}

func (s *shim) table() wasm.TableType {
	size := uint32(len(s.slots))
	return wasm.TableType{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: size, Max: size, HasMax: true}}
}

func (w *writer) startShim() {
	if len(w.shim.slots) == 0 {
		return
	}
	m, types := w.shim.types()
	m.Tables = []wasm.TableType{w.shim.table()}
	m.Exports = []wasm.Export{{Name: shimTable, Kind: wasm.KindTable}}
	for n, typ := range types {
		code := new(wasm.Code)
		for param := range m.Types[typ].Params {
			code.LocalGet(uint32(param))
		}
		code.I32Const(int32(n)).CallIndirect(typ, 0).End()
		m.Funcs = append(m.Funcs, wasm.Func{Type: typ, Code: code.Bytes()})
		m.Exports = append(m.Exports, wasm.Export{Name: strconv.Itoa(n), Kind: wasm.KindFunc, Index: uint32(n)})
	}
	w.shim.instance = w.instantiate(m.Encode(), nil, nil)
}

// slot returns the index of the function that calls through a slot.
func (w *writer) slot(n int) uint32 {
	return w.aliasCore(wasm.KindFunc, w.shim.instance, strconv.Itoa(n))
}

// fixUp fills the shim's table and then initializes the main module, which may
// call its imports.
func (w *writer) fixUp() {
	m, types := w.shim.types()
	var items []uint32
	take := func(name string, desc wasm.Desc, item uint32) {
		m.Imports = append(m.Imports, wasm.Import{Name: name, Desc: desc})
		items = append(items, item)
	}
	var refs []uint32
	for n, slot := range w.shim.slots {
		take(strconv.Itoa(n), wasm.Desc{Kind: wasm.KindFunc, Func: types[n]}, slot.target())
		refs = append(refs, uint32(n))
	}
	if w.initialize != nil {
		m.Start = new(uint32(len(refs)))
		take(initializeName, wasm.Desc{Kind: wasm.KindFunc, Func: m.AddType(wasm.FuncType{})}, w.alias(w.initialize))
	}
	if refs != nil {
		take(shimTable, wasm.Desc{Kind: wasm.KindTable, Table: w.shim.table()}, w.aliasCore(wasm.KindTable, w.shim.instance, shimTable))
		m.Elems = []wasm.Elem{{Type: wasm.FuncRef, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(refs...)}}
	}
	if items != nil {
		w.instantiate(m.Encode(), m.Imports, items)
	}
}
