//go:build pfxgen

package runtime

import (
	"internal/goarch"
	"internal/runtime/sys"
	"unsafe"
)

// Go's marker is made for many threads and for the CPU's caches. In WebAssembly each of its
// atomic operations is a call, and an object costs up to 2,400 fuel. This one is for one
// thread. It keeps the same mark bits and queue of objects, and queues no spans.

// modHeapArena returns the arena of an address below the break, or nil.
func modHeapArena(p uintptr) *heapArena {
	return mheap_.arenas[0][p/heapArenaBytes%(1<<arenaL2Bits)]
}

// tryDeferToSpanScan marks the object that p points into, and queues it if it has pointers.
// It is nosplit to save the check: it runs on the system stack.
//
//go:nosplit
func tryDeferToSpanScan(p uintptr, gcw *gcWork) bool {
	arena := modHeapArena(p)
	if arena == nil {
		return true
	}
	s := arena.spans[p/pageSize%pagesPerArena]
	if s == nil || *(*mSpanState)(unsafe.Pointer(&s.state)) != mSpanInUse || p-s.startAddr >= s.limit-s.startAddr {
		return true
	}
	index := (p - s.startAddr) * uintptr(s.divMul) >> 32
	bits := uintptr(unsafe.Pointer(s.gcmarkBits))
	if gcUsesSpanInlineMarkBits(s.elemsize) {
		bits = s.startAddr + pageSize - unsafe.Sizeof(spanInlineMarkBits{}) + unsafe.Offsetof(spanInlineMarkBits{}.marks)
	}
	marks, mask := (*uint8)(unsafe.Pointer(bits+index/8)), uint8(1)<<(index%8)
	if *marks&mask != 0 {
		return true
	}
	if *marks == 0 { // or else the page is marked already
		arena, page, pageMask := pageIndexOf(s.startAddr)
		arena.pageMarks[page] |= pageMask
	}
	*marks |= mask
	if s.spanclass.noscan() {
		gcw.bytesMarked += uint64(s.elemsize)
	} else if object := s.startAddr + index*s.elemsize; !gcw.putObjFast(object) {
		gcw.putObj(object)
	}
	return true
}

// gcDrain is the background worker's, which runs only to end a cycle.
func gcDrain(gcw *gcWork, _ gcDrainFlags) { modScan(gcw, 1<<62, true) }

// modScan scans about that many bytes, and returns how many it did. The roots come first, and
// all of them if allRoots is set.
func modScan(gcw *gcWork, bytes int64, allRoots bool) (scanned int64) {
	for allRoots || scanned < bytes {
		job, ok := gcNextMarkRoot()
		if !ok {
			break
		}
		scanned += markroot(gcw, job, false)
	}
	return scanned + modDrain(gcw, bytes-scanned)
}

// modDrain scans queued objects until it has done that many bytes, and returns how many it did.
func modDrain(gcw *gcWork, bytes int64) int64 {
	var small uintptr // the bytes of small objects, which are counted here
	for int64(small)+gcw.heapScanWork < bytes {
		object := gcw.tryGetObjFast()
		if object == 0 {
			if object = gcw.tryGetObj(); object == 0 {
				wbBufFlush()
				if object = gcw.tryGetObj(); object == 0 {
					break
				}
			}
		}
		s := modHeapArena(object).spans[object/pageSize%pagesPerArena]
		if !gcUsesSpanInlineMarkBits(s.elemsize) {
			modScanLarge(object, s, gcw)
			continue
		}
		// The span ends with a bit for each of its words. The object's are at most 64, from any bit of a byte.
		heapBits, _ := spanHeapBitsRange(s.startAddr, pageSize, 16)
		word := object % pageSize / goarch.PtrSize
		at := unsafe.Pointer(heapBits + word/8)
		mask := *(*uint64)(at)>>(word%8) | uint64(*(*uint8)(add(at, 8)))<<1<<(63-word%8)
		for mask &= 1<<64 - 1 - (1<<64-2)<<((s.elemsize/goarch.PtrSize-1)%64); mask != 0; mask &= mask - 1 {
			if p := *(*uintptr)(unsafe.Pointer(object + uintptr(sys.TrailingZeros64(mask))*goarch.PtrSize)); p != 0 {
				tryDeferToSpanScan(p, gcw)
			}
		}
		small += s.elemsize
	}
	scanned := int64(small) + gcw.heapScanWork
	gcw.bytesMarked += uint64(small)
	gcw.heapScanWork = 0
	gcController.heapScanWork.Add(scanned)
	return scanned
}

// modScanLarge is scanObject, but faster for an array of small elements.
func modScanLarge(object uintptr, s *mspan, gcw *gcWork) {
	base := s.objBase(object)
	first := s.typePointersOfUnchecked(base)
	if !modIsArray(first) {
		scanObject(object, gcw)
		return
	}
	// As in scanObject, a huge one is queued in pieces.
	end := base + s.elemsize
	for piece := base + maxObletBytes; object == base && piece < end; piece += maxObletBytes {
		gcw.putObj(piece)
	}
	end = min(end, object+maxObletBytes)
	gcw.bytesMarked += uint64(end - object)
	gcw.heapScanWork += modScanArray(first, object, end, gcw)
}

// modIsArray reports whether an object's elements are small enough for the mask of its first to cover one.
func modIsArray(first typePointers) bool {
	return first.typ != nil && first.typ.Size_ <= 64*goarch.PtrSize
}

// To look at a pointer in an array, and to follow it, cost as much as that many bytes of small objects.
const modLookWork, modFollowWork = 2, 12

// modScanArray marks what a part of an array points to, a field at a time. It counts its work
// by the pointers, since an array may be huge and have few.
func modScanArray(first typePointers, start, end uintptr, gcw *gcWork) (work int64) {
	size, static := first.typ.Size_, firstmoduledata.end // below which are nil and string constants
	start = max(start, first.addr)
	start -= (start - first.addr) % size
	for fields := uint64(first.mask) & (1<<(first.typ.PtrBytes/goarch.PtrSize) - 1); fields != 0; fields &= fields - 1 {
		for at := start + uintptr(sys.TrailingZeros64(fields))*goarch.PtrSize; at < end; at += size {
			if p := *(*uintptr)(unsafe.Pointer(at)); p >= static {
				tryDeferToSpanScan(p, gcw)
				work += modFollowWork
			}
		}
		work += int64((end - start) / size * modLookWork)
	}
	return work
}
