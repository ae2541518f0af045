package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/resolve"
)

var limits = runtime.DefaultLimits()

// files makes a data-only mod from "id version; line; line", where the lines
// follow [dependencies].
func files(spec string) fs.FS {
	head, rest, _ := strings.Cut(spec, ";")
	id, version, _ := strings.Cut(head, " ")
	return fstest.MapFS{
		"mod.toml": {Data: fmt.Appendf(nil, "id = %q\nversion = %q\napi = '1.0.0'\n[layer]\n[dependencies]\n%s\n",
			id, version, strings.ReplaceAll(rest, ";", "\n"))},
		"assets/name.txt": {Data: []byte(head)},
	}
}

func entries(specs ...string) (list []packages.Entry) {
	for i, spec := range specs {
		e := must.Get(packages.FromFS(files(spec), limits))
		e.Path = fmt.Sprint("shelf/", i)
		list = append(list, e)
	}
	return list
}

func exactly(specs ...string) Order { return Order{Packages: entries(specs...)} }

func byID(id string, specs ...string) Order {
	return Order{Ranges: map[string]deps.Range{id: {}}, From: entries(specs...)}
}

func putByHand(t *testing.T, s *Store, folder, spec string) {
	t.Helper()
	if err := os.CopyFS(filepath.Join(s.dir, folder), files(spec)); err != nil {
		t.Fatal(err)
	}
}

// seen reads the mods as a game would, and returns their ids and versions.
func seen(dir string) string { return readAll(must.Get(packages.Scan(limits, dir))) }

func readAll(found packages.Found) string {
	var mods []string
	for _, r := range found.Refused {
		mods = append(mods, r.Error())
	}
	for _, e := range found.Entries {
		if source, err := e.Read(limits); err != nil {
			mods = append(mods, err.Error())
		} else {
			mods = append(mods, string(must.Get(fs.ReadFile(source.Assets(), "name.txt"))))
		}
	}
	return strings.Join(mods, ", ")
}

func wantWhole(t *testing.T, s *Store, want string) {
	t.Helper()
	if got := seen(s.dir); got != want {
		t.Errorf("a game sees %q, want %q", got, want)
	}
	if report, err := s.Verify(t.Context()); err != nil || len(report.Problems) > 0 {
		t.Errorf("verifying: %v %v", report.Problems, err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestContentIsStoredOnce(t *testing.T) {
	s := New(t.TempDir(), limits)
	first := must.Get(s.Install(t.Context(), exactly("app 1.0.0; base = '*'", "base 1.0.0")))
	second := must.Get(s.Install(t.Context(), exactly("base 2.0.0")))
	third := must.Get(s.Install(t.Context(), exactly("base 1.0.0")))
	if objects := must.Get(os.ReadDir(filepath.Join(s.path(), installed.Objects))); len(objects) != 3 {
		t.Errorf("the store holds %v", objects)
	}
	a, b, c := first.After.Lock.Mods[0], second.After.Lock.Mods[0], third.After.Lock.Mods[0]
	if a.Content != b.Content || a.Artifact == b.Artifact || a.Artifact != c.Artifact {
		t.Errorf("over base 1, 2 and 1 again, app is\n%v\n%v\n%v", a, b, c)
	}
}

func TestDataIsWhereAFoldersWouldBe(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), exactly("app 1.0.0")))
	source := must.Get(must.Get(packages.Scan(limits, s.dir)).Entries[0].Read(limits))
	if err := os.CopyFS(source.Folder, fstest.MapFS{"data/best": {Data: []byte("42")}}); err != nil {
		t.Fatal(err)
	}
	must.Get(s.Install(t.Context(), exactly("app 2.0.0")))
	wantWhole(t, s, "app 2.0.0")
	must.Get(s.Rollback(t.Context()))
	wantWhole(t, s, "app 1.0.0")
	must.Get(s.Remove(t.Context(), "app"))
	must.Get(s.Collect(t.Context(), 0))
	wantWhole(t, s, "")
	if best, err := os.ReadFile(filepath.Join(s.dir, "app", "data", "best")); string(best) != "42" {
		t.Errorf("got %q, %v", best, err)
	}
}

func TestThePlayersOwnMods(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), exactly("core 1.0.0")))
	putByHand(t, s, "mine", "mine 1.0.0; core = '^1'; rival = {conflict = true}; lost = '*'")
	putByHand(t, s, "Misnamed", "other 1.0.0")

	for _, id := range []string{"mine", "misnamed", "other"} {
		_, err := s.Install(t.Context(), exactly(id+" 2.0.0"))
		wantError(t, err, "mod `"+id+"` clashes with")
	}
	for _, spec := range []string{"rival 1.0.0", "core 2.0.0", "app 1.0.0; mine = '^2'"} {
		if _, err := s.Install(t.Context(), exactly(spec)); !errors.As(err, new(*resolve.Conflict)) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
	_, err := s.Remove(t.Context(), "core")
	wantError(t, err, "`mine` would be left")
	if c := must.Get(s.Install(t.Context(), byID("app", "app 1.0.0; mine = '*'", "mine 2.0.0", "lost 1.0.0"))); len(c.Differences()) != 1 {
		t.Errorf("got %v", c.Differences())
	}

	putByHand(t, s, "app", "app 3.0.0")
	wantError(t, errors.Join(must.Get(s.Verify(t.Context())).Problems...), "mod `app` clashes with")
	must.Get(s.Remove(t.Context(), "app"))
	_, err = s.Rollback(t.Context())
	wantError(t, err, "mod `app` clashes with")
}

