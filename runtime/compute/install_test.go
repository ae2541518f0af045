package compute_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/publish"
	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

// installed returns a host that has version 1, and the module's folder.
func installed(t *testing.T) (*compute.Host, string) {
	host := newHost(t, compute.Config{Home: t.TempDir()})
	return host, must.Get(host.Install(t.Context(), version(1)))
}

func TestInstallingLeavesASourceAlone(t *testing.T) {
	host := newHost(t, compute.Config{Home: t.TempDir()})
	source := filetree.Tree{"manifest.json": asJSON(version(1).Manifest), "Cargo.toml": "", "src/lib.rs": "years of work"}
	dir := source.Write(must.Get(host.Folder("test")))
	_, err := host.Install(t.Context(), version(2))
	wantError(t, err, compute.InternalError, "manifest.json is in the way")
	filetree.Read(dir).Want(t, source)
}

func TestInstallingLeavesAnEditAlone(t *testing.T) {
	host, dir := installed(t)
	edited := filetree.Read(dir)
	edited["manifest.json"] = strings.Replace(edited["manifest.json"], "{", `{"author": "the operator",`, 1)
	edited.Write(dir)
	_, err := host.Install(t.Context(), version(2))
	wantError(t, err, compute.InternalError, "has been changed since pfx wrote it")
	filetree.Read(dir).Want(t, edited)
}

func TestInstallingOverAFolderWithNoRecord(t *testing.T) {
	host, dir := installed(t)
	must.Do(os.RemoveAll(filepath.Join(dir, publish.Hidden)))
	old := filetree.Read(dir)
	filetree.Tree{"NOTES": "mine"}.Write(dir)
	must.Get(host.Install(t.Context(), version(2)))
	wantEqual(t, "the module", must.Get(host.ReadFolder(dir)).Wasm, version(2).Wasm)
	wantEqual(t, "the notes", filetree.Read(dir)["NOTES"], "mine")
	filetree.Read(filepath.Join(dir, publish.Hidden, "kept-1")).Want(t, old)
}

func TestAnInstallThatWasKilledLeavesAWholePair(t *testing.T) {
	host, dir := installed(t)
	next := filetree.Read(must.Get(host.Publish(t.Context(), version(2), t.TempDir())))
	filetree.Tree{"test.wasm": next["test.wasm"], publish.Staged + "/manifest.json": next["manifest.json"]}.Write(dir)
	wantEqual(t, "the module", must.Get(host.ReadFolder(dir)).Wasm, version(2).Wasm)
}
