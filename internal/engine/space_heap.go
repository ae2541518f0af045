//go:build !((linux || darwin || freebsd || windows) && (amd64 || arm64))

package engine

import (
	"errors"
	"math"
)

// A space holds the bytes of one memory on Go's heap, where there are too few
// addresses to reserve, or no way to. It moves as it grows.
type space struct{ bytes []byte }

// grow returns the memory at a new size. most is the same on every call.
func (s *space) grow(size, most uint64) ([]byte, error) {
	if size > math.MaxInt/2 {
		return nil, errors.New("too large for this platform")
	}
	if size > uint64(cap(s.bytes)) {
		// Half as much again keeps growth by single pages linear.
		s.bytes = append(make([]byte, 0, min(most, size+uint64(len(s.bytes))/2)), s.bytes...)
	}
	s.bytes = s.bytes[:size]
	return s.bytes[:size:size], nil
}

func (s *space) free() { s.bytes = nil }
