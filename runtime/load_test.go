package runtime_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/runtime"
)

func file[T string | []byte](data T) *fstest.MapFile { return &fstest.MapFile{Data: []byte(data)} }

func modFiles(id, api string) fstest.MapFS {
	return fstest.MapFS{"mod.toml": file(manifestFor(id, api)), id + ".wasm": file(play.Counter)}
}

func counterFiles() fstest.MapFS { return modFiles("counter", "0.1.0") }

func write(t *testing.T, dir string, files fstest.MapFS) {
	t.Helper()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
}

func TestLoadDir(t *testing.T) {
	dir := t.TempDir()
	for folder, files := range map[string]fstest.MapFS{
		"zed":         modFiles("zed", "0.1.0"),
		"counter":     counterFiles(),
		"counter (1)": counterFiles(),
		"hud-1.0.0":   modFiles("hud", "0.1.0"),
		"future":      modFiles("future", "0.2.0"),
		"__MACOSX":    {"counter/._mod.toml": file("x")},
		".git":        {"HEAD": file("x")},
		".":           {".DS_Store": file("x"), "README.txt": file("x")},
	} {
		write(t, filepath.Join(dir, folder), files)
	}
	t.Chdir(filepath.Dir(dir))
	host := playHost(t, logging())
	loaded := must.Get(host.LoadDir(filepath.Base(dir)))

	var got []string
	for _, pkg := range loaded.Packages {
		got = append(got, pkg.Manifest().ID)
	}
	wantEqual(t, "loaded", got, []string{"counter", "zed"})
	if len(loaded.Refused) != 3 {
		t.Fatal(loaded.Refused)
	}
	wantRefusal(t, loaded.Refused[0], runtime.RefusedLayout, "`counter (1)`", "a second copy", "move it out")
	wantRefusal(t, loaded.Refused[2], runtime.RefusedLayout, "`hud-1.0.0`", "rename it to `hud`")
	wantRefusal(t, loaded.Refused[1], runtime.RefusedAPIVersion,
		"mod `future` ("+filepath.Base(dir)+"/future) was made for version 0.2.0 of the `play` API, but this game has 0.1.0")
	wantEqual(t, "the same bytes from memory", loaded.Packages[0].Fingerprint(),
		must.Get(host.Load(manifest("counter"), play.Counter)).Fingerprint())

	t.Chdir(filepath.Join(dir, "zed"))
	must.Get(host.LoadFolder("."))
}

func TestLoadDirSaysWhatItCannotLoad(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, fstest.MapFS{"a.pfxmod": file("x"), ".store/generations/1.json": file("x")})
	loaded := must.Get(playHost(t, logging()).LoadDir(dir))
	wantEqual(t, "refusals", len(loaded.Refused), 2)
	for _, r := range loaded.Refused {
		wantRefusal(t, r, runtime.RefusedLayout, "packages.LoadDir")
	}
}

func TestLoadDirThatIsNotThere(t *testing.T) {
	host := playHost(t, logging())
	if loaded := must.Get(host.LoadDir(filepath.Join(t.TempDir(), "mods"))); len(loaded.Packages)+len(loaded.Refused) != 0 {
		t.Error(loaded)
	}
	_, err := host.LoadDir("load_test.go")
	wantWords(t, err, "is a file")
	_, err = host.LoadFolder(filepath.Join(t.TempDir(), "gone"))
	wantRefusal(t, err, runtime.RefusedUnreadable)
	wantEqual(t, "the system's error", errors.Is(err, fs.ErrNotExist), true)
}

func TestTheGamesOwnMistakes(t *testing.T) {
	host := newHost[*dice](t, play.API, logging())
	_, err := host.LoadDir(t.TempDir())
	wantWords(t, err, "pfx-test:play/game@0.1.0#seed", "AddToLinker")
	if _, refused := errors.AsType[*runtime.Refusal](err); refused {
		t.Error("the mods are blamed")
	}

	pkg := must.Get(playHost(t, logging()).LoadFS(counterFiles()))
	_, err = play.Start(t.Context(), host, pkg, newDice)
	wantWords(t, err, "another host")

	other := newHost[*dice](t, runtime.API{Name: "other"}, logging())
	_, err = play.Start(t.Context(), other, must.Get(other.Load(manifest("a"), fixture(t, "empty"))), newDice)
	wantWords(t, err, "`play`", "`other`")
}

