package scaffold

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

func TestANewGameHasGameLimits(t *testing.T) {
	files := tree{}
	must.Do(files.render("game", struct{ Name, Module string }{}))
	if got, want := must.Get(runtime.ParseLimits(files["wit/limits.toml"])), runtime.GameLimits(); got != want {
		t.Errorf("limits.toml has %+v, want %+v", got, want)
	}
}
