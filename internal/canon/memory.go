package canon

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/layout"
)

// Loads and stores take addresses inside a region that has been checked, so
// they miss only after a fault, when the Call has let go of the memory.

// Load8 returns the byte at addr.
func (c *Call) Load8(addr uint32) uint64 {
	if engine.MayBeRemote && c.remote() {
		return c.loadRemote(addr, 1)
	}
	if uint64(addr) < uint64(len(c.mem)) {
		return uint64(c.mem[addr])
	}
	return 0
}

// Load16 returns the two bytes at addr.
func (c *Call) Load16(addr uint32) uint64 {
	if engine.MayBeRemote && c.remote() {
		return c.loadRemote(addr, 2)
	}
	if end := uint64(addr) + 2; end <= uint64(len(c.mem)) {
		return uint64(binary.LittleEndian.Uint16(c.mem[addr:end]))
	}
	return 0
}

// Load32 returns the four bytes at addr.
func (c *Call) Load32(addr uint32) uint64 {
	if engine.MayBeRemote && c.remote() {
		return c.loadRemote(addr, 4)
	}
	if end := uint64(addr) + 4; end <= uint64(len(c.mem)) {
		return uint64(binary.LittleEndian.Uint32(c.mem[addr:end]))
	}
	return 0
}

// Load64 returns the eight bytes at addr.
func (c *Call) Load64(addr uint32) uint64 {
	if engine.MayBeRemote && c.remote() {
		return c.loadRemote(addr, 8)
	}
	if end := uint64(addr) + 8; end <= uint64(len(c.mem)) {
		return binary.LittleEndian.Uint64(c.mem[addr:end])
	}
	return 0
}

// Store8 writes the low byte of core at addr.
func (c *Call) Store8(addr uint32, core uint64) {
	if engine.MayBeRemote && c.remote() {
		c.storeRemote(addr, 1, core)
	} else if uint64(addr) < uint64(len(c.mem)) {
		c.mem[addr] = byte(core)
	}
}

// Store16 writes the low two bytes of core at addr.
func (c *Call) Store16(addr uint32, core uint64) {
	if engine.MayBeRemote && c.remote() {
		c.storeRemote(addr, 2, core)
	} else if end := uint64(addr) + 2; end <= uint64(len(c.mem)) {
		binary.LittleEndian.PutUint16(c.mem[addr:end], uint16(core))
	}
}

// Store32 writes the low four bytes of core at addr.
func (c *Call) Store32(addr uint32, core uint64) {
	if engine.MayBeRemote && c.remote() {
		c.storeRemote(addr, 4, core)
	} else if end := uint64(addr) + 4; end <= uint64(len(c.mem)) {
		binary.LittleEndian.PutUint32(c.mem[addr:end], uint32(core))
	}
}

// Store64 writes core at addr.
func (c *Call) Store64(addr uint32, core uint64) {
	if engine.MayBeRemote && c.remote() {
		c.storeRemote(addr, 8, core)
	} else if end := uint64(addr) + 8; end <= uint64(len(c.mem)) {
		binary.LittleEndian.PutUint64(c.mem[addr:end], core)
	}
}

// A Span is where a string or list lies: its address, and its length in code
// units or elements.
type Span struct{ Addr, Len uint32 }

// SpanOf returns the Span that two core values carry.
func SpanOf(addr, length uint64) Span { return Span{uint32(addr), uint32(length)} }

// Flat returns the two core values that carry s.
func (s Span) Flat() (addr, length uint64) { return uint64(s.Addr), uint64(s.Len) }

// LoadSpan returns the Span that is kept at addr.
func (c *Call) LoadSpan(addr uint32) Span {
	both := c.Load64(addr)
	return SpanOf(both, both>>32)
}

// StoreSpan writes s at addr.
func (c *Call) StoreSpan(addr uint32, s Span) { c.Store64(addr, uint64(s.Addr)|uint64(s.Len)<<32) }

// Region checks that the mod's pointer leads to size bytes, suitably aligned,
// and returns it as an address.
func (c *Call) Region(pointer uint64, size, align uint32) uint32 {
	c.region("a pointer", uint32(pointer), uint64(size), align)
	return uint32(pointer)
}

// region reports whether there are size bytes at addr, and no fault.
func (c *Call) region(what string, addr uint32, size uint64, align uint32) bool {
	switch {
	case c.err != nil:
	case addr&(align-1) != 0:
		c.fail(violationf("%s is unaligned: %#x is not a multiple of %d", what, addr, align))
	case uint64(addr)+size > c.memorySize():
		c.fail(violationf("%s is out of bounds: %d bytes at %#x, in a memory of %d", what, size, addr, c.memorySize()))
	default:
		return true
	}
	return false
}

// take checks and pays for a string or list that is leaving the mod, and reports whether it may.
func (c *Call) take(what string, addr uint32, size uint64, align uint32) bool {
	if ok := c.region(what, addr, size, align); c.in == nil {
		return ok && (!c.foreign || c.takeForeign(size))
	}
	if size >= layout.MaxSize {
		c.fail(violationf("%s is too long: %d bytes", what, size))
	}
	if c.lifted += size; c.charge(size) && c.lifted > c.in.Limits.MemoryBytes {
		c.fail(&Excess{ValueBytes, c.lifted})
	}
	return c.err == nil
}

// takeText takes a string, and returns a [Call.view] of it, or nil after a fault.
func (c *Call) takeText(addr uint32, size uint64, align uint32) []byte {
	if !c.take("a string", addr, size, align) {
		return nil
	}
	return c.view(addr, uint32(size))
}

// give reports whether a string or list of that size may enter the mod, which
// pays for it if it asked for it.
func (c *Call) give(size uint64) bool {
	if size >= layout.MaxSize {
		c.fail(errors.New("the game passed a string or list of 256 MiB or more"))
	}
	if c.lowered {
		return c.charge(size)
	}
	return c.err == nil
}

// Alloc has the mod allocate size bytes, and returns their address. Padding is
// not cleared: it keeps whatever the mod had there.
func (c *Call) Alloc(size, align uint32) uint32 { return c.realloc(0, 0, align, size) }

func (c *Call) realloc(addr, old, align, size uint32) uint32 {
	switch {
	case c.err != nil:
		return 0
	case c.in == nil:
		return c.extend(size, align)
	}
	// What other mods ran up on the caller's behalf is settled before it runs
	// again. And a deadline must see a long run of reallocs, each too short to poll.
	if c.poll(); !c.charge(0) {
		return 0
	}
	s := &c.scratch
	s[0], s[1], s[2], s[3] = uint64(addr), uint64(old), uint64(align), uint64(size)
	c.resume(c.in.callConfined(c.comp, c.fn.realloc, s[:]))
	c.region("the result of realloc", uint32(s[0]), uint64(size), align)
	return uint32(s[0])
}

// extend allocates zeroed bytes in a heap.
func (c *Call) extend(size, align uint32) uint32 {
	addr := (uint64(len(c.mem)) + uint64(align) - 1) &^ (uint64(align) - 1)
	end := addr + uint64(size)
	if end > math.MaxInt32 {
		c.fail(&Excess{ValueBytes, end})
		return 0
	}
	c.mem = slices.Grow(c.mem, int(end)-len(c.mem))[:end]
	return uint32(addr)
}
