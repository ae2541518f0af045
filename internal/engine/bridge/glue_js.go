package bridge

import (
	"slices"
	"syscall/js"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The generated modules that use Go's memory. Each is instantiated once.

// The first slots of the hub's table.
const (
	clearSlot = iota // empties size slots from target
	readSlot         // copies size bytes from at to address, through the ports from target on
	writeSlot        // the other way
	fixedSlots
)

var (
	void = wasm.FuncType{}
	i32  = []wasm.ValType{wasm.I32}
)

func code() *wasm.Code { return new(wasm.Code) }

// A builder makes a generated module.
type builder struct {
	wasm.Module
	imported uint32 // functions
}

// importFunc imports one of the hub's.
func (b *builder) importFunc(name string, t wasm.FuncType) uint32 {
	b.Imports = append(b.Imports, wasm.Import{Module: "hub", Name: name, Desc: wasm.Desc{Kind: wasm.KindFunc, Func: b.AddType(t)}})
	b.imported++
	return b.imported - 1
}

// importAny imports a memory or a table of any size.
func (b *builder) importAny(module, name string, kind wasm.ExternKind) {
	b.Imports = append(b.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: kind, Table: wasm.TableType{Elem: wasm.FuncRef}}})
}

// add defines a function, which has that many more locals of type i32. Imports come first.
func (b *builder) add(t wasm.FuncType, locals uint32, body *wasm.Code) uint32 {
	b.Funcs = append(b.Funcs, wasm.Func{Type: b.AddType(t), Locals: []wasm.Locals{{Count: locals, Type: wasm.I32}}, Code: body.End().Bytes()})
	return b.imported + uint32(len(b.Funcs)) - 1
}

func (b *builder) export(name string, function uint32) {
	b.Exports = append(b.Exports, wasm.Export{Name: name, Index: function})
}

func newGlue() *builder {
	b := &builder{}
	b.importAny("hub", "memory", wasm.KindMemory)
	return b
}

// instantiateGlue returns the exports. It panics with what JavaScript throws.
func instantiateGlue(b *builder) js.Value {
	module := webAssembly.Get("Module").New(toJS(b.Encode()))
	return webAssembly.Get("Instance").New(module, object(map[string]any{"hub": hub})).Get("exports")
}

func toJS(b []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}

// load pushes a field of [shared].
func load(c *wasm.Code, field *uint32) *wasm.Code {
	return c.I32Const(0).Mem(wasm.OpI32Load, addressOf(field))
}

func hubModule() *builder {
	b := newGlue()
	resume := b.importFunc("resume", void)
	b.Tables = []wasm.TableType{{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: fixedSlots}}}
	b.Exports = []wasm.Export{{Name: "table", Kind: wasm.KindTable}}

	enter := b.add(void, 0, load(code(), &shared.glue).CallIndirect(b.AddType(void), 0).
		I32Const(0).I32Const(1).Mem(wasm.OpI32Store, addressOf(&shared.returned)))
	b.export("enter", enter)
	b.Customs = []wasm.Custom{functionNames(enter, 1, func(uint32) string { return enterName })}

	count := func(c *wasm.Code, n int32) *wasm.Code {
		return load(c.I32Const(0), &shared.callbacks).I32Const(n).Op(wasm.OpI32Add).Mem(wasm.OpI32Store, addressOf(&shared.callbacks))
	}
	b.export("callback", b.add(void, 0, count(count(code(), 1).Call(resume), -1)))
	b.export("probe", addProbe(b, resume))

	empty := b.add(void, 0, load(load(code(), &shared.target).Zero(wasm.FuncRef), &shared.size).Table(wasm.OpTableFill, 0))
	b.Elems = []wasm.Elem{{Type: wasm.FuncRef, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(empty, addCopier(b, false), addCopier(b, true))}}
	return b
}

