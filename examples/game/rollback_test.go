package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// One of the mods runs out of fuel on the way, and so is revived and stopped again.
func TestRollbackChangesNothing(t *testing.T) {
	want, err := os.ReadFile("testdata/600-ticks.txt")
	if err != nil {
		t.Fatal(err)
	}
	m := play(t, shipped, 1, 0)
	if err := m.playWithRollback(t.Context(), 600, 8); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), reportOf(t, m)); diff != "" {
		t.Errorf("the report (-straight +rewound):\n%s", diff)
	}
}
