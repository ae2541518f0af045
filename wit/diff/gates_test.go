package diff_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
	"github.com/pfx-mod/pfx/wit/diff"
)

func TestATighterGateBreaksMods(t *testing.T) {
	gated := func(version, annotation string) *schema.World {
		model, err := wit.Parse("api.wit", "package a:b@"+version+";\n/// "+annotation+"\ninterface i { f: func(); }\nworld w { import i; }", wit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		api, err := model.Root.Worlds[0].Schema()
		if err != nil {
			t.Fatal(err)
		}
		return api
	}
	for _, c := range [][3]string{
		{"", "@capability trade", "import `a:b/i#f` now needs the permission `trade`"},
		{"@capability chat", "@capability chat:ROOM", "import `a:b/i#f` now needs a permission of the form `chat:ROOM`"},
		{"@tier extended", "@tier system", "import `a:b/i#f` now needs the tier `system`"},
		{"@capability chat:ROOM", "@capability chat:CHANNEL", ""},
		{"@tier system", "@tier extended", ""},
		{"", "@tier scripted", ""},
	} {
		for _, version := range []string{"1.1.0", "2.0.0"} {
			var got strings.Builder
			for _, change := range diff.Compare(gated("1.0.0", c[0]), gated(version, c[1])).Breaks {
				got.WriteString(change.What)
			}
			if got.String() != c[2] {
				t.Errorf("%q to %q at %s: got %q, want %q", c[0], c[1], version, &got, c[2])
			}
		}
	}
}

func TestATighterCheckIsWarnedOf(t *testing.T) {
	checked := func(check string) *schema.World {
		return api(t, "1.0.0", "\n/// @phases setup, play\nworld w {\n/// "+check+"\nimport f: func(n: s8, m: s8, id: string); }")
	}
	for checks, warns := range map[[2]string]bool{
		{"", "@range n 1..5"}:                 true,
		{"@range n 1..10", "@range n 1..9"}:   true,
		{"@range n -10..", "@range n -9.."}:   true,
		{"@range m 1..5", "@range n 1..5"}:    true,
		{"", "@own-id id"}:                    true,
		{"@phase setup, play", "@phase play"}: true,
		{"@range n 1..9", "@range n 1..10"}:   false,
		{"@own-id id", "@own-id id"}:          false,
		{"@phase play", "@phase setup, play"}: false,
		{"@side server", ""}:                  false,
	} {
		r := diff.Compare(checked(checks[0]), checked(checks[1]))
		if r.Err() != nil || strings.Contains(r.String(), "warning: import `f` now has the rule `"+checks[1]+"`") != warns {
			t.Errorf("from %q to %q:\n%s", checks[0], checks[1], r)
		}
	}
}

func TestMarks(t *testing.T) {
	api := func(items string) *schema.World {
		text := "package a:b@1.0.0; interface i { f: func(); }\nworld w {\n" + strings.ReplaceAll(items, "|", "\n") + "}"
		model, err := wit.Parse("api.wit", text, wit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		api, err := model.Root.Worlds[0].Schema()
		if err != nil {
			t.Fatal(err)
		}
		return api
	}
	for _, c := range []struct{ older, newer, says, needs string }{
		{"import i;", "/// @local|import i;", "compatible: import `a:b/i#f` is now open to local mods", "1.1.0"},
		{"/// @local|import i;", "import i;", "breaking: import `a:b/i#f` is no longer open to local mods", "2.0.0"},
		{"import f: func();", "/// @queued|import f: func();", "breaking: import `f` is now `@queued`", "2.0.0"},
		{"/// @table|import f: func(n: u8) -> u8;", "import f: func(n: u8) -> u8;", "breaking: import `f` is no longer `@table`", "2.0.0"},
		{"export f: func();", "/// @start|export f: func();", "compatible: export `f` is now called at every start", "1.1.0"},
		{"/// @start|export f: func();", "export f: func();", "breaking: export `f` is no longer called at every start", "2.0.0"},
		{"", "/// @start|export f: func();", "breaking: export `f` is new and required", "2.0.0"},
		{"", "/// @event|export f: func();", "compatible: export `f` is new, and old mods may leave it out", "1.0.0"},
		{"", "/// @event|export i;", "compatible: export `a:b/i#f` is new, and old mods may leave it out", "1.0.0"},
		{"export i;", "/// @event|export i;", "compatible: export `a:b/i#f` is now an event", "1.1.0"},
		{"/// @event|export i;", "export i;", "breaking: export `a:b/i#f` is required, but mods could leave it out", "2.0.0"},
		{"/// @event|export f: func();", "/// @optional|export f: func();", "compatible: export `f` is no longer an event", "1.0.0"},
	} {
		if r := diff.Compare(api(c.older), api(c.newer)); !strings.Contains(r.String(), c.says) || r.Needs() != c.needs {
			t.Errorf("from %q to %q, want %q and %s, got %s and\n%s", c.older, c.newer, c.says, c.needs, r.Needs(), r)
		}
	}
}