// addProbe adds a function that needs 96 KiB of the engine's stack, if it is given 1. A stack
// that ran out in Go's code would leave its runtime broken, so this runs out first. Each of
// its two frames has room for vectors that are live across a call which it never makes.
func addProbe(b *builder, never uint32) uint32 {
	const vectors, size = 3 << 10, 16
	self := b.imported + uint32(len(b.Funcs))
	c := code().LocalGet(0).I32Const(0).Op(wasm.OpI32LtS).If(wasm.Void)
	for i := range uint32(vectors) {
		c.LocalGet(0).LocalGet(0).Mem(wasm.OpV128Load, i*size)
	}
	c.Call(never)
	for i := range uint32(vectors) {
		c.Mem(wasm.OpV128Store, i*size)
	}
	c.End().LocalGet(0).If(wasm.Void).I32Const(0).Call(self).End()
	return b.add(wasm.FuncType{Params: i32}, 0, c)
}

// A port moves a piece of a module's memory in the values of a call, since a module can have
// only one memory.
type port struct {
	values      []wasm.ValType
	size        uint32 // of each
	load, store wasm.Op
}

// ports are in the order that a copy uses them. Each has a slot for reading and one for writing.
var ports = []port{
	{slices.Repeat([]wasm.ValType{wasm.V128}, 4), 16, wasm.OpV128Load, wasm.OpV128Store},
	{[]wasm.ValType{wasm.I64}, 8, wasm.OpI64Load, wasm.OpI64Store},
	{i32, 1, wasm.OpI32Load8U, wasm.OpI32Store8},
}

func (p port) reader() wasm.FuncType { return wasm.FuncType{Params: i32, Results: p.values} }
func (p port) writer() wasm.FuncType { return wasm.FuncType{Params: slices.Concat(i32, p.values)} }

// push loads the port's values from the address in a local.
func (p port) push(c *wasm.Code, address uint32) *wasm.Code {
	for i := range uint32(len(p.values)) {
		c.LocalGet(address).Mem(p.load, i*p.size)
	}
	return c
}

func addCopier(b *builder, write bool) uint32 {
	const target, address, at, size, firstValue = 0, 1, 2, 3, 4
	c, locals := code(), []wasm.Locals(nil)
	for local, field := range []*uint32{target: &shared.target, address: &shared.address, at: &shared.at, size: &shared.size} {
		load(c, field).LocalSet(uint32(local))
	}
	for n, p := range ports {
		step, value := int32(p.size)*int32(len(p.values)), firstValue+uint32(n)
		locals = append(locals, wasm.Locals{Count: 1, Type: p.values[0]})
		c.Block(wasm.Void).Loop(wasm.Void).LocalGet(size).I32Const(step).Op(wasm.OpI32LtU).BrIf(1).LocalGet(at)
		if write {
			p.push(c, address).LocalGet(target).I32Const(int32(2*n+1)).Op(wasm.OpI32Add).CallIndirect(b.AddType(p.writer()), 0)
		} else {
			c.LocalGet(target).I32Const(int32(2*n)).Op(wasm.OpI32Add).CallIndirect(b.AddType(p.reader()), 0)
			for i := range slices.Backward(p.values) {
				c.LocalSet(value).LocalGet(address).LocalGet(value).Mem(p.store, uint32(i)*p.size)
			}
		}
		for local, by := range []int32{address: step, at: step, size: -step} {
			c.LocalGet(uint32(local)).I32Const(by).Op(wasm.OpI32Add).LocalSet(uint32(local))
		}
		c.Br(0).End().End()
	}
	copier := b.add(void, firstValue, c)
	f := &b.Funcs[copier-b.imported]
	f.Locals = append(f.Locals, locals...)
	return copier
}

func numeric(t wasm.FuncType) bool {
	return !slices.ContainsFunc(slices.Concat(t.Params, t.Results), func(t wasm.ValType) bool { return t.IsRef() || t == wasm.V128 })
}

// loadSlots pushes values from the slots at an offset from the address in a local.
func loadSlots(c *wasm.Code, types []wasm.ValType, address, offset uint32) *wasm.Code {
	for i, t := range types {
		fromBits(c.LocalGet(address).Mem(wasm.OpI64Load, offset+8*uint32(i)), t)
	}
	return c
}

