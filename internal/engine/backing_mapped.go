//go:build (linux || darwin || freebsd || windows) && (amd64 || arm64)

package engine

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A backing holds the bytes of one memory, in a region of reserved addresses whose
// pages cost nothing until they are touched.
//
// Where addresses are plentiful, the region has room for all that the memory can grow
// to. Where they are scarce it has a little to spare, and the memory moves to a larger
// one when it must.
type backing struct {
	region []byte
	// The memory, at its largest so far, is region[start:end].
	start, end int
	// outgrown are the regions that the memory has left. They stay mapped, so that a
	// slice which is out of date can never fault. emptied counts those that hold no pages.
	outgrown [][]byte
	emptied  int
}

const (
	// Cache colouring: memories start at one of this many offsets into their regions, a
	// page and a cache line apart. Many mods use the same addresses, and would otherwise
	// compete for the same few sets of the CPU's caches.
	colours    = 61
	colourStep = 4096 + 64
	// regionUnit is a multiple of every system's page, and more than any of those offsets.
	regionUnit = 256 << 10
	// pooledRegions is the most that are kept for reuse. They hold no pages.
	pooledRegions = 64
	// largestScarcePooled is the largest that is kept where addresses are scarce.
	largestScarcePooled = 4 << 20
	// plentifulBytes is what all regions may take before addresses count as scarce: half
	// of what the smallest 64-bit kernels give a process.
	plentifulBytes = 256 << 30
)

var pool struct {
	sync.Mutex
	regions [][]byte
	taken   uint
	// mapped is the size of all regions, pooled or not.
	mapped atomic.Int64
	// scarce is whether addresses were so, when a region was last mapped.
	scarce atomic.Bool
}

// regionSize returns the size of a region for a memory of n bytes.
func regionSize(n uint64) int { return int(n/regionUnit+2) * regionUnit }

// grow returns the memory at a new size. most is never less than on the last call.
func (b *backing) grow(size, most uint64) (_ []byte, err error) {
	switch {
	case b.region == nil:
		err = b.place(size, most)
	case b.start+int(size) > len(b.region):
		err = b.move(size, most)
	}
	if err != nil {
		return nil, err
	}
	end := b.start + int(size)
	if err := commit(b.region[:end]); err != nil {
		return nil, err
	}
	b.end = max(b.end, end)
	return b.region[b.start:end:end], nil
}

// place finds a memory its first region.
func (b *backing) place(size, most uint64) (err error) {
	whole := regionSize(most)
	pool.Lock()
	pool.taken++
	b.start, b.region = int(pool.taken%colours)*colourStep, takePooled(whole)
	pool.Unlock()
	if b.region != nil {
		return nil
	}
	_, limited := freeAddresses()
	if !limited && pool.mapped.Load()+int64(whole) <= plentifulBytes {
		b.region, _ = mapRegion(whole) // a smaller one may still fit
	}
	if pool.scarce.Store(b.region == nil); b.region == nil {
		b.region, err = scarceRegion(regionSize(min(most, size+size/4)))
	}
	return err
}

// move copies the memory to a region with room for size bytes. Doubling keeps the
// copying, and the outgrown regions, in proportion to the memory.
func (b *backing) move(size, most uint64) error {
	region, err := scarceRegion(regionSize(min(most, max(size, 2*uint64(len(b.region))))))
	if err != nil {
		return err
	}
	if err := commit(region[:b.start+int(size)]); err != nil {
		unmapRegion(region)
		return err
	}
	for at := b.start; at < b.end; at += BlockSize {
		if block := b.region[at:][:BlockSize]; !isZero(block) { // or the page would become resident
			copy(region[at:], block)
		}
	}
	b.region, b.outgrown = region, append(b.outgrown, b.region)
	return nil
}

// emptyOutgrown gives back the pages of the regions that the memory has left. An import
// may be reading its arguments there, so this waits for the end of the call.
func (b *backing) emptyOutgrown() {
	for ; b.emptied < len(b.outgrown); b.emptied++ {
		_ = discard(b.outgrown[b.emptied]) // they go with the memory, at the latest
	}
}

// free gives the pages back to the system, which hands out only zeroed ones.
func (b *backing) free() {
	for _, region := range b.outgrown {
		unmapRegion(region)
	}
	region, used := b.region, (b.end/regionUnit+1)*regionUnit
	if *b = (backing{}); region == nil {
		return
	}
	if (len(region) <= largestScarcePooled || !pool.scarce.Load()) && discard(region[:min(used, len(region))]) == nil {
		region = putPooled(region)
	}
	if region != nil {
		unmapRegion(region)
	}
}

// takePooled returns a region of that size, or nil. The pool must be locked.
func takePooled(size int) []byte {
	for i, region := range slices.Backward(pool.regions) {
		if len(region) == size {
			pool.regions = slices.Delete(pool.regions, i, i+1)
			return region
		}
	}
	return nil
}

// putPooled adds a region to the pool, and returns the one that it displaces, if any.
func putPooled(region []byte) (oldest []byte) {
	pool.Lock()
	defer pool.Unlock()
	if pool.regions = append(pool.regions, region); len(pool.regions) > pooledRegions {
		oldest = pool.regions[0]
		pool.regions = slices.Delete(pool.regions, 0, 1)
	}
	return oldest
}

// drainPool unmaps the pooled regions.
func drainPool() {
	pool.Lock()
	defer pool.Unlock()
	for _, region := range pool.regions {
		unmapRegion(region)
	}
	pool.regions = nil
}

// scarceRegion returns a region, unless that would take the game's [headroom].
func scarceRegion(size int) ([]byte, error) {
	pool.Lock()
	region := takePooled(size)
	pool.Unlock()
	if region != nil {
		return region, nil
	}
	done, err := claimAddresses(uint64(size), false) // a call must not wait for a load
	if err != nil {
		return nil, err
	}
	defer done()
	return mapRegion(size)
}

func mapRegion(size int) ([]byte, error) {
	region, err := reserve(size)
	pool.mapped.Add(int64(len(region)))
	return region, err
}

func unmapRegion(region []byte) {
	pool.mapped.Add(-int64(len(region)))
	_ = release(region) // nothing else can be done with it
}
