package gopatch

import (
	"errors"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

// What the files do is tested in package gomod, with a mod that is built with them.

func TestTheEditsFitThisGo(t *testing.T) {
	goroot := strings.TrimSpace(string(must.Get(exec.Command("go", "env", "GOROOT").Output())))
	if _, err := must.Get(Find(runtime.Version())).Overlay(goroot, t.TempDir()); err != nil {
		t.Fatal(err)
	}
}

func TestAnotherRuntimeIsUnknown(t *testing.T) {
	for name, known := range map[string]bool{Newest: true, "go1.26.3 X:jsonv2": true, "go1.27rc1": true, "go1.25.5": false, "go1.99.0": false, "devel": false} {
		if _, err := Find(name); errors.Is(err, ErrUnknown) == known {
			t.Errorf("%s: %v", name, err)
		}
	}
	goroot, release := t.TempDir(), releases["go1.26"]
	if _, err := release.Overlay(goroot, t.TempDir()); !errors.Is(err, ErrUnknown) {
		t.Errorf("with no files: %v", err)
	}
	must.Do(os.CopyFS(goroot, fstest.MapFS{"src/" + release.assistFile: {Data: []byte("package runtime\n")}}))
	if _, err := release.Overlay(goroot, t.TempDir()); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), release.assistFile) {
		t.Errorf("without a function: %v", err)
	}
}

// The tools pass over a folder whose name starts with an underscore.
func TestTheAddedFilesAreFormatted(t *testing.T) {
	for name, text := range addedFiles() {
		if filepath.Ext(name) != ".go" {
			continue
		}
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
