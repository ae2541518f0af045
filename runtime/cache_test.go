package runtime_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

func TestCache(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	only := []runtime.Option{runtime.WithCache(dir), runtime.WithCacheOnly()}
	load := func(change func(*runtime.Limits), options ...runtime.Option) (*runtime.Package, error) {
		l := newLab(t, change, options...)
		pkg, err := l.Load(manifest("a"), l.component)
		if err != nil {
			return nil, err
		}
		// All that the meter knows of a mod has to come back from the disk.
		outcome := func(m *subject) string {
			m.do("grow-table", 1)
			return m.do("text-at", 16, 2).Text() + m.fail(runtime.CauseTrap, "crash").Backtrace.String()
		}
		wantEqual(t, "the outcome", outcome(must.Get(l.startPackage(pkg))), outcome(newLab(t, change).start("a")))
		return pkg, pkg.CacheError()
	}

	_, err := load(nil, only...)
	wantRefusal(t, err, runtime.RefusedPolicy, "not in the compile cache")
	must.Get(load(nil, runtime.WithCache(dir)))
	must.Get(load(nil, only...))
	must.Get(load(func(l *runtime.Limits) { l.Depth = 50 }, only...))
	_, err = load(withFuel(runtime.PerCall(1<<40)), only...)
	wantRefusal(t, err, runtime.RefusedPolicy)

	entry := must.Get(filepath.Glob(filepath.Join(dir, "*")))[0]
	damaged := must.Get(os.ReadFile(entry))
	damaged[len(damaged)-100] ^= 0xff
	if err := os.WriteFile(entry, damaged, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = load(nil, only...)
	wantRefusal(t, err, runtime.RefusedPolicy)
	must.Get(load(nil, runtime.WithCache(dir)))
	must.Get(load(nil, only...))

	must.Get(load(nil, runtime.WithCache(dir), runtime.WithInterpreter()))
	must.Get(load(nil, append(only, runtime.WithInterpreter())...))

	for _, unusable := range [][]runtime.Option{{runtime.WithCache(entry)}, {runtime.WithCache(t.TempDir()), runtime.WithCacheBytes(100)}} {
		if pkg, err := load(nil, unusable...); pkg == nil || err == nil {
			t.Errorf("got %v and %v, want a package that says why it is not cached", pkg, err)
		}
	}
}

func TestEqualModsShareCode(t *testing.T) {
	dir := t.TempDir()
	for _, options := range [][]runtime.Option{nil, {runtime.WithCache(dir)}} {
		l := newLab(t, nil, options...)
		first := l.load("a")
		running := must.Get(l.startPackage(first))
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		// To decode, meter or compile it again would take thousands.
		if n := testing.AllocsPerRun(3, func() { l.load("b").Close() }); n > 800 {
			t.Errorf("a further load makes %v allocations", n)
		}
		second := l.load("b")
		first.Close()
		running.do("bump", 5)
		if err := running.Close(); err != nil {
			t.Fatal(err)
		}
		m := must.Get(l.startPackage(second))
		wantEqual(t, "the count", m.do("bump", 1).Uint(), 1)
		wantEqual(t, "the mod that stopped", m.fail(runtime.CauseTrap, "crash").ID, "b")
	}
}

// BenchmarkLoadAgain loads a component that another open package has.
func BenchmarkLoadAgain(b *testing.B) {
	l := newLab(b, nil)
	defer l.load("a").Close()
	b.ReportAllocs()
	for b.Loop() {
		l.load("b").Close()
	}
}
