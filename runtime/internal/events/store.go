package events

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// Serial returns the number that orders the waiting events of all listeners.
func (b *Bus) Serial() uint64 { return b.serial }

// SetSerial restores what [Bus.Serial] returned.
func (b *Bus) SetSerial(n uint64) { b.serial = n }

// Append appends the listener's allowance and lanes. Arguments are in WAVE, which goes by
// names, so that a saved game does not depend on how a type is laid out.
func (l *Listener) Append(b []byte) []byte {
	b = wire.AppendCount(wire.AppendU64(b, uint64(l.used)), len(l.lanes))
	for _, n := range l.lanes {
		b = wire.AppendBool(wire.AppendU64(wire.AppendBytes(b, n.from), uint64(n.debt)), n.parked)
		b = wire.AppendCount(b, len(n.queue))
		for _, w := range n.queue {
			b = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(wire.AppendU64(b, w.serial), w.name), w.wave()), w.phase)
		}
	}
	return b
}

// A Backlog is what [Listener.Append] stored. The zero Backlog is empty.
type Backlog struct {
	used  int64
	lanes []lane
	// Lost counts the events that the API no longer has, or has with other types.
	Lost int
}

// Decode reads what [Listener.Append] wrote, which may have come from anyone.
func (b *Bus) Decode(d *wire.Decoder) (log Backlog) {
	fuel := func() int64 { return int64(min(d.U64(), 1<<62)) }
	var weight int64
	var last *string
	log.used = fuel()
	log.lanes = wire.List(d, 17, func() (n lane) {
		n.from, n.debt, n.parked = d.Text(), fuel(), d.Bool()
		d.Require((n.from == game || modid.Valid(n.from)) && (last == nil || *last < n.from))
		last = new(n.from)
		wire.List(d, 20, func() struct{} {
			serial, e, text, phase := d.U64(), b.find(d.Text()), d.Text(), d.Text()
			if args, ok := e.parse(text); ok {
				w := waiting{newNote(e, args, phase), serial}
				w.text, n.queue, weight = text, append(n.queue, w), weight+w.weight
				d.Require(weight <= 4*maxWeight) // its types may have grown
			} else {
				log.Lost++
			}
			return struct{}{}
		})
		return n
	})
	return log
}

// find returns the event that was stored under a name, whose interface may since have
// moved on to a compatible version, or nil.
func (b *Bus) find(name string) *event {
	if iface, fn, qualified := strings.Cut(name, "#"); qualified {
		if i := schema.FindInterface(b.exports, iface); i != nil {
			name = i.Qualify(fn)
		}
	}
	return b.byName[name]
}

func (e *event) parse(text string) (args canon.Value, ok bool) {
	if e == nil || e.fn.Result != nil {
		return args, false
	}
	if e.stored == nil {
		e.stored = []*schema.Interface{{Funcs: []*schema.Func{{Name: "f", Params: padded{}.fields(e.fn.Params)}}}}
	}
	call, err := wave.ParseCall(e.stored, "f"+text)
	if err != nil {
		return args, false
	}
	return canon.Value(abi.RecordValue(e.params, call.Args...)), true
}

// padded makes copies of types in which every field has a default, so that an event that
// was stored before its types grew can still be read. Where the WIT gives none, it is zero.
type padded map[*schema.Type]*schema.Type

func (p padded) fields(fields []schema.Field) []schema.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if fields[i].Type = p.of(f.Type); f.Type != nil && f.Default == "" {
			fields[i].Default = wave.Format(abi.ZeroValue(f.Type))
		}
	}
	return fields
}

func (p padded) of(t *schema.Type) *schema.Type {
	if t == nil || p[t] != nil {
		return p[t]
	}
	fields := p.fields(t.Fields())
	switch p[t] = t; t.Kind() {
	case schema.KindList:
		p[t] = schema.List(p.of(t.Elem()))
	case schema.KindOption:
		p[t] = schema.Option(fields[1].Type)
	case schema.KindResult:
		p[t] = schema.Result(fields[0].Type, fields[1].Type)
	case schema.KindRecord:
		p[t] = schema.Record(t.Name(), fields...)
	case schema.KindVariant:
		p[t] = schema.Variant(t.Name(), fields...)
	case schema.KindTuple:
		p[t] = (&schema.Func{Params: fields}).ParamsType()
	}
	return p[t]
}

// Restore replaces the listener's allowance and lanes.
func (l *Listener) Restore(log Backlog) {
	l.reset()
	if l.used = min(log.used, 3*l.most); l.used > 0 {
		l.activate()
	}
	for _, stored := range log.lanes {
		n := l.laneFrom(stored.from)
		n.debt, n.parked = min(stored.debt, 2*l.most), stored.parked
		for _, w := range stored.queue {
			n.push(w)
		}
	}
}
