package wire

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
)

// A Format is a kind of stream: eight bytes of magic, a u32 version, the u64 length of
// the body, the body, and a CRC-32C of all before it.
type Format struct {
	Name    string // "snapshot"
	Magic   string
	Version uint32 // the latest, counted from 1
	// ErrDamaged is wrapped by the error for a stream that is cut off, corrupt or of another kind.
	ErrDamaged error
}

const (
	headerSize   = 8 + 4 + 8
	checksumSize = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Damaged returns the error for a stream that is wrong in that way.
func (f Format) Damaged(why string) error { return fmt.Errorf("%w: %s", f.ErrDamaged, why) }

// Write writes a stream whose body is the parts, one after another.
func (f Format) Write(w io.Writer, parts ...[]byte) (written int64, _ error) {
	var size uint64
	for _, part := range parts {
		size += uint64(len(part))
	}
	parts = append([][]byte{AppendU64(AppendU32([]byte(f.Magic), f.Version), size)}, parts...)
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	for _, part := range append(parts, AppendU32(nil, sum)) {
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Read reads one stream, and nothing past its end. It refuses one of more than
// maxBytes, and takes memory only for the bytes that do arrive.
func (f Format) Read(r io.Reader, maxBytes int64) (body *Decoder, version uint32, _ error) {
	var all bytes.Buffer
	fill := func(n int64) error {
		if _, err := io.CopyN(&all, r, n); errors.Is(err, io.EOF) {
			return f.Damaged("it is cut off")
		} else if err != nil {
			return fmt.Errorf("reading a %s: %w", f.Name, err)
		}
		return nil
	}
	if err := fill(headerSize); err != nil {
		return nil, 0, err
	}
	header := NewDecoder(all.Bytes())
	if string(header.Take(8)) != f.Magic {
		return nil, 0, f.Damaged("it does not begin as a " + f.Name + " does")
	}
	if version = header.U32(); version == 0 || version > f.Version {
		return nil, 0, fmt.Errorf("the %s is in version %d of the format, but this pfx reads up to version %d", f.Name, version, f.Version)
	}
	size, most := header.U64(), min(maxBytes, math.MaxInt/2)
	if room := most - headerSize - checksumSize; most < 0 || room < 0 || size > uint64(room) {
		return nil, 0, fmt.Errorf("the %s holds %d bytes, which passes the limit of %d", f.Name, size, most)
	}
	if err := fill(int64(size) + checksumSize); err != nil {
		return nil, 0, err
	}
	covered, sum := all.Bytes()[:all.Len()-checksumSize], all.Bytes()[all.Len()-checksumSize:]
	if crc32.Checksum(covered, castagnoli) != le.Uint32(sum) {
		return nil, 0, f.Damaged("its checksum is wrong")
	}
	return NewDecoder(covered[headerSize:]), version, nil
}
