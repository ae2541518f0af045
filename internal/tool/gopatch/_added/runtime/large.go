//go:build pfxgen

package runtime

import "unsafe"

// A slice that grows leaves large arrays behind, and may be all that the mod allocates. Then
// nothing pays for the cycles that would free them. So a large allocation that would pass the
// sandbox's limit collects first, which may cost more fuel than the mod has, but is its only chance.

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
