package meter

import (
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A shortcut stands before a host function, and does its usual work without leaving
// WebAssembly: it puts the call in a queue, or answers it from a table's rows. Anything
// else, such as a full queue, a bad pointer or too little fuel, goes on to the host.
//
// The queue and the rows lie in memories that the mod cannot name. A module has only one
// memory, so small side modules move the words in and out (side.go):
//
//	mod ── shortcut ─┬─ call ────────── put ── the sandbox's queue
//	                 ├─ call_indirect ─ row ── rows, which sandboxes share
//	                 └─ call ────────── Go

// A Shortcut asks for one. Only a graph that becomes a single group gets any.
type Shortcut struct {
	Host uint32
	// Fuel is the price of a call.
	Fuel int64
	// Table is set if the host function takes the number of a row, up to LastRow, and gives
	// that row. Otherwise it gives nothing, and its calls are queued.
	Table   bool
	LastRow uint64
	// Size is the bytes of a row. If Align is not 0, the last parameter points to that many
	// bytes, which are room for the row or else the arguments to queue.
	Size, Align uint32
}

const (
	// MaxShortcuts is how many a graph can have.
	MaxShortcuts = 63
	// MaxValueBytes is the largest value in memory that a shortcut or a [Driver] moves.
	MaxValueBytes = 256
	// QueueLength is how many calls fill the queue. The last of them always goes to the host.
	QueueLength = 256
)

// A plan that has [Plan.Shortcuts] exports these mutable i64 globals.
const (
	// OpenGlobal holds an [Open].
	OpenGlobal = "open"
	// QueueGlobal holds the number of calls that are waiting in its high half, and in its low
	// half the bytes that they take in the queue's memory.
	QueueGlobal = "queue"
	// ElementGlobal holds the number of the current call in its batch.
	ElementGlobal = "element"
)

// Open is a set of shortcuts. One that is closed passes every call to the host.
type Open uint64

// OpenQueue stands for all those that queue.
const OpenQueue Open = 1

// OpenTable stands for the nth of those that read a table. It must have been given rows.
func OpenTable(n int) Open { return 2 << n }

// QueueEntry returns the first word of a call in the queue. Its slots follow, or else its
// bytes, in whole words.
func QueueEntry(host, element int) uint64 { return uint64(element)<<32 | uint64(host) }

// SplitQueueEntry undoes [QueueEntry].
func SplitQueueEntry(word uint64) (host, element int) { return int(uint32(word)), int(word >> 32) }

// Shortcuts describes those of a plan, and the side modules that they need.
type Shortcuts struct {
	// Entries has each length in words that a call can have in the queue.
	Entries []int
	// Rows has the size of a row of each table.
	Rows []uint32
}

const wordBytes = 8

func wordsFor(bytes uint32) int { return int(bytes+wordBytes-1) / wordBytes }

// entryWords returns the length of one of s's calls in the queue.
func (g *group) entryWords(s Shortcut) int {
	if s.Align != 0 {
		return 1 + wordsFor(s.Size)
	}
	return 1 + len(g.hosts[s.Host].Params)
}

// importQueue plans the shortcuts, and imports what they need. It returns the function that
// puts each length of entry in the queue.
func (g *group) importQueue() (puts map[int]uint32) {
	if len(g.Shortcuts) == 0 || len(g.groups) > 1 {
		return nil
	}
	plan, puts := &Shortcuts{}, map[int]uint32{}
	for _, s := range g.Shortcuts {
		g.importService(hostService(g.hosts[s.Host]))
		if words := g.entryWords(s); s.Table {
			plan.Rows = append(plan.Rows, s.Size)
		} else if !slices.Contains(plan.Entries, words) {
			plan.Entries = append(plan.Entries, words)
			puts[words] = g.addImport(QueueModule, strconv.Itoa(words), wasm.Desc{Kind: wasm.KindFunc, Func: g.addType(putType(words))})
		}
	}
	g.plan.Shortcuts = plan
	return puts
}

// A shortcutWriter holds what a group's shortcuts share.
type shortcutWriter struct {
	*group
	puts                 map[int]uint32
	open, queue, element uint32 // globals
	readers              uint32 // a table, with a function that reads each table's rows
}

// addShortcuts fills in g.shortcuts.
func (g *group) addShortcuts(puts map[int]uint32) {
	if puts == nil {
		return
	}
	w := shortcutWriter{group: g, puts: puts}
	w.open, w.queue, w.element = g.addNamedGlobal(OpenGlobal), g.addNamedGlobal(QueueGlobal), g.addNamedGlobal(ElementGlobal)
	if tables := len(g.plan.Shortcuts.Rows); tables > 0 {
		w.addReaders(tables)
	}
	g.shortcuts = map[uint32]uint32{}
	table := 0
	for _, s := range g.Shortcuts {
		t := g.hosts[s.Host]
		a, args, fuel := newAssembler(len(t.Params)+1), firstLocals(len(t.Params)), uint32(len(t.Params))
		a.Block(wasm.Void).LocalGet(fuel).I64Const(s.Fuel).Op(wasm.OpI64LtS).BrIf(0)
		if s.Table {
			w.readRow(a, s, table)
			table++
		} else {
			w.enqueue(a, s)
		}
		a.LocalGet(fuel).I64Const(s.Fuel).Op(wasm.OpI64Sub, wasm.OpReturn).End()
		a.callService(g, s.Host, args, fuel)
		a.LocalGet(fuel).End()

		g.shortcuts[s.Host] = g.addFunc(wasm.FuncType{Params: slices.Concat(t.Params, i64s(1)), Results: slices.Concat(t.Results, i64s(1))})
		g.setCode(g.shortcuts[s.Host], a, funcSites{})
	}
}

// addReaders adds the table of readers, and the function through which a side module fills it.
func (w *shortcutWriter) addReaders(n int) {
	w.readers = w.addTable(wasm.TableType{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: uint32(n)}})
	a, install := newAssembler(2), w.addFunc(installType)
	a.LocalGet(0).LocalGet(1).Table(wasm.OpTableSet, w.readers).End()
	w.setCode(install, a, funcSites{})
	w.out.Exports = append(w.out.Exports, wasm.Export{Name: installFunc, Kind: wasm.KindFunc, Index: install})
}

