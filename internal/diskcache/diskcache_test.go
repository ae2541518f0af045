package diskcache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func put(t *testing.T, d Dir, key byte, size int) {
	t.Helper()
	if err := d.Put(Key{key}, bytes.Repeat([]byte{key}, size)); err != nil && !errors.Is(err, errInUse) {
		t.Error(err)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	d := Dir{filepath.Join(t.TempDir(), "new"), 1000}
	put(t, d, 1, 10)
	whole, err := os.ReadFile(d.path(Key{1}, entrySuffix))
	if data, ok := d.Get(Key{1}); err != nil || !ok || len(data) != 10 {
		t.Fatal(data, ok, err)
	}
	holds := func(key Key, file []byte) bool {
		if err := os.WriteFile(d.path(key, entrySuffix), file, 0o600); err != nil {
			t.Fatal(err)
		}
		_, ok := d.Get(key)
		return ok
	}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		if holds(Key{1}, flipped) || holds(Key{1}, whole[:i]) {
			t.Errorf("damage at byte %d is not noticed", i)
		}
	}
	if holds(Key{2}, whole) {
		t.Error("a renamed entry is not noticed")
	}
}

// entrySize is what an entry of 100 bytes takes.
const entrySize = headerSize + 100

func plant(t *testing.T, path string, age time.Duration) string {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, make([]byte, 1000), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age))); err != nil {
		t.Fatal(err)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// use loads an entry as the engine does, a second after all that has gone before.
func use(t *testing.T, d Dir, key byte) (hit bool) {
	t.Helper()
	for _, files := range d.list() {
		for _, f := range files {
			if err := os.Chtimes(f.path, time.Time{}, f.used.Add(-time.Second)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, hit = d.Get(Key{key}); !hit {
		_ = d.Put(Key{key}, make([]byte, 100)) // it may not fit
	}
	return hit
}

func TestOldestUseGoesFirst(t *testing.T) {
	d := Dir{t.TempDir(), 3 * entrySize}
	for _, key := range []byte{0, 1, 2, 0, 3} {
		use(t, d, key)
	}
	for key, want := range []bool{true, false, true, true} {
		if _, ok := d.Get(Key{byte(key)}); ok != want {
			t.Errorf("entry %d is there: %v", key, ok)
		}
	}
	if err := d.Put(Key{4}, make([]byte, 400)); err == nil {
		t.Error("an entry larger than the cache was kept")
	}
}

func TestOnlyWhatDoesNotFitIsLost(t *testing.T) {
	const fit = 12
	d := Dir{t.TempDir(), fit * entrySize}
	run := func(from, to byte) (hits int) {
		for key := from; key < to; key++ {
			if use(t, d, key) {
				hits++
			}
		}
		return hits
	}
	run(1, fit+2)
	for range 2 {
		if hits := run(1, fit+2); hits != fit {
			t.Errorf("with one too many, %d of %d hit", hits, fit)
		}
	}
	if hits := run(0, fit+2); hits != fit-1 {
		t.Errorf("with a new one in front, %d of %d hit", hits, fit-1)
	}
	// Entries that were evicted come back once the others fall out of use.
	run(100, 100+fit)
	run(0, fit)
	run(0, fit)
	if hits := run(0, fit); hits != fit {
		t.Errorf("after a change of mods, %d of %d hit", hits, fit)
	}
}

func TestOnlyItsOwnFilesAreRemoved(t *testing.T) {
	d := Dir{t.TempDir(), entrySize}
	var others []string
	for _, name := range []string{
		"notes.txt", "notes" + entrySuffix, "1" + partialSuffix, "x" + ghostSuffix, "abcdef" + entrySuffix,
		"copy of " + filepath.Base(d.path(Key{7}, entrySuffix)), filepath.Base(d.path(Key{7}, entrySuffix+".bak")),
	} {
		others = append(others, plant(t, filepath.Join(d.Path, name), 2*abandoned))
	}
	others = append(others, plant(t, d.path(Key{8}, ".1"+partialSuffix), 0)) // still being written
	own := []string{
		plant(t, d.path(Key{9}, ".2"+partialSuffix), 2*abandoned),
		plant(t, d.path(Key{1}, ".3"+partialSuffix), 0), // by a killed load of the same mod
		plant(t, d.path(Key{9}, entrySuffix), 0),        // in an earlier format
	}
	put(t, d, 1, 100)
	for _, path := range slices.Concat(others, own) {
		if exists(path) != slices.Contains(others, path) {
			t.Errorf("%s is there: %v", path, exists(path))
		}
	}
}

func TestGhostsAreBounded(t *testing.T) {
	d := Dir{t.TempDir(), entrySize}
	for i := range 2 * spareGhosts {
		plant(t, d.path(Key{1, byte(i), byte(i >> 8)}, ghostSuffix), time.Minute)
	}
	put(t, d, 0, 100)
	if n := len(d.list()[ghostSuffix]); n != spareGhosts+1 {
		t.Errorf("%d ghosts are left", n)
	}
}

func TestSharing(t *testing.T) {
	d := Dir{t.TempDir(), 3000}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 50 {
				key := byte(i % 5)
				put(t, d, key, 900)
				if data, ok := d.Get(Key{key}); ok && !bytes.Equal(data, bytes.Repeat([]byte{key}, 900)) {
					t.Errorf("entry %d is mixed up", key)
				}
			}
		})
	}
	group.Wait()
}
