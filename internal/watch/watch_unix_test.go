//go:build unix

package watch_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/modfolder"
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

func TestAFolderOfLinks(t *testing.T) {
	skip := func(path []string) bool { return slices.Contains(path, "data") }
	w := start(t, watch.Tree{Path: "mods", Each: true, Skip: skip, Source: modfolder.Staging}, func() {
		write(t, "staging/a-1/mod.toml")
		write(t, "staging/a-1/assets/file")
		check(t, errors.Join(os.MkdirAll("mods/a", 0o777), os.Symlink("../../staging/a-1/mod.toml", "mods/a/mod.toml")))
	})
	write(t, "staging/a-1/assets/file")
	want(t, w, "mods/a")
	write(t, "staging/a-1/data/file")
	write(t, "staging/b-1/mod.toml")
	want(t, w)
}
