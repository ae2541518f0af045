package build

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestNoSourceIsSkippedInSilence(t *testing.T) {
	for _, test := range []struct {
		source  files
		skipped string
	}{
		{files{"a.c": "", "b.CPP": "", "src/deep/c.cc": "", "bindings/mod.c": "", "assets/a.c": "", ".git/a.c": "", "tool.py": ""}, ""},
		{files{"a.c": `#include "lib/b.c"`, "lib/b.c": "", "lib/c.cpp": "", "d.zig": "", "e.S": ""}, "`d.zig`, `e.S` and `lib/c.cpp`"},
		{files{"main.go": "", "sub/a.go": "", "io.cpp": ""}, "`io.cpp`"},
		{files{"Cargo.toml": "", "src/lib.rs": "", "src/io.cpp": "", "target/a.c": ""}, "`src/io.cpp`"},
		{files{"Cargo.toml": "", "build.rs": "", "src/io.cpp": ""}, ""},
	} {
		var notes strings.Builder
		test.source["wit/play.wit"] = gameWIT
		p := must.Get(openProject(Options{Source: test.source.Write(t.TempDir()), Output: &notes}))
		p.warnOfSkipped(languageOf(p.dir, p.sources))
		if _, got, _ := strings.Cut(strings.TrimSpace(notes.String()), "leaves out "); got != test.skipped {
			t.Errorf("it said %q, want %s", &notes, test.skipped)
		}
	}
}
