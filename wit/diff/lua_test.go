package diff_test

import (
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/wit/diff"
)

func TestTakingAGlobalOfLuaBreaksMods(t *testing.T) {
	const (
		event  = "\n/// @event\n"
		log    = "interface log { add: func(); } "
		timers = "import pfx:mods/timers@0.1.0; "
		advice = "; scripts go by that name, so leave it to what had it"
	)
	for name, c := range map[string]struct {
		before, after string
		breaks        []string
	}{
		"an import takes an event's": {
			"world w {" + event + "export re-deal: func(); }",
			"world w {" + event + "export re-deal: func(); import re-deal: func(); }",
			[]string{"export `re-deal` was `re_deal` in Lua, and is now `re_deal_`" + advice},
		},
		"an interface takes one of pfx's": {
			"world w { import pfx:mods/log@0.1.0; }",
			log + "world w { import pfx:mods/log@0.1.0; import log; }",
			[]string{"import `pfx:mods/log#line` was `log.line` in Lua, and is now `log_.line`" + advice},
		},
		"an event takes a table of several functions": {
			"world w { " + timers + "}",
			"world w { " + timers + event + "export timers: func(); }",
			[]string{"import `pfx:mods/timers#after` was `timers.after` in Lua, and is now `timers_.after`" + advice},
		},
		"what is new gives way": {
			log + "world w { import log; }",
			log + "world w { import log; import pfx:mods/log@0.1.0;" + event + "export log: func(); }",
			nil,
		},
	} {
		report := diff.Compare(api(t, "1.0.0", c.before), api(t, "1.1.0", c.after))
		var breaks []string
		for _, change := range report.Breaks {
			breaks = append(breaks, change.What)
		}
		if !slices.Equal(breaks, c.breaks) || (report.Err() != nil) != (c.breaks != nil) {
			t.Errorf("%s: want %q, but got\n%s", name, c.breaks, report)
		}
	}
}
