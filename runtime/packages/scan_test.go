package packages_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
)

func TestAZipLoadsAsItsFolder(t *testing.T) {
	g := newGame(t)
	folder := g.add("counter", plain)
	put(filepath.Join(folder, "assets", "maps", "a.txt"), "a")
	want := g.load().Packages[0]
	g.zip(folder, "Counter v1.0 (1).ZIP")
	must.Do(os.RemoveAll(folder))
	put(filepath.Join(folder, "data", "scores"), "7")
	put(filepath.Join(g.dir, "notes.txt"), "")

	loaded := g.load()
	wantLoaded(t, loaded, "counter")
	if got := loaded.Packages[0]; got.Fingerprint() != want.Fingerprint() || got.Folder() != want.Folder() {
		t.Errorf("got %s in %s, want %s in %s", got.Fingerprint(), got.Folder(), want.Fingerprint(), want.Folder())
	}
	wantLoaded(t, must.Get(g.LoadDir(g.dir)), "", "works once it is unzipped") // a game that knows nothing of zips
}

func TestARescanOpensOnlyTheZipsThatMayHaveChanged(t *testing.T) {
	g := newGame(t)
	g.zip(g.add("a", plain), "a.zip")
	path := filepath.Join(g.dir, "a.zip")
	before, info := must.Get(packages.Scan(g.Limits(), g.dir)), must.Get(os.Stat(path))
	refusals := func(changed bool) int {
		return len(must.Get(inner.Of(&before).Rescan(g.Limits(), func(string) bool { return changed }, g.dir)).Refused)
	}
	put(path, string(make([]byte, info.Size())))
	must.Do(os.Chtimes(path, time.Time{}, info.ModTime()))
	unseen, told := refusals(false), refusals(true)
	put(path, "shorter")
	if seen := refusals(false); unseen != 0 || told != 1 || seen != 1 {
		t.Errorf("got %d, %d and %d refusals", unseen, told, seen)
	}
}

func TestFoldersLoadAsTheHostLoadsThem(t *testing.T) {
	g := newGame(t)
	g.add("good", plain)
	g.add("empty", nil)
	g.add("idle", build(world(""), nil))
	g.add("stranger", build(world("import lib:count/tally@1.0.0;"+bump, tallyWIT), nil))
	must.Do(os.Rename(g.add("moved", plain), filepath.Join(g.dir, "elsewhere")))
	put(filepath.Join(g.dir, "bare", "readme"), "")
	got, want := g.load(), must.Get(g.LoadDir(g.dir))
	if wantLoaded(t, got, "good", "", "", "", "", ""); fmt.Sprint(got.Refused) != fmt.Sprint(want.Refused) {
		t.Errorf("got  %q\nwant %q", got.Refused, want.Refused)
	}
}

func TestWhatPlayersPutInTheModsFolder(t *testing.T) {
	for name, want := range map[string]string{
		"hud.7z": "unpack it", "HUD v2.RAR": "unpack it", "hud.tar.gz": "unpack it", "hud.7z.001": "unpack it",
		"hud.wasm": "only one file of a mod", "main.lua": "only one file of a mod", "main.lua.txt": "only one file of a mod",
		"Unconfirmed 1.crdownload": "has not finished", "hud.zip.part": "has not finished", "hud.zip.download/hud.zip": "has not finished",
		"hud.pfxmod.1": "rename it", "hud - Shortcut.lnk": "only a shortcut", "mod.toml": "straight into the mods folder",
		"hud/hud-1.0.0.pfxmod": "holds `hud-1.0.0.pfxmod`; take that out",
		"Get hud.url":          "only a shortcut", "hud.webloc": "only a shortcut", "main.luac": "only one file of a mod",
		"Hud.dll": "not a mod for this game", "hud-1.0.jar": "not a mod for this game", "hud-setup.EXE": "not a mod for this game",

		"README.md": "", "preview.png": "", "vortex.deployment.json": "", "hud.zip.disabled": "", "._hud.7z": "",
		"$RECYCLE.BIN/x": "", "lost+found/x": "", "good/assets/__folder_managed_by_vortex": "",
	} {
		g := newGame(t)
		g.add("good", plain)
		put(filepath.Join(g.dir, name), "x")
		for _, loaded := range []runtime.Loaded{g.load(), must.Get(g.LoadDir(g.dir))} {
			if want == "" {
				wantLoaded(t, loaded, "good")
			} else {
				wantLoaded(t, loaded, "good", want)
			}
		}
	}
}

func TestCopiesOfAFolder(t *testing.T) {
	g := newGame(t)
	for _, name := range []string{"hud - Copy", "hud copy"} {
		must.Do(os.Rename(g.add("hud", plain), filepath.Join(g.dir, name)))
	}
	put(filepath.Join(g.dir, "hud", "data", "scores"), "7")
	wantLoaded(t, g.load(), "", "may hold its saved data; move its files", "may hold its saved data")
	g.add("hud", plain)
	wantLoaded(t, g.load(), "hud", "a second copy, in `hud - Copy`", "a second copy, in `hud copy`")
}

