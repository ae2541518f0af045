package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestTraps(t *testing.T) {
	const memory, table = "out of bounds memory access", "out of bounds table access, or a call to a null element"
	tests := []struct {
		operands *wasm.Code
		in       wasm.Instr
		reason   string
	}{
		{code(), wasm.Instr{Op: wasm.OpUnreachable}, "unreachable"},
		{consts(1, 0), wasm.Instr{Op: wasm.OpI32DivU}, "integer divide by zero"},
		{code().I64Const(1).I64Const(0), wasm.Instr{Op: wasm.OpI64RemS}, "integer divide by zero"},
		{consts(math.MinInt32, -1), wasm.Instr{Op: wasm.OpI32DivS}, "integer overflow"},
		{code().F32Const(nan32), wasm.Instr{Op: wasm.OpI32TruncF32S}, "invalid conversion to integer"},
		{code().F64Const(math.Float64bits(-1)), wasm.Instr{Op: wasm.OpI64TruncF64U}, "integer overflow"},
		{consts(65533), wasm.Instr{Op: wasm.OpI32Load}, memory},
		{consts(1, 1), wasm.Instr{Op: wasm.OpI32Store8, MemOffset: math.MaxUint32}, memory},
		{consts(-1).Zero(v128), wasm.Instr{Op: wasm.OpV128Load8Lane}, memory},
		{consts(65536, 0, 1), wasm.Instr{Op: wasm.OpMemoryFill}, memory},
		{consts(0, 0, 1), wasm.Instr{Op: wasm.OpMemoryInit}, memory}, // an active segment is dropped
		{consts(2), wasm.Instr{Op: wasm.OpTableGet}, table},
		{consts(0, 0, 1), wasm.Instr{Op: wasm.OpTableInit}, table},
		{consts(1), wasm.Instr{Op: wasm.OpCallIndirect}, table},
		{consts(0), wasm.Instr{Op: wasm.OpCallIndirect}, "indirect call type mismatch"},
		{consts(2), wasm.Instr{Op: wasm.OpReturnCallIndirect}, table},
	}
	m := newModule().memory(1).table(2 * uint32(len(tests)))
	m.Tables[0].Limits.Min, m.Datas = 2, []wasm.Data{{Offset: wasm.ConstI32(0), Init: []byte{1}}}
	for i, test := range tests {
		// An access that succeeds comes first, so that a place that lags would show.
		body := consts(8).Mem(wasm.OpI64Load, 0).Op(wasm.OpDrop).Raw(test.operands.Bytes()).Instr(&test.in)
		m.fn(sig(nil), body.Op(wasm.OpUnreachable)).fn(sig(nil), code().Op(wasm.OpNop).Call(2*uint32(i)))
	}
	m.fn(unary, code().LocalGet(0))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		for i, test := range tests {
			trap := r.fail(engine.Trapped, 2*i+1)
			if at := trap.Frames; trap.Reason != test.reason || len(at) != 2 || r.opAt(at[0]) != test.in.Op || r.opAt(at[1]) != wasm.OpCall {
				t.Errorf("%v: got %q at %v, want %q", test.in.Op, trap.Reason, at, test.reason)
			}
		}
	})
}

func TestValuesCross(t *testing.T) {
	for _, kinds := range []types{{i32}, {f32, i64}, {v128, f64, i32}, slices.Repeat(types{i32, f32, i64, f64}, 5)} {
		pass := repeat(code(), len(kinds), func(c *wasm.Code, i uint32) { c.LocalGet(i) })
		echo := sig(kinds, kinds...)
		m := newModule().importFunc(echo).table(0).fn(echo, code().Raw(pass.Bytes()).Call(0)).fn(echo, pass.I32Const(0).CallIndirect(0, 0))
		var args, clean []uint64
		for i, kind := range kinds {
			bits := 0xfff4_5678_ffa4_5600 + uint64(i)
			switch args = append(args, bits); kind {
			case i32, f32:
				clean = append(clean, bits&math.MaxUint32)
			case v128:
				args, clean = append(args, ^bits), append(clean, bits, ^bits)
			default:
				clean = append(clean, bits)
			}
		}
		eachMode(t, func(t *testing.T, mode mode) {
			r := mode.start(t, m, defaults)
			r.call = func(_ int, stack []uint64) error {
				if !slices.Equal(stack, clean) {
					return fmt.Errorf("the host got %x, want %x", stack, clean)
				}
				copy(stack, args)
				return nil
			}
			for entry := range 2 {
				for _, spare := range []int{0, engine.SpareSlots, engine.SpareSlots} {
					stack := append(slices.Clone(args), make([]uint64, spare)...)
					if err := r.Func(entry).Call(stack); err != nil || !slices.Equal(stack[:len(clean)], clean) {
						t.Errorf("got %x, %v; want %x", stack, err, clean)
					}
				}
			}
		})
	}
}

