//go:build pfxgen

package runtime

import (
	"internal/abi"
	"internal/runtime/gc"
)

// During a cycle Go shades each pointer that a copy reads or overwrites, for some hundreds of
// fuel apiece. A cycle here lasts for many ticks, so these leave out what they can.

// bulkBarrierPreWriteSrcOnly is for pointers that are copied to new memory, as by append. To shade
// those of a long slice would cost more than a call has. It is needless once every stack has
// been scanned, since the barrier on deletion then protects all that can be reached.
// It is nosplit, as Go's is, since src may be the address of a short slice on the stack.
//
//go:nosplit
func bulkBarrierPreWriteSrcOnly(dst, src, size uintptr, typ *abi.Type) {
	if size >= modSlice && gcBlackenEnabled != 0 && modCanMark() {
		modMark(0, true)
		return
	}
	stock_bulkBarrierPreWriteSrcOnly(dst, src, size, typ)
}

// modCopyBarrier comes before a copy of size bytes between slices. To insert or delete shifts
// the rest of an array along. A pointer that stays in the same piece of it, of those that are
// scanned whole, is as safe as it was. So only the ends and the borders of pieces are shaded.
//
//go:nosplit
func modCopyBarrier(dst, src, size uintptr, typ *abi.Type) {
	low, shift := min(dst, src), max(dst, src)-min(dst, src)
	var s *mspan
	if shift < min(size, maxObletBytes)/4 && shift%typ.Size_ == 0 {
		s = spanOfHeap(dst)
	}
	if s == nil {
		if work.markrootNext.Load() < work.markrootJobs.Load() {
			bulkBarrierPreWrite(dst, src, size, typ)
		} else { // every stack has been scanned, as above
			modShade(dst, size, typ)
		}
		return
	}
	end := low + shift + size - typ.PtrBytes + typ.Size_ // since size ends at the last pointer
	modShade(low, shift, typ)
	modShade(end-shift, shift, typ)
	for border := s.base() + alignUp(low+1-s.base(), maxObletBytes); border < end; border += maxObletBytes {
		element := border - (border-low)%typ.Size_
		from := max(element, low+shift) - shift
		modShade(from, min(element+typ.Size_+shift, end)-from, typ)
	}
}

// modShade shades the pointers that are about to be overwritten. It is nosplit, since they may be on the stack.
//
//go:nosplit
func modShade(dst, size uintptr, typ *abi.Type) {
	shaded := false
	if size > gc.MinSizeForMallocHeader && writeBarrier.enabled {
		systemstack(func() {
			if s := spanOfHeap(dst); s != nil && !s.spanclass.noscan() {
				first := s.typePointersOfUnchecked(s.objBase(dst))
				if shaded = modIsArray(first); shaded {
					modScanArray(first, dst, dst+size, &getg().m.p.ptr().gcw)
				}
			}
		})
	}
	if !shaded {
		bulkBarrierPreWrite(dst, 0, size, typ)
	}
}
