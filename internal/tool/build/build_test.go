package build

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestAStartThatNeedsTheGamesPhaseGetsNoWarning(t *testing.T) {
	for rule, warns := range map[string]bool{"@phase setup": false, "@side server": false, "@range n 1..2": true} {
		wit := "package g:play@0.1.0;\ninterface game {\n/// " + rule + "\nadd: func(n: u32); }\n/// @phases setup\nworld play { import game; export bump: func(); }"
		var notes strings.Builder
		p := must.Get(openProject(Options{Source: files{"wit/play.wit": wit}.Write(t.TempDir()), Output: &notes}))
		component := guest.Build(must.Get(p.game.Schema()), guest.Bodies{"start": guest.Code().I32Const(0).Call(0)})
		must.Get(p.check(t.Context(), fstest.MapFS{"mod.toml": {Data: []byte(manifest)}, "m.wasm": {Data: component}}))
		if strings.Contains(notes.String(), "does not start") != warns {
			t.Errorf("with %s it said %q", rule, &notes)
		}
	}
}