func fromBits(c *wasm.Code, t wasm.ValType) *wasm.Code {
	return c.Op(map[wasm.ValType][]wasm.Op{
		wasm.I32: {wasm.OpI32WrapI64}, wasm.F32: {wasm.OpI32WrapI64, wasm.OpF32ReinterpretI32}, wasm.F64: {wasm.OpF64ReinterpretI64},
	}[t]...)
}

func toBits(c *wasm.Code, t wasm.ValType) *wasm.Code {
	return c.Op(map[wasm.ValType][]wasm.Op{
		wasm.I32: {wasm.OpI64ExtendI32U}, wasm.F32: {wasm.OpI32ReinterpretF32, wasm.OpI64ExtendI32U}, wasm.F64: {wasm.OpI64ReinterpretF64},
	}[t]...)
}

// callerModule calls the function of type t in the slot target, on the slots at address.
func callerModule(t wasm.FuncType) *builder {
	const address, bits = 0, 1
	b := newGlue()
	b.importAny("hub", "table", wasm.KindTable)
	c := loadSlots(load(code(), &shared.address).LocalSet(address), t.Params, address, 0)
	load(c, &shared.target).CallIndirect(b.AddType(t), 0)
	for i, result := range slices.Backward(t.Results) {
		toBits(c, result).LocalSet(bits).LocalGet(address).LocalGet(bits).Mem(wasm.OpI64Store, 8*uint32(i))
	}
	b.export("caller", b.add(void, 1, c))
	b.Funcs[0].Locals = append(b.Funcs[0].Locals, wasm.Locals{Count: 1, Type: wasm.I64})
	return b
}

// importerModule exports a function of type t, which has [serve] run one of goFuncs.
func importerModule(t wasm.FuncType, index uint32) *builder {
	var layout *call
	const (
		function, sp     = uint32(unsafe.Offsetof(layout.function)), uint32(unsafe.Offsetof(layout.sp))
		outcome, resumed = uint32(unsafe.Offsetof(layout.outcome)), uint32(unsafe.Offsetof(layout.resumed))
		slots            = uint32(unsafe.Offsetof(layout.slots))
	)
	b := newGlue()
	probe, getSP := b.importFunc("probe", wasm.FuncType{Params: i32}), b.importFunc("getsp", wasm.FuncType{Results: i32})
	serve, idle := b.importFunc("serve", void), b.importFunc("idle", void)

	c, this := code(), uint32(len(t.Params))
	set := func(field, value uint32) { c.LocalGet(this).I32Const(int32(value)).Mem(wasm.OpI32Store, field) }
	is := func(value int32) *wasm.Code {
		return c.LocalGet(this).Mem(wasm.OpI32Load, outcome).I32Const(value).Op(wasm.OpI32Eq)
	}
	load(c.I32Const(1).Call(probe), &shared.call).LocalSet(this)
	for i, param := range t.Params {
		toBits(c.LocalGet(this).LocalGet(uint32(i)), param).Mem(wasm.OpI64Store, slots+8*uint32(i))
	}
	set(function, index)
	set(outcome, running)
	c.LocalGet(this).Call(getSP).Mem(wasm.OpI32Store, sp).Call(serve).Loop(wasm.Void)
	is(running).If(wasm.Void)
	set(resumed, 1)
	c.Call(idle)
	set(resumed, 0)
	c.Br(1).End().End()
	is(unwinding).If(wasm.Void).Op(wasm.OpUnreachable).End()
	b.export("importer", b.add(t, 1, loadSlots(c, t.Results, this, slots)))
	return b
}

// functionNames returns a section that names n functions, from the index first on.
func functionNames(first, n uint32, name func(i uint32) string) wasm.Custom {
	const subsection = 1
	names := wasm.AppendU32(nil, n)
	for i := range n {
		names = wasm.AppendBytes(wasm.AppendU32(names, first+i), []byte(name(i)))
	}
	return wasm.Custom{Name: "name", Data: wasm.AppendSection(nil, subsection, names)}
}
