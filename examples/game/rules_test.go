package main

import (
	"testing"

	"github.com/pfx-mod/pfx/runtime/layers"
)

// classic is the arena with no mods.
var classic = rules{Size: vec{50, 50}, Engine: 0.04, Glide: 0.95, Kick: 0.35, TopSpeed: 2}

func TestDataOnlyModChangesTheArena(t *testing.T) {
	host, err := newHost(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	icy := classic
	icy.Glide, icy.Size.X = 0.985, 70
	for dir, want := range map[string]rules{"mods": classic, "pack": icy} {
		if m, err := startMatch(t.Context(), host, dir, 1, false); err != nil {
			t.Error(err)
		} else if m.arena.rules != want {
			t.Errorf("%s: got %+v, want %+v", dir, m.arena.rules, want)
		}
	}

	tiny, err := layers.Parse("tiny", layers.ContentPack, "layer.toml", []byte("size.y = 1"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := rulesWith(tiny); err == nil {
		t.Error("an arena in which no car fits is accepted")
	}
}
