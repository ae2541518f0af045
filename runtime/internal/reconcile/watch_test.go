package reconcile

import (
	"strings"
	"testing"
)

func TestWhatIsWatched(t *testing.T) {
	for path, want := range map[string]bool{
		"a": false, "data": false, "a/mod.toml": false, "a/a.wasm": false, "a/assets": false, "a/assets/data/x": false,
		"a/data": true, "a/data/x.wasm": true, "a/main.lua": false, "a/target/a.wasm": true, ".store/generations/2.json": false, ".store/objects": true, "a.zip": false, "a/.a.wasm.new": true, "a/assets/.DS_Store": true,
		".a.new/mod.toml": true, "__MACOSX": true,
	} {
		if got := outsideMods(strings.Split(path, "/")); got != want {
			t.Errorf("%s: got %t, want %t", path, got, want)
		}
	}
}