func TestASecondDownloadDoesNotTakeOver(t *testing.T) {
	g, folder := newGame(t), newGame(t).add("hud", plain)
	g.zip(folder, "hud.zip")
	g.zip(folder, "hud (1).zip")
	wantLoaded(t, g.load(), "hud", "hud.zip, which is used in its place")
}

func TestDuplicates(t *testing.T) {
	g, other := newGame(t), newGame(t)
	g.zip(g.add("same", plain), "same (1).pfxmod")
	g.add("twin", plain)
	g.add("user", plain, needs("twin = '1'"))
	g.zip(other.add("twin@1.1.0", plain), "twin.pfxmod")
	wantLoaded(t, g.load(), "same", "duplicate: same is an exact copy of", "twin.pfxmod (version 1.1.0)", "twin (version 1.0.0)", "user needs `twin` ^1, which was refused")

	found := must.Get(packages.Scan(g.Limits(), g.dir, other.dir, g.dir+"/.", filepath.Join(g.dir, "nowhere")))
	duplicates := found.Duplicates()
	if len(found.Entries) != 6 || len(duplicates) != 2 || len(duplicates[1]) != 3 {
		t.Fatalf("%d entries, with %d ids that come again", len(found.Entries), len(duplicates))
	}
	wantLoaded(t, must.Get(packages.Load(t.Context(), g.Host, []packages.Entry{found.Entries[5], duplicates[1][1]})), "twin user")
}

func TestScanReadsOnlyManifests(t *testing.T) {
	g := newGame(t)
	must.Do(os.Remove(filepath.Join(g.add("a", nil, "[about]\nname = 'A'"), "mod.wasm")))
	put(filepath.Join(g.dir, "b.pfxmod"), "<html>Not Found</html>")
	found := must.Get(packages.Scan(g.Limits(), g.dir))
	if len(found.Entries) != 1 || found.Entries[0].Manifest.About.Name != "A" || len(found.Refused) != 1 || filepath.Base(found.Refused[0].Folder) != "b.pfxmod" {
		t.Errorf("got %v", found)
	}
}

func TestBytesThatChange(t *testing.T) {
	g := newGame(t)
	g.add("a", plain)
	g.add("b", plain)
	g.add("c", plain)
	entries := must.Get(packages.Scan(g.Limits(), g.dir)).Entries
	for i := range entries[1:] {
		entries[i+1].Pin = must.Get(entries[i+1].Read(g.Limits())).Fingerprint()
	}
	g.add("a", plain, needs("missing = '1'"))
	put(filepath.Join(g.dir, "b", "assets", "new"), "")
	wantLoaded(t, must.Get(packages.Load(t.Context(), g.Host, entries)), "c", "changed: a has changed its mod.toml", "changed: b has the fingerprint")
}

func TestProgressAndCancelling(t *testing.T) {
	g := newGame(t)
	g.add("a", plain)
	g.add("b", plain, needs("a = '1'"))
	g.add("c", nil, needs("b = '1'"))
	entries := must.Get(packages.Scan(g.Limits(), g.dir)).Entries
	var seen string
	note := func(p packages.Progress) {
		seen += fmt.Sprintf("%s %d/%d %t, ", p.ID, p.Done, p.Total, p.Refusal == nil)
	}
	must.Get(packages.Load(t.Context(), g.Host, entries, packages.WithProgress(note)))
	if seen != "a 1/3 true, b 2/3 true, c 3/3 false, " {
		t.Error(seen)
	}

	seen = ""
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	loaded, err := packages.Load(ctx, g.Host, entries, packages.WithProgress(func(p packages.Progress) { note(p); cancel() }))
	if !errors.Is(err, context.Canceled) || loaded.Packages != nil || seen != "a 1/3 true, " {
		t.Errorf("got %v after %s", err, seen)
	}
}

func TestTheGamesMistakeShowsWithNoMods(t *testing.T) {
	host := must.Get(runtime.NewHost[int](*api, runtime.DefaultLimits()))
	defer host.Close()
	if _, err := packages.LoadDir(host, t.TempDir()); err == nil {
		t.Error("an unregistered import went unnoticed")
	}
}

// BenchmarkScan is 1,000 zipped mods, each with a dependency.
func BenchmarkScan(b *testing.B) {
	g, source := newGame(b), newGame(b)
	for i := range 1000 {
		g.zip(source.add(fmt.Sprint(i), plain, needs(fmt.Sprint(i+1, " = '1'"))), fmt.Sprint(i, ".pfxmod"))
	}
	for b.Loop() {
		must.Get(packages.Scan(g.Limits(), g.dir))
	}
}
