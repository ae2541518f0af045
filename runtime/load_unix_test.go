//go:build unix

package runtime_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

func TestLinkedFolders(t *testing.T) {
	mods, workspace := t.TempDir(), filepath.Join(t.TempDir(), "my project")
	write(t, workspace, counterFiles())
	if err := errors.Join(
		os.Symlink(workspace, filepath.Join(mods, "counter")),
		os.Symlink(filepath.Join(workspace, "mod.toml"), filepath.Join(mods, "loose")),
		os.Symlink("nowhere", filepath.Join(mods, "moved")),
	); err != nil {
		t.Fatal(err)
	}
	loaded := must.Get(playHost(t, logging()).LoadDir(mods))
	if len(loaded.Packages) != 1 || len(loaded.Refused) != 1 {
		t.Fatal(loaded)
	}
	wantRefusal(t, loaded.Refused[0], runtime.RefusedLayout, "a link to `nowhere`")
}
