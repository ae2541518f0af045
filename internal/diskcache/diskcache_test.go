package diskcache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func put(t *testing.T, d Dir, key byte, size int) {
	t.Helper()
	if err := d.Put(Key{key}, bytes.Repeat([]byte{key}, size)); err != nil {
		t.Error(err)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	d := Dir{filepath.Join(t.TempDir(), "new"), 1000}
	put(t, d, 1, 10)
	whole, err := os.ReadFile(d.path(Key{1}))
	if data, ok := d.Get(Key{1}); err != nil || !ok || len(data) != 10 {
		t.Fatal(data, ok, err)
	}
	holds := func(key Key, file []byte) bool {
		if err := os.WriteFile(d.path(key), file, 0o600); err != nil {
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

func TestOldestUseGoesFirst(t *testing.T) {
	d := Dir{t.TempDir(), 3 * 132}
	old := time.Now().Add(-2 * abandoned)
	for _, name := range []string{"notes.txt", "x" + partialSuffix} {
		path := filepath.Join(d.Path, name)
		if err := errors.Join(os.WriteFile(path, make([]byte, 1000), 0o600), os.Chtimes(path, old, old)); err != nil {
			t.Fatal(err)
		}
	}
	for key := range byte(3) {
		put(t, d, key, 100)
		if err := os.Chtimes(d.path(Key{key}), old, old.Add(time.Duration(key)*time.Minute)); err != nil {
			t.Fatal(err)
		}
	}
	d.Get(Key{0})
	put(t, d, 3, 100)
	for key, want := range []bool{true, false, true, true} {
		if _, ok := d.Get(Key{byte(key)}); ok != want {
			t.Errorf("entry %d is there: %v", key, ok)
		}
	}
	if left, _ := os.ReadDir(d.Path); len(left) != 4 {
		t.Errorf("got %v, want three entries and notes.txt", left)
	}
	if err := d.Put(Key{4}, make([]byte, 400)); err == nil {
		t.Error("an entry larger than the cache was kept")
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