func TestHostErrors(t *testing.T) {
	m := newModule().importFunc(sig(nil)).fn(sig(nil), code().Call(0)).fn(sig(nil), code().Op(wasm.OpUnreachable))
	forged := errors.New("no\nwasm stack trace:\n\t.$0()\n\t\t0x5: g0")
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		r.call = func(int, []uint64) error { return forged }
		if trap := r.fail(engine.HostError, 0); !errors.Is(&trap, forged) || len(trap.Frames) != 1 || r.opAt(trap.Frames[0]) != wasm.OpCall || r.Fuel() != plenty-2 {
			t.Errorf("got %#v with %d fuel used", trap, plenty-r.Fuel())
		}

		r.call = func(int, []uint64) error { panic(forged) }
		if trap := r.fail(engine.HostError, 0); trap.Err.Error() != forged.Error() || len(trap.Frames) != 1 {
			t.Errorf("a panic gave %#v", trap)
		}

		var inner error
		r.call = func(int, []uint64) error {
			_, inner = r.try(1)
			return inner
		}
		if _, err := r.try(0); err == nil || err != inner { //nolint:errorlint // it must be that very one
			t.Errorf("got %v, want the nested call's %v", err, inner)
		}
	})
}

func TestReentry(t *testing.T) {
	// f(n) is n + host(n), and host(n) is f(n-1), or 0.
	m := newModule().importFunc(unary).fn(unary, code().LocalGet(0).LocalGet(0).Call(0).Op(wasm.OpI32Add))
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		r.call = func(_ int, stack []uint64) error {
			if stack[0] == 0 {
				return nil
			}
			stack[0]--
			return r.Func(0).Call(stack)
		}
		for range 2 {
			if got, used := r.run(0, 10), r.cost(0, 10); got != 55 || used != 11*5 {
				t.Errorf("got %d for %d fuel", got, used)
			}
		}
	})
}

func TestCallsDoNotAllocate(t *testing.T) {
	needCompiler(t)
	m := newModule().importFunc(sig(nil)).fn(sig(nil), code().Call(0)).fn(sig(nil), code().Index(wasm.OpRefFunc, 0).Op(wasm.OpDrop)).table(0)
	r := mode{}.start(t, m, defaults)
	r.call = func(int, []uint64) error { return r.Func(1).Call(nil) }
	stack := make([]uint64, engine.SpareSlots)
	if n := testing.AllocsPerRun(100, func() { _ = r.Func(0).Call(stack) }); n != 0 || r.Fuel() != plenty-101*4 {
		t.Errorf("%v allocations for each call, and %d fuel in all", n, plenty-r.Fuel())
	}
}

