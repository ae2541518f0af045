package fresh_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func BenchmarkCall(b *testing.B) {
	for name, q := range map[string]quirks{"reset": {}, "restart": {tables: true}} {
		b.Run(name, func(b *testing.B) {
			v, g := newVault(b, q), &game{}
			b.ReportAllocs()
			for b.Loop() {
				must.Get(v.pry(b.Context(), g, 0))
			}
		})
	}
}