func TestFoldersAsPlayersHaveThem(t *testing.T) {
	toml, wasm := file(manifest("counter")), file(play.Counter)
	link := &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../secret")}
	entry := func(f *fstest.MapFile) fstest.MapFS { return fstest.MapFS{"mod.toml": toml, "counter.wasm": f} }
	plus := func(more fstest.MapFS) fstest.MapFS {
		maps.Copy(more, counterFiles())
		return more
	}
	limits := logging()
	limits.AssetBytes, limits.AssetFiles = 10, 3
	host := playHost(t, limits)
	for _, c := range []struct {
		files fstest.MapFS
		kind  runtime.RefusalKind
		words string
	}{
		{fstest.MapFS{}, runtime.RefusedLayout, "has no `mod.toml`"},
		{fstest.MapFS{"Mod.toml": toml, "counter.wasm": wasm}, runtime.RefusedLayout, "`Mod.toml` where it needs `mod.toml`"},
		{fstest.MapFS{"mod.toml.txt": toml, "counter.wasm": wasm}, runtime.RefusedLayout, "`mod.toml.txt`"},
		{fstest.MapFS{"counter/mod.toml": toml, "__MACOSX/mod.toml": toml}, runtime.RefusedLayout, "too deep: its mod.toml is inside `counter`"},
		{fstest.MapFS{"a/mod.toml": toml, "b/mod.toml": toml}, runtime.RefusedLayout, "several mods inside, such as `a` and `b`"},
		{fstest.MapFS{"mod.toml/x": toml}, runtime.RefusedLayout, "as a folder"},
		{fstest.MapFS{"mod.toml": file(make([]byte, 16<<10+1))}, runtime.RefusedTooLarge, "16384 bytes"},
		{fstest.MapFS{"mod.toml": toml}, runtime.RefusedLayout, "has no `counter.wasm`"},
		{fstest.MapFS{"mod.toml": toml, "Counter.WASM": wasm}, runtime.RefusedLayout, "letter case"},
		{fstest.MapFS{"mod.toml": toml, "counter (1).wasm": wasm}, runtime.RefusedLayout, "it has `counter (1).wasm`"},
		{fstest.MapFS{"mod.toml": toml, "Cargo.toml": file("")}, runtime.RefusedLayout, "this is the mod's source"},
		{fstest.MapFS{"mod.toml": toml, "counter.wat": file("(component)")}, runtime.RefusedLayout, "`counter.wat` is WebAssembly text"},
		{entry(file("\uFEFF;; a mod\n(component)")), runtime.RefusedInvalid, "WebAssembly text"},
		{entry(file("")), runtime.RefusedInvalid, "empty"},
		{entry(file("version https://git-lfs.github.com/spec/v1\n")), runtime.RefusedInvalid, "Git LFS"},
		{entry(file("<!DOCTYPE html>")), runtime.RefusedInvalid, "not WebAssembly"},
		{fstest.MapFS{"mod.toml": file(append(manifest("counter"), "[sandbox]"...)), "counter.wasm": wasm}, runtime.RefusedManifest, "`[sandbox]` table"},
		{entry(link), runtime.RefusedLayout, "as a link"},
		{entry(&fstest.MapFile{Mode: fs.ModeNamedPipe}), runtime.RefusedLayout, "a pipe"},
		{plus(fstest.MapFS{"Assets/a": toml}), runtime.RefusedLayout, "`Assets`"},
		{plus(fstest.MapFS{"assets": link}), runtime.RefusedLayout, "as a link"},
		{plus(fstest.MapFS{"assets/a/b": link}), runtime.RefusedLayout, "`assets/a/b` as a link"},
		{plus(fstest.MapFS{"assets/a": file(""), "assets/A": file("")}), runtime.RefusedLayout, "differ only in letter case"},
		{plus(fstest.MapFS{"assets/a\x1b": file("")}), runtime.RefusedLayout, "`assets/a\\x1b`"},
		{plus(fstest.MapFS{"assets/a": file("123456"), "assets/b": file("12345")}), runtime.RefusedTooLarge, "10 bytes"},
		{plus(fstest.MapFS{"assets/a/b/c/d": file("")}), runtime.RefusedTooLarge, "too many assets"},
	} {
		_, err := host.LoadFS(c.files)
		wantRefusal(t, err, c.kind, c.words)
	}
}

