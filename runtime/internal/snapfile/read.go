package snapfile

import (
	"io"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime"
)

// Read reads a stream of at most maxBytes, in any version.
func Read(r io.Reader, maxBytes int64) (File, error) {
	body, version, err := format.Read(r, maxBytes)
	if err != nil {
		return File{}, err
	}
	const leastMod = 92
	d := decoder{body, version}
	f := File{Mods: wire.List(body, leastMod, d.mod), Extra: d.extra()}
	if version >= 2 && !d.Done() {
		d.scripts(f.Mods)
	}
	if !d.Done() {
		return File{}, format.Damaged("its parts do not add up to its length")
	}
	seen := map[string]bool{}
	for i := range f.Mods {
		id := f.Mods[i].ID
		if seen[id] {
			return File{}, format.Damaged("it has mod " + text.Quote(id) + " twice")
		}
		seen[id] = true
	}
	return f, nil
}

type decoder struct {
	*wire.Decoder
	version uint32
}

// maxText is more than any text that pfx puts in a snapshot.
const maxText = 64 << 10

func (d decoder) text() string { return text.Cut(d.Text(), maxText) }

// line reads text that will be printed.
func (d decoder) line() string { return text.Safe(d.text()) }

func (d decoder) mod() (m Mod) {
	m.ID = d.line()
	copy(m.Fingerprint[:], d.Take(uint64(len(m.Fingerprint))))
	m.LinesKept, m.LinesDropped, m.FuelLeft, m.FuelUsed, m.Instance.Serial = d.U64(), d.U64(), d.U64(), d.U64(), d.U64()
	if cause := d.line(); cause != "" {
		d.stop(&m, runtime.Cause(cause))
	} else {
		d.instance(&m.Instance)
	}
	m.Extra = d.extra()
	return m
}

func (d decoder) stop(m *Mod, cause runtime.Cause) {
	m.Stop = &runtime.ModError{ID: m.ID, Cause: cause, Fuel: d.U64()}
	m.Reason, m.Stop.Message = d.line(), text.SafeLines(d.text())
	if m.Stop.Backtrace = wire.List(d.Decoder, 20, d.frame); len(m.Stop.Backtrace) > 0 {
		m.Stop.At = &m.Stop.Backtrace[0]
	}
	if d.version >= 2 {
		m.Blameless, m.Stop.Trap, m.Stop.Asked = d.Bool(), runtime.TrapKind(d.line()), d.U64()
	}
}

func (d decoder) instance(in *canon.State) {
	in.Words, in.Tables, in.Memories = wire.List(d.Decoder, 8, d.U64), wire.List(d.Decoder, 8, d.table), wire.List(d.Decoder, 8, d.memory)
	for i := range in.Memories {
		memory := &in.Memories[i]
		memory.Data = d.Take(uint64(len(memory.Blocks)) * engine.BlockSize)
	}
}

func (d decoder) extra() inner.Extra {
	if d.version < 2 {
		return inner.Extra{}
	}
	return inner.Extra{Live: d.Bytes(), Shared: d.Bytes()}
}

func (d decoder) frame() runtime.Frame {
	return runtime.Frame{Func: d.U32(), Offset: d.U32(), Line: int(int32(d.U32())), Name: d.line(), File: d.line()}
}

func (d decoder) table() canon.TableState {
	return canon.TableState{Free: d.U32(), Slots: wire.List(d.Decoder, 20, d.slot)}
}

func (d decoder) slot() canon.Slot {
	return canon.Slot{Resource: d.U32(), Rep: d.U64(), Serial: d.U64()}
}

func (d decoder) memory() engine.Image {
	return engine.Image{Pages: d.U32(), Blocks: wire.List(d.Decoder, 4, d.U32)}
}
