package build

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestNamesThatDoNotWorkEverywhere(t *testing.T) {
	for names, want := range map[string]string{
		"aux.png": "a device", "maps/COM1/a.png": "`assets/maps/COM1`", "Nul .txt": "a device", "lpt².x": "a device",
		"a:b?.png": "have `:`", "end.": "end in a dot", "end /a": "or a space", strings.Repeat("é", 128): "255 bytes",
		"caf\u00e9.png,cafe\u0301.png": `"assets/cafe\u0301.png" and "assets/caf\u00e9.png"`, "\u00c9/a,e\u0301/b": "one name on some systems",

		"auxiliary.png,com10.png,a b.c.png,cafe\u0301.png,x².png,x2.png,bg~1.png,m/a,m/b": "<nil>",
	} {
		assets := fstest.MapFS{}
		for name := range strings.SplitSeq(names, ",") {
			assets[name] = &fstest.MapFile{}
		}
		if err := checkNames(assets, "mod.wasm"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", names, err, want)
		}
	}
}
