package compute_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func TestTheCacheChangesNoResult(t *testing.T) {
	fight := func(c compute.Config) (result string, cacheErr error) {
		m := must.Get(newHost(t, c).LoadFolder(t.Context(), combatFolder))
		return asJSON(must.Get(m.Run(t.Context(), combatInput()))), m.CacheError()
	}
	want, _ := fight(compute.Config{})
	check := func(what string, c compute.Config, kept bool) {
		t.Helper()
		got, err := fight(c)
		if wantEqual(t, what, got, want); (err == nil) != kept {
			t.Errorf("%s gave the error %v", what, err)
		}
	}

	dir := t.TempDir()
	check("an empty cache", compute.Config{Cache: dir}, true)
	entries := must.Get(filepath.Glob(filepath.Join(dir, "*.pfxcache")))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %q", entries)
	}
	// There is no room to write an entry, so only a hit gives no error.
	check("a hit", compute.Config{Cache: dir, CacheBytes: 1}, true)
	check("a cache that is too small", compute.Config{Cache: t.TempDir(), CacheBytes: 1}, false)
	check("a cache beneath a file", compute.Config{Cache: filepath.Join(entries[0], "below")}, false)
	must.Do(os.Truncate(entries[0], 100))
	check("a damaged entry", compute.Config{Cache: dir}, true)
}

func TestEqualModulesCloseApart(t *testing.T) {
	host := newHost(t, compute.Config{})
	first, second := must.Get(host.Load(t.Context(), plain())), must.Get(host.Load(t.Context(), plain()))
	first.Close()
	if _, err := second.Run(t.Context(), combatInput()); err != nil {
		t.Error(err)
	}
}
