package canon

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// LiftPacked is [LiftList] for records that are packed, with floats where
// [schema.Type.Packed] says. Go lays them out as a mod does, so they cross in one
// copy, and load reads only those that may hold a NaN.
func LiftPacked[T any](c *Call, s Span, size, align uint32, floats uint64, load func(c *Call, addr uint32) T) []T {
	if !worthCopying[T](int(s.Len), size) {
		return LiftList(c, s, size, align, load)
	}
	if c.liftElements(s, size, align) == 0 {
		return []T{}
	}
	// Go skips zeroing for a make that is followed at once by a copy.
	from := unsafe.Slice((*T)(unsafe.Pointer(&c.view(s.Addr, s.Len*size)[0])), s.Len)
	list := make([]T, len(from))
	copy(list, from)
	eachNotFinite(bytesOf(list), size, floats, func(i uint32) { list[i] = load(c, s.Addr+i*size) })
	return list
}

// LowerPacked is [LowerList] for the same.
func LowerPacked[T any](c *Call, list []T, size, align uint32, floats uint64, store func(c *Call, addr uint32, v T)) Span {
	if !worthCopying[T](len(list), size) {
		return LowerList(c, list, size, align, store)
	}
	s := c.lowerElements(len(list), size, align)
	if c.err == nil {
		c.write(s.Addr, bytesOf(list))
		eachNotFinite(bytesOf(list), size, floats, func(i uint32) { store(c, s.Addr+i*size, list[i]) })
	}
	return s
}

// movePacked is the interpreter's way with a list of packed records, for which
// there is room at addr. It reports false, having done nothing, for any other list.
func movePacked(elem *schema.Type, to *Call, addr uint32, from *Call, s Span) bool {
	floats, packed := layout.Of(elem).Packed()
	if !packed || s.Len == 0 || to.err != nil || cpu.IsBigEndian || to.in != nil && from.in != nil {
		return false // between two components, each value has its price
	}
	size := layout.Of(elem).Size()
	records := from.view(s.Addr, s.Len*size)
	to.write(addr, records)
	eachNotFinite(records, size, floats, func(i uint32) {
		move(elem, place{c: to, addr: addr + i*size}, place{c: from, addr: s.Addr + i*size})
	})
	return true
}

func worthCopying[T any](n int, size uint32) bool {
	var record T
	return n >= 4 && !cpu.IsBigEndian && unsafe.Sizeof(record) == uintptr(size)
}

func bytesOf[T any](list []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&list[0])), len(list)*int(unsafe.Sizeof(list[0])))
}

// eachNotFinite calls found with the index of every record that has a NaN, and
// of some that only have a very large float.
func eachNotFinite(records []byte, size uint32, floats uint64, found func(i uint32)) {
	if floats == 0 {
		return
	}
	// Each float takes a pass of its own, over few enough records to stay in the cache.
	const batch = 256
	words, stride := reinterpret[uint32](records), uint(size/4)
	for start := uint(0); start < uint(len(words)); start += batch * stride {
		words := words[:min(start+batch*stride, uint(len(words)))]
		for rest := floats; rest != 0; rest &= rest - 1 {
			at := start + uint(bits.TrailingZeros64(rest))
			for at = nextNotFinite(words, at, stride); at < uint(len(words)); at = nextNotFinite(words, at+stride, stride) {
				found(uint32(at / stride))
			}
		}
	}
}

func nextNotFinite(words []uint32, at, stride uint) uint {
	const exponent = 0xff << 23 // all of an f32's, and the top of an f64's
	for at < uint(len(words)) && ^words[at]&exponent != 0 {
		at += stride
	}
	return at
}
