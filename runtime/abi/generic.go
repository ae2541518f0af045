package abi

import (
	"fmt"
	"strconv"
	"strings"
)

// An Option is WIT's option<T>. The zero Option is none.
type Option[T any] struct {
	value T
	some  bool
}

// Some returns an option that holds value.
func Some[T any](value T) Option[T] { return Option[T]{value, true} }

// None returns an option that holds nothing.
func None[T any]() Option[T] { return Option[T]{} }

// Get returns the value, and whether there is one.
func (o Option[T]) Get() (value T, ok bool) { return o.value, o.some }

// Or returns the value, or fallback if there is none.
func (o Option[T]) Or(fallback T) T {
	if o.some {
		return o.value
	}
	return fallback
}

// String returns "some(value)" or "none".
func (o Option[T]) String() string {
	if o.some {
		return fmt.Sprintf("some(%v)", o.value)
	}
	return "none"
}

// A Result is WIT's result<T, E>: an answer that may be a refusal. It is not a
// Go error, which stops a mod. The zero Result is ok.
type Result[T, E any] struct {
	ok     T
	err    E
	failed bool
}

// Unit stands for the missing payload in result<_, E>, result<T> and result.
type Unit = struct{}

// OK returns a result that succeeded.
func OK[T, E any](value T) Result[T, E] { return Result[T, E]{ok: value} }

// Err returns a result that failed.
func Err[T, E any](value E) Result[T, E] { return Result[T, E]{err: value, failed: true} }

// OK returns the payload of a success, and whether the result is one.
func (r Result[T, E]) OK() (value T, ok bool) { return r.ok, !r.failed }

// Err returns the payload of a failure, and whether the result is one.
func (r Result[T, E]) Err() (value E, ok bool) { return r.err, r.failed }

// String returns "ok(value)" or "err(value)".
func (r Result[T, E]) String() string {
	if r.failed {
		return fmt.Sprintf("err(%v)", r.err)
	}
	return fmt.Sprintf("ok(%v)", r.ok)
}

// The tuples are aliases, so a longer one is the same struct with more fields.
type (
	// Tuple1 is WIT's tuple<A>.
	Tuple1[A any] = struct{ F0 A }
	// Tuple2 is WIT's tuple<A, B>.
	Tuple2[A, B any] = struct {
		F0 A
		F1 B
	}
	// Tuple3 is WIT's tuple<A, B, C>.
	Tuple3[A, B, C any] = struct {
		F0 A
		F1 B
		F2 C
	}
	// Tuple4 is WIT's tuple<A, B, C, D>.
	Tuple4[A, B, C, D any] = struct {
		F0 A
		F1 B
		F2 C
		F3 D
	}
)

// EnumString returns the name of case n, or else its number, for generated code.
func EnumString(n uint32, names []string) string {
	if uint64(n) < uint64(len(names)) {
		return names[n]
	}
	return strconv.FormatUint(uint64(n), 10)
}

// FlagsString returns the flags in set as "a|b", for generated code. Bits that
// have no name are in hexadecimal, and the empty set is "0".
func FlagsString(set uint32, names []string) string {
	var parts []string
	for i, name := range names {
		if bit := uint32(1) << i; set&bit != 0 {
			parts, set = append(parts, name), set&^bit
		}
	}
	switch {
	case set != 0:
		parts = append(parts, "0x"+strconv.FormatUint(uint64(set), 16))
	case parts == nil:
		return "0"
	}
	return strings.Join(parts, "|")
}

// CaseString returns a variant's case as "kind(payload)", for generated code.
func CaseString[T any](kind fmt.Stringer, payload T) string {
	return fmt.Sprintf("%v(%v)", kind, payload)
}
