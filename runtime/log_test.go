package runtime_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func (s *subject) say(text string, times uint64) {
	s.tb.Helper()
	must.Get(s.Call(s.tb.Context(), "say", abi.StringValue(text), u32(times)))
}

func TestLogRate(t *testing.T) {
	m := newLab(t, func(l *runtime.Limits) { l.Log.LinesPerTick = 2 }).start("a")
	m.say("a", 5)
	wantEqual(t, "first tick", m.TakeLog(), []string{"a", "a"})
	m.say("b", 1)
	wantEqual(t, "taking makes no room", m.TakeLog(), nil)
	m.Tick()
	m.say("c", 1)
	m.fail(runtime.CauseTrap, "crash")
	wantEqual(t, "after a stop", m.TakeLog(), []string{"c"})
	wantEqual(t, "dropped", m.DroppedLines(), 4)
}

func TestLogThatIsNeverTaken(t *testing.T) {
	m := newLab(t, nil).start("a")
	for range 300 {
		m.Tick()
		m.say("a", 16)
	}
	wantEqual(t, "kept and dropped", [2]int{len(m.TakeLog()), int(m.DroppedLines())}, [2]int{4096, 300*16 - 4096})
}

func TestLogText(t *testing.T) {
	m := newLab(t, func(l *runtime.Limits) { l.Log.LineBytes = 10 }).start("a")
	for said, want := range map[string]string{
		"0123456789+": "0123456789",
		"012345678é":  "012345678",
		"\x1b[2Ja\n":  `\x1b[2Ja\n`,
		"\u202eab":    `\u202eab`,
		"\u009b1m":    `\u009b1m`,
		"not\xffUTF":  "not\uFFFDUTF",
	} {
		m.say(said, 1)
		wantEqual(t, "line", m.TakeLog(), []string{want})
	}
}
