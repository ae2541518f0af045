package abi

import "github.com/pfx-mod/pfx/internal/canon"

// This file is what only generated code may use.

// SupportsBindingsV1 is named by generated code, which so fails to compile
// against a pfx that is too old or too new for it. Run `go generate` again.
const SupportsBindingsV1 = true

type (
	// A Call is one crossing of the boundary: the core values that cross, and the
	// memory and handles that they point into.
	Call = canon.Call
	// A Callee is a mod as generated code sees it.
	Callee = canon.Callee
	// A Span is where a string or list lies in a mod.
	Span = canon.Span
	// A Number is a type whose lists cross in one copy.
	Number = canon.Number
)

// SpanOf returns the Span that two core values carry.
func SpanOf(addr, length uint64) Span { return canon.SpanOf(addr, length) }

// LiftBool returns the bool for a core value.
func LiftBool(core uint64) bool { return canon.LiftBool(core) }

// LowerBool returns the core value for a bool.
func LowerBool(b bool) uint64 { return canon.LowerBool(b) }

// LiftF32 returns the float32 for a core value, with any NaN made canonical.
func LiftF32(core uint64) float32 { return canon.LiftF32(core) }

// LowerF32 returns the core value for a float32, with any NaN made canonical.
func LowerF32(f float32) uint64 { return canon.LowerF32(f) }

// LiftF64 returns the float64 for a core value, with any NaN made canonical.
func LiftF64(core uint64) float64 { return canon.LiftF64(core) }

// LowerF64 returns the core value for a float64, with any NaN made canonical.
func LowerF64(f float64) uint64 { return canon.LowerF64(f) }

// LowerChar returns the core value for a rune.
func LowerChar(r rune) uint64 { return canon.LowerChar(r) }

// LiftList returns a copy of the list at s, whose elements load reads.
func LiftList[T any](c *Call, s Span, size, align uint32, load func(c *Call, addr uint32) T) []T {
	return canon.LiftList(c, s, size, align, load)
}

// LowerList copies list into the mod, writing each element with store.
func LowerList[T any](c *Call, list []T, size, align uint32, store func(c *Call, addr uint32, v T)) Span {
	return canon.LowerList(c, list, size, align, store)
}

// LiftNumbers is [LiftList] for numbers.
func LiftNumbers[T Number](c *Call, s Span) []T { return canon.LiftNumbers[T](c, s) }

// LowerNumbers is [LowerList] for numbers.
func LowerNumbers[T Number](c *Call, list []T) Span { return canon.LowerNumbers(c, list) }

// LiftPacked is [LiftList] for records that Go lays out as a mod does.
func LiftPacked[T any](c *Call, s Span, size, align uint32, floats uint64, load func(c *Call, addr uint32) T) []T {
	return canon.LiftPacked(c, s, size, align, floats, load)
}

// LowerPacked is [LowerList] for the same.
func LowerPacked[T any](c *Call, list []T, size, align uint32, floats uint64, store func(c *Call, addr uint32, v T)) Span {
	return canon.LowerPacked(c, list, size, align, floats, store)
}

// inlined calls the methods of a [Call] that generated code uses for every value. Go lets a
// package inline those of one that it does not import only if the package between them has.
func inlined(c *Call) { //nolint:unused // it is for the compiler
	c.Store8(0, c.Load8(0))
	c.Store16(0, c.Load16(0))
	c.Store32(0, c.Load32(0))
	c.Store64(0, c.Load64(0))
	c.LowerCase(c.LiftCase(0, 0), 0)
	_, _ = c.Begin()
	_ = c.Next()
}
