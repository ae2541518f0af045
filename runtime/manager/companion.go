package manager

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
	"github.com/pfx-mod/pfx/runtime/internal/supervise"
	"github.com/pfx-mod/pfx/runtime/internal/timers"
)

// A companion is the manager as its set knows it: an [inner.Companion], so that a snapshot
// covers what the manager keeps, and the [abi.Emitter] that an import's context leads to.
// docs/reference/formats.md describes the bytes.
type companion struct{ *core }

func (c companion) Emit(ctx context.Context, f *schema.Func, export int) (abi.Delivery, *abi.Call) {
	return c.bus.Emit(ctx, f, export)
}

func (c companion) Fork() (join func()) { return c.bus.Fork() }

func (c companion) Capture(id string, e *inner.Extra) {
	if id == "" {
		if c.parked.bytes == nil {
			c.parked.bytes = savefile.AppendRecords(nil, c.parked.shared)
		}
		e.Live, e.Shared = wire.AppendU64(e.Live, c.supervisor.Ticks, c.bus.Serial()), c.parked.bytes
		return
	}
	m := c.members[id]
	if m == nil {
		return // it has left the set
	}
	e.Live, e.Shared = c.appendFaults(m.listener.Append(m.timers.Append(m.settings.Append(e.Live))), m), m.checkpoint.encoded()
}

func (c companion) appendFaults(b []byte, m *member) []byte {
	var r supervise.Record
	if known := c.supervisor.Records[m.mod.ID()]; known != nil && known.Build == m.mod.Package().Fingerprint() {
		r = *known
	}
	fault, _ := inner.Of(m.mod).Fault()
	b = wire.AppendBool(wire.AppendBool(b, fault != nil && r.Last == fault), r.Waiting)
	return wire.AppendU64(wire.AppendCount(b, len(r.Faults)), r.Faults...)
}

var errBadExtra = errors.New("what the snapshot has of the manager's own is not valid")

func (c companion) Prepare(id string, e inner.Extra) (restore func(), err error) {
	switch m := c.members[id]; {
	case id == "":
		return c.prepareWhole(e)
	case m == nil:
		return func() {}, nil
	case len(e.Live) == 0: // it was taken of a plain set
		return func() {
			m.timers, m.registered = timers.Table{}, true
			m.listener.Restore(events.Backlog{})
			c.supervisor.SetRecord(id, nil)
		}, nil
	default:
		return c.prepareMember(m, e)
	}
}

func (c companion) prepareWhole(e inner.Extra) (restore func(), _ error) {
	if len(e.Live) == 0 {
		return func() {}, nil
	}
	d := wire.NewDecoder(e.Live)
	tick, serial := d.U64(), d.U64()
	parked := c.parked
	if !same(e.Shared, parked.bytes) {
		records := wire.NewDecoder(e.Shared)
		parked.shared, parked.bytes = savefile.DecodeRecords(records), e.Shared
		d.Require(records.Done() && c.valid(parked.shared...))
	}
	if !d.Done() {
		return nil, errBadExtra
	}
	return func() {
		c.supervisor.Ticks, c.parked = tick, parked
		c.bus.SetSerial(serial)
		for _, m := range c.members {
			if m.savedAt > tick { // that save is of a future which has been undone
				m.saved = nil
			}
		}
	}, nil
}

func (c companion) prepareMember(m *member, e inner.Extra) (restore func(), _ error) {
	id := m.mod.ID()
	rest, ok := bytes.CutPrefix(e.Live, m.settings.Append(nil))
	if !ok {
		return nil, fmt.Errorf("mod `%s` has other settings than in the snapshot, and a change to those cannot be rewound", id)
	}
	d := wire.NewDecoder(rest)
	table, backlog := timers.Decode(d), c.bus.Decode(d)
	counted, waiting, faults := d.Bool(), d.Bool(), wire.List(d, 8, d.U64)
	point := m.checkpoint
	if !same(e.Shared, point.bytes) {
		if point = (checkpoint{bytes: e.Shared}); len(e.Shared) > 0 {
			record := wire.NewDecoder(e.Shared)
			point.record = savefile.DecodeRecord(record)
			d.Require(record.Done() && point.record.ID == id && c.valid(point.record))
		}
	}
	if !d.Done() || backlog.Lost > 0 {
		return nil, errBadExtra
	}
	return func() {
		if !bytes.Equal(point.bytes, m.checkpoint.encoded()) {
			m.saved = nil // it may be older than this checkpoint
		}
		m.timers, m.checkpoint, m.registered = *table, point, !counted
		m.listener.Restore(backlog)
		r := &supervise.Record{Build: m.mod.Package().Fingerprint(), Faults: faults, Waiting: waiting}
		if counted {
			r.Last, _ = inner.Of(m.mod).Fault()
		}
		c.supervisor.SetRecord(id, r)
	}, nil
}

// same reports whether two slices are one, which spares comparing or decoding them.
func same(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// valid reports whether the timers and events of some records from outside can be read.
func (c *core) valid(records ...*savefile.Record) bool {
	for _, r := range records {
		if _, _, _, ok := c.unpack(r); !ok {
			return false
		}
	}
	return true
}
