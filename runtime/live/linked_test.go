package live_test

import (
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// A needsBase is an extension under which every other mod depends on base.
type needsBase struct{}

func (needsBase) Tables() []string { return nil }

func (needsBase) Admit(c *runtime.Candidate) error {
	if c.Manifest().ID != "base" {
		inner.Of(c).Needs = []string{"base"}
	}
	return nil
}

func TestAModThatJoinsStartsAmongItsDependencies(t *testing.T) {
	r := newRig(t).follow()
	r.host.Use(needsBase{})
	r.writeMod("mods/user", "user", step(1)).changed("mods")
	if e := r.tick("user failed")[0]; !errors.Is(e.Err, runtime.CauseDisabled) {
		t.Error(e)
	}
	r.writeMod("mods/base", "base", step(1)).writeMod("mods/user", "user", step(2)).changed("mods")
	r.tick("base started", "user started")
}
