package watch_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/watch"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte("x"), 0o666))
}

// start watches a tree in an empty working directory, once prepare has run there.
func start(t *testing.T, tree watch.Tree, prepare func()) *watch.Watcher {
	t.Helper()
	t.Chdir(t.TempDir())
	prepare()
	w, err := watch.New(tree, watch.Tree{Path: "fence"})
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

// want checks what has changed. Events come in order, so once a last change to the
// fence is reported, so are all those before it.
func want(t *testing.T, w *watch.Watcher, paths ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	check(t, os.Mkdir("fence", 0o777))
	var got []string
	for _, step := range []func(){func() { check(t, os.Remove("fence")) }, func() {}} {
		for fenced := false; !fenced; {
			more, err := w.Wait(ctx)
			check(t, err)
			fenced = slices.Contains(more, "fence")
			for _, path := range more {
				if path = filepath.ToSlash(path); path != "fence" && !slices.Contains(got, path) {
					got = append(got, path)
				}
			}
		}
		step()
	}
	if slices.Sort(got); !slices.Equal(got, paths) {
		t.Fatalf("got %q, want %q", got, paths)
	}
}

func TestEntriesAndSkips(t *testing.T) {
	skip := func(path []string) bool { return slices.Contains(path, "data") }
	w := start(t, watch.Tree{Path: "mods", Each: true, Skip: skip}, func() {
		write(t, "mods/a/deep/er/file")
		write(t, "mods/b/data/file")
	})
	write(t, "mods/a/deep/er/file")
	write(t, "mods/b/data/file")
	write(t, "mods/c/new/file")
	write(t, "mods-not/file")
	want(t, w, "mods/a", "mods/c")

	write(t, "mods/c/new/file")
	want(t, w, "mods/c")

	check(t, os.RemoveAll("mods"))
	want(t, w, "mods", "mods/a", "mods/b", "mods/c")
}

func TestWaitEndsWithItsContext(t *testing.T) {
	w := start(t, watch.Tree{Path: "file"}, func() {})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if paths, err := w.Wait(ctx); paths != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q and %v", paths, err)
	}
}