func TestAProviderStaysUntilItIsRemoved(t *testing.T) {
	const provides = "; [provides]; 'x.y' = '1.0.0'"
	s := New(t.TempDir(), limits)
	provider := func(c Change) string { return c.After.Lock.Mods[0].Providers["x.y"] }
	must.Get(s.Install(t.Context(), exactly("app 1.0.0; 'x.y' = '*'", "q 1.0.0"+provides)))
	must.Get(s.Install(t.Context(), exactly("p 1.0.0"+provides)))
	if got := provider(must.Get(s.Install(t.Context(), exactly("z 1.0.0")))); got != "q" {
		t.Errorf("got %s", got)
	}
	if got := provider(must.Get(s.Remove(t.Context(), "q"))); got != "p" {
		t.Errorf("got %s", got)
	}
	_, err := s.Remove(t.Context(), "p")
	wantError(t, err, "cannot remove `p`: `app` would be left")
}

func TestTwoPackagesOfOneVersion(t *testing.T) {
	s := New(t.TempDir(), limits)
	_, err := s.Install(t.Context(), byID("app", "app 1.0.0", "app 1.0.0; # other bytes"))
	wantError(t, err, "shelf/0 and shelf/1 are both mod `app` 1.0.0")
	_, err = s.Install(t.Context(), exactly("app 1.0.0", "app 2.0.0"))
	wantError(t, err, "only one version")
	must.Get(s.Install(t.Context(), byID("app", "app 1.0.0", "app 1.0.0")))
}

func TestVerifyFindsAnyChangedByte(t *testing.T) {
	s := New(t.TempDir(), limits)
	m := must.Get(s.Install(t.Context(), exactly("a 1.0.0"))).After.Lock.Mods[0]
	for _, name := range []string{installed.ObjectPath(m.Content), installed.GenerationPath(1)} {
		path := filepath.Join(s.path(), name)
		file, data := must.Get(os.OpenFile(path, os.O_RDWR, 0)), must.Get(os.ReadFile(path))
		for i, b := range append(data, 0) {
			must.Get(file.WriteAt([]byte{b ^ 1}, int64(i)))
			if len(must.Get(s.Verify(t.Context())).Problems) == 0 {
				t.Errorf("a change to byte %d of %s passes", i, name)
			}
			must.Get(file.WriteAt([]byte{b}, int64(i)))
		}
		if err := errors.Join(file.Truncate(int64(len(data))), file.Close()); err != nil {
			t.Fatal(err)
		}
		wantWhole(t, s, "a 1.0.0")
	}
}

func TestDamageIsRefusedAndMended(t *testing.T) {
	s := New(t.TempDir(), limits)
	mods := must.Get(s.Install(t.Context(), exactly("a 1.0.0", "b 1.0.0"))).After.Lock.Mods
	a, b := filepath.Join(s.path(), installed.ObjectPath(mods[0].Content)), filepath.Join(s.path(), installed.ObjectPath(mods[1].Content))
	for name, damage := range map[string]func() error{
		"missing": func() error { return os.Rename(a, filepath.Join(t.TempDir(), "gone")) },
		"cut off": func() error { return os.Truncate(a, 100) },
		"another": func() error { return os.WriteFile(a, must.Get(os.ReadFile(b)), 0o666) },
	} {
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		if got := seen(s.dir); strings.Contains(got, "a 1.0.0") || !strings.Contains(got, "b 1.0.0") {
			t.Errorf("%s: a game sees %s", name, got)
		}
		_, err := s.Install(t.Context(), exactly("c 1.0.0"))
		wantError(t, err, "mod `a` 1.0.0 is damaged in the store")
		if c := must.Get(s.Install(t.Context(), byID("a", "a 1.0.0"))); len(c.Repaired) != 1 || c.After.Number != 1 {
			t.Errorf("%s: got %+v", name, c)
		}
		wantWhole(t, s, "a 1.0.0, b 1.0.0")
	}

	must.Get(s.Remove(t.Context(), "a"))
	if err := os.Rename(a, a+".gone"); err != nil {
		t.Fatal(err)
	}
	_, err := s.Rollback(t.Context())
	wantError(t, err, "its package is missing")
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), exactly("a 1.0.0")))
	if err := os.WriteFile(filepath.Join(s.path(), installed.GenerationPath(2)), []byte(`{"format": 2}`), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := s.Rollback(t.Context())
	wantError(t, err, "newer version of pfx")
	_, err = s.Collect(t.Context(), 0)
	wantError(t, err, "newer version of pfx")
}

func TestSample(t *testing.T) {
	s := New(t.TempDir(), limits)
	if err := os.CopyFS(s.path(), os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	wantWhole(t, s, "app 1.0.0, base 1.1.0")
	must.Get(s.Rollback(t.Context()))
	wantWhole(t, s, "app 1.0.0, base 1.0.0")
}

func TestNoGenerationIsWrittenThatCannotBeRead(t *testing.T) {
	s := New(t.TempDir(), limits)
	_, err := s.Install(t.Context(), byID("a.b", "base 1.0.0; [provides]; 'a.b' = '1.0.0'"))
	wantError(t, err, "`a.b`")
	wantWhole(t, s, "")
}
