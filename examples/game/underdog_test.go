package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

// The driver in Go is too large to keep built. It must fit the game's limits
// through many runs of its collector.
func TestGoDriver(t *testing.T) {
	testenv.Slow(t)
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("mods")); err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), "go", "tool", "pfxgen", "build", "drivers/underdog", "--wit", "wit", "--out", dir)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	m := playFolder(t, dir, 1, 50_000)
	if mod, ok := m.mods.Get("underdog"); !ok || mod.Stopped() || mod.Game.car().score == 0 {
		t.Errorf("underdog did not finish with points:\n%s", reportOf(t, m))
	}
}
