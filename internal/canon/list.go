package canon

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// LiftList returns a copy of the list at s, whose elements have the given size
// and alignment and are each read by load.
func LiftList[T any](c *Call, s Span, size, align uint32, load func(c *Call, addr uint32) T) []T {
	list := make([]T, c.liftElements(s, size, align))
	for i := range list {
		list[i] = load(c, s.Addr+uint32(i)*size)
	}
	return list
}

// LowerList copies list into the mod, writing each element with store.
func LowerList[T any](c *Call, list []T, size, align uint32, store func(c *Call, addr uint32, v T)) Span {
	s := c.lowerElements(len(list), size, align)
	for i := range list {
		store(c, s.Addr+uint32(i)*size, list[i])
	}
	return s
}

// liftElements checks and pays for a list, and returns how many elements to lift.
func (c *Call) liftElements(s Span, size, align uint32) int {
	if c.take("a list", s.Addr, uint64(s.Len)*uint64(size), align) == nil {
		return 0
	}
	return int(s.Len)
}

// lowerElements makes room for a list.
func (c *Call) lowerElements(n int, size, align uint32) Span {
	if !c.give(uint64(n) * uint64(size)) {
		return Span{}
	}
	return Span{c.Alloc(uint32(n)*size, align), uint32(n)}
}

// A Number is a type whose lists cross in one copy.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// LiftNumbers is [LiftList] for numbers.
func LiftNumbers[T Number](c *Call, s Span) []T {
	size := sizeOf[T]()
	if c.liftElements(s, size, size) == 0 {
		return []T{}
	}
	from := numbersAt[T](c, s)
	list := make([]T, len(from))
	copy(list, from)
	swapIfBigEndian(list)
	canonicalise(list)
	return list
}

// LowerNumbers is [LowerList] for numbers.
func LowerNumbers[T Number](c *Call, list []T) Span {
	size := sizeOf[T]()
	s := c.lowerElements(len(list), size, size)
	if c.err == nil && len(list) > 0 {
		to := numbersAt[T](c, s)
		copy(to, list)
		canonicalise(to)
		swapIfBigEndian(to)
	}
	return s
}

func sizeOf[T Number]() uint32 { return uint32(unsafe.Sizeof(T(0))) }

// numbersAt views a list that has been checked and is not empty.
func numbersAt[T Number](c *Call, s Span) []T {
	return reinterpret[T](c.mem[s.Addr:][:s.Len*sizeOf[T]()])
}

func reinterpret[To, From Number](list []From) []To {
	n := len(list) * int(sizeOf[From]()) / int(sizeOf[To]())
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(list))), n)
}

func swapIfBigEndian[T Number](list []T) {
	if cpu.IsBigEndian {
		for number := range slices.Chunk(reinterpret[byte](list), int(sizeOf[T]())) {
			slices.Reverse(number)
		}
	}
}

// canonicalise replaces each NaN in list with the canonical one.
func canonicalise[T Number](list []T) {
	if T(1)/2 == 0 {
		return // integers
	}
	// A sum is a NaN if any of its terms is, so most of a list needs no branches.
	for len(list) >= 8 {
		v := (*[8]T)(list)
		if sum := ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])); sum != sum { //nolint:gocritic // a test for NaN
			canonicaliseEach(v[:])
		}
		list = list[8:]
	}
	canonicaliseEach(list)
}

func canonicaliseEach[T Number](list []T) {
	if sizeOf[T]() == 4 {
		bits := reinterpret[uint32](list)
		for i := range bits {
			bits[i] = canonical32(bits[i])
		}
		return
	}
	bits := reinterpret[uint64](list)
	for i := range bits {
		bits[i] = canonical64(bits[i])
	}
}
