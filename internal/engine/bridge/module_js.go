package bridge

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"syscall/js"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Module is compiled code.
type Module struct {
	code js.Value
	// access is a module that imports its memory and globals, and exports functions that reach them.
	access  js.Value
	exports map[string]export
	// memory is the name of the one that it defines, and pages its first size.
	memory string
	pages  uint32
	// imports are the names of the modules that it imports from.
	imports []string
}

type export struct {
	caller uint32 // the slot of a function's [callerModule]
	// A memory or a global has that many functions in the access module, from first on.
	first, count uint32
	typ          wasm.ValType // of a global
}

// largeModule is the size from which compiling may take more than a frame.
const largeModule = 256 << 10

// Compile compiles a module, of which outline need have none of the code. A large one is left
// to the browser's own threads, unless the caller is holding up the page. The name, which has no
// colon or space, is the one in a [Frame].
func Compile(ctx context.Context, name string, binary []byte, outline *wasm.Module) (m *Module, err error) {
	m = &Module{exports: map[string]export{}}
	for _, imp := range outline.Imports {
		m.imports = append(m.imports, imp.Module)
	}
	slices.Sort(m.imports)
	m.imports = slices.Compact(m.imports)

	names := functionNames(outline.Spaces().Imported(wasm.KindFunc), uint32(len(outline.Funcs)), func(i uint32) string {
		return namePrefix + name + ":" + strconv.Itoa(int(i))
	})
	thrown := try(func() {
		m.compileAccess(outline)
		source := toJS(wasm.AppendCustom(slices.Clip(binary), names))
		if len(binary) >= largeModule {
			if m.code, err = await(ctx, "compile", source); !errors.Is(err, errHeld) {
				return
			}
		}
		m.code, err = webAssembly.Get("Module").New(source), nil
	})
	return m, errors.Join(thrown, err)
}

var (
	getter = wasm.FuncType{Results: []wasm.ValType{wasm.I64}}
	setter = wasm.FuncType{Params: []wasm.ValType{wasm.I64}}
)

// compileAccess panics with what JavaScript throws.
func (m *Module) compileAccess(outline *wasm.Module) {
	b, spaces := &builder{}, outline.Spaces()
	var globals uint32
	for _, e := range outline.Exports {
		t, found := spaces.Type(e.Kind, e.Index), export{first: uint32(len(b.Funcs))}
		switch {
		case e.Kind == wasm.KindFunc && numeric(t.Func):
			found.caller = callerOf(t.Func)
		case e.Kind == wasm.KindMemory && len(outline.Memories) > 0 && m.memory == "":
			m.memory, m.pages = e.Name, t.Memory.Min
			b.importAny("module", e.Name, wasm.KindMemory)
			addMemoryAccess(b)
		case e.Kind == wasm.KindGlobal && t.Global.Mutable && numeric(wasm.FuncType{Params: []wasm.ValType{t.Global.Type}}):
			found.typ = t.Global.Type
			b.Imports = append(b.Imports, wasm.Import{Module: "module", Name: e.Name, Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: t.Global}})
			b.add(getter, 0, toBits(code().GlobalGet(globals), found.typ))
			b.add(setter, 0, fromBits(code().LocalGet(0), found.typ).GlobalSet(globals))
			globals++
		}
		found.count = uint32(len(b.Funcs)) - found.first
		m.exports[e.Name] = found
	}
	for i := range b.Funcs {
		b.export(strconv.Itoa(i), uint32(i))
	}
	getterSlot, setterSlot, scannerSlot = callerOf(getter), callerOf(setter), callerOf(scanner)
	m.access = webAssembly.Get("Module").New(toJS(b.Encode()))
}

// An Instance is an instance of a [Module]. It is to be closed.
type Instance struct {
	module *Module
	// Exports is the object that other instances import from.
	Exports js.Value
	// Memory is the one that it defines and exports, or nil.
	Memory *Memory

	access js.Value // its exports
	// slots has the exports that have been put in the hub's table.
	slots map[string]run
}

// Instantiate makes an instance. imports gives the object for a module's name.
func (m *Module) Instantiate(imports func(module string) js.Value) (*Instance, error) {
	if garbage >= mostGarbage {
		collect()
	}
	from := object(nil)
	for _, name := range m.imports {
		from.Set(name, imports(name))
	}
	var made js.Value
	atOnce := func() { made = webAssembly.Get("Instance").New(m.code, from) }
	err := try(atOnce)
	if err != nil {
		// The engine has addresses for only so many memories, and Chromium's main thread will
		// not make an instance of a very large module at once.
		collect()
		if made, err = await(context.Background(), "instantiate", m.code, from); errors.Is(err, errHeld) {
			err = try(atOnce)
		}
	}
	if err != nil {
		return nil, err
	}
	in := &Instance{module: m, Exports: made.Get("exports"), slots: map[string]run{}}
	if err := try(func() {
		in.access = webAssembly.Get("Instance").New(m.access, object(map[string]any{"module": in.Exports})).Get("exports")
	}); err != nil {
		return nil, err
	}
	if m.memory != "" {
		in.Memory = &Memory{object: in.Exports.Get(m.memory), ports: in.slot(m.memory), size: uint64(m.pages) * wasm.PageSize}
	}
	return in, nil
}

// slot returns the first of an export's slots in the hub's table.
func (in *Instance) slot(name string) uint32 {
	r, ok := in.slots[name]
	if !ok {
		var functions []js.Value
		e := in.module.exports[name]
		for i := range e.count {
			functions = append(functions, in.access.Get(strconv.Itoa(int(e.first+i))))
		}
		if functions == nil {
			functions = append(functions, in.Exports.Get(name))
		}
		r = install(functions...)
		in.slots[name] = r
	}
	return r.first
}

// Func returns a new handle on an exported function whose values are numbers.
func (in *Instance) Func(name string) *Func {
	return &Func{caller: in.module.exports[name].caller, slot: in.slot(name)}
}

// Global returns an exported global that is mutable and holds a number.
func (in *Instance) Global(name string) *Global {
	return &Global{slot: in.slot(name), typ: in.module.exports[name].typ}
}

// Close lets the engine free the instance, once nothing imports from it.
func (in *Instance) Close() {
	if in.Memory != nil {
		in.Memory.close()
	}
	for _, r := range in.slots {
		r.free()
	}
	*in = Instance{}
}

// A Global is a global of an [Instance].
type Global struct {
	slot uint32
	typ  wasm.ValType
}

// arguments is the stack of a call that runs none of a module's own code.
var arguments [2]uint64

// Get returns the value's bits.
func (g *Global) Get() uint64 {
	must(cross(getterSlot, g.slot, addressOf(&arguments), 0, 0))
	return arguments[0]
}

// Set sets the value's bits.
func (g *Global) Set(bits uint64) {
	arguments[0] = bits
	must(cross(setterSlot, g.slot+1, addressOf(&arguments), 0, 0))
}

// Type returns the value's [wasm.ValType].
func (g *Global) Type() byte { return byte(g.typ) }

// must is for a crossing that fails only by a fault in Go's code, as a slice's bounds would.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
