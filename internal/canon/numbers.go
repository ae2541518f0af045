package canon

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/cpu"
)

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
	list := makeUnzeroed[T](int(s.Len))
	c.readNumbers(s.Addr, bytesOf(list), size, isFloat[T]())
	if cpu.IsBigEndian {
		swapBytes(list)
	}
	return list
}

// LowerNumbers is [LowerList] for numbers.
func LowerNumbers[T Number](c *Call, list []T) Span {
	size := sizeOf[T]()
	s := c.lowerElements(len(list), size, size)
	if c.err != nil || len(list) == 0 {
		return s
	}
	if cpu.IsBigEndian {
		list = slices.Clone(list)
		swapBytes(list)
	}
	c.writeNumbers(s.Addr, bytesOf(list), size, isFloat[T]())
	return s
}

func sizeOf[T Number]() uint32 { return uint32(unsafe.Sizeof(T(0))) }

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func reinterpret[To, From Number](list []From) []To {
	n := len(list) * int(sizeOf[From]()) / int(sizeOf[To]())
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(list))), n)
}

// makeUnzeroed returns a list that the caller must fill. Zeroing a long one would add
// a third to the time, and a [strings.Builder] is the one way to memory without that.
func makeUnzeroed[T Number](n int) []T {
	if n < 1024 {
		return make([]T, n)
	}
	var b strings.Builder
	b.Grow(n * int(sizeOf[T]()))
	b.WriteByte(0)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(b.String()))), n)
}

func swapBytes[T Number](list []T) {
	for number := range slices.Chunk(bytesOf(list), int(sizeOf[T]())) {
		slices.Reverse(number)
	}
}

// copyNumbers copies little-endian numbers of that size to the same place, or one that does not
// overlap them. If they are floats, each NaN arrives as the canonical one.
func copyNumbers(to, from []byte, size uint32, floats bool) {
	if !floats {
		copy(to, from)
		return
	}
	exponents := uint64(0x7ff << 52)
	if size == 4 {
		exponents = 0xff<<55 | 0xff<<23
	}
	for len(from) > 0 {
		finite := copyFinite(to, from, exponents)
		rest := to[finite:min(finite+floatBlock, len(from))]
		copy(rest, from[finite:])
		canonicalise(rest, size)
		to, from = to[finite+len(rest):], from[finite+len(rest):]
	}
}

// floatBlock is the bytes of floats that are tested together.
const floatBlock = 64

// copyFinite copies whole blocks up to the first that has a NaN or an infinity, and
// returns their length. exponents has the bits of the exponents in a word. Adding 1 to
// an exponent carries into the sign only if it is all ones, so one test serves a block,
// and the processor makes it while it waits for the copy.
func copyFinite(to, from []byte, exponents uint64) int {
	ones, signs := exponents&^(exponents<<1), (exponents<<1)&^exponents
	carries := func(word []byte) uint64 { return binary.LittleEndian.Uint64(word)&exponents + ones }

	sources := unsafe.Slice((*[floatBlock]byte)(unsafe.Pointer(&from[0])), len(from)/floatBlock)
	targets := unsafe.Slice((*[floatBlock]byte)(unsafe.Pointer(&to[:len(from)][0])), len(sources))
	for i := range sources {
		b := &sources[i]
		if (carries(b[0:])|carries(b[8:])|carries(b[16:])|carries(b[24:])|
			carries(b[32:])|carries(b[40:])|carries(b[48:])|carries(b[56:]))&signs != 0 {
			return i * floatBlock
		}
		targets[i] = *b
	}
	return len(sources) * floatBlock
}

// canonicalise replaces each NaN among little-endian floats with the canonical one.
func canonicalise(floats []byte, size uint32) {
	for le := binary.LittleEndian; len(floats) > 0; floats = floats[size:] {
		if size == 4 {
			le.PutUint32(floats, canonical32(le.Uint32(floats)))
		} else {
			le.PutUint64(floats, canonical64(le.Uint64(floats)))
		}
	}
}
