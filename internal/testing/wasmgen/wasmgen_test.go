package wasmgen_test

import (
	"bytes"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// walk validates a program and calls visit at each reachable instruction.
func walk(t *testing.T, p *wasmgen.Program, visit func(*wasm.Validator)) {
	t.Helper()
	for _, u := range p.Graph.Units {
		m, err := wasm.Decode(u.Module.Encode())
		if err != nil {
			t.Fatal(err)
		}
		v := wasm.NewValidator(m)
		for i := range m.Funcs {
			for v.Begin(i); v.Next(); {
				if v.Reachable() {
					visit(v)
				}
			}
		}
	}
}

func TestCoversEveryInstruction(t *testing.T) {
	for name, generate := range map[string]func(uint64) *wasmgen.Program{"Generate": wasmgen.Generate, "Standalone": wasmgen.Standalone} {
		var seen [wasm.NumOps]bool
		for seed := range uint64(4 * wasmgen.Cycle) {
			walk(t, generate(seed), func(v *wasm.Validator) { seen[v.Instr.Op] = true })
		}
		for op := range wasm.Ops() {
			if !seen[op] {
				t.Errorf("%s never uses %v", name, op)
			}
		}
	}
}

func TestSeedDecidesAll(t *testing.T) {
	encode := func(seed uint64) []byte { return wasmgen.Generate(seed).Graph.Units[0].Module.Encode() }
	for seed := range uint64(20) {
		if b := encode(seed); !bytes.Equal(b, encode(seed)) || bytes.Equal(b, encode(seed+1)) {
			t.Errorf("seed %d does not stand for one program", seed)
		}
	}
}

func TestShrink(t *testing.T) {
	count := func(p *wasmgen.Program) (all, tables int) {
		walk(t, p, func(v *wasm.Validator) {
			all++
			if v.Instr.Op == wasm.OpBrTable {
				tables++
			}
		})
		return all, tables
	}
	shrunk := 0
	for seed := range uint64(8) {
		p := wasmgen.Generate(seed)
		before, tables := count(p)
		if tables == 0 {
			continue
		}
		shrunk++
		after, tables := count(p.Shrink(func(p *wasmgen.Program) bool { _, n := count(p); return n > 0 }))
		if tables == 0 || after > before/4 {
			t.Errorf("seed %d: from %d instructions to %d, with %d br_tables", seed, before, after, tables)
		}
	}
	if shrunk == 0 {
		t.Error("no program has a br_table")
	}
}
