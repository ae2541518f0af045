package runtime_test

import (
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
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
		stop := l.start("a").fail(c.cause, c.export, c.args...)
		if stop.Trap != c.trap || stop.Asked != c.asked || errors.Is(stop, c.trap) != (c.trap != "") {
			t.Errorf("%s: got %q and %d", c.export, stop.Trap, stop.Asked)
		}
	}
}
