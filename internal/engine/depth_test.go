package engine_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// descend adds a call of fn with local 0 less one, or of leaf if that is 0.
func descend(c *wasm.Code, fn, leaf uint32) *wasm.Code {
	return c.LocalGet(0).If(void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(fn).Else().Call(leaf).End()
}

// recursion returns a module whose first function, given n, opens n+2 frames.
func recursion() *module {
	return newModule().fn(sig(types{i32}), descend(code(), 0, 1)).fn(sig(nil), code())
}

func withDepth(depth uint32) engine.Limits {
	l := defaults
	l.Depth = depth
	return l
}

func withStack(size uint64) engine.Limits {
	l := defaults
	l.StackBytes = size
	return l
}

// eachRole runs a test with a module as the largest unit and as a lesser one, whose
// depths are counted in different ways.
func eachRole(t *testing.T, m *module, l engine.Limits, test func(*testing.T, *mod)) {
	t.Helper()
	eachMode(t, func(t *testing.T, mode mode) {
		g, entries := alone(m.decode(t))
		t.Run("largest", func(t *testing.T) { test(t, mode.startGraph(t, g, entries, l)) })
		larger := repeat(code(), 2000, func(c *wasm.Code, _ uint32) { c.Op(wasm.OpNop) })
		g.Units = append(g.Units, wasm.Unit{Module: newModule().fn(sig(nil), larger).decode(t)})
		t.Run("lesser", func(t *testing.T) { test(t, mode.startGraph(t, g, entries, l)) })
	})
}

func TestDepthBoundary(t *testing.T) {
	eachRole(t, recursion(), defaults, func(t *testing.T, r *mod) {
		for range 2 { // a trap leaves nothing counted
			r.run(0, 998)
			if at := r.fail(engine.Depth, 0, 999).Frames; at[0].Func != 1 || r.opAt(at[1]) != wasm.OpCall {
				t.Errorf("the leaf should be one frame too many, but it stopped at %v", at)
			}
			r.SetFuel(plenty)
			r.fail(engine.Depth, 0, math.MaxUint32)
			if used := plenty - r.Fuel(); used != 1000*7 {
				t.Errorf("used %d fuel in 1000 frames", used)
			}
		}
	})
}

func TestDepthIsBalanced(t *testing.T) {
	exits := []*wasm.Code{
		code(),
		code().Op(wasm.OpReturn),
		code().Br(0),
		consts(1).BrIf(0).Op(wasm.OpUnreachable),
		consts(0).BrIf(0),
		code().Block(void).I32Const(1).BrTable([]uint32{0}, 1).End().Op(wasm.OpUnreachable),
		code().Index(wasm.OpReturnCall, 1),
		consts(0).Instr(&wasm.Instr{Op: wasm.OpReturnCallIndirect}),
	}
	all := countdown(consts(600).LocalSet(0), func(c *wasm.Code) {
		repeat(c, len(exits), func(c *wasm.Code, i uint32) { c.Call(2 + i) })
	})
	m := newModule().table(1).fn(sig(nil), all, locals(1, i32)).fn(sig(nil), code())
	for _, exit := range exits {
		m.fn(sig(nil), code().Call(1).Raw(exit.Bytes()))
	}
	eachRole(t, m, withDepth(3), func(_ *testing.T, r *mod) { r.run(0) })
	eachRole(t, m, withDepth(2), func(_ *testing.T, r *mod) { r.fail(engine.Depth, 0) })
}

func TestTailCallsAddNoDepth(t *testing.T) {
	body := code().LocalGet(0).If(void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Index(wasm.OpReturnCall, 0).End()
	eachRole(t, newModule().fn(sig(types{i32}), body), withDepth(1), func(_ *testing.T, r *mod) { r.run(0, 10_000) })
}

func TestDepthIsForEachUnit(t *testing.T) {
	// The second unit goes as deep as it is told, and then the first goes to its limit.
	outer := newModule().importFunc(sig(types{i32})).fn(sig(types{i32}), descend(code(), 1, 2)).fn(sig(nil), consts(8).Call(0))
	for name, pages := range map[string][]wasm.Limits{"one module": nil, "a memory each": {{}}} {
		inner := recursion()
		inner.Memories, outer.Memories = pages, pages
		g := &wasm.Graph{Units: []wasm.Unit{{Module: inner.decode(t)}, {Module: outer.decode(t), Imports: []wasm.Extern{{}}}}}
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, mode mode) {
				r := mode.startGraph(t, g, []wasm.Extern{{Unit: 1, Index: 1}}, withDepth(10))
				r.run(0, 8)
				if at := r.fail(engine.Depth, 0, 9).Frames[0]; at.Unit != 1 {
					t.Errorf("stopped at %v", at)
				}
			})
		})
	}
}

func TestDepthAcrossReentry(t *testing.T) {
	m := newModule().importFunc(sig(nil)).fn(sig(types{i32}), descend(code(), 1, 0)).fn(sig(nil), code())
	eachRole(t, m, withDepth(10), func(_ *testing.T, r *mod) {
		r.call = func(int, []uint64) error {
			r.try(1) //nolint:errcheck // a trap ends the outer call all the same
			_, err := r.try(1)
			return err
		}
		r.run(0, 8)
		r.fail(engine.Depth, 0, 9)
		r.run(0, 8)
	})
}

