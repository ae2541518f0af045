package filekind_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/onedrive"
)

func TestKinds(t *testing.T) {
	files := fstest.MapFS{
		"file": {}, "folder/inner": {}, "pipe": {Mode: fs.ModeNamedPipe},
		"link":     {Mode: fs.ModeSymlink, Data: []byte("folder")},
		"dangling": {Mode: fs.ModeSymlink, Data: []byte("nowhere")},
	}
	want := map[string]filekind.Kind{
		"file": filekind.File, "folder": filekind.Folder, "pipe": filekind.Special, "link": filekind.Link, "dangling": filekind.Link,
	}
	for system, fsys := range map[string]fs.FS{
		"plain": files, "OneDrive": onedrive.FS(files), "OneDrive, with only Open": struct{ fs.FS }{onedrive.FS(files)},
	} {
		for _, e := range must.Get(fs.ReadDir(fsys, ".")) {
			if got := filekind.Of(fsys, e.Name(), e.Type()); got != want[e.Name()] {
				t.Errorf("%s: %s is %v, want %v", system, e.Name(), got, want[e.Name()])
			}
			if info, err := fs.Stat(fsys, e.Name()); err == nil && filekind.IsFile(info) != (e.Name() == "file") {
				t.Errorf("%s: IsFile is wrong about %s", system, e.Name())
			}
		}
	}
}
