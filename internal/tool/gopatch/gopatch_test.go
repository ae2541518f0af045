package gopatch

import (
	"errors"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

// What the files do is tested in package gomod, with a mod that is built with them.

func TestTheEditsFitThisGo(t *testing.T) {
	goroot := strings.TrimSpace(string(must.Get(exec.Command("go", "env", "GOROOT").Output())))
	if _, err := Overlay(goroot, t.TempDir()); err != nil {
		t.Fatal(err)
	}
}

func TestAnotherRuntimeIsUnknown(t *testing.T) {
	goroot := t.TempDir()
	if _, err := Overlay(goroot, t.TempDir()); !errors.Is(err, ErrUnknown) {
		t.Errorf("with no files: %v", err)
	}
	must.Do(os.CopyFS(goroot, fstest.MapFS{"src/" + edits[0].file: {Data: []byte("package runtime\n")}}))
	if _, err := Overlay(goroot, t.TempDir()); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), edits[0].file) {
		t.Errorf("without a function: %v", err)
	}
}

// The tools pass over a folder whose name starts with an underscore.
func TestTheAddedFilesAreFormatted(t *testing.T) {
	for name, text := range addedFiles() {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		if formatted, err := format.Source([]byte(text)); err != nil || string(formatted) != text {
			t.Errorf("gofmt would change %s (%v)", name, err)
		}
	}
}

func TestOnlyADownloadedGoIsCopied(t *testing.T) {
	modules, cache := t.TempDir(), filepath.Join(t.TempDir(), "new")
	if root := must.Get(Root(modules+"-go", modules, cache)); root != modules+"-go" {
		t.Errorf("an installed Go became %s", root)
	}
	must.Do(os.CopyFS(modules, fstest.MapFS{"toolchain@1/VERSION": {Data: []byte("1")}, "toolchain@2/VERSION": {Data: []byte("2")}}))
	for _, version := range []string{"1", "2", "1"} {
		root := must.Get(Root(filepath.Join(modules, "toolchain@"+version), modules, cache))
		if got := must.Get(os.ReadFile(filepath.Join(root, "VERSION"))); filepath.Dir(root) != cache || string(got) != version {
			t.Errorf("version %s is in %s, and says %s", version, root, got)
		}
	}
	if kept := must.Get(os.ReadDir(cache)); len(kept) != 2 {
		t.Errorf("the cache holds %v", kept)
	}
}
