// Package savefile is the format of the mods' part of a saved game, which docs/reference/formats.md describes.
package savefile

import (
	"errors"
	"io"
	"math"

	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

// ErrDamaged matches the error for a stream that is cut off, corrupt or no saved game.
var ErrDamaged = errors.New("the saved state of the mods is damaged")

var format = wire.Format{Name: "saved game", Magic: "pfx-save", Version: 1, ErrDamaged: ErrDamaged}

// Damaged returns the error for a stream that is wrong in that way.
func Damaged(why string) error { return format.Damaged(why) }

// A File is a saved game.
type File struct {
	// Tick is the manager's, and Serial orders the waiting events.
	Tick, Serial uint64
	Records      []*Record
	// Absent has the ids of the mods that were not running, and whose records were carried on.
	Absent []string
}

// A Record is what is kept of one mod. It is immutable.
type Record struct {
	ID string
	// Mark is of the build that was running, and says whose the record is.
	Mark owner.Mark
	// Version is that of the build which wrote State, or "" if there is none.
	Version string
	State   []byte
	// Timers and Backlog are in the forms of packages timers and events. Either may be empty.
	// After the timers may come the settings that the mod had heard of.
	Timers, Backlog []byte
}

// Append appends the record.
func (r *Record) Append(b []byte) []byte {
	b = wire.AppendBytes(append(wire.AppendBytes(b, r.ID), r.Mark.Fingerprint[:]...), r.Mark.Origin)
	return wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(b, r.Version), r.State), r.Timers), r.Backlog)
}

// DecodeRecord reads what [Record.Append] wrote, and shares its storage.
func DecodeRecord(d *wire.Decoder) *Record {
	r := &Record{ID: d.Text()}
	copy(r.Mark.Fingerprint[:], d.Take(uint64(len(runtime.Fingerprint{}))))
	r.Mark.Origin, r.Version, r.State, r.Timers, r.Backlog = d.Text(), d.Text(), d.Bytes(), d.Bytes(), d.Bytes()
	d.Require(modid.Valid(r.ID) && (r.Version == "" || schema.ValidVersion(r.Version)))
	return r
}

// AppendRecords appends a list of records.
func AppendRecords(b []byte, records []*Record) []byte {
	b = wire.AppendCount(b, len(records))
	for _, r := range records {
		b = r.Append(b)
	}
	return b
}

// DecodeRecords reads what [AppendRecords] wrote.
func DecodeRecords(d *wire.Decoder) []*Record {
	const least = 56
	return wire.List(d, least, func() *Record { return DecodeRecord(d) })
}

// Write writes the stream.
func (f File) Write(w io.Writer) error {
	b := AppendRecords(wire.AppendU64(nil, f.Tick, f.Serial), f.Records)
	if len(f.Absent) > 0 {
		b = wire.AppendCount(b, len(f.Absent))
		for _, id := range f.Absent {
			b = wire.AppendBytes(b, id)
		}
	}
	_, err := format.Write(w, b)
	return err
}

// Read reads one stream, and nothing past its end.
func Read(r io.Reader) (File, error) {
	d, _, err := format.Read(r, math.MaxInt64)
	if err != nil {
		return File{}, err
	}
	f := File{Tick: d.U64(), Serial: d.U64(), Records: DecodeRecords(d)}
	if !d.Done() {
		f.Absent = wire.List(d, 4, d.Text)
	}
	if d.Require(max(f.Tick, f.Serial) < math.MaxInt64); !d.Done() {
		return File{}, Damaged("its parts do not add up to its length")
	}
	return f, nil
}
