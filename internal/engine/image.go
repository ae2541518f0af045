package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// BlockSize is the unit in which an [Image] keeps a memory. Stored snapshots and
// state hashes depend on it, so it is not the system's page size.
const BlockSize = 4096

// An Image is a copy of a memory that leaves out the blocks which are all zeros.
// So equal memories have equal images.
type Image struct {
	// Pages is the memory's size, in wasm's pages of 64 KiB.
	Pages uint32
	// Blocks are the numbers of the other blocks, in order, and Data their bytes.
	Blocks []uint32
	Data   []byte
}

func (im *Image) size() uint64 { return uint64(im.Pages) * wasm.PageSize }

var zeroBlock [BlockSize]byte

// capture copies the memory to im, whose storage it reuses.
func (m *Memory) capture(im *Image) {
	im.Pages, im.Blocks = uint32(m.size/wasm.PageSize), im.Blocks[:0]
	touched, blocks := m.findTouched(), int(m.size/BlockSize)
	for n := m.nextUsed(touched, 0, blocks); n < blocks; n = m.nextUsed(touched, n+1, blocks) {
		im.Blocks = append(im.Blocks, uint32(n))
	}
	im.Data = slices.Grow(im.Data[:0], len(im.Blocks)*BlockSize)[:len(im.Blocks)*BlockSize]
	data := im.Data
	for start, end := range im.runs {
		n := (end - start) * BlockSize
		m.Read(uint64(start)*BlockSize, data[:n])
		data = data[n:]
	}
}

// nextUsed returns the first block from n on that is not all zeros, or else end.
func (m *Memory) nextUsed(touched *pageMap, n, end int) int {
	if m.Remote() {
		return int(m.remote.skipZeros(uint64(n)*BlockSize, uint64(end)*BlockSize) / BlockSize)
	}
	for n < end && isZero(touched.part(m.block(n), n)) {
		n++
	}
	return n
}

func (m *Memory) block(n int) []byte { return m.bytes[n*BlockSize:][:BlockSize] }

func isZero(block []byte) bool { return bytes.Equal(block, zeroBlock[:len(block)]) }

// runs yields the bounds of each run of blocks, since one long copy beats many short.
func (im *Image) runs(yield func(start, end int) bool) {
	for rest := im.Blocks; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+uint32(n) {
			n++
		}
		if !yield(int(rest[0]), int(rest[0])+n) {
			return
		}
		rest = rest[n:]
	}
}

// restore makes the memory like im, which has its size. It does not write zeros over
// zeros, which would make the page resident.
func (m *Memory) restore(im *Image) {
	touched, data, done := m.findTouched(), im.Data, 0
	for start, end := range im.runs {
		m.clearBlocks(touched, done, start)
		n := (end - start) * BlockSize
		m.Write(uint64(start)*BlockSize, data[:n])
		data, done = data[n:], end
	}
	m.clearBlocks(touched, done, int(m.size/BlockSize))
}

func (m *Memory) clearBlocks(touched *pageMap, start, end int) {
	for n := m.nextUsed(touched, start, end); n < end; n = m.nextUsed(touched, n+1, end) {
		if m.Remote() {
			m.Write(uint64(n)*BlockSize, zeroBlock[:])
		} else {
			clear(touched.part(m.block(n), n))
		}
	}
}

// check returns an error unless im could be a memory with those limits.
func (im *Image) check(l wasm.Limits) error {
	if im.Pages < l.Min || l.HasMax && im.Pages > l.Max || im.size() > maxMemoryBytes {
		return fmt.Errorf("a memory of %d pages is not a size that the module allows", im.Pages)
	}
	if uint64(len(im.Data)) != uint64(len(im.Blocks))*BlockSize {
		return errors.New("a memory's blocks and their bytes differ in number")
	}
	for i, n := range im.Blocks {
		if uint64(n) >= im.size()/BlockSize || i > 0 && n <= im.Blocks[i-1] {
			return fmt.Errorf("block %d of a memory is out of order or out of bounds", n)
		}
	}
	return nil
}
