package main

import "testing"

// The courier has no steering of its own, so it scores only by calling the pilot.
func TestPack(t *testing.T) {
	m := playFolder(t, "pack", 1, 600)
	courier, ok := m.mods.Get("courier")
	if !ok || courier.Stopped() || courier.Game.car().score == 0 || len(m.refused) > 0 {
		t.Fatal(reportOf(t, m))
	}
	for _, c := range m.arena.cars {
		if c.id == "pilot" {
			t.Error("the framework has a car")
		}
	}
}
