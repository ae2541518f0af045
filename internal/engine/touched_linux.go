//go:build (amd64 || arm64) && !android

package engine

import (
	"encoding/binary"
	"math/bits"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A pageMap says which blocks of a memory may have been touched. The rest are zeros,
// and need not be read. It comes from the kernel's page tables, since mincore cannot
// tell a page that is in swap from one that was never used.
type pageMap struct {
	// entries has a word for each of the system's pages, or none if the kernel will
	// not say. The memory starts offset bytes into the first.
	entries []byte
	offset  int
}

const (
	pageMapEntry = 8
	// inUse is the bits of an entry for a page that is present, and for one in swap.
	inUse = 3 << 62
)

var pageShift = bits.TrailingZeros(uint(os.Getpagesize()))

// findTouched returns a map that is good until the memory is next written.
func (m *Memory) findTouched() *pageMap {
	m.touched.read(pageMapFile(), m.bytes)
	return &m.touched
}

func (p *pageMap) read(fd int, memory []byte) {
	if fd < 0 || len(memory) == 0 {
		return
	}
	address := int(uintptr(unsafe.Pointer(&memory[0])))
	p.offset = address & (1<<pageShift - 1)
	size := ((p.offset+len(memory)-1)>>pageShift + 1) * pageMapEntry
	p.entries = append(p.entries, make([]byte, size-len(p.entries))...)
	// A page in use stays so, and costs the kernel most to describe. So it is asked
	// only about the others, in spans that end at a long run of those.
	const longRun = 32 * pageMapEntry
	for start := 0; start < size; start += pageMapEntry {
		if p.used(start) {
			continue
		}
		end := start + pageMapEntry
		for at := end; at < min(size, end+longRun); at += pageMapEntry {
			if !p.used(at) {
				end = at + pageMapEntry
			}
		}
		if n, err := unix.Pread(fd, p.entries[start:end], int64(address>>pageShift*pageMapEntry+start)); err != nil || n != end-start {
			p.entries = p.entries[:0]
			return
		}
		start = end - pageMapEntry
	}
}

func (p *pageMap) used(entry int) bool {
	return binary.NativeEndian.Uint64(p.entries[entry:])&inUse != 0
}

// has reports whether a block may have been touched. It lies in at most two pages.
func (p *pageMap) has(block int) bool {
	start := p.offset + block*BlockSize
	return len(p.entries) == 0 || p.used(start>>pageShift*pageMapEntry) || p.used((start+BlockSize-1)>>pageShift*pageMapEntry)
}

// part returns as much of block n as may have been touched. Reading the rest would map
// its page, and so each restore would have one more block to read than the last.
func (p *pageMap) part(block []byte, n int) []byte {
	if len(p.entries) == 0 {
		return block
	}
	start := p.offset + n*BlockSize
	split := min(BlockSize, (start>>pageShift+1)<<pageShift-start)
	if !p.used((start + BlockSize - 1) >> pageShift * pageMapEntry) {
		block = block[:split]
	}
	if !p.used(start >> pageShift * pageMapEntry) {
		block = block[split:]
	}
	return block
}

// pageMapFile returns the descriptor of the process's page map, or -1. An emulator
// may show a map of other addresses than the program's, so it is tried out first.
var pageMapFile = sync.OnceValue(func() int {
	fd, err := unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	if !pageMapWorks(fd) {
		_ = unix.Close(fd) // nothing was written to it
		return -1
	}
	return fd
})

func pageMapWorks(fd int) bool {
	region, err := reserve(regionUnit)
	if err != nil {
		return false
	}
	defer release(region) //nolint:errcheck // nothing else can be done with it
	const block = regionUnit / 2 / BlockSize
	var before, after pageMap
	before.read(fd, region)
	region[block*BlockSize] = 1
	after.read(fd, region)
	return !before.has(block) && after.has(block) && !after.has(0)
}
