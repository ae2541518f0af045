//go:build unix

package folder

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/onedrive"
)

func TestSavesInOneDrive(t *testing.T) {
	open := func(home string) *Data {
		d := NewData(home, Limits{Bytes: 10, Files: 10})
		d.view = func(root *os.Root) fs.FS { return onedrive.FS(root.FS()) }
		return restarted(d)
	}
	home := t.TempDir()
	want(t, "writing", write(open(home), "slot/a", 6), nil)
	must.Do(os.Symlink("slot", filepath.Join(home, "data", "junction")))

	d := open(home)
	want(t, "reading", read(d, "slot/a"), nil)
	want(t, "writing again", write(d, "slot/a", 7), nil)
	want(t, "passing the quota", write(d, "b", 4), ErrFull)
	want(t, "reading through a junction", read(d, "junction/a"), ErrNotFound)
	want(t, "writing through it", write(d, "junction/a", 1), ErrWrongKind)
	if got := must.Get(d.List(free, "")); !slices.Equal(got, []Entry{{Name: "slot", Folder: true}}) {
		t.Errorf("the listing is %v", got)
	}

	other := t.TempDir()
	must.Do(os.Symlink(".", filepath.Join(other, "data")))
	want(t, "writing where data is a junction", write(open(other), "a", 1), ErrWrongKind)
}
