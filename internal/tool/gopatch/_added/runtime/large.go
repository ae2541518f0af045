//go:build pfxgen

package runtime

import "unsafe"

// A slice that grows leaves large arrays behind, and may be all that the mod allocates. Then
// nothing pays for the cycles that would free them, and none is as large as the next anyway.
// With Go's growth by a quarter they come to five times the slice. So a large slice doubles,
// and they come to no more than itself.

// modSliceCap returns the capacity for a slice that grows, where Go would give it `stock`.
func modSliceCap(stock, old int, size uintptr) int {
	if uintptr(old)*size < modLarge/4 {
		return stock
	}
	return max(stock, modDouble(uintptr(old), size))
}

// modDouble returns twice a capacity, or as much as leaves a quarter of the memory for other things.
func modDouble(old, size uintptr) int {
	doubled := float64(2 * old * size)
	modHeap.growing = max(modHeap.growing, doubled)
	return int(min(doubled, modMemory()*3/4-float64(bloc)) / float64(size))
}

// memclrNoHeapPointersChunked clears all at once, which is cheaper: see bulk.s. Nothing needs to preempt it.
func memclrNoHeapPointersChunked(size uintptr, x unsafe.Pointer) { memclrNoHeapPointers(x, size) }

// mallocgcLarge collects first, if it would pass the sandbox's limit. That may cost more fuel than
// the mod has, but is its only chance.
func mallocgcLarge(size uintptr, typ *_type, needzero bool) (unsafe.Pointer, uintptr) {
	if size > modLarge && float64(size) < modCeiling() && modCanMark() {
		modMakeRoom(size)
	}
	return stock_mallocgcLarge(size, typ, needzero)
}

// modMakeRoom does as little as gives an allocation room: it sweeps, then ends the present cycle,
// and then runs another, since a cycle keeps whatever is allocated during it.
func modMakeRoom(size uintptr) {
	for range 2 {
		if modFits(size) {
			return
		}
		for sweepone() != ^uintptr(0) {
		}
		if modFits(size) {
			return
		}
		if gcphase == _GCoff {
			gcStart(gcTrigger{kind: gcTriggerCycle, n: work.cycles.Load() + 1})
		}
		for gcBlackenEnabled != 0 {
			modMark(1<<62, true)
		}
	}
}

// modFits reports whether the memory can grow by size, or the heap has a gap for it.
func modFits(size uintptr) (fits bool) {
	if float64(bloc+size+2*heapArenaBytes) <= modMemory() { // with room for the heap's own records
		return true
	}
	systemstack(func() {
		lock(&mheap_.lock)
		if pages := &mheap_.pages; chunkIndex(pages.searchAddr.addr()) < pages.end { // or else none is free
			gap, _ := pages.find(divRoundUp(size, pageSize))
			fits = gap != 0
		}
		unlock(&mheap_.lock)
	})
	return fits
}