// The code below is in a block, whose end leads to the host.

func (w *shortcutWriter) leaveUnless(a *assembler, open Open) {
	a.GlobalGet(w.open).I64Const(int64(open)).Op(wasm.OpI64And, wasm.OpI64Eqz).BrIf(0)
}

// leaveUnlessRegion tests that a local points to so many bytes of the memory.
func (a *assembler) leaveUnlessRegion(pointer, size, align uint32) {
	a.LocalGet(pointer).I32Const(int32(align - 1)).Op(wasm.OpI32And).BrIf(0)
	a.LocalGet(pointer).Op(wasm.OpI64ExtendI32U).I64Const(int64(size)).Op(wasm.OpI64Add)
	a.Op(wasm.OpMemorySize, wasm.OpI64ExtendI32U).I64Const(16).Op(wasm.OpI64Shl, wasm.OpI64GtU).BrIf(0)
}

// loadWords pushes the words that start at an offset from the address in a local.
func (a *assembler) loadWords(pointer, offset uint32, words int) {
	for i := range uint32(words) {
		a.LocalGet(pointer).Mem(wasm.OpI64Load, offset+i*wordBytes)
	}
}

func (w *shortcutWriter) enqueue(a *assembler, s Shortcut) {
	params, words, queue := w.hosts[s.Host].Params, w.entryWords(s), a.declare(wasm.I64, 1)
	w.leaveUnless(a, OpenQueue)
	a.GlobalGet(w.queue).LocalTee(queue).I64Const((QueueLength - 1) << 32).Op(wasm.OpI64GeU).BrIf(0)
	if s.Align != 0 {
		a.leaveUnlessRegion(0, uint32(words-1)*wordBytes, s.Align)
	}
	a.LocalGet(queue).I64Const(1<<32 + int64(words)*wordBytes).Op(wasm.OpI64Add).GlobalSet(w.queue)
	a.LocalGet(queue).Op(wasm.OpI32WrapI64)
	a.GlobalGet(w.element).I64Const(32).Op(wasm.OpI64Shl).I64Const(int64(s.Host)).Op(wasm.OpI64Or)
	if s.Align != 0 {
		a.loadWords(0, 0, words-1)
	} else {
		a.toSlots(params, firstLocals(len(params)))
	}
	a.Call(w.puts[words])
}

// narrowStores write a word, and then what is left of one.
var narrowStores = []wasm.Op{wasm.OpI64Store, wasm.OpI64Store32, wasm.OpI64Store16, wasm.OpI64Store8}

func (w *shortcutWriter) readRow(a *assembler, s Shortcut, table int) {
	const number, pointer = 0, 1
	t := w.hosts[s.Host]
	w.leaveUnless(a, OpenTable(table))
	if s.LastRow < 1<<16 { // no table reaches the last row of a wider type
		a.LocalGet(number).I32Const(int32(s.LastRow)).Op(wasm.OpI32GtU).BrIf(0)
	}
	if s.Align != 0 {
		a.leaveUnlessRegion(pointer, s.Size, s.Align)
	}
	a.toSlots(t.Params[:1], []uint32{number})
	a.I32Const(int32(table)).CallIndirect(w.addType(readerType(s.Size)), w.readers)
	words := a.spill(i64s(wordsFor(s.Size)))
	a.Op(wasm.OpI32Eqz).BrIf(0)
	if s.Align == 0 {
		a.fromSlots(t.Results, words)
		return
	}
	at := uint32(0)
	for _, op := range narrowStores {
		for width := uint32(op.Info().Width); at+width <= s.Size; at += width {
			a.LocalGet(pointer).LocalGet(words[at/wordBytes]).I64Const(int64(at%wordBytes*8)).Op(wasm.OpI64ShrU).Mem(op, at)
		}
	}
}