func TestCutOffComponent(t *testing.T) {
	host := playHost(t, logging())
	for size := 1; size < len(play.Counter); size += 1 + size/16 {
		_, err := host.Load(manifest("counter"), play.Counter[:size])
		wantWords(t, err, "cut off")
	}
}

func TestRefusedComponents(t *testing.T) {
	host := playHost(t, logging())
	for name, c := range map[string]struct {
		kind  runtime.RefusalKind
		words string
	}{
		"lab":             {runtime.RefusedCoreModule, "core module"},
		"component-start": {runtime.RefusedFeature, "component start functions"},
		"threads":         {runtime.RefusedFeature, "threads"},
		"wasi":            {runtime.RefusedImport, "`wasi:random/random@0.2.0`, but mods get no WASI; have the tool that made it stub WASI"},
		"stranger":        {runtime.RefusedImport, "`other:game/cheats@1.0.0`"},
		"unknown-func":    {runtime.RefusedImport, "`pfx-test:play/game@0.1.0#cheat`"},
		"next-import":     {runtime.RefusedImport, "it has `pfx-test:play/game@0.1.0`"},
		"wrong-import":    {runtime.RefusedType, "differs in the game's `play` API: result: u32 became u64"},
		"wrong-export":    {runtime.RefusedType, "by: u64 became u32"},
		"start-count":     {runtime.RefusedExport, "does not export `bump`"},
	} {
		_, err := host.Load(manifest(name), fixture(t, name))
		wantRefusal(t, err, c.kind, "mod `"+name+"`", c.words)
	}

	_, err := playHost(t, runtime.DefaultLimits()).LoadFS(counterFiles())
	wantRefusal(t, err, runtime.RefusedImport, "`pfx:mods/log@0.1.0`", "log turned off")
}

func TestLimitsAtLoad(t *testing.T) {
	component := fixture(t, "three-of-each")
	for words, set := range map[string]func(l *runtime.Limits, slack int){
		"3 core instances": func(l *runtime.Limits, slack int) { l.Instances = 3 + slack },
		"3 tables":         func(l *runtime.Limits, slack int) { l.Tables = 3 + slack },
		"3 memories":       func(l *runtime.Limits, slack int) { l.Memories = 3 + slack },
		"`a.wasm`":         func(l *runtime.Limits, slack int) { l.ComponentBytes = int64(len(component) + slack) },
		"`mod.toml`":       func(l *runtime.Limits, slack int) { l.ManifestBytes = int64(len(manifest("a")) + slack) },
	} {
		for _, slack := range []int{0, -1} {
			limits := runtime.DefaultLimits()
			set(&limits, slack)
			host := newHost[int](t, runtime.API{}, limits)
			_, fromBytes := host.Load(manifest("a"), component)
			_, fromFiles := host.LoadFS(fstest.MapFS{"mod.toml": file(manifest("a")), "a.wasm": file(component)})
			for _, err := range []error{fromBytes, fromFiles} {
				if slack < 0 {
					wantRefusal(t, err, runtime.RefusedTooLarge, words)
				} else if err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestAPIVersions(t *testing.T) {
	for _, c := range []struct {
		game, mod string
		runs      bool
	}{
		{"1.4.2", "1.2.0", true}, {"1.1.0", "1.2.0", false}, {"2.0.0", "1.2.0", false}, {"1.10.0", "1.9.0", true},
		{"0.3.4", "0.3.0", true}, {"0.4.0", "0.3.0", false}, {"0.3.0", "0.3.4", false},
		{"0.0.2", "0.0.2", true}, {"0.0.2", "0.0.1", false},
		{"1.0.0-rc.1", "1.0.0-rc.1", true}, {"1.0.0", "1.0.0-rc.1", false}, {"1.1.0-rc.1", "1.0.0", false},
		{"1.0.0+a", "1.0.0+b", true}, {"", "3.0.0", true},
	} {
		api := play.API
		api.Version = c.game
		host := newHost[*dice](t, api, logging())
		game.AddToLinker(host.Linker(), func(d *dice) game.Host { return d })
		if _, err := host.LoadFS(modFiles("a", c.mod)); (err == nil) != c.runs || !c.runs && !errors.Is(err, runtime.RefusedAPIVersion) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
