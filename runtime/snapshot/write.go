package snapshot

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime"
)

// The stored form, which docs/replay.md describes.
const (
	magic        = "pfx-snap"
	version      = 1
	headerSize   = len(magic) + 4 + 8
	checksumSize = 4
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// WriteTo writes s in a form that [Read] takes, on any platform and in any later
// version of pfx. It is not compressed, but leaves out memory that is all zeros.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	if !s.taken {
		return 0, errNotTaken
	}
	parts := [][]byte{nil, appendCount(nil, s.mods)}
	for i := range s.mods {
		parts = append(parts, appendEntry(nil, &s.mods[i]))
		for _, memory := range memoriesOf(&s.mods[i].State) {
			parts = append(parts, memory.Data)
		}
	}
	var size uint64
	for _, part := range parts {
		size += uint64(len(part))
	}
	parts[0] = le.AppendUint64(le.AppendUint32([]byte(magic), version), size)
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	var written int64
	for _, part := range append(parts, le.AppendUint32(nil, sum)) {
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

func memoriesOf(s *runtime.State) []engine.Image {
	if s.Stop != nil {
		return nil
	}
	return s.Instance.Memories
}

// appendEntry appends all of a mod but the bytes of its memories.
func appendEntry(b []byte, e *entry) []byte {
	b = append(appendText(b, e.id), e.Fingerprint[:]...)
	b = appendCore(le.AppendUint64(le.AppendUint64(b, e.LinesKept), e.LinesDropped), &e.State)
	if e.Stop == nil {
		return b
	}
	b = appendCount(appendText(appendText(b, e.Reason), e.Stop.Message), e.Stop.Backtrace)
	for _, f := range e.Stop.Backtrace {
		b = le.AppendUint32(le.AppendUint32(le.AppendUint32(b, f.Func), f.Offset), uint32(f.Line))
		b = appendText(appendText(b, f.Name), f.File)
	}
	return b
}

// appendCore appends what the state hash covers, but for the bytes of the memories.
func appendCore(b []byte, s *runtime.State) []byte {
	in := &s.Instance
	b = le.AppendUint64(le.AppendUint64(le.AppendUint64(b, s.FuelLeft), s.FuelUsed), in.Serial)
	if s.Stop != nil {
		return le.AppendUint64(appendText(b, string(s.Stop.Cause)), s.Stop.Fuel)
	}
	b = appendCount(appendText(b, ""), in.Words)
	for _, word := range in.Words {
		b = le.AppendUint64(b, word)
	}
	b = appendCount(b, in.Tables)
	for _, table := range in.Tables {
		b = appendCount(le.AppendUint32(b, table.Free), table.Slots)
		for _, slot := range table.Slots {
			b = le.AppendUint64(le.AppendUint64(le.AppendUint32(b, slot.Resource), slot.Rep), slot.Serial)
		}
	}
	b = appendCount(b, in.Memories)
	for _, memory := range in.Memories {
		b = appendCount(le.AppendUint32(b, memory.Pages), memory.Blocks)
		for _, block := range memory.Blocks {
			b = le.AppendUint32(b, block)
		}
	}
	return b
}

func appendCount[T any](b []byte, list []T) []byte { return le.AppendUint32(b, uint32(len(list))) }

func appendText(b []byte, s string) []byte { return append(le.AppendUint32(b, uint32(len(s))), s...) }
