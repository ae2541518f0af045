package engine_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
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
func miscompiles(t *testing.T, m *module, exposed meter.Bugs) bool {
	var memories [2][]byte
	for i, mode := range []mode{{Options: engine.Options{NoWorkarounds: exposed}}, {Config: engine.Config{Interpreter: true}}} {
		r := mode.start(t, m, defaults)
		_, _ = r.try(0, 0) // some instructions trap
		memories[i] = bytes.Clone(r.Memories()[0].All())
		r.Close()
	}
	return !bytes.Equal(memories[0], memories[1])
}

func needCompiler(t *testing.T) {
	t.Helper()
	e := engine.New(engine.Config{})
	defer e.Close()
	if e.Interprets() || runtime.GOOS == "js" {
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

// TestRegisterFaults shows that each workaround is needed, and that it works. The search
// starts at a seed that is known to do it, until the meter's output shifts.
func TestRegisterFaults(t *testing.T) {
	needCompiler(t)
	const faults = meter.AMD64Registers | meter.ARM64Registers
	all := subjects()
	for name, first := range map[string]map[string]uint64{
		"amd64": {
			"f32.select": 2, "f64.select": 2, "v128.select": 2, "v128.bitselect": 0, "f32.copysign": 1, "f64.copysign": 3,
			"i64x2.mul": 22, "i8x16.popcnt": 1, "f32x4.min": 68, "f64x2.min": 16, "f64x2.replace_lane": 1, "f64x2.convert_low_i32x4_u": 1,
		},
		"arm64": {
			"i64.rem_u": 85, "f32x4.replace_lane": 1, "f64x2.replace_lane": 1,
			"i8x16.narrow_i16x8_s": 0, "i8x16.narrow_i16x8_u": 0, "i16x8.narrow_i32x4_s": 0, "i16x8.narrow_i32x4_u": 0,
		},
	}[runtime.GOARCH] {
		t.Run(name, func(t *testing.T) {
			seed := first
			for seed < first+500 && !miscompiles(t, all[name].crowded(seed), faults) {
				seed++
			}
			showFault(t, all[name].crowded(seed), faults)
		})
	}
}

func showFault(t *testing.T, m *module, fault meter.Bugs) {
	t.Helper()
	if !miscompiles(t, m, fault) {
		t.Error("it is right without the workaround")
	}
	if miscompiles(t, m, 0) {
		t.Error("it is wrong with the workaround")
	}
}

func TestMaskCompareFault(t *testing.T) {
	needCompiler(t)
	// Local 1 is never set, so wazero knows that it is zero, and local 2 holds a mask.
	mask := func(c *wasm.Code) *wasm.Code {
		return c.LocalGet(0).I32Const(6).Op(wasm.OpI32Add).I32Const(3).Op(wasm.OpI32And)
	}
	for name, operands := range map[string]*wasm.Code{
		"a constant": mask(consts(0)),
		"locals":     mask(code()).LocalSet(2).LocalGet(1).LocalGet(2),
		"a shift":    mask(consts(0)).I32Const(32).Op(wasm.OpI32Shl),
	} {
		t.Run(name, func(t *testing.T) {
			body := operands.Op(wasm.OpI32LtS).If(void).I32Const(0).I32Const(1).Mem(wasm.OpI32Store, 0).End()
			showFault(t, one(body, 2), meter.MaskCompare)
		})
	}
	t.Run("zero on the right", func(t *testing.T) {
		c := code()
		for op := wasm.OpI32LtS; op <= wasm.OpI32GeU; op++ {
			mask(c).I32Const(0).Op(op).If(void).I32Const(int32(op)).I32Const(1).Mem(wasm.OpI32Store8, 0).End()
		}
		if miscompiles(t, one(c, 0), 0) {
			t.Error("it is wrong with the workaround")
		}
	})
}

// TestTailJumpFault makes indirect tail calls where registers are short. On arm64 without
// the workaround, which -tailjump turns off, it fails or the process dies.
func TestTailJumpFault(t *testing.T) {
	var exposed meter.Bugs
	if *showTailJump {
		exposed = meter.TailJump
	}
	for ints := 1; ints <= 6; ints++ {
		for live := 10; live <= 16; live += 3 {
			callee := sig(slices.Repeat(types{i32}, ints), i32)
			m := newModule().global(i32).table(1)
			// The fuel comes back from a call in an argument's register, and stays out of the way.
			c := setLocals(code().Call(2), live)
			c.Loop(void).LocalGet(0).If(void)
			repeat(c, ints, func(c *wasm.Code, i uint32) { c.LocalGet(0).I32Const(int32(i)).Op(wasm.OpI32Add) })
			c.I32Const(0).Instr(&wasm.Instr{Op: wasm.OpReturnCallIndirect, Index: m.AddType(callee)}).End()
			useLocals(c, live).LocalGet(0).BrIf(0).End().Op(wasm.OpUnreachable)
			m.fn(unary, c, locals(live, i32)).fn(callee, code().LocalGet(uint32(ints-1))).fn(sig(nil), code())
			if got := (mode{Options: engine.Options{NoWorkarounds: exposed}}).start(t, m, defaults).run(0, 1); got != uint64(ints) {
				t.Errorf("with %d arguments and %d live values: got %d", ints, live, got)
			}
		}
	}
}

var showTailJump = flag.Bool("tailjump", false, "show the fault in arm64's indirect tail calls, by crashing")
