//go:build unix

package runtime_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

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

func TestAModDeployedAsLinks(t *testing.T) {
	files := counterFiles()
	files["assets/maps/a.txt"] = file("a")
	link := func(target, path string) {
		must.Do(errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path), os.Symlink(target, path)))
	}
	host := playHost(t, logging())
	want := must.Get(host.LoadFS(files)).Fingerprint()
	for name, c := range map[string]struct {
		change func(folder, staging, secret string)
		saying string
	}{
		"each file":      {func(_, _, _ string) {}, ""},
		"a whole folder": {func(folder, staging, _ string) { link(staging+"/assets", folder+"/assets") }, ""},
		"Vortex's mark": {func(folder, _, _ string) {
			must.Do(os.WriteFile(folder+"/assets/__folder_managed_by_vortex", nil, 0o666))
		}, ""},
		"a file left out": {func(_, staging, _ string) { must.Do(os.WriteFile(staging+"/assets/hidden", nil, 0o666)) }, ""},

		"a link elsewhere":       {func(folder, _, secret string) { link(secret, folder+"/assets/maps/a.txt") }, "deploy copies or hard links"},
		"a folder elsewhere":     {func(folder, _, secret string) { link(filepath.Dir(secret), folder+"/assets") }, "`assets` as a link"},
		"a link to another name": {func(folder, staging, _ string) { link(staging+"/mod.toml", folder+"/assets/b") }, "`assets/b` as a link"},
		"a link in the staging":  {func(_, staging, secret string) { link(secret, staging+"/assets/maps/a.txt") }, "as a link"},
		"an entry of its own": {func(folder, _, _ string) {
			must.Do(errors.Join(os.Remove(folder+"/counter.wasm"), os.WriteFile(folder+"/counter.wasm", files["counter.wasm"].Data, 0o666)))
		}, "deploy the whole mod again"},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			folder, staging, secret := top+"/mods/counter", top+"/staging/Counter-12-1-0", top+"/private/secret"
			write(t, staging, files)
			write(t, filepath.Dir(secret), fstest.MapFS{"secret": file("x")})
			for name := range files {
				link(filepath.Join(staging, name), filepath.Join(folder, name))
			}
			c.change(folder, staging, secret)
			if pkg, err := host.LoadFolder(folder); c.saying != "" {
				wantWords(t, err, c.saying)
			} else if err != nil || pkg.Fingerprint() != want || pkg.Folder() != folder {
				t.Errorf("got %v and %v", pkg, err)
			}
		})
	}
}
