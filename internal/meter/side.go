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
	QueueModule  = "queue"
	RowsModule   = "rows"
	ResultModule = "result"
	SideMemory   = "memory"
)

// A side is a side module that is being written.
type side struct {
	wasm.Module
	funcs uint32
}

func (m *side) importFunc(module, name string, t wasm.FuncType) uint32 {
	m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: wasm.KindFunc, Func: m.AddType(t)}})
	m.funcs++
	return m.funcs - 1
}

func (m *side) importMemory(module, name string) {
	m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Kind: wasm.KindMemory}})
}

// importCounter imports one of the first group's i64 globals.
func (m *side) importCounter(name string) {
	m.Imports = append(m.Imports, wasm.Import{Module: groupName(0), Name: name, Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: counter}})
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

// addLookup adds a function that gives 1 and some words, or else zeros. find pushes the
// words, or leaves the block that it is in.
func (m *side) addLookup(name string, t wasm.FuncType, find func(*assembler)) uint32 {
	a := newAssembler(len(t.Params))
	a.Block(wasm.Void).I32Const(1)
	find(a)
	a.Op(wasm.OpReturn).End()
	for _, result := range t.Results {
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
		for i := range uint32(words) {
			a.LocalGet(0).LocalGet(1+i).Mem(wasm.OpI64Store, i*wordBytes)
		}
		m.addFunc(strconv.Itoa(words), putType(words), a)
	}
	return m.Encode()
}

// The memory of a [RowsModule] has the number of rows as an i64, and then from RowsStart the
// rows. RowsSlack more bytes must follow them.
const (
	RowsStart = wordBytes
	RowsSlack = wordBytes
)

// Rows returns a [RowsModule] that has no rows.
func Rows() []byte {
	var m side
	m.addMemory(wasm.Limits{Min: 1})
	return m.Encode()
}

const installFunc = "install"

var installType = wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.FuncRef}}

func readerType(size uint32) wasm.FuncType { return lookupType(wasm.I64, size) }

// ReaderFunc is the function of a [Shortcuts.Reader] that puts it to work.
const ReaderFunc = "attach"

// Reader returns a module through which the nth table's shortcut reads a [RowsModule].
func (s *Shortcuts) Reader(n int) []byte {
	var m side
	size := s.Rows[n]
	m.importMemory(RowsModule, SideMemory)
	install := m.importFunc(groupName(0), installFunc, installType)
	read := m.addLookup("read", readerType(size), func(a *assembler) {
		row := a.declare(wasm.I32, 1)
		a.LocalGet(0).I32Const(0).Mem(wasm.OpI64Load, 0).Op(wasm.OpI64GeU).BrIf(0)
		a.LocalGet(0).Op(wasm.OpI32WrapI64).I32Const(int32(size)).Op(wasm.OpI32Mul).LocalSet(row)
		a.loadWords(row, RowsStart, wordsFor(size))
	})
	a := newAssembler(0)
	a.I32Const(int32(n)).Index(wasm.OpRefFunc, read).Call(install)
	m.addFunc(ReaderFunc, wasm.FuncType{}, a)
	return m.Encode()
}
