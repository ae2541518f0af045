package snapfile

import (
	"io"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wire"
)

// WriteTo writes the stream.
func (f *File) WriteTo(w io.Writer) (int64, error) {
	parts := [][]byte{wire.AppendCount(nil, len(f.Mods))}
	for i := range f.Mods {
		m := &f.Mods[i]
		parts = append(parts, m.appendEntry(nil))
		for _, memory := range m.Memories() {
			parts = append(parts, memory.Data)
		}
		parts = appendExtra(parts, m.Extra)
	}
	return format.Write(w, f.appendScripts(appendExtra(parts, f.Extra))...)
}

func appendExtra(parts [][]byte, e inner.Extra) [][]byte {
	return append(parts, wire.AppendCount(wire.AppendBytes(nil, e.Live), len(e.Shared)), e.Shared)
}

// Memories returns the mod's memories, of which a stopped one has none.
func (m *Mod) Memories() []engine.Image {
	if m.Stop != nil {
		return nil
	}
	return m.Instance.Memories
}

// appendEntry appends all of a mod but its extra and the bytes of its memories.
func (m *Mod) appendEntry(b []byte) []byte {
	b = append(wire.AppendBytes(b, m.ID), m.Fingerprint[:]...)
	b = m.AppendCore(wire.AppendU64(b, m.LinesKept, m.LinesDropped))
	if m.Stop == nil {
		return b
	}
	b = wire.AppendCount(wire.AppendBytes(wire.AppendBytes(b, m.Reason), m.Stop.Message), len(m.Stop.Backtrace))
	for _, f := range m.Stop.Backtrace {
		b = wire.AppendU32(wire.AppendU32(wire.AppendU32(b, f.Func), f.Offset), uint32(f.Line))
		b = wire.AppendBytes(wire.AppendBytes(b, f.Name), f.File)
	}
	return wire.AppendU64(wire.AppendBytes(wire.AppendBool(b, m.Blameless), string(m.Stop.Trap)), m.Stop.Asked)
}

// AppendCore appends what the state hash covers, but for the extra and the bytes of the memories.
func (m *Mod) AppendCore(b []byte) []byte {
	in := &m.Instance
	b = wire.AppendU64(b, m.FuelLeft, m.FuelUsed, in.Serial)
	if m.Stop != nil {
		return wire.AppendU64(wire.AppendBytes(b, string(m.Stop.Cause)), m.Stop.Fuel)
	}
	b = wire.AppendU64(wire.AppendCount(wire.AppendBytes(b, ""), len(in.Words)), in.Words...)
	b = wire.AppendCount(b, len(in.Tables))
	for _, table := range in.Tables {
		b = wire.AppendCount(wire.AppendU32(b, table.Free), len(table.Slots))
		for _, slot := range table.Slots {
			b = wire.AppendU64(wire.AppendU32(b, slot.Resource), slot.Rep, slot.Serial)
		}
	}
	b = wire.AppendCount(b, len(in.Memories))
	for _, memory := range in.Memories {
		b = wire.AppendCount(wire.AppendU32(b, memory.Pages), len(memory.Blocks))
		for _, block := range memory.Blocks {
			b = wire.AppendU32(b, block)
		}
	}
	return b
}
