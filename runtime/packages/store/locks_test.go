package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// dataOnly lets a host take the mods of these tests.
type dataOnly struct{}

func (dataOnly) Tables() []string               { return []string{"layer"} }
func (dataOnly) Admit(*runtime.Candidate) error { return nil }

// run starts what loads from the lock, or without one, all that is there.
func run(t *testing.T, dir string, l *lock.Lock) (lock.Lock, []*runtime.Refusal) {
	t.Helper()
	host := must.Get(runtime.NewHost[struct{}](runtime.API{Name: "play"}, limits))
	defer host.Close()
	host.Use(dataOnly{})
	var loaded runtime.Loaded
	if l != nil {
		loaded = must.Get(packages.LoadLock(t.Context(), host, *l, must.Get(packages.Scan(limits, dir))))
	} else {
		loaded = must.Get(packages.LoadDir(host, dir))
	}
	set, failed := runtime.StartAll(loaded.Packages, func(pkg *runtime.Package) (*runtime.Hosted[struct{}], error) {
		return host.Start(t.Context(), pkg, func(*runtime.Mod) struct{} { return struct{}{} })
	})
	if len(failed) > 0 {
		t.Fatal(failed)
	}
	defer set.Close()
	return must.Get(packages.LockOf(set)), loaded.Refused
}

func server(t *testing.T) (*Store, lock.Lock) {
	const provides = "; [provides]; 'x.y' = '1.0.0'"
	s := New(t.TempDir(), limits)
	putByHand(t, s, "base", "base 1.0.0")
	order := exactly("app 1.0.0; 'x.y' = '*'; [features]; hard = []", "q 1.0.0; base = {optional = true}"+provides)
	order.Features = map[Feature]bool{{"app", "hard"}: true, {"app", "default"}: false}
	must.Get(s.Install(t.Context(), order))
	must.Get(s.Install(t.Context(), exactly("p 1.0.0"+provides)))
	return s, must.Get(s.Lock(t.Context()))
}

func TestALockIsWhatRuns(t *testing.T) {
	s, want := server(t)
	if app := want.Mods[0]; !slices.Equal(app.Features, []string{"hard"}) || app.Providers["x.y"] != "q" {
		t.Fatalf("got %+v", app)
	}
	for _, from := range []*lock.Lock{nil, &want} {
		got, refused := run(t, s.dir, from)
		if got.Resolver = want.Resolver; got.Hash() != want.Hash() || len(refused) > 0 {
			t.Errorf("got %s%v, want %s", got.Bytes(), refused, want.Bytes())
		}
	}
}

func TestALockRefusesAChangeAndAllAboveIt(t *testing.T) {
	s, want := server(t)
	if err := os.WriteFile(filepath.Join(s.dir, "base", "assets", "name.txt"), []byte("base 1.0.1"), 0o666); err != nil {
		t.Fatal(err)
	}
	must.Get(s.Remove(t.Context(), "p"))
	putByHand(t, s, "extra", "extra 1.0.0")

	got, refused := run(t, s.dir, &want)
	var kinds []string
	for _, r := range refused {
		kinds = append(kinds, r.ID+" "+string(r.Kind))
	}
	if fmt.Sprint(kinds) != "[p missing app dependency base changed extra unlocked q dependency]" || len(got.Mods) > 0 {
		t.Errorf("%v ran, with %v refused", got.Mods, refused)
	}

	got, _ = run(t, s.dir, nil)
	kinds = nil
	for _, d := range lock.Compare(want, must.Get(lock.Parse(got.Bytes()))) {
		kinds = append(kinds, d.ID+" "+string(d.Kind))
	}
	if fmt.Sprint(kinds) != "[base content extra extra p missing]" {
		t.Errorf("got %v", kinds)
	}
}

func TestInstallLockFindsTheBytes(t *testing.T) {
	origin := New(t.TempDir(), limits)
	must.Get(origin.Install(t.Context(), exactly("app 1.0.0; base = '*'", "base 1.0.0")))
	want := must.Get(origin.Lock(t.Context()))
	shelf := entries("app 1.0.0; # other bytes", "app 1.0.0; base = '*'", "base 1.0.0")

	s := New(t.TempDir(), limits)
	must.Get(s.InstallLock(t.Context(), want, shelf))
	if got := must.Get(s.Lock(t.Context())); got.Hash() != want.Hash() {
		t.Errorf("got %s", got.Bytes())
	}

	s = New(t.TempDir(), limits)
	putByHand(t, s, "base", "base 1.0.0; # other bytes")
	wantError(t, errorOf(s.InstallLock(t.Context(), want, shelf)), "mod `base` clashes with")
}

// The first version of pfx found each of these to fit.
func TestPinsOutlastTheReadingOfARange(t *testing.T) {
	specs := []string{
		"app 1.0.0; base = '~0.0.0'; 'a.b' = '>=1.2.3-beta, <2'; old = { version = '1.2, <1.5', conflict = true }",
		"base 7.0.0; [provides]; 'a.b' = '2.0.0-alpha'", "old 1.3.0",
	}
	mods := []lock.Mod{{Dependencies: []string{"base"}, Providers: map[string]string{"a.b": "base"}}, {}, {}}
	for i, e := range entries(specs...) {
		m := &mods[i]
		m.ID, m.Version, m.Features, m.Content = e.Manifest.ID, e.Manifest.Version, []string{"default"}, must.Get(e.Read(limits)).Fingerprint()
	}
	old := must.Get(lock.New("pubgrub 1", mods))
	host := must.Get(runtime.NewHost[int](runtime.API{}, limits))
	defer host.Close()
	host.Use(dataOnly{})
	wantLoaded := func(n int, loaded runtime.Loaded) {
		t.Helper()
		if len(loaded.Packages) != n {
			t.Errorf("%d loaded, not %d: %v", len(loaded.Packages), n, loaded.Refused)
		}
	}
	found := packages.Found{Entries: entries(specs...)}
	wantLoaded(3, must.Get(packages.LoadLock(t.Context(), host, old, found)))
	wantLoaded(2, must.Get(packages.Load(t.Context(), host, found.Entries)))

	s := New(t.TempDir(), limits)
	must.Get(s.InstallLock(t.Context(), old, found.Entries))
	must.Get(s.Install(t.Context(), exactly("other 1.0.0")))
	wantLoaded(4, must.Get(packages.LoadDir(host, s.dir)))
	_, err := s.Install(t.Context(), exactly("base 8.0.0; [provides]; 'a.b' = '1.5.0'"))
	wantError(t, err, "needs `base` ~0.0.0 or 7.0.0")
}
