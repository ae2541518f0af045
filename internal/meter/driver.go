package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Driver is a side module that calls one entry for each element of a batch. Its memory
// has the elements' arguments and then their results, all in whole words.
//
// A run takes the slots that DriverSlots lists, and gives the result of the last call that
// it made and the fuel. It sees every call but that one to its end: it stores the result,
// and counts the fuel. It leaves the last for Go, and makes any call the last that is out
// of the ordinary.
type Driver struct {
	// Stretch is the fuel after which a run begins no other call.
	Stretch int64
	// Memory, Size and Align describe a result that the entry gives a pointer to. Size is 0 for any other.
	Memory      wasm.Extern
	Size, Align uint32
	// Bounds are the tests that a result must pass.
	Bounds []Bound
}

// A Bound requires an unsigned number in a result to be less than Below.
type Bound struct {
	Offset, Size, Below uint32
	Cases               []Case
}

// A Case has the further tests for one value of a [Bound]'s number.
type Case struct {
	Tag    uint32
	Bounds []Bound
}

// DriverFunc is the function of the [DriversModule] that runs one of its drivers.
const DriverFunc = "run"

// Its parameters.
const (
	DriverFirst = iota // the first element to call
	DriverEnd          // the one after the last
	DriverPlace        // where the first lies among those in the driver's memory
	DriverRenew        // 1 if each call is to start with the same fuel
	DriverFuel
	DriverNumber // what the driver's AttachFunc gave
	DriverSlots
)

// A driver exports these i64 globals, and an [ElementGlobal] of its own.
const (
	// SpentGlobal holds the fuel that the run used before the current call.
	SpentGlobal = "spent"
	// PauseGlobal is for Go to make negative, which makes the current call the last.
	PauseGlobal = "pause"
)

const driversTable = "table"

var runType = wasm.FuncType{Params: i64s(DriverNumber), Results: i64s(2)}

// Drivers returns the [DriversModule], through which Go calls all of a sandbox's drivers. So
// they share one native stack, as the entries of a [Trampoline] do.
func Drivers() []byte {
	var m side
	m.Tables, m.Exports = []wasm.TableType{funcTable}, []wasm.Export{{Name: driversTable, Kind: wasm.KindTable}}
	a := newAssembler(DriverSlots)
	for slot := range uint32(DriverSlots) {
		a.LocalGet(slot)
	}
	a.Op(wasm.OpI32WrapI64).CallIndirect(m.AddType(runType), 0)
	m.addFunc(DriverFunc, wasm.FuncType{Params: i64s(DriverSlots), Results: runType.Results}, a)
	return m.Encode()
}

// Layout returns the words of one result, and how many elements fit in the driver's memory.
func (d *Driver) Layout(e *Entry) (resultWords, room int) {
	resultWords = max(e.Results, wordsFor(d.Size))
	return resultWords, wasm.PageSize / wordBytes / max(e.Params+resultWords, 1)
}

const fetchFunc = "fetch"

// Result returns the [ResultModule], which reads a result from the mod's memory.
func (d *Driver) Result(p *Plan) []byte {
	var m side
	from := p.Memories[slices.IndexFunc(p.Memories, func(m Memory) bool { return m.Extern == d.Memory })].Export
	m.importMemory(groupName(from.Group), from.Name)
	m.addLookup(fetchFunc, lookupType(wasm.I32, d.Size), func(a *assembler) {
		a.leaveUnlessRegion(0, uint32(wordsFor(d.Size))*wordBytes, d.Align)
		a.loadWords(0, wordsFor(d.Size))
	})
	return m.Encode()
}

// Module returns the driver for one of a plan's entries.
func (d *Driver) Module(p *Plan, e *Entry) []byte {
	w := &driverWriter{Driver: d, entry: e}
	t := e.Type
	if e.InRegisters {
		t = withCounters(t)
	}
	w.call = w.importFunc(groupName(e.Func.Group), e.Func.Name, t)
	if d.Size > 0 {
		w.fetch = w.importFunc(ResultModule, fetchFunc, lookupType(wasm.I32, d.Size))
	}
	w.Imports = append(w.Imports, wasm.Import{Module: DriversModule, Name: driversTable, Desc: wasm.Desc{Kind: wasm.KindTable, Table: funcTable}})
	w.fuel, w.stack = w.importCounter(groupName(0), FuelGlobal), w.importCounter(groupName(0), StackGlobal)
	if p.Shortcuts != nil {
		w.elements = []uint32{w.importCounter(groupName(0), ElementGlobal)}
	}
	w.elements, w.spent, w.pause = append(w.elements, w.addCounter(ElementGlobal)), w.addCounter(SpentGlobal), w.addCounter(PauseGlobal)
	w.addMemory(wasm.Limits{Min: 1, Max: 1, HasMax: true})

	run, a := w.addFunc(DriverFunc, runType, w.loop()), newAssembler(0)
	a.Index(wasm.OpRefFunc, run).I32Const(1).Table(wasm.OpTableGrow, 0).Op(wasm.OpI64ExtendI32U)
	w.addFunc(AttachFunc, wasm.FuncType{Results: i64s(1)}, a)
	return w.Encode()
}