func TestStackBoundary(t *testing.T) {
	const frames = (512 << 10) / meter.MinFrameBytes
	eachRole(t, recursion(), withDepth(math.MaxUint32), func(_ *testing.T, r *mod) {
		r.run(0, frames-2)
		r.fail(engine.Stack, 0, frames-1)
	})
	// A parameter and 6,002 operands weigh 512 + 8*6,003 bytes, and count as 384.
	held := repeat(code(), 6000, func(c *wasm.Code, _ uint32) { c.LocalGet(0) })
	m := newModule().fn(sig(types{i32}), descend(held, 0, 1).Op(wasm.OpReturn)).fn(sig(nil), code())
	eachRole(t, m, withStack(64<<10), func(_ *testing.T, r *mod) {
		const beneathALeaf = (64<<10 - meter.MinFrameBytes) / 384
		r.run(0, beneathALeaf-1)
		r.fail(engine.Stack, 0, beneathALeaf)
	})
}

// wideRecursion returns a module whose second function, given n, opens n+1 frames that
// each pass 700 vectors down and back up.
func wideRecursion() *module {
	const n = 700
	vectors := slices.Repeat(types{v128}, n)
	each := func(c *wasm.Code) *wasm.Code { return repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalGet(1 + i) }) }
	down := each(code().LocalGet(0).Op(wasm.OpI32Eqz).If(void)).Op(wasm.OpReturn).End()
	each(down.LocalGet(0).I32Const(1).Op(wasm.OpI32Sub)).Call(0)
	start := repeat(code().LocalGet(0), n, func(c *wasm.Code, _ uint32) { c.LocalGet(1) }).Call(0)
	repeat(start, n, func(c *wasm.Code, _ uint32) { c.Op(wasm.OpDrop) })
	return newModule().fn(sig(append(types{i32}, vectors...), vectors...), down).fn(sig(types{i32}), start, locals(1, v128))
}

func TestArgumentsAndResultsAreWeighed(t *testing.T) {
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, wideRecursion(), defaults)
		r.run(1, 500)
		r.fail(engine.Stack, 1, 930)
	})
}

func TestAStackStopNamesItsLimit(t *testing.T) {
	eachMode(t, func(t *testing.T, mode mode) {
		if got := mode.start(t, wideRecursion(), withStack(100<<10)).fail(engine.Stack, 1, 930).Size; got != 0 {
			t.Errorf("a small stack limit was hit, but the trap blames %d bytes of weight", got)
		}
		if got := mode.start(t, wideRecursion(), defaults).fail(engine.Stack, 1, 930).Size; got != meter.MaxWeight {
			t.Errorf("the weight ran out, but the trap blames %d", got)
		}

		// The third function calls the host, which may call back in, and then recurses.
		m := wideRecursion()
		m.importFunc(sig(nil))
		for i := range m.Funcs {
			m.Funcs[i].Code = bytes.ReplaceAll(m.Funcs[i].Code, code().Call(0).Bytes(), code().Call(1).Bytes())
		}
		r := mode.start(t, m.fn(sig(types{i32}), code().Call(0).LocalGet(0).Call(2)), defaults)
		for depth, want := range map[uint64]uint64{930: 8 << 20, 1: meter.MaxWeight} {
			r.call = func(int, []uint64) error { _, err := r.try(1, depth); return err }
			if got := r.fail(engine.Stack, 2, 930).Size; got != want {
				t.Errorf("after a nested call %d deep, the trap blames %d, want %d", depth, got, want)
			}
		}
	})
}

// overflow calls the first function, which recurses with frames too large for a browser.
func (r *mod) overflow(args ...uint64) {
	r.tb.Helper()
	_, err := r.try(0, args...)
	if trap, ok := errors.AsType[*engine.Trap](err); !ok || trap.Cause != engine.NativeStack || !r.InBrowser() {
		wantTrap(r.tb, err, engine.Stack)
	}
}

