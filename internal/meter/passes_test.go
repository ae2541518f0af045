package meter

import (
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// TestGeneratorReachesEveryPass shows that the programs of the engine's differential
// test give each pass work to do.
func TestGeneratorReachesEveryPass(t *testing.T) {
	marks := map[string]func(*instr) bool{
		"edge blocks":       func(in *instr) bool { return in.edgeBlocks > 1 },
		"those and a table": func(in *instr) bool { return in.edgeBlocks > 0 && in.inTable },
		"a split edge":      func(in *instr) bool { return in.splitEdge },
		"a slow path":       func(in *instr) bool { return in.hasSlowPath() },
		"one with results":  func(in *instr) bool { return in.hasSlowPath() && in.Block != wasm.Void },
		"a loop without":    func(in *instr) bool { return in.Op == wasm.OpLoop && !in.hasSlowPath() },
		"a threaded jump":   func(in *instr) bool { return in.threaded > 1 },
		"a negation":        func(in *instr) bool { return in.negated },
		"a widened test":    func(in *instr) bool { return in.folded && in.Op == wasm.OpI64Eqz },
		"a call via a stub": func(in *instr) bool { return in.stubbed },
		"a call via a shim": func(in *instr) bool { return in.inlineShim },
	}
	found := map[string]int{}
	for seed := range uint64(4 * wasmgen.Cycle) {
		p, err := newProgram(wasmgen.Generate(seed).Graph, Options{})
		if err != nil {
			t.Fatal(err)
		}
		p.formGroups()
		if err := p.findShims(); err != nil {
			t.Fatal(err)
		}
		for _, u := range p.units {
			var b body
			v := wasm.NewValidator(u.module)
			for i := range u.module.Funcs {
				if err := b.read(u, v, i); err != nil {
					t.Fatal(err)
				}
				b.mark()
				b.polish()
				for name, has := range marks {
					if slices.ContainsFunc(b.code, func(in instr) bool { return has(&in) }) {
						found[name]++
					}
				}
			}
		}
	}
	for name := range marks {
		if t.Log(name, found[name]); found[name] == 0 {
			t.Errorf("no function has %s", name)
		}
	}
}
