package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime"
)

// shipped are the mods in the repository. A test uses these alone, so that it
// still passes after someone has put their own beside them.
var shipped = []string{"drifter", "future", "greedy", "grudge", "magpie", "rammer"}

// play runs the given mods for some ticks.
func play(t *testing.T, mods []string, seed uint64, ticks int, options ...runtime.Option) *match {
	t.Helper()
	dir := t.TempDir()
	for _, id := range mods {
		if err := os.CopyFS(filepath.Join(dir, id), os.DirFS(filepath.Join("mods", id))); err != nil {
			t.Fatal(err)
		}
	}
	return playFolder(t, dir, seed, ticks, options...)
}

func playFolder(t *testing.T, dir string, seed uint64, ticks int, options ...runtime.Option) *match {
	t.Helper()
	host, err := newHost("", options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	m, err := startMatch(t.Context(), host, dir, seed, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, refusal := range m.refused {
		refusal.Folder = "mods/" + filepath.Base(refusal.Folder) // the same on every run and OS
	}
	for range ticks {
		m.tick(t.Context())
	}
	return m
}

func reportOf(t *testing.T, m *match) string {
	t.Helper()
	var out strings.Builder
	if err := m.report(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheLuaDriverScores(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "poacher"), os.DirFS("drivers/poacher")); err != nil {
		t.Fatal(err)
	}
	m := playFolder(t, dir, 1, 600)
	if mod, ok := m.mods.Get("poacher"); !ok || mod.Stopped() || mod.Game.car().score == 0 {
		t.Errorf("poacher did not finish with points:\n%s", reportOf(t, m))
	}
}

// Every platform and both engines are held to the same file.
func TestGolden(t *testing.T) {
	const golden = "testdata/600-ticks.txt"
	compiled := reportOf(t, play(t, shipped, 1, 600))
	if os.Getenv("PFX_MOD_BLESS") != "" {
		if err := os.WriteFile(golden, []byte(compiled), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	interpreted := reportOf(t, play(t, shipped, 1, 600, runtime.WithInterpreter()))
	for engine, got := range map[string]string{"default engine": compiled, "interpreter": interpreted} {
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s\nIf the change is meant, run again with PFX_MOD_BLESS=1.", engine, diff)
		}
	}
}

func TestBadModsDoNotSpoilTheMatch(t *testing.T) {
	m := play(t, shipped, 1, 600)
	if len(m.refused) != 1 || m.refused[0].ID != "future" || m.refused[0].Kind != runtime.RefusedAPIVersion {
		t.Errorf("refused %v, want only future, for its API version", m.refused)
	}
	if got, want := len(m.seats), len(shipped)-1; got != want {
		t.Fatalf("%d cars, want %d", got, want)
	}
	for _, s := range m.seats {
		c, err := s.car(), s.mod.Err()
		switch {
		case c.id == "greedy":
			if !errors.Is(err, runtime.CauseFuel) || !c.wrecked || c.score != 0 {
				t.Errorf("greedy: error %v, wrecked %t, score %d; want a wreck that ran out of fuel", err, c.wrecked, c.score)
			}
		case err != nil || c.wrecked:
			t.Errorf("%s did not finish: %v", c.id, err)
		case c.score == 0 || s.fuel == 0 || len(s.log) == 0:
			t.Errorf("%s did little: score %d, fuel %d, log %q", c.id, c.score, s.fuel, s.log)
		}
	}
}

func TestMagpieKeepsItsBestScore(t *testing.T) {
	first := play(t, []string{"magpie"}, 1, 200)
	folder := first.seats[0].mod.Package().Folder()
	best, err := os.ReadFile(filepath.Join(folder, "data", "best.txt"))
	if err != nil {
		t.Fatal(err)
	}
	second := playFolder(t, filepath.Dir(folder), 1, 1)
	if text := strings.Join(screen(second, 120, 40), "\n"); !strings.Contains(text, "my best is "+string(best)) || !strings.Contains(text, "magpie may use files") {
		t.Errorf("with a best of %s, the screen shows:\n%s", best, text)
	}
}

func TestSeedChangesTheMatch(t *testing.T) {
	mods := []string{"magpie", "rammer"}
	one, two := play(t, mods, 1, 10), play(t, mods, 2, 10)
	if one.arena.cars[0].position == two.arena.cars[0].position || cmp.Equal(one.arena.hash(), two.arena.hash()) {
		t.Errorf("seeds 1 and 2 played alike:\n%s", reportOf(t, one))
	}
}

func TestEachDriverCopesAlone(t *testing.T) {
	for _, id := range shipped {
		if id == "future" || id == "greedy" {
			continue
		}
		if err := play(t, []string{id}, 1, 100).seats[0].mod.Err(); err != nil {
			t.Error(err)
		}
	}
}

func TestModThatCannotStartIsAWreck(t *testing.T) {
	usual := limitsFile
	t.Cleanup(func() { limitsFile = usual })
	limitsFile = append([]byte("memory_bytes = 65536\n"), usual...)

	report := reportOf(t, play(t, []string{"rammer"}, 1, 10))
	if !strings.Contains(report, "stopped: mod `rammer`") || !strings.Contains(report, " 0  stopped") {
		t.Errorf("want rammer stopped, got:\n%s", report)
	}
}

func TestShippedModsAreFound(t *testing.T) {
	for _, dir := range []string{".", "../.."} {
		t.Chdir(dir)
		if _, err := os.Stat(filepath.Join(shippedMods(), "rammer", "mod.toml")); err != nil {
			t.Errorf("from %s: %v", dir, err)
		}
	}
}
