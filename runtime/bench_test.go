package runtime_test

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// BenchmarkCallBump times a scalar call beside the same core function on bare
// wazero. The two take turns, so that a busy machine slows both alike.
func BenchmarkCallBump(b *testing.B) {
	ctx := context.Background()
	host := playHost(b, logging())
	m := must.Get(play.Start(ctx, host, must.Get(host.Load(manifest("counter"), play.Counter)), newDice))
	bare, stack := bareModule(b, play.Counter).ExportedFunction("bump"), make([]uint64, 1)

	const batch = 1000
	var ours, theirs []time.Duration
	b.ReportAllocs()
	for done := 0; done < b.N; done += batch {
		start := time.Now()
		for range batch {
			if _, err := m.CallBump(ctx, 1); err != nil {
				b.Fatal(err)
			}
		}
		between := time.Now()
		for range batch {
			stack[0] = 1
			if err := bare.CallWithStack(ctx, stack); err != nil {
				b.Fatal(err)
			}
		}
		ours, theirs = append(ours, between.Sub(start)), append(theirs, time.Since(between))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / batch
	}
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(theirs), "bare-ns/op")
	b.ReportMetric(median(ours)/median(theirs), "x-bare")
}

// bareModule starts a component's main module on default wazero, with imports that do nothing.
func bareModule(b *testing.B, binary []byte) api.Module {
	ctx := context.Background()
	units := must.Get(component.Decode(binary)).Graph.Units
	main := units[slices.IndexFunc(units, func(u wasm.Unit) bool { return len(u.Module.Memories) > 0 })].Module
	r := wazero.NewRuntime(ctx)
	b.Cleanup(func() { r.Close(ctx) })
	raw := func(types []wasm.ValType) []api.ValueType {
		var out bytes.Buffer
		for _, t := range types {
			out.WriteByte(byte(t))
		}
		return out.Bytes()
	}
	for _, i := range main.Imports {
		t := main.Types[i.Func]
		must.Get(r.NewHostModuleBuilder(i.Module).NewFunctionBuilder().
			WithGoFunction(api.GoFunc(func(context.Context, []uint64) {}), raw(t.Params), raw(t.Results)).
			Export(i.Name).Instantiate(ctx))

	}
	return must.Get(r.Instantiate(ctx, main.Encode()))
}