func TestGrowth(t *testing.T) {
	const failed = math.MaxUint32
	grower := func(memory, table wasm.Limits) wasm.Unit {
		m := newModule().fn(unary, code().LocalGet(0).Op(wasm.OpMemoryGrow)).fn(unary, code().Zero(wasm.FuncRef).LocalGet(0).Op(wasm.OpTableGrow))
		m.Memories, m.Tables = []wasm.Limits{memory}, []wasm.TableType{{Elem: wasm.FuncRef, Limits: table}}
		return wasm.Unit{Module: m.decode(t)}
	}
	bounded, free := wasm.Limits{Min: 1, Max: 4, HasMax: true}, wasm.Limits{Min: 1}
	g := &wasm.Graph{Units: []wasm.Unit{grower(bounded, bounded), grower(free, free)}}
	entries := []wasm.Extern{{}, {Unit: 1}, {Index: 1}, {Unit: 1, Index: 1}}
	l := defaults
	l.MemoryBytes, l.TableElements = 10*wasm.PageSize, 10
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.startGraph(t, g, entries, l)
		for kind, c := range []struct {
			cause engine.Cause
			size  uint64
			op    wasm.Op
		}{{engine.MemoryLimit, 11 * wasm.PageSize, wasm.OpMemoryGrow}, {engine.TableLimit, 11, wasm.OpTableGrow}} {
			bounded, free := 2*kind, 2*kind+1
			got := []uint64{r.run(bounded, 100), r.run(free, math.MaxUint32), r.run(bounded, 2), r.run(free, 6), r.run(free, 0)}
			if want := []uint64{failed, failed, 1, 1, 7}; !slices.Equal(got, want) {
				t.Errorf("%v gave %v, want %v", c.op, got, want)
			}
			if trap := r.fail(c.cause, bounded, 1); trap.Size != c.size || r.opAt(trap.Frames[0]) != c.op {
				t.Errorf("got %v at %v", trap, r.opAt(trap.Frames[0]))
			}
		}
		if got := r.Memory(wasm.Extern{Kind: wasm.KindMemory, Unit: 1}).Size(); got != 7*wasm.PageSize {
			t.Errorf("the memory has %d bytes", got)
		}
	})
}

func TestStartFails(t *testing.T) {
	starting := func(body *wasm.Code) *module {
		m := newModule().fn(sig(nil), body)
		m.Start = new(uint32)
		return m
	}
	elements := newModule().table(0).fn(sig(nil), code())
	elements.Elems[0].Offset = wasm.ConstI32(1)
	data := newModule().memory(1)
	data.Datas = []wasm.Data{{Offset: wasm.ConstI32(-1), Init: []byte{1, 2}}}
	tests := map[string]struct {
		m     *module
		cause engine.Cause
	}{
		"memory":       {newModule().memory(1025), engine.MemoryLimit},
		"4 GiB":        {newModule().memory(wasm.MaxPages), engine.MemoryLimit},
		"table":        {&module{wasm.Module{Tables: []wasm.TableType{{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: math.MaxUint32}}}}}, engine.TableLimit},
		"elements":     {elements, engine.Trapped},
		"data":         {data, engine.Trapped},
		"trap":         {starting(code().Op(wasm.OpUnreachable)), engine.Trapped},
		"endless loop": {starting(code().Loop(void).Br(0).End()), engine.Fuel},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, mode mode) {
				g, _ := alone(test.m.decode(t))
				s := mode.sandbox(t, g, nil, defaults, &testHost{})
				s.SetFuel(1000)
				wantTrap(t, s.Start(0), test.cause)
			})
		})
	}
}

func TestBadLinks(t *testing.T) {
	e := engine.New(engine.Config{})
	defer e.Close()
	provider, user := recursion().decode(t), newModule().importFunc(sig(nil)).decode(t)
	for name, imports := range map[string][]wasm.Extern{
		"missing": nil, "of another type": {{}}, "past the end": {{Index: 2}}, "its own": {{Unit: 1}},
		"no such host function": {{Unit: wasm.Host}}, "of another kind": {{Kind: wasm.KindGlobal}},
	} {
		g := &wasm.Graph{Units: []wasm.Unit{{Module: provider}, {Module: user, Imports: imports}}}
		if _, err := e.Compile(t.Context(), g, nil, engine.Options{}); err == nil || !strings.Contains(err.Error(), "import") {
			t.Errorf("an import that is %s: got %v", name, err)
		}
	}
}

func TestState(t *testing.T) {
	change := consts(-1).GlobalSet(0).I64Const(-2).Op(wasm.OpI64x2Splat).GlobalSet(1).Op(wasm.OpDataDrop)
	m := newModule().memory(1).global(i32).global(v128).fn(sig(nil), change).fn(sig(nil), consts(0, 0, 3).Op(wasm.OpMemoryInit))
	m.Datas = []wasm.Data{{Mode: wasm.Passive, Init: []byte("abc")}}
	eachMode(t, func(t *testing.T, mode mode) {
		r := mode.start(t, m, defaults)
		before := r.AppendState(nil)
		r.run(0)
		if got, want := r.AppendState(nil), []uint64{1<<32 - 1, 1<<64 - 2, 1<<64 - 2, 0}; !slices.Equal(got, want) {
			t.Errorf("the state is %x, want %x", got, want)
		}
		r.fail(engine.Trapped, 1)
		if err := r.SetState(before); err != nil {
			t.Fatal(err)
		}
		r.run(1) // the segment is back
		if r.SetState(before[1:]) == nil {
			t.Error("a short state was accepted")
		}
	})
	for op, want := range map[wasm.Op]bool{wasm.OpMemoryCopy: false, wasm.OpTableCopy: true} {
		g, _ := alone(one(consts(0, 0, 0).Op(op), 0).decode(t))
		if got := (mode{}).compile(t, g, nil).MovesReferences(); got != want {
			t.Errorf("with %v, MovesReferences is %v", op, got)
		}
	}
}

