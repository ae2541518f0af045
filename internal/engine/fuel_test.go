package engine_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

const void = wasm.Void

// busy adds code that costs n fuel and does nothing.
func busy(c *wasm.Code, n int) *wasm.Code {
	return repeat(c, n, func(c *wasm.Code, _ uint32) { c.I32Const(0).Op(wasm.OpDrop) })
}

func consts(values ...int32) *wasm.Code {
	c := code()
	for _, v := range values {
		c.I32Const(v)
	}
	return c
}

func TestFuelTable(t *testing.T) {
	// Each is function 1. Function 0 is empty, and is in the table.
	tests := []struct {
		name string
		body *wasm.Code
		want int64
	}{
		{"entry", code(), 1},
		{"free instructions", code().Op(wasm.OpNop).Block(void).Loop(void).End().End().Op(wasm.OpReturn), 1},
		{"arithmetic", consts(1, 2).Op(wasm.OpI32Add, wasm.OpDrop), 4},
		{"then", busy(busy(consts(1).If(void), 5).Else(), 50).End(), 8},
		{"else", busy(busy(consts(0).If(void), 5).Else(), 50).End(), 53},
		{"if skipped", busy(consts(0).If(void), 5).End(), 3},
		{"branch taken", busy(code().Block(void).I32Const(1).BrIf(0), 5).End(), 3},
		{"branch not taken", busy(code().Block(void).I32Const(0).BrIf(0), 5).End(), 8},
		{"br_table", busy(code().Block(void).Block(void).I32Const(0).BrTable([]uint32{0}, 1).End(), 5).End(), 8},
		{"loop", countdown(consts(10).LocalSet(0), func(*wasm.Code) {}), 3 + 10*5},
		{"call", code().Call(0), 3},
		{"call_indirect", consts(0).CallIndirect(0, 0), 4},
		{"tail call", code().Index(wasm.OpReturnCall, 0), 3},
		{"memory.fill", consts(0, 0, 1000).Op(wasm.OpMemoryFill), 1005},
		{"memory.copy", consts(0, 0, 3<<20).Op(wasm.OpMemoryCopy), 3<<20 + 5},
		{"memory.init", consts(0, 0, 7).Op(wasm.OpMemoryInit), 12},
		{"memory.grow", consts(3).Op(wasm.OpMemoryGrow, wasm.OpDrop), 3},
		{"table.copy", consts(0, 1, 2).Op(wasm.OpTableCopy), 7},
		{"table.fill", consts(1).Zero(wasm.FuncRef).I32Const(2).Op(wasm.OpTableFill), 7},
		{"table.grow", code().Zero(wasm.FuncRef).I32Const(20).Op(wasm.OpTableGrow, wasm.OpDrop), 24},
		{"long and straight", busy(code(), 5000), 5001},
	}
	for _, test := range tests {
		m := newModule().memory(64).table(0, 0, 0).fn(sig(nil), code()).fn(sig(nil), test.body, locals(1, i32))
		m.Datas = []wasm.Data{{Mode: wasm.Passive, Init: make([]byte, 7)}}
		t.Run(test.name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, mode mode) {
				r := mode.start(t, m, defaults)
				for _, budget := range []int64{test.want, plenty, math.MaxInt64} {
					r.SetFuel(budget)
					if r.run(1); budget-r.Fuel() != test.want {
						t.Errorf("used %d of %d, want %d", budget-r.Fuel(), budget, test.want)
					}
				}
				r.SetFuel(test.want - 1)
				if r.fail(engine.Fuel, 1); r.Fuel() >= 0 {
					t.Errorf("%d is left after overspending", r.Fuel())
				}
			})
		})
	}
}

