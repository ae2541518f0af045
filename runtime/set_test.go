package runtime_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/runtime"
)

func ids(mods iter.Seq[*subject]) (list []string) {
	for m := range mods {
		list = append(list, m.ID())
	}
	return list
}

func (l *lab) startAll(names ...string) *runtime.Set[*subject] {
	l.tb.Helper()
	var pkgs []*runtime.Package
	for _, id := range names {
		pkgs = append(pkgs, l.load(id))
	}
	set, failed := runtime.StartAll(pkgs, l.startPackage)
	if failed != nil {
		l.tb.Fatal(failed)
	}
	return set
}

func TestSet(t *testing.T) {
	set := newLab(t, withFuel(runtime.PerTick(10))).startAll("c", "a", "b")
	before := set.Fingerprint()
	a, _ := set.Get("a")
	a.fail(runtime.CauseTrap, "crash")
	for range 2 {
		set.Tick()
		for m := range set.Running() {
			m.do("bump", 1)
		}
	}
	wantEqual(t, "running", ids(set.Running()), []string{"c", "b"})
	wantEqual(t, "all", ids(set.All()), []string{"c", "a", "b"})
	wantEqual(t, "the fingerprint after a stop", set.Fingerprint(), before)
	if _, ok := set.Get("d"); ok || set.Len() != 3 || set.IsEmpty() {
		t.Error("the set has the wrong members")
	}
	if err := set.Close(); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "running after Close", ids(set.Running()), nil)
}

func TestStartAllGoesOn(t *testing.T) {
	host := newHost[int](t, runtime.API{}, runtime.DefaultLimits())
	var pkgs []*runtime.Package
	for _, name := range []string{"start-loop", "empty", "empty", "start-count"} {
		pkgs = append(pkgs, must.Get(host.Load(manifest(name), fixture(t, name))))
	}
	set, failed := runtime.StartAll(pkgs, func(p *runtime.Package) (*runtime.Hosted[int], error) {
		return host.Start(t.Context(), p, nil)
	})
	if set.Len() != 2 || len(failed) != 2 {
		t.Fatalf("%d started, and %v", set.Len(), failed)
	}
	wantStop(t, failed[0], runtime.CauseFuel)
	wantWords(t, failed[1], "`empty` is in the set already")
}

func sized(b []byte) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(b)))) + string(b)
}

func TestPackageFingerprint(t *testing.T) {
	host := playHost(t, logging())
	bare := "pfx-mod 1\x00" + sized(manifest("counter")) + sized(play.Counter)
	got := must.Get(host.Load(manifest("counter"), play.Counter)).Fingerprint()
	wantEqual(t, "from bytes", got, sha256.Sum256([]byte(bare)))

	files := counterFiles()
	files["data/best"], files["README"], files["assets/.DS_Store"] = file("1"), file("2"), file("3")
	wantEqual(t, "from files", must.Get(host.LoadFS(files)).Fingerprint(), got)

	// A walk would reach a/b before a.txt.
	files["assets/a/b"], files["assets/a.txt"], files["assets/a/Thumbs.db"] = file("B"), file("A"), file("4")
	withAssets := bare + sized([]byte("assets/a.txt")) + sized([]byte("A")) + sized([]byte("assets/a/b")) + sized([]byte("B"))
	pkg := must.Get(host.LoadFS(files))
	wantEqual(t, "with assets", pkg.Fingerprint(), sha256.Sum256([]byte(withAssets)))

	files["assets/a.txt"].Data[0] = 'Z'
	if err := fstest.TestFS(pkg.Assets(), "a.txt", "a/b"); err != nil {
		t.Error(err)
	}
}

func TestFingerprintIsHex(t *testing.T) {
	f := runtime.Fingerprint(sha256.Sum256(nil))
	const hex = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	wantEqual(t, "printed", fmt.Sprintf("%v %s %x %.4s", f, f, f, f), hex+" "+hex+" "+hex+" e3b0")
	encoded := must.Get(json.Marshal(f))
	wantEqual(t, "JSON", string(encoded), `"`+hex+`"`)
	wantEqual(t, "read back", decode[runtime.Fingerprint](t, encoded), f)
	wantWords(t, f.UnmarshalText([]byte("e3b0")), "64 hex digits")
}

