package bridge

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall/js"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Module is compiled code.
type Module struct {
	code js.Value
	// access is a module that imports its exports, and fills that many slots of the hub's
	// table with the ways to them.
	access js.Value
	slots  uint32
	// exports gives each one's first slot among those.
	exports map[string]export
	// memory is the name of the one that it defines, and pages its first size.
	memory string
	pages  uint32
	// imports are the names of the modules that it imports from.
	imports []string
}

type export struct {
	slot   uint32
	caller uint32       // of a function
	typ    wasm.ValType // of a global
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
	b.importAny("hub", "table", wasm.KindTable)
	b.Imports = append(b.Imports, wasm.Import{Module: "slots", Name: "first", Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32}}})
	var slots []uint32
	for _, e := range outline.Exports {
		if t := spaces.Type(e.Kind, e.Index).Func; e.Kind == wasm.KindFunc && numeric(t) {
			m.exports[e.Name] = export{slot: uint32(len(slots)), caller: callerOf(t)}
			slots = append(slots, b.importFunc("module", e.Name, t))
		}
	}
	var global uint32
	for _, e := range outline.Exports {
		switch t := spaces.Type(e.Kind, e.Index); {
		case e.Kind == wasm.KindMemory && len(outline.Memories) > 0 && m.memory == "":
			m.memory, m.pages, m.exports[e.Name] = e.Name, t.Memory.Min, export{slot: uint32(len(slots))}
			b.importAny("module", e.Name, wasm.KindMemory)
			slots = append(slots, addMemoryAccess(b)...)
		case e.Kind == wasm.KindGlobal && t.Global.Mutable && numeric(wasm.FuncType{Params: []wasm.ValType{t.Global.Type}}):
			global++
			m.exports[e.Name] = export{slot: uint32(len(slots)), typ: t.Global.Type}
			b.Imports = append(b.Imports, wasm.Import{Module: "module", Name: e.Name, Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: t.Global}})
			slots = append(slots,
				b.add(getter, 0, toBits(code().GlobalGet(global), t.Global.Type)),
				b.add(setter, 0, fromBits(code().LocalGet(0), t.Global.Type).GlobalSet(global)))
		}
	}
	getterSlot, setterSlot, scannerSlot = callerOf(getter), callerOf(setter), callerOf(scanner)
	b.Elems = []wasm.Elem{{Type: wasm.FuncRef, Offset: code().GlobalGet(0).End().Bytes(), Init: wasm.FuncRefs(slots...)}}
	m.access, m.slots = webAssembly.Get("Module").New(toJS(b.Encode())), uint32(len(slots))
}

var (
	// registry guards these, and goFuncs. A goroutine can be put aside as it allocates.
	registry sync.Mutex
	// callers has the slot of the [callerModule] for each type.
	callers                             = map[string]uint32{}
	getterSlot, setterSlot, scannerSlot uint32
	// freeSlots has the first slot of each free run, by its length.
	freeSlots = map[uint32][]uint32{}
)

func callerOf(t wasm.FuncType) uint32 {
	registry.Lock()
	defer registry.Unlock()
	key := t.String()
	if _, ok := callers[key]; !ok {
		caller, slot := instantiateGlue(callerModule(t)).Get("caller"), addSlots(1)
		hub.Get("table").Call("set", slot, caller)
		callers[key] = slot
	}
	return callers[key]
}

func takeSlots(n uint32) uint32 {
	registry.Lock()
	defer registry.Unlock()
	if free := freeSlots[n]; len(free) > 0 {
		freeSlots[n] = free[:len(free)-1]
		return free[len(free)-1]
	}
	return addSlots(n)
}

func addSlots(n uint32) uint32 { return uint32(hub.Get("table").Call("grow", n).Int()) }

// An Instance is an instance of a [Module]. It is to be closed.
type Instance struct {
	module *Module
	// Exports is the object that other instances import from.
	Exports js.Value
	// Memory is the one that it defines and exports, or nil.
	Memory *Memory
	first  uint32 // slot
}

// Instantiate makes an instance. imports gives the object for a module's name.
func (m *Module) Instantiate(imports func(module string) js.Value) (*Instance, error) {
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
		runtime.GC()
		runtime.Gosched() // for the finalizers of syscall/js
		if made, err = await(context.Background(), "instantiate", m.code, from); errors.Is(err, errHeld) {
			err = try(atOnce)
		}
	}
	if err != nil {
		return nil, err
	}
	in := &Instance{module: m, Exports: made.Get("exports")}
	if err := try(func() {
		in.first = takeSlots(m.slots)
		webAssembly.Get("Instance").New(m.access, object(map[string]any{"hub": hub, "module": in.Exports, "slots": map[string]any{"first": in.first}}))
	}); err != nil {
		return nil, err
	}
	if m.memory != "" {
		in.Memory = &Memory{object: in.Exports.Get(m.memory), ports: in.first + m.exports[m.memory].slot, size: uint64(m.pages) * wasm.PageSize}
	}
	return in, nil
}

// Func returns a new handle on an exported function whose values are numbers.
func (in *Instance) Func(name string) *Func {
	e := in.module.exports[name]
	return &Func{caller: e.caller, slot: in.first + e.slot}
}

// Global returns an exported global that is mutable and holds a number.
func (in *Instance) Global(name string) *Global {
	e := in.module.exports[name]
	return &Global{slot: in.first + e.slot, typ: e.typ}
}

// Close lets the engine free the instance, once nothing imports from it.
func (in *Instance) Close() {
	if in.Memory != nil {
		in.Memory.close()
	}
	must(cross(clearSlot, in.first, 0, 0, in.module.slots))
	registry.Lock()
	defer registry.Unlock()
	freeSlots[in.module.slots] = append(freeSlots[in.module.slots], in.first)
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
