package lock_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

func mods() []lock.Mod {
	return []lock.Mod{
		{ID: "racer", Version: "2.0.0", Content: runtime.Fingerprint{1}, Features: []string{"storms", "default"},
			Dependencies: []string{"mesh", "base"}, Providers: map[string]string{"render.surface": "mesh"}},
		{ID: "base", Version: "1.2.0", Content: runtime.Fingerprint{2}},
		{ID: "mesh", Version: "0.3.0-beta.1", Content: runtime.Fingerprint{3}, Dependencies: []string{"base"}},
	}
}

func mustNew(t *testing.T, mods []lock.Mod) lock.Lock {
	t.Helper()
	l, err := lock.New("pubgrub 1", mods)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestSample(t *testing.T) {
	want := mustNew(t, mods())
	if got, err := lock.ReadFile("testdata/format-1.json"); err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %v, %v; want %s", got, err, want.Bytes())
	}
	if data, _ := os.ReadFile("testdata/format-1.json"); !bytes.Equal(data, want.Bytes()) {
		t.Errorf("a lock is now written as\n%s", want.Bytes())
	}
}

func TestSavedInOtherWays(t *testing.T) {
	want := mustNew(t, mods())
	crlf := bytes.ReplaceAll(want.Bytes(), []byte("\n"), []byte("\r\n"))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	for name, data := range map[string][]byte{"CRLF": crlf, "BOM": append([]byte("\ufeff"), crlf...), "UTF-16": utf16} {
		if got, err := lock.Parse(data); err != nil || got.Hash() != want.Hash() {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestNoChangeGoesUnseen(t *testing.T) {
	data := mustNew(t, mods()).Bytes()
	for i := range data {
		changed := slices.Clone(data)
		if changed[i] ^= 1; lockParses(changed) {
			t.Errorf("a change to byte %d, %q, passes", i, data[i])
		}
		if i < len(data)-1 && lockParses(data[:i]) {
			t.Errorf("the first %d bytes pass", i)
		}
	}
}

func lockParses(data []byte) bool {
	_, err := lock.Parse(data)
	return err == nil
}

func TestRefusals(t *testing.T) {
	good := string(mustNew(t, mods()).Bytes())
	for data, want := range map[string]string{
		"{}": "no `format`",
		strings.Replace(good, `"format": 1`, `"format": 2, "new": 1`, 1):    "of format 2",
		strings.Replace(good, `"content": "02`, `"content": "09`, 1):        "hashes of mod `base`",
		strings.Replace(good, `"storms"`, `"calm"`, 1):                      "its hash does not match",
		strings.Replace(good, `"racer"`, `"../\u001b[2J"`, 1):               "`../\\x1b[2J` is not a valid name",
		strings.Replace(good, `"id": "base"`, `"id": "mesh"`, 1):            "mod `mesh`",
		strings.Replace(good, `"id": "base"`, `"id": "other"`, 1):           "the dependency `base` is not in the lock",
		strings.Replace(good, "\n", "\n<<<<<<< HEAD\n", 1):                  "merge conflict",
		`{"format": 1, "mods": [` + strings.Repeat("{},", 1000) + `{}]}`:    "has no `content`",
		strings.Replace(good, "\n", strings.Repeat("\n", lock.MaxBytes), 1): "too large",
	} {
		if _, err := lock.Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryLockThatIsMadeCanBeRead(t *testing.T) {
	many := func(n int) (mods []lock.Mod) {
		for i := range n {
			mods = append(mods, lock.Mod{ID: fmt.Sprint("mod-", i), Version: "1.0.0", Content: runtime.Fingerprint{1}})
		}
		return mods
	}
	if data := mustNew(t, many(14_000)).Bytes(); len(data) < 4<<20 || !lockParses(data) {
		t.Errorf("a lock of %d bytes is refused", len(data))
	}
	if _, err := lock.New("", many(50_000)); !strings.Contains(fmt.Sprint(err), "50000 mods are too many") {
		t.Errorf("got %v", err)
	}
}

// The graphs have circles, as optional dependencies may.
func TestASwapChangesExactlyTheArtifactsAboveIt(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		mods := make([]lock.Mod, 2+rng.IntN(8))
		for i := range mods {
			mods[i] = lock.Mod{ID: fmt.Sprint(i), Version: "1.0.0", Content: runtime.Fingerprint{1, byte(i)}}
			for range rng.IntN(3) {
				mods[i].Dependencies = append(mods[i].Dependencies, fmt.Sprint(rng.IntN(len(mods))))
			}
		}
		before := mustNew(t, mods)
		swapped := &mods[rng.IntN(len(mods))]
		swapped.Content[0]++
		after := mustNew(t, mods)

		above := map[string]bool{swapped.ID: true}
		for range mods {
			for _, m := range mods {
				above[m.ID] = above[m.ID] || slices.ContainsFunc(m.Dependencies, func(id string) bool { return above[id] })
			}
		}
		for i, m := range before.Mods {
			if changed := m.Artifact != after.Mods[i].Artifact; changed != above[m.ID] {
				t.Fatalf("seed %d: with %s swapped, %s changed: %v", seed, swapped.ID, m.ID, changed)
			}
		}
		if before.Hash() == after.Hash() {
			t.Fatalf("seed %d: the hash is the same", seed)
		}
	}
}

func TestCompare(t *testing.T) {
	for want, change := range map[string]func(m []lock.Mod) []lock.Mod{
		"[]":                             func(m []lock.Mod) []lock.Mod { return m },
		"[mod `racer` 2.0.0 is missing]": func(m []lock.Mod) []lock.Mod { return m[1:] },
		"[mod `aim` 1.0.0 is here, but is not wanted]": func(m []lock.Mod) []lock.Mod {
			return append(m, lock.Mod{ID: "aim", Version: "1.0.0", Content: runtime.Fingerprint{1}})
		},
		"[mod `base` is version 1.0.0, but 1.2.0 is wanted]": func(m []lock.Mod) []lock.Mod {
			m[1].Version = "1.0.0"
			return m
		},
		"[mod `base` 1.2.0 has other bytes than are wanted: its fingerprint is 090000000000, not 020000000000]": func(m []lock.Mod) []lock.Mod {
			m[1].Content[0] = 9
			return m
		},
		"[mod `racer` has no features on, but should have the features `default` and `storms`]": func(m []lock.Mod) []lock.Mod {
			m[0].Features = nil
			return m
		},
		"[mod `racer` uses the providers `render.surface=base`, but should use the providers `render.surface=mesh`]": func(m []lock.Mod) []lock.Mod {
			m[0].Providers["render.surface"] = "base"
			return m
		},
	} {
		if got := fmt.Sprint(lock.Compare(mustNew(t, mods()), mustNew(t, change(mods())))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
