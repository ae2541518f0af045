package canon

import (
	"encoding/binary"

	"github.com/pfx-mod/pfx/internal/engine"
)

// In a browser a mod's memory is remote: it can only be copied, and its Call has no mem. So all
// access to it is through the loads and stores, or this file. Elsewhere the tests compile to nothing.

func (c *Call) remote() bool {
	return engine.MayBeRemote && c.mem == nil && c.memory != nil && c.memory.Remote() && c.err == nil
}

func (c *Call) memorySize() uint64 {
	if c.remote() {
		return c.memory.Size()
	}
	return uint64(len(c.mem))
}

// view returns the bytes of a region that has been checked, for reading. They are good until
// the next view or write of that memory, or until its mod runs.
func (c *Call) view(addr, size uint32) []byte {
	if c.remote() {
		return c.memory.View(uint64(addr), uint64(size))
	}
	return c.mem[addr:][:size]
}

// write copies b to a region that has been checked.
func (c *Call) write(addr uint32, b []byte) {
	if c.remote() {
		c.memory.Write(uint64(addr), b)
		return
	}
	copy(c.mem[addr:], b)
}

// clear zeroes a region that has been checked.
func (c *Call) clear(addr, size uint32) {
	b := c.view(addr, size)
	if clear(b); c.remote() {
		c.write(addr, b)
	}
}

// readNumbers is [copyNumbers] from a region that has been checked.
func (c *Call) readNumbers(addr uint32, to []byte, size uint32, floats bool) {
	if !c.remote() {
		copyNumbers(to, c.mem[addr:][:len(to)], size, floats)
	} else if c.memory.Read(uint64(addr), to); floats {
		copyNumbers(to, to, size, floats)
	}
}

// writeNumbers is [copyNumbers] to one.
func (c *Call) writeNumbers(addr uint32, from []byte, size uint32, floats bool) {
	switch {
	case !floats:
		c.write(addr, from)
	case !c.remote():
		copyNumbers(c.mem[addr:], from, size, floats)
	default:
		const piece = 32 << 10 // so that the view is one that is kept
		for ; len(from) > 0; addr += piece {
			to := c.view(addr, uint32(min(len(from), piece)))
			copyNumbers(to, from[:len(to)], size, floats)
			c.write(addr, to)
			from = from[len(to):]
		}
	}
}

func (c *Call) loadRemote(addr uint32, size uint64) uint64 {
	if uint64(addr)+size > c.memory.Size() {
		return 0
	}
	switch b := c.memory.Word(uint64(addr), size, false); size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	default:
		return binary.LittleEndian.Uint64(b)
	}
}

func (c *Call) storeRemote(addr uint32, size, core uint64) {
	if uint64(addr)+size > c.memory.Size() {
		return
	}
	switch b := c.memory.Word(uint64(addr), size, true); size {
	case 1:
		b[0] = byte(core)
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(core))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(core))
	default:
		binary.LittleEndian.PutUint64(b, core)
	}
}
