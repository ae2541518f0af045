//go:build wasip1

package guestabi

import (
	"math"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// The game checks all that it lifts and sends only what is valid, so nothing here
// can fail.

// LiftBool returns the bool for a core value.
func LiftBool(core uint64) bool { return uint32(core) != 0 }

// LowerBool returns the core value for a bool.
func LowerBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// LiftF32 returns the float32 for a core value.
func LiftF32(core uint64) float32 { return math.Float32frombits(uint32(core)) }

// LowerF32 returns the core value for a float32.
func LowerF32(f float32) uint64 { return uint64(math.Float32bits(f)) }

// LiftF64 returns the float64 for a core value.
func LiftF64(core uint64) float64 { return math.Float64frombits(core) }

// LowerF64 returns the core value for a float64.
func LowerF64(f float64) uint64 { return math.Float64bits(f) }

// LiftChar returns the rune for a core value.
func (*Call) LiftChar(core uint64) rune { return rune(core) }

// LowerChar returns the core value for a rune. As elsewhere in Go, one that is
// not a Unicode scalar becomes U+FFFD.
func LowerChar(r rune) uint64 {
	if !utf8.ValidRune(r) {
		r = utf8.RuneError
	}
	return uint64(r)
}

// LiftCase returns the number of a case.
func (*Call) LiftCase(core uint64, _ uint32) uint32 { return uint32(core) }

// LowerCase returns the core value for an enum.
func (*Call) LowerCase(n, _ uint32) uint64 { return uint64(n) }

// An allocation costs more than all the rest of a small call, so short strings share one.
// It is small, since any of them keeps the whole alive.
const (
	shortString = 64
	sharedSize  = 256
)

var (
	shared     *[sharedSize]byte
	sharedLeft uint32
)

// LiftString returns the string at s.
func (c *Call) LiftString(s Span) string {
	if s.Len-1 >= shortString { // or empty
		b := LiftNumbers[byte](c, s)
		return unsafe.String(unsafe.SliceData(b), len(b))
	}
	if s.Len > sharedLeft {
		shared, sharedLeft = new([sharedSize]byte), sharedSize
	}
	sharedLeft -= s.Len
	text := shared[sharedLeft:][:s.Len]
	copy(text, (*[shortString]byte)(pointer(s.Addr))[:s.Len])
	return *(*string)(unsafe.Pointer(&text)) // unsafe.String would check what is known
}

// LowerString shows text to the game, where it lies. Each run of bytes that is
// not UTF-8 becomes U+FFFD, since the game would stop the mod for it.
func (*Call) LowerString(text string) Span {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	return Span{pin(unsafe.Pointer(unsafe.StringData(text))), uint32(len(text))}
}

// LiftNumbers returns the list of numbers at s. If it has a block of its own, it
// keeps that block.
func LiftNumbers[T any](_ *Call, s Span) []T {
	if !inArena(s.Addr) && s.Len > 0 {
		return view[T](s)
	}
	list := make([]T, s.Len)
	copy(list, view[T](s))
	return list
}

// LowerNumbers shows a list of numbers to the game, where it lies.
func LowerNumbers[T any](_ *Call, list []T) Span {
	if len(list) == 0 {
		return Span{}
	}
	return Span{pin(unsafe.Pointer(&list[0])), uint32(len(list))}
}

// LiftList returns a copy of the list at s, whose elements have the given size
// and are each read by load.
func LiftList[T any](c *Call, s Span, size, _ uint32, load func(c *Call, addr uint32) T) []T {
	list := make([]T, s.Len)
	for i := range list {
		list[i] = load(c, s.Addr+uint32(i)*size)
	}
	return list
}

// LowerList lays list out for the game, writing each element with store.
func LowerList[T any](c *Call, list []T, size, align uint32, store func(c *Call, addr uint32, v T)) Span {
	// A size past 32 bits must fail to allocate, and not wrap around.
	bytes := min(uint64(len(list))*uint64(size), math.MaxUint32)
	s := Span{c.Alloc(uint32(bytes), align), uint32(len(list))}
	for i := range list {
		store(c, s.Addr+uint32(i)*size, list[i])
	}
	return s
}
