package handler_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/wit"
)

func TestOf(t *testing.T) {
	const (
		interfaces = `package a:b@1.1.0;
			/// @event
			interface combat { on-hit: func(); }
			/// @event
			interface physics { on-hit: func(); save: func(); }
			interface brain { think: func(); }
			world w {`
		state = " save restore restoring-from"
	)
	for items, want := range map[string]string{
		"export brain;": state,
		"import pfx:mods/timers@0.1.0; import pfx:mods/settings@0.1.0;":       state + " on-timer on-setting",
		"export save: func() -> list<u8>;":                                    " restore restoring-from",
		"/// @optional\nexport save: func() -> list<u8>;":                     state,
		"/// @optional\nexport taunt: func();":                                state,
		"/// @optional\n/// @start\nexport setup: func();":                    " setup" + state,
		"/// @event\nexport on-killed: func();":                               " on-killed" + state,
		"export combat;":                                                      " on-hit" + state,
		"export combat; export on-hit: func();":                               " combat-on-hit" + state,
		"export combat; export physics;":                                      " combat-on-hit physics-on-hit physics-save" + state,
		"export combat; @since(version = 1.1.0) export physics;":              " on-hit physics-on-hit physics-save" + state,
		"export combat; export on-hit: func(); export combat-on-hit: func();": " combat-on-hit2" + state,
	} {
		world := must.Get(must.Get(wit.Parse("w.wit", interfaces+"\n"+items+"}", wit.Options{})).World("w"))
		var got strings.Builder
		for _, h := range must.Get(handler.Of(world)).All {
			got.WriteString(" " + h.Method)
		}
		if got.String() != want {
			t.Errorf("%s\nhas%s, want%s", items, &got, want)
		}
	}
}
