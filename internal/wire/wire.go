// Package wire is the binary encoding of snapshots and saved games. Numbers are
// little-endian. A list is a u32 count and its items, and text is a list of bytes.
package wire

import "encoding/binary"

var le = binary.LittleEndian

// AppendU32 appends a number.
func AppendU32(b []byte, n uint32) []byte { return le.AppendUint32(b, n) }

// AppendU64 appends some numbers.
func AppendU64(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = le.AppendUint64(b, n)
	}
	return b
}

// AppendBool appends a byte that is 0 or 1.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendCount appends the length of a list.
func AppendCount(b []byte, n int) []byte { return AppendU32(b, uint32(n)) }

// AppendBytes appends text or a list of bytes.
func AppendBytes[S string | []byte](b []byte, s S) []byte {
	return append(AppendCount(b, len(s)), s...)
}

// A Decoder reads bytes that may have come from anyone. It gives zeros once it has
// failed, so that only [Decoder.Done] need be checked.
type Decoder struct {
	rest   []byte
	failed bool
}

// NewDecoder returns a decoder of b, whose slices share its storage.
func NewDecoder(b []byte) *Decoder { return &Decoder{rest: b} }

// Done reports whether all the bytes were read, and nothing failed.
func (d *Decoder) Done() bool { return !d.failed && len(d.rest) == 0 }

// Require fails the decoder unless ok.
func (d *Decoder) Require(ok bool) {
	if !ok {
		d.rest, d.failed = nil, true
	}
}

// Take reads n bytes.
func (d *Decoder) Take(n uint64) []byte {
	if d.Require(n <= uint64(len(d.rest))); d.failed {
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

// U32 reads a number.
func (d *Decoder) U32() uint32 {
	var b [4]byte
	copy(b[:], d.Take(4))
	return le.Uint32(b[:])
}

// U64 reads a number.
func (d *Decoder) U64() uint64 { return uint64(d.U32()) | uint64(d.U32())<<32 }

// Bool reads a byte that is 0 or 1.
func (d *Decoder) Bool() bool {
	b := d.Take(1)
	d.Require(b != nil && b[0] <= 1)
	return !d.failed && b[0] == 1
}

// Bytes reads a list of bytes.
func (d *Decoder) Bytes() []byte { return d.Take(uint64(d.U32())) }

// Text reads text, which may be anything.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// List reads a count, and then that many items of at least least bytes each.
func List[T any](d *Decoder, least uint64, item func() T) []T {
	n := uint64(d.U32())
	if d.Require(n*least <= uint64(len(d.rest))); d.failed {
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = item()
	}
	return items
}
