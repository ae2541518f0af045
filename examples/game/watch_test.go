package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWatch(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for _, id := range []string{"grudge", "magpie", "rammer"} {
		check(os.CopyFS(filepath.Join(dir, id), os.DirFS(filepath.Join("mods", id))))
	}
	host, err := newHost("")
	check(err)
	defer host.Close()
	m, err := startMatch(t.Context(), host, dir, 1, true)
	check(err)
	defer m.mods.Close()
	grudge := m.seats[0]
	for len(grudge.log) == 0 {
		if m.tick(t.Context()); m.arena.tick > 10_000 {
			t.Fatal("grudge was never hit")
		}
	}
	_, enemy, _ := strings.Cut(grudge.log[0], "you'll pay, ")
	// The cars stand still while it waits, so that the grudge is not settled.
	await := func(words string) {
		t.Helper()
		for start := time.Now(); !strings.Contains(strings.Join(m.news, "\n"), words); time.Sleep(2 * time.Millisecond) {
			if m.step(t.Context()); time.Since(start) > 2*time.Minute {
				t.Fatalf("no notice said %q; the last were %q", words, m.news)
			}
		}
	}

	// Windows will not move a folder while the watcher is reading it.
	move := func(from, to string) {
		t.Helper()
		err := os.Rename(from, to)
		for start := time.Now(); err != nil && time.Since(start) < time.Minute; err = os.Rename(from, to) {
			time.Sleep(10 * time.Millisecond)
		}
		check(err)
	}

	check(os.CopyFS(filepath.Join(dir, "grudge", "assets"), os.DirFS("testdata")))
	await("kept its state (6 bytes")
	if text := strings.Join(screen(m, 120, 40), "\n"); !strings.Contains(text, "I still remember, "+enemy) || !strings.Contains(text, "mod `grudge` was swapped") {
		t.Errorf("the screen shows:\n%s", text)
	}

	away := filepath.Join(t.TempDir(), "rammer")
	move(filepath.Join(dir, "rammer"), away)
	await("`rammer` was removed")
	if !m.seats[2].car().wrecked {
		t.Error("a car with no driver is not a wreck")
	}
	move(away, filepath.Join(dir, "rammer"))
	await("`rammer` 1.0.0 started")
	if m.tick(t.Context()); len(m.seats) != 3 || m.seats[2].car().wrecked {
		t.Errorf("rammer did not get its car back, of %d", len(m.seats))
	}
}
