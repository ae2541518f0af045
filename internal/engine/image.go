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
	im.Pages, im.Blocks, im.Data = uint32(len(m.bytes)/wasm.PageSize), im.Blocks[:0], im.Data[:0]
	touched := m.findTouched()
	for n := range len(m.bytes) / BlockSize {
		if block := m.bytes[n*BlockSize:][:BlockSize]; touched.has(n) && !bytes.Equal(block, zeroBlock[:]) {
			if len(im.Data) == cap(im.Data) {
				im.Data = slices.Grow(im.Data, max(len(im.Data), BlockSize))
			}
			im.Blocks, im.Data = append(im.Blocks, uint32(n)), append(im.Data, block...)
		}
	}
}

// restore makes the memory like im, which has its size. It does not write zeros over
// zeros, which would make the page resident.
func (m *Memory) restore(im *Image) {
	blocks, data := im.Blocks, im.Data
	touched := m.findTouched()
	for n := range len(m.bytes) / BlockSize {
		switch block := m.bytes[n*BlockSize:][:BlockSize]; {
		case len(blocks) > 0 && blocks[0] == uint32(n):
			blocks, data = blocks[1:], data[copy(block, data):]
		case touched.has(n) && !bytes.Equal(block, zeroBlock[:]):
			clear(block)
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
