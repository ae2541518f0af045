package timers

import (
	"container/heap"
	"math"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/wire"
)

// Append appends the table as it lies in memory, which is quick and suits a snapshot.
func (t *Table) Append(b []byte) []byte {
	b = wire.AppendCount(wire.AppendU64(b, t.serial), len(t.queue))
	for _, set := range t.queue {
		b = wire.AppendU32(wire.AppendU64(appendKey(b, set.Key), uint64(set.due-t.now), set.serial), set.period)
	}
	b = wire.AppendCount(b, len(t.initial))
	for _, key := range t.initial {
		b = appendKey(b, key)
	}
	return b
}

// AppendCanonical is [Table.Append] in a form that depends only on what the timers will do.
func (t *Table) AppendCanonical(b []byte) []byte {
	tidy := Table{now: t.now, initial: t.initial}
	for _, set := range t.sorted() {
		tidy.serial++
		tidy.queue = append(tidy.queue, &timer{Key: set.Key, due: set.due, period: set.period, serial: tidy.serial})
	}
	return tidy.Append(b)
}

func appendKey(b []byte, key Key) []byte {
	return wire.AppendU64(wire.AppendBytes(b, key.Name), key.Tag)
}

// Decode reads a table, which may have come from anyone.
func Decode(d *wire.Decoder) *Table {
	key := func() Key {
		key := Key{d.Text(), d.U64()}
		d.Require(len(key.Name) <= maxNameBytes && utf8.ValidString(key.Name))
		return key
	}
	t := &Table{serial: d.U64(), byKey: map[Key]*timer{}}
	t.queue = wire.List(d, 32, func() *timer {
		set := &timer{Key: key(), due: int64(d.U64()), serial: d.U64(), period: d.U32(), place: len(t.byKey)}
		d.Require(!t.Has(set.Key) && len(t.byKey) < maxTimers && set.serial <= t.serial && set.due <= math.MaxUint32 && set.due > math.MinInt64/2)
		t.byKey[set.Key] = set
		return set
	})
	t.initial = wire.List(d, 12, key)
	d.Require(t.serial < math.MaxInt64 && len(t.initial) <= maxTimers)
	heap.Init(&t.queue)
	return t
}
