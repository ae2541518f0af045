package canon

import (
	"fmt"
	"math"
	"unicode/utf8"
)

// The canonical NaNs, which are the only ones that cross the boundary.
const (
	nan32 = 0x7fc00000
	nan64 = 0x7ff8000000000000
)

// A core value is always held in a uint64, of which a 32-bit one defines only
// the low half. Integers need no more than a conversion; these are the rest.

// LiftBool returns the bool for a core value.
func LiftBool(core uint64) bool { return uint32(core) != 0 }

// LowerBool returns the core value for a bool.
func LowerBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// LiftF32 returns the float32 for a core value, with any NaN made canonical.
func LiftF32(core uint64) float32 { return math.Float32frombits(canonical32(uint32(core))) }

// LowerF32 returns the core value for a float32, with any NaN made canonical.
func LowerF32(f float32) uint64 { return uint64(canonical32(math.Float32bits(f))) }

// LiftF64 returns the float64 for a core value, with any NaN made canonical.
func LiftF64(core uint64) float64 { return math.Float64frombits(canonical64(core)) }

// LowerF64 returns the core value for a float64, with any NaN made canonical.
func LowerF64(f float64) uint64 { return canonical64(math.Float64bits(f)) }

func canonical32(bits uint32) uint32 {
	if bits<<1 > 0xff<<24 {
		return nan32
	}
	return bits
}

func canonical64(bits uint64) uint64 {
	if bits<<1 > 0x7ff<<53 {
		return nan64
	}
	return bits
}

// LiftChar returns the rune for a core value, which must be a Unicode scalar.
func (c *Call) LiftChar(core uint64) rune {
	if r := rune(uint32(core)); utf8.ValidRune(r) {
		return r
	}
	c.fail(violationf("invalid char %#x", uint32(core)))
	return 0
}

// LowerChar returns the core value for a rune. As elsewhere in Go, one that is
// not a Unicode scalar becomes U+FFFD.
func LowerChar(r rune) uint64 {
	if !utf8.ValidRune(r) {
		r = utf8.RuneError
	}
	return uint64(r)
}

// LiftCase returns the number of a case, which must be less than cases.
func (c *Call) LiftCase(core uint64, cases uint32) uint32 {
	if uint32(core) < cases {
		return uint32(core)
	}
	return c.badCase(uint32(core), cases)
}

//go:noinline
func (c *Call) badCase(n, cases uint32) uint32 {
	c.fail(violationf("invalid discriminant %d for a type with %d cases", n, cases))
	return 0
}

// LowerCase returns the core value for an enum, which must be less than cases.
func (c *Call) LowerCase(n, cases uint32) uint64 {
	if n >= cases {
		c.badEnum(n, cases)
	}
	return uint64(n)
}

//go:noinline
func (c *Call) badEnum(n, cases uint32) {
	c.fail(fmt.Errorf("the game passed %d for an enum with %d cases", n, cases))
}
