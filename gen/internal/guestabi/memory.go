//go:build wasip1

package guestabi

import "unsafe"

// Values cross through an arena that is emptied after each crossing. Taking from
// it never wakes the collector, and unlike a goroutine's stack it never moves.
// What does not fit gets a block of its own on the heap.
const arenaSize = 32 << 10

var (
	arena [arenaSize / 8]uint64
	used  uint32
	// pinned keeps alive what the game knows only by its address.
	pinned []unsafe.Pointer
)

func pointer(addr uint32) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(nil), addr) }

func address(p unsafe.Pointer) uint32 { return uint32(uintptr(p)) }

func inArena(addr uint32) bool { return addr-address(unsafe.Pointer(&arena)) <= arenaSize }

func pin(p unsafe.Pointer) uint32 {
	pinned = append(pinned, p)
	return address(p)
}

//go:noinline
func unpin() {
	if len(pinned) == 1 { // the usual case, for which clear is slow
		pinned[0], pinned = nil, pinned[:0]
		return
	}
	pinned = emptied(pinned)
}

// Alloc returns the address of size bytes, which last until the crossing's end.
//
//go:nosplit
func (*Call) Alloc(size, align uint32) uint32 {
	// The arena's size is a multiple of every alignment, so start lies within it.
	if start := (used + align - 1) &^ (align - 1); size <= arenaSize-start {
		used = start + size
		return address(unsafe.Pointer(&arena)) + start
	}
	return allocBlock(size)
}

func allocBlock(size uint32) uint32 {
	return pin(unsafe.Pointer(unsafe.SliceData(make([]uint64, (uint64(size)+7)/8))))
}

//go:nosplit
//go:wasmexport cabi_realloc
func realloc(old, oldSize, align, size uint32) uint32 {
	if oldSize > 0 && size <= oldSize {
		return old
	}
	addr := Export().Alloc(size, align)
	if oldSize > 0 {
		copy(view[byte](Span{addr, size}), view[byte](Span{old, oldSize}))
	}
	return addr
}

// Region returns a core value as an address. A mod need not check the game's.
func (*Call) Region(core uint64, _, _ uint32) uint32 { return uint32(core) }

// Load8 returns the byte at addr.
func (*Call) Load8(addr uint32) uint64 { return uint64(*(*uint8)(pointer(addr))) }

// Load16 returns the two bytes at addr.
func (*Call) Load16(addr uint32) uint64 { return uint64(*(*uint16)(pointer(addr))) }

// Load32 returns the four bytes at addr.
func (*Call) Load32(addr uint32) uint64 { return uint64(*(*uint32)(pointer(addr))) }

// Load64 returns the eight bytes at addr.
func (*Call) Load64(addr uint32) uint64 { return *(*uint64)(pointer(addr)) }

// Store8 writes the low byte of core at addr.
func (*Call) Store8(addr uint32, core uint64) { *(*uint8)(pointer(addr)) = uint8(core) }

// Store16 writes the low two bytes of core at addr.
func (*Call) Store16(addr uint32, core uint64) { *(*uint16)(pointer(addr)) = uint16(core) }

// Store32 writes the low four bytes of core at addr.
func (*Call) Store32(addr uint32, core uint64) { *(*uint32)(pointer(addr)) = uint32(core) }

// Store64 writes core at addr.
func (*Call) Store64(addr uint32, core uint64) { *(*uint64)(pointer(addr)) = core }

// A Span is where a string or list lies: its address, and its length in bytes or
// elements.
type Span struct{ Addr, Len uint32 }

// SpanOf returns the Span that two core values carry.
func SpanOf(addr, length uint64) Span { return Span{uint32(addr), uint32(length)} }

// Flat returns the two core values that carry s.
func (s Span) Flat() (addr, length uint64) { return uint64(s.Addr), uint64(s.Len) }

// LoadSpan returns the Span that is kept at addr.
func (*Call) LoadSpan(addr uint32) Span { return *(*Span)(pointer(addr)) }

// StoreSpan writes s at addr.
func (*Call) StoreSpan(addr uint32, s Span) { *(*Span)(pointer(addr)) = s }

func view[T any](s Span) []T { return unsafe.Slice((*T)(pointer(s.Addr)), s.Len) }
