//go:build !((linux || darwin || freebsd || windows) && (amd64 || arm64))

package engine

import (
	"errors"
	"math"
)

// A backing holds the bytes of one memory on Go's heap, where there are too few
// addresses to reserve, or no way to. It moves as it grows.
type backing struct{ bytes []byte }

// grow returns the memory at a new size. most is never less than on the last call.
func (b *backing) grow(size, most uint64) ([]byte, error) {
	if size > math.MaxInt/2 {
		return nil, errors.New("too large for this platform")
	}
	if size > uint64(cap(b.bytes)) {
		// Half as much again keeps growth by single pages linear.
		b.bytes = append(make([]byte, 0, min(most, size+uint64(len(b.bytes))/2)), b.bytes...)
	}
	b.bytes = b.bytes[:size]
	return b.bytes[:size:size], nil
}

// The collector frees what a memory has outgrown, and nothing is pooled.
func (*backing) emptyOutgrown() {}
func drainPool()                {}

func (b *backing) free() { b.bytes = nil }
