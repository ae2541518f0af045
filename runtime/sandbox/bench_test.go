package sandbox_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// BenchmarkImport times imports of one type, beside one with no annotation. The
// two take turns, so that a busy machine slows both alike.
func BenchmarkImport(b *testing.B) {
	for _, c := range [][2]string{{"open", "ping"}, {"tier", "reboot"}, {"capability", "mint"}, {"range", "pick"}, {"side", "kick"}, {"phase", "define"}} {
		b.Run(c[0], func(b *testing.B) {
			const batch, table = 2000, "tier = 'system'\npermissions = ['economy.grant']"
			ctx := checks.WithPhase(checks.WithSide(b.Context(), checks.Server), "setup")
			s := newServer(b, sandbox.Config{HighestTier: sandbox.System, Approve: approveAll})
			mods := [2]*mod{s.start(table, c[1]), s.start(table, "ping")}
			var times [2][]time.Duration
			b.ReportAllocs()
			for done := 0; done < b.N; done += batch {
				for i, m := range mods {
					start := time.Now()
					check(b, m.CallRepeat(ctx, batch))
					times[i] = append(times[i], time.Since(start))
				}
			}
			median := func(times []time.Duration) float64 {
				slices.Sort(times)
				return float64(times[len(times)/2]) / batch
			}
			b.ReportMetric(median(times[0]), "ns/op")
			b.ReportMetric(median(times[0])/median(times[1]), "x-open")
		})
	}
}
