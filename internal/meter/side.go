package meter

import (
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// Side modules run beside a plan's groups, for shortcuts (shortcut.go) and batches
// (driver.go). They hold none of the mod's code, use no fuel and never trap.

// The names that side modules are imported by. One that has a memory exports it as SideMemory.
const (
	QueueModule   = "queue"
	RowsModule    = "rows"
	ResultModule  = "result"
	DriversModule = "drivers"
	SideMemory    = "memory"
)

// AttachFunc is the function that puts a reader or a driver to work, once it has been instantiated.
const AttachFunc = "attach"

// A side is a side module that is being written.
type side struct {
	wasm.Module
	funcs, globals uint32
}

func (m *side) importFunc(module, name string, t wasm.FuncType) uint32 {
	m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: wasm.KindFunc, Func: m.AddType(t)}})
	m.funcs++
	return m.funcs - 1
}

func (m *side) importMemory(module, name string) {
	m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: wasm.KindMemory}})
}

// importCounter imports an i64 global.
func (m *side) importCounter(module, name string) uint32 {
	m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: counter}})
	m.globals++
	return m.globals - 1
}

// addCounter defines and exports one. Unlike a word of memory, it needs no bounds check.
func (m *side) addCounter(name string) uint32 {
	m.Globals = append(m.Globals, wasm.Global{Type: counter, Init: wasm.ConstZero(wasm.I64)})
	m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: wasm.KindGlobal, Index: m.globals})
	m.globals++
	return m.globals - 1
}

func (m *side) addMemory(l wasm.Limits) {
	m.Memories, m.Exports = []wasm.Limits{l}, append(m.Exports, wasm.Export{Name: SideMemory, Kind: wasm.KindMemory})
}

// addFunc ends a's code, and exports it.
func (m *side) addFunc(name string, t wasm.FuncType, a *assembler) uint32 {
	a.End()
	locals, code := a.finish()
	m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(t), Locals: locals, Code: code})
	m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: wasm.KindFunc, Index: m.funcs})
	m.funcs++
	return m.funcs - 1
}

// addLookup adds a function that gives 0 and some words, or else 1 for a miss. find pushes
// the words, or leaves the block that it is in.
func (m *side) addLookup(name string, t wasm.FuncType, find func(*assembler)) uint32 {
	a := newAssembler(len(t.Params))
	a.Block(wasm.Void).I32Const(0)
	find(a)
	a.Op(wasm.OpReturn).End().I32Const(1)
	for _, result := range t.Results[1:] {
		a.Zero(result)
	}
	return m.addFunc(name, t, a)
}

func lookupType(key wasm.ValType, size uint32) wasm.FuncType {
	return wasm.FuncType{Params: []wasm.ValType{key}, Results: append([]wasm.ValType{wasm.I32}, i64s(wordsFor(size))...)}
}

// putType is that of a function which stores some words at an address.
func putType(words int) wasm.FuncType {
	return wasm.FuncType{Params: append([]wasm.ValType{wasm.I32}, i64s(words)...)}
}

// QueueBytes returns the size of the queue's memory.
func (s *Shortcuts) QueueBytes() uint64 {
	return uint64(QueueLength*slices.Max(s.Entries)*wordBytes/wasm.PageSize+1) * wasm.PageSize
}

// Queue returns the [QueueModule], whose memory has the calls that shortcuts have queued.
func (s *Shortcuts) Queue() []byte {
	var m side
	pages := uint32(s.QueueBytes() / wasm.PageSize)
	m.addMemory(wasm.Limits{Min: pages, Max: pages, HasMax: true})
	for _, words := range s.Entries {
		a := newAssembler(1 + words)
		a.storeWords(0, 0, firstLocals(1 + words)[1:])
		m.addFunc(strconv.Itoa(words), putType(words), a)
	}
	return m.Encode()
}

const (
	// RowsGlobal is the number of rows in a [RowsModule], which start its memory.
	RowsGlobal = "count"
	// RowsSlack is how many more bytes must follow them, since they are read in whole words.
	RowsSlack = wordBytes
)

// Rows returns a [RowsModule] that has no rows.
func Rows() []byte {
	var m side
	m.addMemory(wasm.Limits{Min: 1})
	m.addCounter(RowsGlobal)
	return m.Encode()
}

const installFunc = "install"

var installType = wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.FuncRef}}

func readerType(size uint32) wasm.FuncType { return lookupType(wasm.I64, size) }

// Reader returns a module through which the nth table's shortcut reads a [RowsModule].
func (s *Shortcuts) Reader(n int) []byte {
	var m side
	size := s.Rows[n]
	m.importMemory(RowsModule, SideMemory)
	count := m.importCounter(RowsModule, RowsGlobal)
	install := m.importFunc(groupName(0), installFunc, installType)
	read := m.addLookup("read", readerType(size), func(a *assembler) {
		row := a.declare(wasm.I32, 1)
		a.LocalGet(0).GlobalGet(count).Op(wasm.OpI64GeU).BrIf(0)
		a.LocalGet(0).Op(wasm.OpI32WrapI64).I32Const(int32(size)).Op(wasm.OpI32Mul).LocalSet(row)
		a.loadWords(row, wordsFor(size))
	})
	a := newAssembler(0)
	a.I32Const(int32(n)).Index(wasm.OpRefFunc, read).Call(install)
	m.addFunc(AttachFunc, wasm.FuncType{}, a)
	return m.Encode()
}
