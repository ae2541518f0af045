// Package filetree lays out files for a test, and checks what has become of them.
package filetree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

// A Tree gives the contents of files, by slash-separated path.
type Tree map[string]string

// Write puts the files in dir, and returns dir.
func (t Tree) Write(dir string) string {
	for name, data := range t {
		path := filepath.Join(dir, name)
		must.Do(os.MkdirAll(filepath.Dir(path), 0o777))
		must.Do(os.WriteFile(path, []byte(data), 0o666))
	}
	return dir
}

// Read returns the files in dir, but for those with a base name in skip.
func Read(dir string, skip ...string) Tree {
	t, fsys := Tree{}, os.DirFS(dir)
	must.Do(fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !slices.Contains(skip, e.Name()) {
			t[name] = string(must.Get(fs.ReadFile(fsys, name)))
		}
		return err
	}))
	return t
}

// Want fails the test unless t has just the files of want.
func (t Tree) Want(tb testing.TB, want Tree) {
	tb.Helper()
	if diff := cmp.Diff(want, t); diff != "" {
		tb.Errorf("the files (-want +got):\n%s", diff)
	}
}
