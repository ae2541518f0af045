package engine_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// TestDifferentialFindsFaults shows that the generator and the comparison are
// sharp enough to find what wazero is known to get wrong.
func TestDifferentialFindsFaults(t *testing.T) {
	// Each instruction has a harmless one of the same type.
	for op, harmless := range map[wasm.Op][]wasm.Op{
		wasm.OpSelect:                {wasm.OpDrop, wasm.OpDrop},
		wasm.OpF64Copysign:           {wasm.OpF64Sub},
		wasm.OpV128Bitselect:         {wasm.OpV128And, wasm.OpV128Xor},
		wasm.OpI64x2Mul:              {wasm.OpI64x2Add},
		wasm.OpF64x2ConvertLowI32x4U: {wasm.OpF64x2ConvertLowI32x4S},
	} {
		t.Run(op.String(), func(t *testing.T) {
			mended := differential{t: t, engine: engine.New(engine.Config{})}
			defer mended.engine.Close()
			exposed := mended
			exposed.options.NoWorkarounds = meter.AMD64Registers

			// About one seed in six does it. Which ones depends on the meter's code.
			for seed := range uint64(100) {
				p := wasmgen.Stress(seed, op)
				if exposed.compare(p) == nil {
					continue
				}
				if err := mended.compare(p); err != nil {
					t.Fatalf("seed %d, with the workaround: %v", seed, err)
				}
				if replaceOp(p, op, harmless); exposed.compare(p) == nil {
					return
				}
			}
			t.Error("no program shows the fault: either wazero is mended, or the generator has gone blunt")
		})
	}
}

// replaceOp changes every instruction with op's name.
func replaceOp(p *wasmgen.Program, op wasm.Op, with []wasm.Op) {
	for _, u := range p.Graph.Units {
		for i, f := range u.Module.Funcs {
			var c wasm.Code
			for d := wasm.NewDecoder(f.Code, 0); d.Next(); {
				if d.Instr.Op.String() == op.String() {
					c.Op(with...)
				} else {
					c.Instr(&d.Instr)
				}
			}
			u.Module.Funcs[i].Code = c.Bytes()
		}
	}
}
