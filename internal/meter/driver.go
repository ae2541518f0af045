package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Driver is a side module that calls one entry for each element of a batch. Its memory
// has a header, the elements' arguments and then their results, all in whole words.
//
// Its function [DriverFunc] takes the slots that DriverSlots lists, and gives the result of
// the last call that it made and the fuel. It sees every call but that one to its end: it
// stores the result, and counts the fuel. It leaves the last for Go, and makes any call
// the last that is out of the ordinary.
type Driver struct {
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

// DriverFunc is the name of a driver's function.
const DriverFunc = "run"

// Its parameters.
const (
	DriverFirst = iota // the first element to call
	DriverEnd          // the one after the last
	DriverPlace        // where the first lies among those in its memory
	DriverRenew        // 1 if each call is to start with the same fuel
	DriverFuel
	DriverSlots
)

// The words of a driver's header.
const (
	HeaderElement = iota * wordBytes // the element that is being called
	HeaderSpent                      // the fuel used by the calls before it
	HeaderPause                      // Go sets it to make this call the last
	HeaderBytes
)

// driverStretch is the fuel after which a driver comes back to Go, whose collector may be waiting.
const driverStretch = 1 << 22

// Layout returns the words of one result, and how many elements fit in the driver's memory.
func (d *Driver) Layout(e *Entry) (resultWords, room int) {
	resultWords = max(e.Results, wordsFor(d.Size))
	return resultWords, (wasm.PageSize - HeaderBytes) / wordBytes / (e.Params + resultWords)
}

const fetchFunc = "fetch"

// Result returns the [ResultModule], which reads a result from the mod's memory.
func (d *Driver) Result(p *Plan) []byte {
	var m side
	from := p.Memories[slices.IndexFunc(p.Memories, func(m Memory) bool { return m.Extern == d.Memory })].Export
	m.importMemory(groupName(from.Group), from.Name)
	m.addLookup(fetchFunc, lookupType(wasm.I32, d.Size), func(a *assembler) {
		a.leaveUnlessRegion(0, uint32(wordsFor(d.Size))*wordBytes, d.Align)
		a.loadWords(0, 0, wordsFor(d.Size))
	})
	return m.Encode()
}

// Module returns the driver for one of a plan's entries.
func (d *Driver) Module(p *Plan, e *Entry) []byte {
	var m side
	t := e.Type
	if e.InRegisters {
		t = withCounters(t)
	}
	call := m.importFunc(groupName(e.Func.Group), e.Func.Name, t)
	var fetch uint32
	if d.Size > 0 {
		fetch = m.importFunc(ResultModule, fetchFunc, lookupType(wasm.I32, d.Size))
	}
	const fuelGlobal, stackGlobal, elementGlobal = 0, 1, 2
	m.importCounter(FuelGlobal)
	m.importCounter(StackGlobal)
	if p.Shortcuts != nil {
		m.importCounter(ElementGlobal)
	}
	m.addMemory(wasm.Limits{Min: 1, Max: 1, HasMax: true})

	const element, fuel = DriverFirst, DriverFuel
	a := newAssembler(DriverSlots)
	left, result, spent, at := a.declare(wasm.I64, 1), a.declare(wasm.I64, 1), a.declare(wasm.I64, 1), a.declare(wasm.I32, 1)
	resultWords, room := d.Layout(e)
	locate := func(words int) {
		a.LocalGet(DriverPlace).Op(wasm.OpI32WrapI64).I32Const(int32(words * wordBytes)).Op(wasm.OpI32Mul).LocalSet(at)
	}
	increment := func(local uint32) *wasm.Code { return a.LocalGet(local).I64Const(1).Op(wasm.OpI64Add).LocalSet(local) }
	const done = 1 // the label that leaves the loop
	stack := a.declare(wasm.I64, 1)
	a.GlobalGet(stackGlobal).LocalSet(stack).Block(wasm.Void).Loop(wasm.Void)

	a.I32Const(0).LocalGet(element).Mem(wasm.OpI64Store, HeaderElement)
	if p.Shortcuts != nil {
		a.LocalGet(element).GlobalSet(elementGlobal)
	}
	locate(e.Params)
	a.loadWords(at, HeaderBytes, e.Params)
	a.fromSlots(e.Type.Params, a.spill(i64s(e.Params)))
	if a.LocalGet(fuel).GlobalSet(fuelGlobal); e.InRegisters {
		a.LocalGet(fuel).LocalGet(stack).Call(call)
	} else {
		a.Call(call).GlobalGet(fuelGlobal)
	}
	a.LocalSet(left).LocalGet(stack).GlobalSet(stackGlobal)
	if a.toSlots(e.Type.Results, a.spill(e.Type.Results)); e.Results > 0 {
		a.LocalSet(result)
	}

	increment(element).LocalGet(element).LocalGet(DriverEnd).Op(wasm.OpI64Eq).BrIf(done)
	// Fuel that is overspent is negative, and so is either of the others once it calls for a halt.
	a.LocalGet(left).I32Const(0).Mem(wasm.OpI64Load, HeaderPause).I64Const(63).Op(wasm.OpI64Shl, wasm.OpI64Or)
	a.I64Const(driverStretch).LocalGet(spent).Op(wasm.OpI64Sub, wasm.OpI64Or).I64Const(0).Op(wasm.OpI64LtS).BrIf(done)

	words := []uint32{result}[:e.Results]
	if d.Size > 0 {
		a.LocalGet(result).Op(wasm.OpI32WrapI64).Call(fetch)
		words = a.spill(i64s(resultWords))
		a.Op(wasm.OpI32Eqz).BrIf(done)
	}
	a.testBounds(d.Bounds, words, done)
	locate(resultWords)
	for i, word := range words {
		a.LocalGet(at).LocalGet(word).Mem(wasm.OpI64Store, uint32(HeaderBytes+(room*e.Params+i)*wordBytes))
	}

	a.I32Const(0).LocalGet(spent).LocalGet(fuel).LocalGet(left).Op(wasm.OpI64Sub, wasm.OpI64Add).LocalTee(spent).Mem(wasm.OpI64Store, HeaderSpent)
	a.LocalGet(fuel).LocalGet(left).LocalGet(DriverRenew).Op(wasm.OpI32WrapI64, wasm.OpSelect).LocalSet(fuel)
	increment(DriverPlace).Br(0).End().End()

	a.LocalGet(result).LocalGet(left)
	m.addFunc(DriverFunc, wasm.FuncType{Params: i64s(DriverSlots), Results: i64s(2)}, a)
	return m.Encode()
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
