package atomicfile_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/internal/atomicfile"
)

func TestTheOldFileStaysUntilTheCommit(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := os.OpenRoot(t.TempDir())
	check(err)
	defer root.Close()
	check(root.Mkdir("d", 0o777))
	want := func(contents string, temporaries int) {
		t.Helper()
		got, err := root.ReadFile("d/f")
		check(err)
		entries, err := fs.ReadDir(root.FS(), "d")
		check(err)
		if string(got) != contents || len(entries) != 1+temporaries || temporaries > 0 && !atomicfile.IsTemporary(entries[0].Name()) {
			t.Fatalf("got %q among %v, want %q and %d temporary files", got, entries, contents, temporaries)
		}
	}
	begin := func() *atomicfile.File {
		f, err := atomicfile.Create(root, "d/f")
		check(err)
		_, err = f.Write([]byte("new"))
		check(err)
		want("old", 1)
		return f
	}

	check(atomicfile.Write(root, "d/f", []byte("old")))
	begin().Discard()
	want("old", 0)
	f := begin()
	check(f.Commit())
	f.Discard()
	want("new", 0)

	for _, name := range []string{"../f", "missing/f", "d"} {
		if atomicfile.Write(root, name, nil) == nil {
			t.Errorf("wrote %s", name)
		}
	}
	if entries, _ := fs.ReadDir(root.FS(), "."); len(entries) != 1 {
		t.Errorf("a failure left %v", entries)
	}
}