func TestStateIsInTheOrderOfTheUnits(t *testing.T) {
	// The first and last can share a module, but not with the other's memory.
	g := &wasm.Graph{}
	for i, m := range []*module{newModule().memory(1).fn(sig(nil), code().Op(wasm.OpNop)), newModule().memory(1), newModule()} {
		m.global(i32).Globals[0].Init = wasm.ConstI32(int32(i))
		g.Units = append(g.Units, wasm.Unit{Module: m.decode(t)})
	}
	if got := (mode{}).startGraph(t, g, nil, defaults).AppendState(nil); !slices.Equal(got, []uint64{0, 1, 2}) {
		t.Errorf("the state is %d", got)
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	g, _ := alone(newModule().memory(9).decode(t))
	p := mode{}.compile(t, g, nil)
	for range 100 {
		s, err := p.NewSandbox(defaults, nil)
		if err != nil || s.Start(0) != nil {
			t.Fatal("it did not start:", err)
		}
		bytes := s.Memories()[0].All()
		for i := range len(bytes) / 1024 {
			if first, last := &bytes[1024*i], &bytes[1024*i+1023]; *first|*last != 0 {
				t.Fatalf("byte %d is not zero", 1024*i)
			} else {
				*first, *last = 1, 1
			}
		}
		s.Memories()[0].Write(0, bytes)
		s.Close()
	}
}

func TestManySandboxes(t *testing.T) {
	g, entries := shimmed(t, importLoop())
	g.Units[1].Module.Memories[0].Min = 1
	p := mode{}.compile(t, g, entries)
	for range 2000 {
		s, err := p.NewSandbox(defaults, &testHost{})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		if err := errors.Join(s.Start(0), s.Start(1), s.Start(2)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestClosing(t *testing.T) {
	g, entries := alone(newModule().memory(1).fn(unary, code().LocalGet(0).Mem(wasm.OpI32Load, 0)).decode(t))
	for _, config := range []engine.Config{{}, {Interpreter: true}} {
		e := engine.New(config)
		var wg sync.WaitGroup
		for range 8 { // programs with the same bytes come and go
			wg.Go(func() {
				for range 10 {
					if err := useAndClose(t, e, g, entries); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		e.Close()
		e.Close()
		if _, err := e.Compile(t.Context(), g, entries, engine.Options{}); !errors.Is(err, engine.ErrClosed) {
			t.Errorf("a closed engine gave %v", err)
		}
	}
}

func useAndClose(t *testing.T, e *engine.Engine, g *wasm.Graph, entries []wasm.Extern) error {
	p, err := e.Compile(t.Context(), g, entries, engine.Options{})
	if err != nil {
		return err
	}
	s, err := p.NewSandbox(defaults, nil)
	if err != nil {
		return err
	}
	p.Close()
	p.Close()
	if _, err := p.NewSandbox(defaults, nil); !errors.Is(err, engine.ErrClosed) {
		return fmt.Errorf("a closed program gave %w", err)
	}
	s.SetFuel(100)
	f, stack := s.Func(0), []uint64{1 << 16, 0, 0, 0, 0}
	if f.Call(stack) == nil {
		return errors.New("a call ran before its unit started")
	}
	var trap *engine.Trap
	if err := errors.Join(s.Start(0), f.Call(stack)); !errors.As(err, &trap) || len(trap.Frames) != 1 {
		return fmt.Errorf("a sandbox of a closed program gave %w", err)
	}
	s.Close()
	s.Close()
	if err := f.Call(stack); !errors.Is(err, engine.ErrClosed) {
		return fmt.Errorf("a closed sandbox gave %w", err)
	}
	return nil
}
