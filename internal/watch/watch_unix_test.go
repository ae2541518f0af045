//go:build unix

package watch_test

import (
	"errors"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/internal/watch"
)

func TestFolderAboveIsReplaced(t *testing.T) {
	w := start(t, watch.Tree{Path: "a/b/c/file"}, func() { write(t, "a/b/c/file") })
	check(t, os.Rename("a", "old"))
	write(t, "a/b/c/file")
	want(t, w, "a/b/c/file")

	write(t, "old/b/c/file")
	want(t, w)
	write(t, "a/b/c/file")
	want(t, w, "a/b/c/file")
}

func TestLinkToAFile(t *testing.T) {
	w := start(t, watch.Tree{Path: "link"}, func() { check(t, os.Symlink("out/file", "link")) })
	for range 2 {
		write(t, "out/file")
		want(t, w, "link")
	}
}

func TestLinkToAFolder(t *testing.T) {
	w := start(t, watch.Tree{Path: "mods", Each: true}, func() {
		write(t, "elsewhere/assets/file")
		check(t, errors.Join(os.Mkdir("mods", 0o777), os.Symlink("../elsewhere", "mods/a"), os.Symlink(".", "elsewhere/circle")))
	})
	write(t, "elsewhere/assets/file")
	want(t, w, "mods/a")

	check(t, os.RemoveAll("elsewhere"))
	want(t, w, "mods/a")
	for range 2 {
		write(t, "elsewhere/assets/file")
		want(t, w, "mods/a")
	}
}
