package engine_test

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// admit returns the graph of a module, or why it cannot be loaded.
func admit(ctx context.Context, m *module, o meter.Options) (*wasm.Graph, error) {
	decoded, err := wasm.Decode(m.Encode())
	if err != nil {
		return nil, err
	}
	g, _ := alone(decoded)
	_, err = meter.Rewrite(ctx, g, nil, o)
	return g, err
}

func TestCostlyModulesAreRefused(t *testing.T) {
	// At these scales each would take wazero about ten seconds or a gigabyte, or more.
	for name, n := range map[string]int{
		"nested loops": 8000, "nested loops with locals": 1500, "loops in a row": 12_000, "ifs in a row": 20_000,
		"empty blocks": 40_000, "exits in a row": 30_000, "nested ifs": 20_000, "exits to nested blocks": 20_000,
		"locals across ifs": 4000, "locals across exits": 1500, "locals merged at many exits": 3000,
		"locals merged at nested blocks": 1500, "operands across ifs": 4000, "addresses across ifs": 25_000,
		"addresses across calls": 50_000, "one long br_table": 200_000, "globals across calls": 3000,
		"globals in many functions": 40_000, "many types": 40_000, "many element segments": 50_000, "NaNs in a loop": 6000,
		"addresses across elses": 4200, "addresses across exits": 5000, "ways back into a loop": 20_000, "locals across such jumps": 1500,
	} {
		for _, o := range []meter.Options{{}, {Yield: true}} {
			if _, err := admit(t.Context(), costly[name](n), o); !errors.As(err, new(*wasm.LimitError)) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestRealShapesAreAccepted(t *testing.T) {
	// Each is at least twice what has been seen in Rust, C and Go.
	for name, n := range map[string]int{
		"exits to nested blocks": 3500, "ifs in a row": 3500, "one long br_table": 10_000, "locals across ifs": 500,
		"temporaries in the cases of a switch": 160,
	} {
		if _, err := admit(t.Context(), costly[name](n), meter.Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	m := newModule().memory(1)
	m.Datas = slices.Repeat([]wasm.Data{{Offset: wasm.ConstI32(0), Init: []byte{1}}}, 200_000)
	mode{}.start(t, m, defaults)
}

func TestEveryInstanceCounts(t *testing.T) {
	g, err := admit(t.Context(), costly["ifs in a row"](3000), meter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	g.Units = slices.Repeat(g.Units, 30)
	if _, err := meter.Rewrite(t.Context(), g, nil, meter.Options{}); !errors.As(err, new(*wasm.LimitError)) {
		t.Errorf("got %v", err)
	}
}

func TestCustomSectionsAreLeftOut(t *testing.T) {
	// wazero would make room for this many names, which is a fatal error.
	m := newModule().fn(sig(nil), code())
	m.Customs = []wasm.Custom{{Name: "name", Data: []byte{1, 5, 0xff, 0xff, 0xff, 0xff, 0x0f}}}
	mode{}.start(t, m, defaults).run(0)
}

func TestCompileIsCancelled(t *testing.T) {
	e := engine.New(engine.Config{})
	defer e.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g, _ := alone(recursion().decode(t))
	if _, err := e.Compile(ctx, g, nil, engine.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkCostly compiles about the largest of each costly module that is accepted, up
// to 1 MiB. Its figures set the prices in the meter's estimate.
func BenchmarkCostly(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(costly)) {
		b.Run(name, func(b *testing.B) {
			var largest *wasm.Graph
			var size int
			for n := 50; ; n += n / 4 {
				m := costly[name](n)
				g, err := admit(b.Context(), m, meter.Options{})
				if err != nil || len(m.Encode()) > 1<<20 {
					break
				}
				largest, size = g, len(m.Encode())
			}
			runtime.GC()
			b.ReportAllocs()
			for b.Loop() {
				e := engine.New(engine.Config{})
				p, err := e.Compile(b.Context(), largest, nil, engine.Options{Yield: true})
				if err != nil {
					b.Fatal(err)
				}
				p.Close()
				e.Close()
			}
			b.ReportMetric(float64(size), "bytes")
		})
	}
}
