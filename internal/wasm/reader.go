package wasm

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// A Reader reads the binary format. Its first error sticks: from then on it is
// empty and every read returns zero, so a caller checks [Reader.Err] only before
// it trusts what it has read.
type Reader struct {
	b    []byte // ends where the innermost Sized ends
	pos  int
	base int
	err  error
}

// NewReader returns a Reader of b.
func NewReader(b []byte) *Reader { return &Reader{b: b} }

// Err returns the first error, which is an [*Error], or nil.
func (r *Reader) Err() error { return r.err }

// Fail records err at the current offset, unless it is nil or not the first.
func (r *Reader) Fail(err error) { r.failAt(r.Offset(), err) }

// Failf is like [Reader.Fail] with [fmt.Errorf].
func (r *Reader) Failf(format string, args ...any) {
	if r.err == nil {
		r.Fail(fmt.Errorf(format, args...))
	}
}

func (r *Reader) failAt(offset int, err error) {
	if r.err == nil && err != nil {
		r.err = &Error{offset, err}
		r.b = r.b[:r.pos]
	}
}

// Offset returns the position of the next byte.
func (r *Reader) Offset() int { return r.base + r.pos }

// Len returns the number of bytes left.
func (r *Reader) Len() int { return len(r.b) - r.pos }

// ErrTruncated is the fault of a binary, or a part of one, that ends too soon.
var ErrTruncated = errors.New("unexpected end")

// Peek returns the next byte without reading it, or 0 at the end.
func (r *Reader) Peek() byte {
	if r.pos < len(r.b) {
		return r.b[r.pos]
	}
	return 0
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.pos >= len(r.b) {
		r.Fail(ErrTruncated)
		return 0
	}
	r.pos++
	return r.b[r.pos-1]
}

// Take reads n bytes. The result shares memory with the input.
func (r *Reader) Take(n int) []byte {
	if n < 0 || n > r.Len() {
		r.Fail(ErrTruncated)
		return nil
	}
	r.pos += n
	return r.b[r.pos-n : r.pos : r.pos]
}

// U32 reads an unsigned LEB128 number of 32 bits.
func (r *Reader) U32() uint32 {
	if r.pos < len(r.b) && r.b[r.pos] < 0x80 {
		r.pos++
		return uint32(r.b[r.pos-1])
	}
	return uint32(r.unsigned(32))
}

// U64 reads an unsigned LEB128 number of 64 bits.
func (r *Reader) U64() uint64 { return r.unsigned(64) }

// S32 reads a signed LEB128 number of 32 bits.
func (r *Reader) S32() int32 { return int32(r.signed(32)) }

// S33 reads a signed LEB128 number of 33 bits: an index, or a negative code.
func (r *Reader) S33() int64 { return r.signed(33) }

// S64 reads a signed LEB128 number of 64 bits.
func (r *Reader) S64() int64 { return r.signed(64) }

func (r *Reader) unsigned(bits uint) (v uint64) {
	for shift := uint(0); shift < bits; shift += 7 {
		b := r.Byte()
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			if b>>(bits-shift) != 0 {
				break
			}
			return v
		}
	}
	r.Failf("integer does not fit in %d bits", bits)
	return 0
}

func (r *Reader) signed(bits uint) (v int64) {
	for shift := uint(0); shift < bits; shift += 7 {
		b := r.Byte()
		if b < 0x80 {
			last := int8(b<<1) >> 1
			if spare := last >> (bits - shift - 1); spare != 0 && spare != -1 {
				break
			}
			return v | int64(last)<<shift
		}
		v |= int64(b&0x7f) << shift
	}
	r.Failf("integer does not fit in %d bits", bits)
	return 0
}

// Count reads the length of a vector. Every element takes at least a byte, so a
// length greater than what is left is an error.
func (r *Reader) Count() int {
	n := r.U32()
	if uint64(n) > uint64(r.Len()) {
		r.Failf("%w: a length of %d, with %d bytes left", ErrTruncated, n, r.Len())
		return 0
	}
	return int(n)
}

// CountMax is like [Reader.Count], but fails with a [LimitError] above limit.
func (r *Reader) CountMax(what string, limit int) int {
	n := r.Count()
	if n > limit {
		r.Fail(&LimitError{What: what, Max: uint64(limit)})
		return 0
	}
	return n
}

// Vec reads a vector of at most limit elements, calling read for each. It
// returns nil if the vector is empty or there is an error.
func Vec[T any](r *Reader, what string, limit int, read func() T) []T {
	n := r.CountMax(what, limit)
	// An element may be far larger in memory than its one byte, so a long vector
	// gets its room only as its elements turn out to be there.
	var v []T
	for i := range n {
		if i == cap(v) {
			v = append(make([]T, 0, min(n, max(1024, 4*i))), v...)
		}
		v = append(v, read())
		if r.err != nil {
			return nil
		}
	}
	return v
}

// Bytes reads a vector of bytes. The result shares memory with the input.
func (r *Reader) Bytes() []byte { return r.Take(r.Count()) }

// Name reads a string of UTF-8.
func (r *Reader) Name() string {
	b := r.Take(r.CountMax("bytes in a name", MaxNameSize))
	if !utf8.Valid(b) {
		r.Failf("a name is not valid UTF-8")
		return ""
	}
	return string(b)
}

// Sized reads a size in bytes, and calls read with r cut to that size. It is an
// error for read to leave any of it.
func (r *Reader) Sized(what string, read func()) {
	n := r.Count()
	if r.err != nil {
		return
	}
	whole := r.b
	r.b = r.b[:r.pos+n]
	read()
	if r.Len() > 0 {
		r.Failf("%s has %d bytes left over", what, r.Len())
	}
	if r.err == nil {
		r.b = whole
	}
}
