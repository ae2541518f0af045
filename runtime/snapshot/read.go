package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// ErrDamaged matches the error for a stream that is cut off, corrupt or no snapshot.
var ErrDamaged = errors.New("the snapshot is damaged")

func damaged(why string) error { return fmt.Errorf("%w: %s", ErrDamaged, why) }

// Read reads one snapshot, and nothing past its end. It refuses one of more than
// maxBytes, and takes memory only for the bytes that do arrive.
//
// The stream may come from anyone: restoring checks it against the mod and its limits.
// It can still hold any state that those allow, such as a handle to any of the game's
// resources, so trust it as far as the game's own state from the same peer.
func Read(r io.Reader, maxBytes int64) (*Snapshot, error) {
	var all bytes.Buffer
	fill := func(n int64) error {
		if _, err := io.CopyN(&all, r, n); errors.Is(err, io.EOF) {
			return damaged("it is cut off")
		} else if err != nil {
			return fmt.Errorf("reading a snapshot: %w", err)
		}
		return nil
	}
	if err := fill(int64(headerSize)); err != nil {
		return nil, err
	}
	header := decoder{rest: all.Bytes()}
	if string(header.take(uint64(len(magic)))) != magic {
		return nil, damaged("it does not begin as a snapshot does")
	}
	if v := header.u32(); v != version {
		return nil, fmt.Errorf("the snapshot is in version %d of the format, but this pfx reads version %d", v, version)
	}
	size, most := header.u64(), min(maxBytes, math.MaxInt/2)
	if room := most - int64(headerSize+checksumSize); most < 0 || room < 0 || size > uint64(room) {
		return nil, fmt.Errorf("the snapshot holds %d bytes, which passes the limit of %d", size, most)
	}
	if err := fill(int64(size) + checksumSize); err != nil {
		return nil, err
	}
	covered, sum := all.Bytes()[:all.Len()-checksumSize], all.Bytes()[all.Len()-checksumSize:]
	if crc32.Checksum(covered, castagnoli) != le.Uint32(sum) {
		return nil, damaged("its checksum is wrong")
	}
	return decode(covered[headerSize:])
}

func decode(body []byte) (*Snapshot, error) {
	const leastEntry = 92
	d := decoder{rest: body}
	s := &Snapshot{taken: true, mods: list(&d, leastEntry, d.entry)}
	if d.short || len(d.rest) > 0 {
		return nil, damaged("its parts do not add up to its length")
	}
	seen := map[string]bool{}
	for i := range s.mods {
		id := s.mods[i].id
		if seen[id] {
			return nil, damaged("it has mod " + text.Quote(id) + " twice")
		}
		seen[id] = true
	}
	return s, nil
}

// A decoder gives zeros once it has run short.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) u32() uint32 {
	var b [4]byte
	copy(b[:], d.take(4))
	return le.Uint32(b[:])
}

func (d *decoder) u64() uint64 { return uint64(d.u32()) | uint64(d.u32())<<32 }

// maxText is more than any text that pfx puts in a snapshot.
const maxText = 64 << 10

func (d *decoder) text() string { return text.Cut(string(d.take(uint64(d.u32()))), maxText) }

// line reads text that will be printed.
func (d *decoder) line() string { return text.Safe(d.text()) }

// list reads a count, and then that many items of at least least bytes each.
func list[T any](d *decoder, least uint64, item func() T) []T {
	n := uint64(d.u32())
	if n*least > uint64(len(d.rest)) {
		d.take(n * least)
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = item()
	}
	return items
}

func (d *decoder) entry() (e entry) {
	e.id = d.line()
	copy(e.Fingerprint[:], d.take(uint64(len(e.Fingerprint))))
	in := &e.Instance
	e.LinesKept, e.LinesDropped, e.FuelLeft, e.FuelUsed, in.Serial = d.u64(), d.u64(), d.u64(), d.u64(), d.u64()
	if cause := d.line(); cause != "" {
		e.Stop = &runtime.ModError{ID: e.id, Cause: runtime.Cause(cause), Fuel: d.u64()}
		e.Reason, e.Stop.Message = d.line(), text.SafeLines(d.text())
		if e.Stop.Backtrace = list(d, 20, d.frame); len(e.Stop.Backtrace) > 0 {
			e.Stop.At = &e.Stop.Backtrace[0]
		}
		return e
	}
	in.Words, in.Tables, in.Memories = list(d, 8, d.u64), list(d, 8, d.table), list(d, 8, d.memory)
	for i := range in.Memories {
		memory := &in.Memories[i]
		memory.Data = d.take(uint64(len(memory.Blocks)) * engine.BlockSize)
	}
	return e
}

func (d *decoder) frame() runtime.Frame {
	return runtime.Frame{Func: d.u32(), Offset: d.u32(), Line: int(int32(d.u32())), Name: d.line(), File: d.line()}
}

func (d *decoder) table() canon.TableState {
	return canon.TableState{Free: d.u32(), Slots: list(d, 20, d.slot)}
}

func (d *decoder) slot() canon.Slot {
	return canon.Slot{Resource: d.u32(), Rep: d.u64(), Serial: d.u64()}
}

func (d *decoder) memory() engine.Image {
	return engine.Image{Pages: d.u32(), Blocks: list(d, 4, d.u32)}
}