type driverWriter struct {
	*Driver
	side
	entry                     *Entry
	call, fetch               uint32   // functions
	fuel, stack, spent, pause uint32   // globals
	elements                  []uint32 // the shortcuts' global, if any, and the driver's
}

// loop returns the code of a run.
func (w *driverWriter) loop() *assembler {
	const element, fuel = DriverFirst, DriverFuel
	const done = 1 // the label that leaves the loop
	e, a := w.entry, newAssembler(len(runType.Params))
	left, result, stack, at := a.declare(wasm.I64, 1), a.declare(wasm.I64, 1), a.declare(wasm.I64, 1), a.declare(wasm.I32, 1)
	resultWords, room := w.Layout(e)
	locate := func(words int) {
		a.LocalGet(element).LocalGet(DriverPlace).Op(wasm.OpI64Add, wasm.OpI32WrapI64).I32Const(int32(words * wordBytes)).Op(wasm.OpI32Mul).LocalSet(at)
	}
	// Each local that the loop changes is saved and restored round the call, so it changes only two.
	a.LocalGet(DriverPlace).LocalGet(element).Op(wasm.OpI64Sub).LocalSet(DriverPlace)
	a.I64Const(0).GlobalSet(w.spent).I64Const(0).GlobalSet(w.pause)
	a.GlobalGet(w.stack).LocalSet(stack).Block(wasm.Void).Loop(wasm.Void)

	for _, global := range w.elements {
		a.LocalGet(element).GlobalSet(global)
	}
	locate(e.Params)
	a.loadWords(at, e.Params)
	a.fromSlots(e.Type.Params, a.spill(i64s(e.Params)))
	if a.LocalGet(fuel).GlobalSet(w.fuel); e.InRegisters {
		a.LocalGet(fuel).LocalGet(stack).Call(w.call)
	} else {
		a.Call(w.call).GlobalGet(w.fuel)
	}
	a.LocalSet(left).LocalGet(stack).GlobalSet(w.stack)
	if a.toSlots(e.Type.Results, a.spill(e.Type.Results)); e.Results > 0 {
		a.LocalSet(result)
	}

	// Each of these is negative if the call is to be the last.
	a.LocalGet(DriverEnd).LocalGet(element).Op(wasm.OpI64Sub).I64Const(2).Op(wasm.OpI64Sub)
	a.I64Const(w.Stretch).GlobalGet(w.spent).Op(wasm.OpI64Sub).LocalGet(fuel).Op(wasm.OpI64Sub).LocalGet(left).Op(wasm.OpI64Add)
	a.LocalGet(left).GlobalGet(w.pause)
	a.Op(wasm.OpI64Or, wasm.OpI64Or, wasm.OpI64Or).I64Const(63).Op(wasm.OpI64ShrU, wasm.OpI32WrapI64).BrIf(done)

	words := []uint32{result}[:e.Results]
	if w.Size > 0 {
		a.LocalGet(result).Op(wasm.OpI32WrapI64).Call(w.fetch)
		words = a.spill(i64s(resultWords))
		a.BrIf(done)
	}
	a.testBounds(w.Bounds, words, done)
	locate(resultWords)
	a.storeWords(at, uint32(room*e.Params*wordBytes), words)

	a.GlobalGet(w.spent).LocalGet(fuel).LocalGet(left).Op(wasm.OpI64Sub, wasm.OpI64Add).GlobalSet(w.spent)
	a.LocalGet(fuel).LocalGet(left).LocalGet(DriverRenew).Op(wasm.OpI32WrapI64, wasm.OpSelect).LocalSet(fuel)
	a.LocalGet(element).I64Const(1).Op(wasm.OpI64Add).LocalSet(element).Br(0).End().End()

	a.LocalGet(result).LocalGet(left)
	return a
}

// testBounds branches to a label unless the value whose words are in locals is within bounds.
func (a *assembler) testBounds(bounds []Bound, words []uint32, label uint32) {
	for _, b := range bounds {
		number := func() *wasm.Code {
			a.LocalGet(words[b.Offset/wordBytes]).I64Const(int64(b.Offset % wordBytes * 8)).Op(wasm.OpI64ShrU)
			return a.I64Const(1<<(8*b.Size) - 1).Op(wasm.OpI64And)
		}
		number().I64Const(int64(b.Below)).Op(wasm.OpI64GeU).BrIf(label)
		for _, c := range b.Cases {
			number().I64Const(int64(c.Tag)).Op(wasm.OpI64Eq).If(wasm.Void)
			a.testBounds(c.Bounds, words, label+1)
			a.End()
		}
	}
}
