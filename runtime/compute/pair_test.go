package compute

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A swapping runs a function just before the first opening of a .wasm.
type swapping struct {
	fs.StatFS
	swap func()
}

func (s *swapping) Open(name string) (fs.File, error) {
	if swap := s.swap; swap != nil && name != manifestName {
		s.swap = nil
		swap()
	}
	return s.StatFS.Open(name)
}

func TestASwapDuringLoadingIsCaught(t *testing.T) {
	manifest, err := os.ReadFile("testdata/plain.json")
	if err != nil {
		t.Fatal(err)
	}
	dir, limits := t.TempDir(), DefaultLimits()
	write := func(name, data string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, swap := range map[string]func(){
		"nothing":          nil,
		"a longer module":  func() { write("plain.wasm", "longer") },
		"another manifest": func() { write(manifestName, string(manifest)+" ") },
		"a module of the same size and time": func() {
			path := filepath.Join(dir, "plain.wasm")
			old, err := os.Stat(path)
			write("next", "new")
			if err := errors.Join(err, os.Rename(filepath.Join(dir, "next"), path), os.Chtimes(path, old.ModTime(), old.ModTime())); err != nil {
				t.Fatal(err)
			}
		},
	} {
		write(manifestName, string(manifest))
		write("plain.wasm", "old")
		_, err := folder{&swapping{os.DirFS(dir).(fs.StatFS), swap}, "plain"}.read(&limits)
		if caught := errors.Is(err, InternalError) && strings.Contains(err.Error(), "replaced"); caught != (swap != nil) || !caught && err != nil {
			t.Errorf("after swapping in %s, got %v", name, err)
		}
	}
}
