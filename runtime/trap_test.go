package runtime_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func TestTheKindOfTrapAndWhatWasAsked(t *testing.T) {
	l := newLab(t, func(l *runtime.Limits) { l.Handles = 5 })
	for _, c := range []struct {
		export string
		args   []uint64
		cause  runtime.Cause
		trap   runtime.TrapKind
		asked  uint64
	}{
		{"crash", nil, runtime.CauseTrap, runtime.TrapUnreachable, 0},
		{"divide", []uint64{1, 0}, runtime.CauseTrap, runtime.TrapDivideByZero, 0},
		{"discard", []uint64{1}, runtime.CauseTrap, runtime.TrapABI, 0},
		{"grow", []uint64{1024}, runtime.CauseMemory, "", 1025 << 16},
		{"grow-table", []uint64{10_001}, runtime.CauseTable, "", 3 + 10_001},
		{"hoard", []uint64{6}, runtime.CauseTable, "", 6},
	} {
		m := l.start("a")
		stop := m.fail(c.cause, c.export, c.args...)
		var s snapshot.Snapshot
		var stored bytes.Buffer
		must.Do(s.Take(m.Mod))
		must.Get(s.WriteTo(&stored))
		restored := l.start("a")
		must.Do(must.Get(snapshot.Read(&stored, 1<<20)).Restore(restored.Mod))
		again, _ := errors.AsType[*runtime.ModError](restored.Err())
		for _, stop := range []*runtime.ModError{stop, again} {
			if stop.Trap != c.trap || stop.Asked != c.asked || errors.Is(stop, c.trap) != (c.trap != "") {
				t.Errorf("%s: got %q and %d", c.export, stop.Trap, stop.Asked)
			}
		}
	}
}
