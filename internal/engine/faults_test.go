package engine_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
)

var accesses = map[wasm.ValType]struct{ load, store wasm.Op }{
	i32: {wasm.OpI32Load, wasm.OpI32Store}, i64: {wasm.OpI64Load, wasm.OpI64Store},
	f32: {wasm.OpF32Load, wasm.OpF32Store}, f64: {wasm.OpF64Load, wasm.OpF64Store},
	v128: {wasm.OpV128Load, wasm.OpV128Store},
}

// crowded returns a module whose first function runs the instruction where registers
// are contested. In each round it loads many values, and applies the instruction in one
// arm of an if, often after a call that has pushed them out of the registers where the
// other arm leaves them. Then it stores them all.
func (s subject) crowded(seed uint64) *module {
	const rounds, most = 12, 36
	r := rand.New(rand.NewPCG(seed, uint64(s.in.Op)))
	kinds := slices.Compact(slices.Sorted(slices.Values(append(types{s.result}, s.operands...))))
	var declared []wasm.Locals
	for _, t := range kinds {
		declared = append(declared, locals(most, t))
	}
	local := func(t wasm.ValType, i int) uint32 { return uint32(1 + slices.Index(kinds, t)*most + i) }

	c, at := code(), uint32(0)
	for range rounds {
		live := 2 + r.IntN([]int{6, most - 1}[r.IntN(2)])
		everyValue := func(do func(t wasm.ValType, local, address uint32)) {
			for i := range live * len(kinds) {
				t := kinds[i%len(kinds)]
				do(t, local(t, i/len(kinds)), at+16*uint32(i))
			}
		}
		everyValue(func(t wasm.ValType, local, address uint32) {
			c.I32Const(0).Mem(accesses[t].load, address).LocalSet(local)
		})
		c.LocalGet(0).If(wasm.Void).Else()
		for range 1 + r.IntN(4) {
			if r.IntN(2) == 0 {
				c.Call(1)
			}
			for i, t := range s.operands {
				if c.LocalGet(local(t, r.IntN(live))); t == i32 && i == 2 { // a condition
					c.I32Const(1).Op(wasm.OpI32And)
				}
			}
			s.in.Lane = uint8(r.IntN(max(1, int(s.in.Op.Info().Lanes))))
			c.Instr(&s.in).LocalSet(local(s.result, r.IntN(live)))
		}
		c.End()
		everyValue(func(t wasm.ValType, local, address uint32) {
			c.I32Const(0).LocalGet(local).Mem(accesses[t].store, address)
		})
		at += 16 * uint32(live*len(kinds))
	}
	m := newModule().memory(1).fn(sig(types{i32}), c, declared...).fn(sig(nil), code())
	noise := make([]byte, at)
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	m.Datas = []wasm.Data{{Offset: wasm.ConstI32(0), Init: noise}}
	return m
}

// miscompiles reports whether the compiler and the interpreter leave different memories.
func miscompiles(t *testing.T, m *module, unmended meter.Faults) bool {
	var memories [2][]byte
	for i, mode := range []mode{{Options: engine.Options{Unmended: unmended}}, {Config: engine.Config{Interpreter: true}}} {
		r := mode.start(t, m, defaults)
		_, _ = r.try(0, 0) // some instructions trap
		memories[i] = bytes.Clone(r.Memories()[0].Bytes())
		r.Close()
	}
	return !bytes.Equal(memories[0], memories[1])
}

func needCompiler(t *testing.T) {
	t.Helper()
	e := engine.New(engine.Config{})
	defer e.Close()
	if e.Interprets() {
		t.Skip("wazero has no compiler here")
	}
}

// A subject is an instruction, with the types of its operands and its result.
type subject struct {
	in       wasm.Instr
	operands types
	result   wasm.ValType
}

// subjects returns every instruction that computes a value from values, by name.
func subjects() map[string]subject {
	all := map[string]subject{}
	for op := range wasm.Ops() {
		if info := op.Info(); len(info.In) > 0 && len(info.Out) == 1 && info.Width == 0 && op != wasm.OpMemoryGrow {
			all[info.Name] = subject{wasm.Instr{Op: op}, info.In, info.Out[0]}
		}
	}
	shuffle := all["i8x16.shuffle"]
	shuffle.in.Vec = [16]byte{3, 17, 5, 30, 1, 0, 22, 9, 31, 4, 16, 12, 8, 27, 15, 2}
	all["i8x16.shuffle"] = shuffle
	for _, t := range (types{i32, i64, f32, f64, v128}) {
		all[t.String()+".select"] = subject{wasm.Instr{Op: wasm.OpSelect}, types{t, t, i32}, t}
	}
	return all
}

// TestNoRegisterFaults looks for instructions that need a workaround and have none.
func TestNoRegisterFaults(t *testing.T) {
	testenv.Slow(t)
	needCompiler(t)
	for name, s := range subjects() {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				if miscompiles(t, s.crowded(seed), 0) {
					t.Fatalf("seed %d is compiled wrongly", seed)
				}
			}
		})
	}
}

var _ = runtime.GOARCH
