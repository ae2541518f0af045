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

// A Shortcut asks for one.
type Shortcut struct {
	Host uint32
	// Fuel is the price of a call.
	Fuel int64
	// Table is set if the host function takes the number of a row, up to LastRow, and gives
	// that row. Otherwise it gives nothing, and its calls are queued.
	Table   bool
	LastRow uint64
	// Size is the bytes of a row. If Align is not 0, the last parameter points to that many
	// bytes of Memory, which are room for the row or else the arguments to queue.
	Size, Align uint32
	Memory      wasm.Extern
}

const (
	// MaxShortcuts is how many a graph can have.
	MaxShortcuts = 63
	// MaxValueBytes is the largest value in memory that a shortcut or a [Driver] moves.
	MaxValueBytes = 256
	// QueueLength is how many calls fill the queue. The last of them always goes to the host.
	QueueLength = 256
)

// If a plan has [Plan.Shortcuts], its first group exports these mutable i64 globals.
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
func (p *program) entryWords(s Shortcut) int {
	if s.Align != 0 {
		return 1 + wordsFor(s.Size)
	}
	return 1 + len(p.hosts[s.Host].Params)
}

// planShortcuts fills in [Plan.Shortcuts].
func (p *program) planShortcuts() {
	if len(p.Shortcuts) == 0 || len(p.groups) == 0 {
		return
	}
	plan := &Shortcuts{}
	for _, s := range p.Shortcuts {
		if words := p.entryWords(s); s.Table {
			plan.Rows = append(plan.Rows, s.Size)
		} else if !slices.Contains(plan.Entries, words) {
			plan.Entries = append(plan.Entries, words)
		}
	}
	p.plan.Shortcuts = plan
}

// A shortcutWriter writes the shortcuts of one group. The first group defines what all share.
type shortcutWriter struct {
	*group
	wanted               []int          // indices of Options.Shortcuts
	puts                 map[int]uint32 // the function that queues an entry, by its length
	open, queue, element uint32         // globals
	readers              uint32         // a table, with a function that reads each table's rows
}

const readersTable = "readers"

var funcTable = wasm.TableType{Elem: wasm.FuncRef}

// importShortcuts imports what the group needs for the shortcuts to some host functions.
func (g *group) importShortcuts(hosts []uint32) *shortcutWriter {
	w := &shortcutWriter{group: g, puts: map[int]uint32{}}
	for i, s := range g.Shortcuts {
		if _, used := slices.BinarySearch(hosts, s.Host); !used || s.Align != 0 && !g.reach(s.Memory) {
			continue
		}
		w.wanted = append(w.wanted, i)
		words := g.entryWords(s)
		if _, ok := w.puts[words]; !ok && !s.Table {
			w.puts[words] = g.addImport(QueueModule, strconv.Itoa(words), wasm.Desc{Kind: wasm.KindFunc, Func: g.addType(putType(words))})
		}
	}
	if g.index > 0 && w.wanted != nil {
		w.open, w.queue, w.element = g.addCounter(OpenGlobal), g.addCounter(QueueGlobal), g.addCounter(ElementGlobal)
		w.readers = g.addImport(groupName(0), readersTable, wasm.Desc{Kind: wasm.KindTable, Table: funcTable})
	}
	return w
}

// reach reports whether the group has a memory, which it imports if it has none.
func (g *group) reach(memory wasm.Extern) bool {
	for _, u := range g.members {
		if len(u.Memories) > 0 {
			return u.extern(wasm.KindMemory, 0) == memory
		}
	}
	if g.imported[wasm.KindMemory] == 0 && g.units[memory.Unit].group.index < g.index {
		g.importExtern(memory)
	}
	_, ok := g.indices[memory]
	return ok
}

// write fills in the group's shortcuts.
func (w *shortcutWriter) write() {
	if w.index == 0 && w.plan.Shortcuts != nil {
		w.open, w.queue, w.element = w.addCounter(OpenGlobal), w.addCounter(QueueGlobal), w.addCounter(ElementGlobal)
		w.addReaders(len(w.plan.Shortcuts.Rows))
	}
	w.shortcuts = map[uint32]uint32{}
	for _, i := range w.wanted {
		s := w.Shortcuts[i]
		t := w.hosts[s.Host]
		a, args, fuel := newAssembler(len(t.Params)+1), firstLocals(len(t.Params)), uint32(len(t.Params))
		a.Block(wasm.Void).LocalGet(fuel).I64Const(s.Fuel).Op(wasm.OpI64LtS).BrIf(0)
		if s.Table {
			w.readRow(a, s, len(slices.DeleteFunc(slices.Clone(w.Shortcuts[:i]), func(s Shortcut) bool { return !s.Table })))
		} else {
			w.enqueue(a, s)
		}
		a.LocalGet(fuel).I64Const(s.Fuel).Op(wasm.OpI64Sub, wasm.OpReturn).End()
		a.callService(w.group, s.Host, args, fuel)
		a.LocalGet(fuel).End()

		w.shortcuts[s.Host] = w.addFunc(wasm.FuncType{Params: slices.Concat(t.Params, i64s(1)), Results: slices.Concat(t.Results, i64s(1))})
		w.setCode(w.shortcuts[s.Host], a, funcSites{})
	}
}

// addReaders adds the table of readers, and the function through which a side module fills it.
func (w *shortcutWriter) addReaders(n int) {
	t := funcTable
	t.Limits.Min = uint32(n)
	w.readers = w.addTable(t)
	a, install := newAssembler(2), w.addFunc(installType)
	a.LocalGet(0).LocalGet(1).Table(wasm.OpTableSet, w.readers).End()
	w.setCode(install, a, funcSites{})
	w.out.Exports = append(w.out.Exports,
		wasm.Export{Name: installFunc, Kind: wasm.KindFunc, Index: install}, wasm.Export{Name: readersTable, Kind: wasm.KindTable, Index: w.readers})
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

// wazero checks the bounds of an access only if it reaches further from its pointer than an
// earlier one. So the code below touches the last word first.

// storeWords writes locals to the words that start at an offset from the address in another.
func (a *assembler) storeWords(pointer, offset uint32, words []uint32) {
	for i, word := range slices.Backward(words) {
		a.LocalGet(pointer).LocalGet(word).Mem(wasm.OpI64Store, offset+uint32(i)*wordBytes)
	}
}

// loadWords pushes the words that start at the address in a local.
func (a *assembler) loadWords(pointer uint32, words int) {
	if words > 1 {
		a.LocalGet(pointer).Mem(wasm.OpI64Load, uint32(words-1)*wordBytes).Op(wasm.OpDrop)
	}
	for i := range uint32(words) {
		a.LocalGet(pointer).Mem(wasm.OpI64Load, i*wordBytes)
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
		a.loadWords(0, words-1)
	} else {
		a.toSlots(params, firstLocals(len(params)))
	}
	a.Call(w.puts[words])
}

// narrowStores write what is left after the whole words, from its end.
var narrowStores = []wasm.Op{wasm.OpI64Store8, wasm.OpI64Store16, wasm.OpI64Store32}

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
	a.BrIf(0)
	if s.Align == 0 {
		a.fromSlots(t.Results, words)
		return
	}
	at := s.Size
	for _, op := range narrowStores {
		if width := uint32(op.Info().Width); at&width != 0 {
			at -= width
			a.LocalGet(pointer).LocalGet(words[at/wordBytes]).I64Const(int64(at%wordBytes*8)).Op(wasm.OpI64ShrU).Mem(op, at)
		}
	}
	a.storeWords(pointer, 0, words[:at/wordBytes])
}