func TestWhereFuelRunsOut(t *testing.T) {
	// Each is function 2, and costs more than it has. 0 is an import, and 1 is empty.
	tests := []struct {
		name string
		body *wasm.Code
		fuel int64
		want wasm.Op
	}{
		{"loop", code().Loop(void).Br(0).End(), 200_000, wasm.OpLoop},
		{"entering a caller", code().Op(wasm.OpNop).Call(1), 0, wasm.OpNop},
		{"leaving a caller", code().Call(1), 2, wasm.OpEnd},
		{"leaving a leaf", busy(code(), 9), 5, wasm.OpEnd},
		{"import", busy(code(), 9).Call(0), 5, wasm.OpCall},
		{"import through a table", busy(code(), 9).I32Const(0).CallIndirect(0, 0), 5, wasm.OpCallIndirect},
		{"tail call", code().Index(wasm.OpReturnCall, 2), 200_001, wasm.OpReturnCall},
		{"bulk, before its bounds", consts(0, 0, -1).Op(wasm.OpMemoryFill), 1000, wasm.OpMemoryFill},
		{"long and straight", busy(code(), 2000).Op(wasm.OpUnreachable), 5, wasm.OpI32Const},
		{"a trap once a call has overspent", busy(code(), 9).Call(1).Op(wasm.OpUnreachable), 5, wasm.OpUnreachable},
	}
	for _, test := range tests {
		m := newModule().importFunc(sig(nil)).memory(1).table(0).fn(sig(nil), code()).fn(sig(nil), test.body)
		t.Run(test.name, func(t *testing.T) {
			var first []engine.Frame
			eachMode(t, func(t *testing.T, mode mode) {
				r := mode.start(t, m, defaults)
				r.call = func(int, []uint64) error { return errors.New("an import ran") }
				r.SetFuel(test.fuel)
				frames := r.fail(engine.Fuel, 1).Frames
				if got := r.opAt(frames[0]); got != test.want {
					t.Errorf("stopped at %v, want %v", got, test.want)
				}
				if first == nil {
					first = frames
				} else if !slices.Equal(frames, first) {
					t.Errorf("stopped at %v, but the compiler at %v", frames, first)
				}
			})
		})
	}
}

// TestOverrunIsBounded counts, in a global, the work that is done after the fuel is gone.
func TestOverrunIsBounded(t *testing.T) {
	const bound = 20_000 // as documented
	count := func(c *wasm.Code, n int) *wasm.Code {
		return repeat(c, n/4, func(c *wasm.Code, _ uint32) { c.GlobalGet(0).I32Const(4).Op(wasm.OpI32Add).GlobalSet(0) })
	}
	calls := func(n int) *wasm.Code { return repeat(code(), n, func(c *wasm.Code, _ uint32) { c.Call(1) }) }
	// The other tests' leaves are short, so that they have no checks of their own.
	skipping := repeat(code(), 50, func(c *wasm.Code, _ uint32) { count(count(c.Block(void), 600).I32Const(1).BrIf(0), 600).End() })
	unwinding := code().LocalGet(0).If(void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(1).End()
	tests := map[string]*module{
		"a huge leaf":          newModule().fn(sig(nil), calls(1)).fn(sig(nil), count(code(), 30_000)),
		"a run of calls":       newModule().fn(sig(nil), calls(100)).fn(sig(nil), count(code(), 1000)),
		"branches over checks": newModule().fn(sig(nil), skipping),
		"a run of returns":     newModule().fn(sig(nil), consts(100).Call(1)).fn(sig(types{i32}), count(unwinding, 900)),
	}
	for name, m := range tests {
		m.global(i32)
		t.Run(name, func(t *testing.T) {
			for _, mode := range []mode{{}, {Config: engine.Config{Interpreter: true}}} {
				r := mode.start(t, m, defaults)
				r.SetFuel(1000)
				r.fail(engine.Fuel, 0)
				if done := r.AppendState(nil)[0]; done > 1000+bound {
					t.Errorf("did %d on a budget of 1000", done)
				}
			}
		})
	}
}

func TestFuelAfterATrap(t *testing.T) {
	spin := countdown(consts(50_000).LocalSet(0), func(*wasm.Code) {})
	m := newModule().fn(sig(nil), busy(busy(code(), 10).Call(1), 3).Raw(spin.Bytes()).Op(wasm.OpUnreachable), locals(1, i32)).fn(sig(nil), busy(code(), 20))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		r.fail(engine.Trapped, 0)
		if got, want := plenty-r.Fuel(), int64(1+10+1+1+20); got != want {
			t.Errorf("used %d, want the %d at the last return", got, want)
		}
	})
}

