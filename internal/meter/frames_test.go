package meter

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// These tests hold weights to the frames that wazero makes for this CPU.

// A weighing is what is known of one function's frame.
type weighing struct {
	name           string
	weight, native uint64
}

func (w weighing) String() string {
	return fmt.Sprintf("%s weighs %d bytes, and has a frame of %d", w.name, w.weight, w.native)
}

// eachBody analyses every function of a graph.
func eachBody(t *testing.T, g *wasm.Graph, visit func(*body)) {
	t.Helper()
	p := must.Get(newProgram(g, Options{}))
	p.formGroups()
	must.Do(p.findShims())
	r := rewriter{validators: map[*wasm.Module]*wasm.Validator{}}
	for _, u := range p.units {
		for i := range u.module.Funcs {
			if _, err := r.analyse(u, i, nil); err != nil {
				t.Fatal(err)
			}
			visit(&r.body)
		}
	}
}

// weighAll returns each function with its largest frame under any options, and fails the
// test if that is above its weight.
func weighAll(t *testing.T, g *wasm.Graph) (all []weighing) {
	t.Helper()
	positions, names := map[Place]int{}, map[*wasm.Module]map[uint32]string{}
	eachBody(t, g, func(b *body) {
		if m := b.unit.module; names[m] == nil {
			names[m] = m.FuncNames()
		}
		positions[Place{b.unit.index, b.index, b.fn.Offset}] = len(all)
		all = append(all, weighing{name: cmp.Or(names[b.unit.module][b.index], fmt.Sprint("function ", b.index)), weight: b.weight})
	})
	for _, yield := range []bool{false, true} {
		plan, err := Rewrite(t.Context(), g, nil, Options{Yield: yield, Workarounds: BugsOf(runtime.GOARCH)})
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range plan.Groups {
			for i, native := range nativeFrames(t, group.Binary) {
				if at, ok := positions[group.Places.Funcs[i].Start]; ok {
					all[at].native = max(all[at].native, native)
				}
			}
		}
	}
	for _, w := range all {
		if w.native == 0 || w.native > w.weight {
			t.Error(w)
		}
	}
	return all
}

// tightest returns the function whose frame takes most of its weight, beyond the base.
func tightest(all []weighing) weighing {
	share := func(w weighing) float64 { return (float64(w.native) - baseWeight) / float64(w.weight-baseWeight) }
	return slices.MaxFunc(all, func(a, b weighing) int { return cmp.Compare(share(a), share(b)) })
}

// weighSeeds weighs a few generated graphs, and many if there is time.
func weighSeeds(t *testing.T, few, many uint64, generate func(seed uint64) *wasm.Graph) {
	run := func(t *testing.T, from, to uint64) {
		var all []weighing
		for seed := from; seed < to; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { all = append(all, weighAll(t, generate(seed))...) })
		}
		if len(all) > 0 {
			t.Log("tightest:", tightest(all))
		}
	}
	t.Run("few", func(t *testing.T) { run(t, 0, few) })
	t.Run("many", func(t *testing.T) {
		testenv.Slow(t)
		run(t, few, many)
	})
}

func TestWeightsBoundGeneratedFrames(t *testing.T) {
	weighSeeds(t, wasmgen.Cycle, 25*wasmgen.Cycle, func(seed uint64) *wasm.Graph { return wasmgen.Generate(seed).Graph })
}

// hosted returns the graph of one module whose imports are all the host's functions.
func hosted(m *wasm.Module) *wasm.Graph {
	g := &wasm.Graph{Units: []wasm.Unit{{Module: m}}}
	for i, imp := range m.Imports {
		g.Hosts = append(g.Hosts, m.Types[imp.Func])
		g.Units[0].Imports = append(g.Units[0].Imports, wasm.Extern{Unit: wasm.Host, Index: uint32(i)})
	}
	return g
}

// checkProgram holds a compiler's output to its weights, and to the room that real code
// must have beneath the limits.
func checkProgram(t *testing.T, path string) {
	binary := must.Get(os.ReadFile(path))
	var g *wasm.Graph
	if wasm.IsComponent(binary) {
		g = &must.Get(component.Decode(binary)).Graph
	} else {
		g = hosted(must.Get(wasm.Decode(binary)))
	}
	rate := debt(1)
	eachBody(t, g, func(b *body) {
		for !withinOverhead(b, rate, b.coldClearing()) {
			rate++
		}
	})
	if t.Logf("at most %d moves for a unit of fuel", rate); rate > maxMovesPerFuel/3 {
		t.Error("that is too near the limit")
	}
	all := weighAll(t, g)
	slices.SortFunc(all, func(a, b weighing) int { return cmp.Compare(b.weight, a.weight) })
	if frames := MaxWeight / all[0].weight; frames < 300 {
		t.Errorf("%v, so it recurses only %d deep", all[0], frames)
	}
	t.Logf("of %d functions\nheaviest: %v\n99th percentile: %v\ntightest: %v", len(all), all[:3], all[len(all)/100], tightest(all))
}

func TestWeightsBoundRealFrames(t *testing.T) {
	t.Run("Rust", func(t *testing.T) { checkProgram(t, "../../examples/combat/combat.wasm") })
	t.Run("Rust kernels", func(t *testing.T) {
		testenv.Slow(t)
		checkProgram(t, "../../bench/guests/kernels.wasm")
	})
	t.Run("Go", func(t *testing.T) {
		testenv.Slow(t)
		path := filepath.Join(t.TempDir(), "gofmt.wasm")
		build := exec.Command("go", "build", "-o", path, "cmd/gofmt")
		build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		checkProgram(t, path)
	})
	for _, name := range []string{"lua", "quickjs"} {
		t.Run(name, func(t *testing.T) {
			testenv.Slow(t)
			checkProgram(t, testenv.Interpreter(t, name))
		})
	}
}
