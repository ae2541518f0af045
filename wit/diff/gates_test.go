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
		{"@capability chat", "@capability chat:ROOM", "import `a:b/i#f` now needs the permission `chat:ROOM`"},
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