func TestFuelInAnImport(t *testing.T) {
	m := newModule().importFunc(sig(nil)).fn(sig(nil), busy(busy(code(), 10).Call(0), 5))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		var seen, charge int64
		r.call = func(int, []uint64) error {
			seen = r.Fuel()
			r.SetFuel(seen - charge)
			return nil
		}
		for _, charge = range []int64{0, 100, 1 << 30, -1 << 30} {
			if got := r.cost(0); got != 17+charge || seen != plenty-12 {
				t.Errorf("with a charge of %d: used %d, %d of it before the import", charge, got, plenty-seen)
			}
		}
		charge = math.MaxInt64
		if at := r.fail(engine.Fuel, 0).Frames[0]; r.opAt(at) != wasm.OpCall || r.Fuel() >= 0 {
			t.Errorf("stopped at %v with %d left", r.opAt(at), r.Fuel())
		}
		r.fail(engine.Fuel, 0) // it is still overspent
	})
}

func TestYieldPolls(t *testing.T) {
	spin := func(body func(*wasm.Code)) *wasm.Code { return countdown(consts(100_000).LocalSet(0), body) }
	tests := map[string]*wasm.Code{
		"a loop":    spin(func(*wasm.Code) {}),
		"imports":   spin(func(c *wasm.Code) { c.Call(0) }),
		"long fill": consts(0, 1, 8<<20).Op(wasm.OpMemoryFill),
	}
	stop := errors.New("time is up")
	for name, body := range tests {
		m := newModule().importFunc(sig(nil)).memory(128).fn(sig(nil), body, locals(1, i32))
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, mode mode) {
				r, polls := mode.start(t, m, defaults), 0
				r.poll = func() error {
					if polls++; polls == 5 {
						return stop
					}
					return nil
				}
				if _, err := r.try(0); mode.Yield != errors.Is(err, stop) || !mode.Yield && polls > 0 {
					t.Errorf("got %v after %d polls", err, polls)
				}
			})
		})
	}
}

func TestLongBulkMemory(t *testing.T) {
	const size = 5 << 20
	operands := func() *wasm.Code { return code().LocalGet(0).LocalGet(1).LocalGet(2) }
	three := sig(types{i32, i32, i32})
	m := newModule().memory(size>>16).fn(three, operands().Op(wasm.OpMemoryCopy)).fn(three, operands().Op(wasm.OpMemoryFill))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		memory, want := r.Memory(wasm.Extern{Kind: wasm.KindMemory}), make([]byte, size)
		for i := range want {
			want[i] = byte(i % 251)
		}
		memory.Write(0, want)
		for _, c := range [][3]uint64{{0, 77, 3<<20 + 5}, {99, 0, 3<<20 + 5}, {2 << 20, 1, 3 << 20}} {
			r.run(0, c[:]...)
			copy(want[c[0]:], want[c[1]:][:c[2]])
		}
		r.run(1, 3, 0x1ab, 2<<20+1)
		copy(want[3:], slices.Repeat([]byte{0xab}, 2<<20+1))
		for entry, args := range [][]uint64{{0, 2<<20 + 1, 3 << 20}, {2<<20 + 1, 0, 3 << 20}} {
			if trap := r.fail(engine.Trapped, entry, args...); r.opAt(trap.Frames[0]) != wasm.OpMemoryCopy+wasm.Op(entry) {
				t.Errorf("%v is at %v", trap, r.opAt(trap.Frames[0]))
			}
		}
		if !slices.Equal(memory.All(), want) {
			t.Error("the memory is not what copy and fill would leave")
		}
	})
}
