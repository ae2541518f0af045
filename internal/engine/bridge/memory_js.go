package bridge

import (
	"runtime"
	"syscall/js"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Memory is a memory of an [Instance]. Every range must be in bounds.
//
// Small reads and writes go to a window, a copy of the bytes around them, so that the fields
// of a record cost one crossing. Every window is closed before any module runs.
type Memory struct {
	object js.Value
	ports  uint32 // the first slot of [addMemoryAccess]
	size   uint64

	window [windowSize]byte
	// The window holds the bytes from start to end, and is closed if they are equal.
	start, end uint64
	dirty      bool
	// listed is set while it is in the list that begins at opened.
	listed bool
	next   *Memory
	// other keeps what is being copied on the heap.
	other *byte
}

const (
	windowSize = 256
	// windowAlign keeps a window to whole cache lines.
	windowAlign = 64
)

var opened *Memory

func closeWindows() {
	for ; opened != nil; opened = opened.next {
		opened.closeWindow()
		opened.listed = false
	}
}

func (m *Memory) closeWindow() {
	if m.dirty {
		m.dirty = false
		must(cross(writeSlot, m.ports, addressOf(&m.window), uint32(m.start), windowSize))
	}
	m.start, m.end = 0, 0
}

// Size returns the length in bytes.
func (m *Memory) Size() uint64 { return m.size }

// Window returns a few bytes, which may be changed if write is set. They are good
// until the goroutine next blocks, allocates or uses the package.
func (m *Memory) Window(at, n uint64, write bool) []byte {
	if at < m.start || at+n > m.end {
		m.openWindow(at)
	}
	m.dirty = m.dirty || write
	return m.window[at-m.start:][:n]
}

func (m *Memory) openWindow(at uint64) {
	m.closeWindow()
	start := min(at&^(windowAlign-1), m.size-windowSize)
	must(cross(readSlot, m.ports, addressOf(&m.window), uint32(start), windowSize))
	if m.start, m.end = start, start+windowSize; !m.listed {
		m.listed, m.next, opened = true, opened, m
	}
}

// Read fills b.
func (m *Memory) Read(at uint64, b []byte) { m.copy(readSlot, at, b) }

// Write copies b in.
func (m *Memory) Write(at uint64, b []byte) { m.copy(writeSlot, at, b) }

func (m *Memory) copy(way uint32, at uint64, b []byte) {
	if len(b) == 0 {
		return
	}
	if at < m.end && at+uint64(len(b)) > m.start {
		m.closeWindow()
	}
	m.other = unsafe.SliceData(b)
	must(cross(way, m.ports, addressOf(m.other), uint32(at), uint32(len(b))))
	m.other = nil
}

// SkipZeros returns where the first 64 bytes that are not all zeros begin, or else end. Both
// bounds are multiples of that.
func (m *Memory) SkipZeros(at, end uint64) uint64 {
	m.closeWindow()
	arguments = [2]uint64{at, end}
	must(cross(scannerSlot, m.ports+uint32(2*len(ports)), addressOf(&arguments), 0, 0))
	return arguments[0]
}

// Grow makes the memory size bytes long.
func (m *Memory) Grow(size uint64) error {
	err := try(func() { m.object.Call("grow", (size-m.size)/wasm.PageSize) })
	if err == nil {
		m.size = size
	}
	return err
}

// garbage counts the bytes of closed memories. syscall/js lets go of one only when Go collects,
// and Go's heap knows nothing of its size, or of the gigabytes of addresses that it takes.
var garbage uint64

const leastGarbage, mostGarbage = 4 << 20, 256 << 20

func (m *Memory) close() {
	m.dirty = false
	closeWindows()
	garbage += max(m.size, leastGarbage)
	*m = Memory{}
}

// collect hands the closed memories to the engine's own collector.
func collect() {
	garbage = 0
	runtime.GC()
	runtime.Gosched() // for the finalizers
}

var scanner = wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.I32}, Results: i32}

// addMemoryAccess adds the reader and the writer of each port, and then the scanner.
func addMemoryAccess(b *builder) {
	const at, end = 0, 1
	for _, p := range ports {
		write := code()
		for i := range uint32(len(p.values)) {
			write.LocalGet(at).LocalGet(1+i).Mem(p.store, i*p.size)
		}
		b.add(p.reader(), 0, p.push(code(), at))
		b.add(p.writer(), 0, write)
	}
	scan := code().Block(wasm.Void).Loop(wasm.Void).LocalGet(at).LocalGet(end).Op(wasm.OpI32GeU).BrIf(1)
	ports[0].push(scan, at).Op(wasm.OpV128Or, wasm.OpV128Or, wasm.OpV128Or, wasm.OpV128AnyTrue).BrIf(1)
	scan.LocalGet(at).I32Const(64).Op(wasm.OpI32Add).LocalSet(at).Br(0).End().End().LocalGet(at)
	b.add(scanner, 0, scan)
}