func TestSetFingerprint(t *testing.T) {
	l := newLab(t, nil)
	a, b := l.load("a").Fingerprint(), l.load("b").Fingerprint()
	want := sha256.Sum256([]byte("pfx-mod set 1\x00" + sized([]byte("a")) + string(a[:]) + sized([]byte("b")) + string(b[:])))
	wantEqual(t, "in order", l.startAll("a", "b").Fingerprint(), want)
	wantEqual(t, "out of order", l.startAll("b", "a").Fingerprint(), want)
	wantEqual(t, "empty", l.startAll().Fingerprint(), sha256.Sum256([]byte("pfx-mod set 1\x00")))
}

func TestSyncKey(t *testing.T) {
	seen := map[runtime.Fingerprint]string{}
	add := func(what string, change func(*runtime.Limits), names ...string) {
		key := newLab(t, change).startAll(names...).SyncKey()
		if other, ok := seen[key]; ok {
			t.Errorf("%s has the same key as %s", what, other)
		}
		seen[key] = what
	}
	add("the base", nil, "a", "b")
	wantEqual(t, "another host's key", seen[newLab(t, nil).startAll("a", "b").SyncKey()], "the base")
	add("another order", nil, "b", "a")
	add("another set", nil, "a")
	for _, fuel := range []runtime.Fuel{runtime.PerCall(9), runtime.PerTick(9), runtime.Banked(8, 9)} {
		add(fuel.String(), withFuel(fuel), "a", "b")
	}
	// Every number in Limits, so that a new one cannot be forgotten.
	var each func(typ reflect.Type, path ...int)
	each = func(typ reflect.Type, path ...int) {
		for field := range typ.Fields() {
			index := slices.Concat(path, field.Index)
			switch {
			case !field.IsExported():
			case field.Name == "CompileFactor": // it decides which mods load, and nothing that they do
			case field.Type.Kind() == reflect.Struct:
				each(field.Type, index...)
			default:
				add(field.Name, func(l *runtime.Limits) {
					v := reflect.ValueOf(l).Elem().FieldByIndex(index)
					v.SetInt(cmp.Or(v.Int(), int64(time.Hour)) - 1)
				}, "a", "b")
			}
		}
	}
	each(reflect.TypeFor[runtime.Limits]())
}

func TestPlayedCoversEveryBuildThatHasRun(t *testing.T) {
	l := newLab(t, nil)
	unmodded, set := l.startAll(), l.startAll("a")
	first := set.Fingerprint()
	wantEqual(t, "played, with no change", [2]runtime.Fingerprint{unmodded.Played(), set.Played()}, [2]runtime.Fingerprint{unmodded.Fingerprint(), first})

	a, _ := set.Get("a")
	original := a.Package()
	must.Do(a.Swap(t.Context(), must.Get(l.Load(append(manifest("a"), "# cheats"...), l.component))))
	must.Do(a.Swap(t.Context(), original))
	played := set.Played()
	if set.Fingerprint() != first || played == first {
		t.Error("a build that was swapped in and out again left no mark, or is still in the fingerprint")
	}

	must.Do(set.Remove("a"))
	if set.IsEmpty() || set.Played() != played || set.Fingerprint() != unmodded.Fingerprint() || set.SyncKey() != unmodded.SyncKey() {
		t.Error("after its only mod was removed, the set forgot it, or still describes it")
	}
}

func TestAModThatFailsAsItStartsHasBeenPlayed(t *testing.T) {
	host := newHost[int](t, runtime.API{}, runtime.DefaultLimits())
	pkg := must.Get(host.Load(manifest("start-grow"), fixture(t, "start-grow")))
	set, _ := runtime.StartAll([]*runtime.Package{pkg}, func(pkg *runtime.Package) (*runtime.Hosted[int], error) { return host.Start(t.Context(), pkg, nil) })
	if set.Len() != 0 || set.IsEmpty() || set.Played() == set.Fingerprint() {
		t.Error("its start functions ran, and left no mark")
	}
}