// TestCeilingIsOutOfReach recurses with the greatest limits that an engine allows, through
// functions whose native frames are as large as they can be for their weights.
func TestCeilingIsOutOfReach(t *testing.T) {
	const n = 150
	vectors := repeat(code(), 20*n, func(c *wasm.Code, _ uint32) { c.LocalGet(1).Op(wasm.OpI8x16Abs).LocalTee(1) })
	repeat(vectors.LocalGet(0).Call(0), 20*n, func(c *wasm.Code, _ uint32) { c.LocalGet(1).Op(wasm.OpI8x16Add).LocalSet(1) })
	vectors.LocalGet(0).LocalGet(1).Mem(wasm.OpV128Store, 0)

	// Each way back into the loop makes a copy of every local.
	turning := setLocals(code(), n).Loop(void)
	repeat(turning, n/10, func(c *wasm.Code, i uint32) {
		c.LocalGet(0).If(void)
		repeat(c, n-1, func(c *wasm.Code, j uint32) { c.LocalGet(1 + (i+j+1)%n).LocalSet(1 + j) })
		c.Br(1).End()
	})
	useLocals(turning.End().LocalGet(0).Call(0), n)

	// Each argument of an import is widened to a slot.
	const width = 17
	calls := repeat(code().LocalGet(0).If(void), 4*n, func(c *wasm.Code, _ uint32) {
		repeat(c, width, func(c *wasm.Code, _ uint32) { c.LocalGet(0) }).Call(0)
	})
	importing := newModule().importFunc(sig(slices.Repeat(types{i32}, width))).fn(sig(types{i32}), calls.End().LocalGet(0).Call(1))

	tests := map[string]*module{
		"fills": one(repeat(code().LocalGet(0).If(void), 4*n, func(c *wasm.Code, _ uint32) {
			c.LocalGet(0).LocalGet(0).LocalGet(0).Op(wasm.OpMemoryFill)
		}).End().LocalGet(0).Call(0), 0),
		"fuel merged around growth": one(repeat(code(), 4*n, func(c *wasm.Code, _ uint32) {
			c.LocalGet(0).If(void).LocalGet(0).Op(wasm.OpMemoryGrow).Op(wasm.OpDrop).End()
		}).LocalGet(0).Call(0), 0),
		"fuel merged around calls": one(repeat(code(), 4*n, func(c *wasm.Code, _ uint32) {
			c.LocalGet(0).If(void).LocalGet(0).Call(0).End()
		}).LocalGet(0).Call(0), 0),
		"imports": importing,
		"small":   one(code().LocalGet(0).Call(0), 0),
		"vectors": newModule().memory(1).fn(sig(types{i32}), vectors, locals(1, v128)),
		"turning": one(turning, n),
	}
	for name, m := range tests {
		t.Run(name, func(t *testing.T) {
			for _, config := range []engine.Config{{}, {Interpreter: true}} {
				e, l := engine.New(config), withDepth(math.MaxUint32)
				for l.StackBytes = 64 << 20; e.Check(l) != nil; {
					l.StackBytes -= 1 << 10
				}
				e.Close()
				mode{Config: config}.start(t, m, l).overflow(0)
			}
		})
	}
}

func TestTailCallsBetweenMemories(t *testing.T) {
	// Two units with a memory each tail-call one another through a table.
	first := newModule().memory(0).table(0).fn(sig(nil), consts(0).Instr(&wasm.Instr{Op: wasm.OpReturnCallIndirect}))
	second := newModule().importFunc(sig(nil)).importing(wasm.Desc{Kind: wasm.KindTable, Table: first.Tables[0]}).
		memory(0).table(1).fn(sig(nil), code().Index(wasm.OpReturnCall, 0))
	second.Tables = nil
	g := &wasm.Graph{Units: []wasm.Unit{{Module: first.decode(t)}, {Module: second.decode(t), Imports: []wasm.Extern{{}, {Kind: wasm.KindTable}}}}}
	var want []engine.Frame
	eachMode(t, func(t *testing.T, mode mode) {
		got := mode.startGraph(t, g, []wasm.Extern{{}}, withDepth(1)).fail(engine.Stack, 0).Frames
		if want == nil {
			want = got
		} else if !slices.Equal(got, want) {
			t.Errorf("stopped at %v, but the compiler at %v", got, want)
		}
	})
}

func TestDeepReentryKeepsItsHandles(t *testing.T) {
	needCompiler(t)
	m := newModule().importFunc(sig(nil)).fn(sig(types{i32}), countdown(code(), func(c *wasm.Code) { c.Call(0) })).fn(sig(nil), code().Call(0))
	r, level := mode{}.start(t, m, defaults), 0
	r.call = func(int, []uint64) (err error) {
		if level++; level < 20 {
			err = r.Func(1).Call(nil)
		}
		level--
		return err
	}
	allocations := func(rounds uint64) float64 { return testing.AllocsPerRun(1, func() { r.run(0, rounds) }) }
	if once, often := allocations(1), allocations(100); once == 0 || often > 2*once {
		t.Errorf("%v allocations for one descent, and %v for a hundred", once, often)
	}
}

func TestEndlessReentry(t *testing.T) {
	m := newModule().importFunc(sig(nil)).fn(sig(nil), code().Call(0))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, withDepth(200))
		r.call = func(int, []uint64) error { return r.Func(0).Call(nil) }
		r.fail(engine.Depth, 0)
	})
}

// Copies of a local take room in the interpreter, and in native code once their NaNs
// are made canonical.
func TestCopiesHeldAcrossACallAreCounted(t *testing.T) {
	const copies = 8000
	c := code().GlobalGet(0).Op(wasm.OpF64x2Sqrt).LocalSet(0)
	repeat(c, copies, func(c *wasm.Code, _ uint32) { c.LocalGet(0) }).Call(0)
	repeat(c, copies, func(c *wasm.Code, _ uint32) { c.GlobalSet(0) })
	m := newModule().global(v128).fn(sig(nil), c, locals(1, v128))
	eachMode(t, func(t *testing.T, engineMode mode) { engineMode.start(t, m, defaults).overflow() })
}
