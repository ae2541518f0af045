package snapshot_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func BenchmarkSnapshot(b *testing.B) {
	for _, shape := range []struct {
		name       string
		size, used uint64
	}{
		{"1MiB-64KiB-used", 1 << 20, 64 << 10},
		{"1MiB-full", 1 << 20, 1 << 20},
		{"32MiB-1MiB-used", 32 << 20, 1 << 20},
		{"32MiB-full", 32 << 20, 32 << 20},
	} {
		limits := frozenmod.Limits()
		limits.Fuel = runtime.PerCall(50_000_000)
		g := frozenmod.New(b, limits)
		m := g.Run(g.Package("abacus"))
		m.Do("grow", shape.size>>16-1)
		m.Do("fill", shape.used)
		s := take(b, m.Mod)
		from, to := make([]byte, shape.size), make([]byte, shape.size)
		for i := range from {
			from[i], to[i] = 1, 1
		}
		run := func(name string, f func() error) {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := f(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("copy", func() error { copy(to, from); return nil })
		run("take", func() error { return s.Take(m.Mod) })
		run("restore", func() error { return s.Restore(m.Mod) })
		run("hash", func() error { _, err := snapshot.Hash(m.Mod); return err })
	}
}
