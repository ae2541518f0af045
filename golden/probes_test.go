package golden

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A prober runs the smallest code that shows each rule, and writes down what happens.
// Changing a probe changes the pinned text, so a new rule gets a new probe and a new version.
type prober struct {
	t    *testing.T
	text strings.Builder
}

func probeRules(t *testing.T) string {
	p := &prober{t: t}
	for _, section := range []struct {
		title string
		probe func()
	}{
		{"Instructions", p.instructions}, {"Control, calls and bulk", p.control}, {"The boundary", p.boundary},
		{"Checks", p.checks}, {"Weights", p.weights}, {"Depth and stack", p.stack}, {"Growth", p.growth},
	} {
		p.printf("# %s", section.title)
		section.probe()
	}
	return p.text.String()
}

func (p *prober) printf(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func code() *wasm.Code { return new(wasm.Code) }

func times(n int, c *wasm.Code) *wasm.Code { return code().Raw(slices.Repeat(c.Bytes(), n)) }

func ints(values ...int32) *wasm.Code {
	c := code()
	for _, v := range values {
		c.I32Const(v)
	}
	return c
}

// The functions of a probe's module.
const (
	hostFunc = iota
	leafFunc
	probeFunc
	wideFunc
)

// The locals of a probe.
const (
	anI32 = iota
	anI64
	anF64
	aV128
)

var (
	probeLocals = []wasm.ValType{wasm.I32, wasm.I64, wasm.F64, wasm.V128}
	probeLimits = engine.Limits{MemoryBytes: 4 << 16, TableElements: 100, StackBytes: 512 << 10, Depth: math.MaxUint32}
)

// probeGraph returns a module that has one of everything, with body as its probeFunc.
func probeGraph(body *wasm.Code, results ...wasm.ValType) *wasm.Graph {
	m := wasm.Module{
		Types:    []wasm.FuncType{{}, {Results: results}, {Params: probeLocals, Results: probeLocals}},
		Imports:  []wasm.Import{{}},
		Funcs:    []wasm.Func{{Code: code().End().Bytes()}, {Type: 1, Code: body.End().Bytes()}, {Type: 2, Code: code().Op(wasm.OpUnreachable).End().Bytes()}},
		Memories: []wasm.Limits{{Min: 1}},
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: 8}}, {Elem: wasm.FuncRef, Limits: wasm.Limits{Max: 1, HasMax: true}}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(0)}},
		Datas:    []wasm.Data{{Mode: wasm.Passive, Init: make([]byte, 8)}},
		Elems: []wasm.Elem{
			{Mode: wasm.Passive, Type: wasm.FuncRef, Init: wasm.FuncRefs(make([]uint32, 8)...)},
			{Type: wasm.FuncRef, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(leafFunc)},
		},
	}
	for _, t := range probeLocals {
		m.Funcs[1].Locals = append(m.Funcs[1].Locals, wasm.Locals{Count: 1, Type: t})
	}
	unit := wasm.Unit{Module: must.Get(wasm.Decode(m.Encode())), Imports: []wasm.Extern{{Unit: wasm.Host}}}
	return &wasm.Graph{Units: []wasm.Unit{unit}, Hosts: m.Types[:1]}
}

// A probeHost answers the probe's one import.
type probeHost struct {
	*engine.Sandbox
	answer func(*engine.Sandbox) error
}

func (h *probeHost) CallHost(int, []uint64) error {
	if h.answer == nil {
		return nil
	}
	return h.answer(h.Sandbox)
}

func (*probeHost) Poll() error { return nil }

// A trial is one call of a probe.
type trial struct {
	graph  *wasm.Graph
	fuel   int64
	limits engine.Limits
	answer func(*engine.Sandbox) error
}

func newTrial(body *wasm.Code, results ...wasm.ValType) trial {
	return trial{graph: probeGraph(body, results...), fuel: 10_000_000, limits: probeLimits}
}

// run returns the fuel that the probe used, and its results or where it stopped.
func (p *prober) run(t trial) string {
	e := engine.New(engine.Config{})
	defer e.Close()
	program := must.Get(e.Compile(p.t.Context(), t.graph, []wasm.Extern{{Index: probeFunc}}, engine.Options{}))
	defer program.Close()
	host := &probeHost{answer: t.answer}
	host.Sandbox = must.Get(program.NewSandbox(t.limits, host))
	defer host.Close()
	must.Do(host.Start(0))
	host.SetFuel(t.fuel)
	stack, m := make([]uint64, 2+engine.SpareSlots), t.graph.Units[0].Module
	err := host.Func(0).Call(stack)
	outcome := fmt.Sprintf("fuel %d", t.fuel-max(host.Fuel(), 0))
	if trap, ok := errors.AsType[*engine.Trap](err); ok {
		at := trap.Frames[0]
		return fmt.Sprintf("%s, stop %v (%d) in function %d at +%d", outcome, trap.Cause, trap.Size, at.Func, at.Offset-m.Funcs[at.Func-1].Offset)
	}
	must.Do(err)
	switch results := m.Types[1].Results; {
	case len(results) == 0:
		return outcome
	case results[0] == wasm.V128:
		return fmt.Sprintf("%s, gives %016x", outcome, stack[:2])
	}
	return fmt.Sprintf("%s, gives %x", outcome, stack[0])
}

// instructions runs each that has a fixed type. Its floats are NaNs with a sign and a payload.
func (p *prober) instructions() {
	const nan = 0xfff80001_ffc00001
	operands := map[wasm.ValType]wasm.Instr{
		wasm.I32: {Op: wasm.OpI32Const, Bits: 2}, wasm.I64: {Op: wasm.OpI64Const, Bits: 2},
		wasm.F32: {Op: wasm.OpF32Const, Bits: nan & math.MaxUint32}, wasm.F64: {Op: wasm.OpF64Const, Bits: nan},
		wasm.V128: {Op: wasm.OpV128Const, Vec: [16]byte(slices.Repeat([]byte{1, 0, 0xc0, 0xff, 1, 0, 0xf8, 0xff}, 2))},
	}
	for op := range wasm.Ops() {
		info, c := op.Info(), code()
		if info.Dynamic || op == wasm.OpRefFunc { // [prober.control] has these
			continue
		}
		for _, t := range info.In {
			operand := operands[t]
			if strings.Contains(info.Name, ".trunc_f") { // which would trap
				operand.Bits = 0
			}
			c.Instr(&operand)
		}
		p.printf("%v: %s", op, p.run(newTrial(c.Instr(&wasm.Instr{Op: op}), info.Out...)))
	}
}

type probe struct {
	name string
	body *wasm.Code
}

func drop(c *wasm.Code) *wasm.Code { return c.Op(wasm.OpDrop) }

func null(c *wasm.Code) *wasm.Code { return c.Zero(wasm.FuncRef) }

func (p *prober) control() {
	for _, c := range []probe{
		{"nothing", code()},
		{"block, loop, return", code().Block(wasm.Void).Loop(wasm.Void).End().End().Op(wasm.OpReturn)},
		{"if, else", ints(1).If(wasm.Void).Else().End()},
		{"br", code().Br(0)},
		{"br_if", ints(0).BrIf(0)},
		{"br_table", ints(0).BrTable([]uint32{0}, 0)},
		{"call", code().Call(leafFunc)},
		{"call_indirect", ints(0).CallIndirect(0, 0)},
		{"return_call", code().Index(wasm.OpReturnCall, leafFunc)},
		{"return_call_indirect", ints(0).Index(wasm.OpReturnCallIndirect, 0)},
		{"select", drop(ints(0, 0, 0).Op(wasm.OpSelect))},
		{"locals", code().LocalGet(anI32).LocalTee(anI32).LocalSet(anI32)},
		{"globals", code().GlobalGet(0).GlobalSet(0)},
		{"references", drop(drop(null(code()).Op(wasm.OpRefIsNull)).Index(wasm.OpRefFunc, leafFunc))},
		{"table.get, table.set", ints(1, 0).Table(wasm.OpTableGet, 0).Table(wasm.OpTableSet, 0)},
		{"table.fill of 5", null(ints(0)).I32Const(5).Table(wasm.OpTableFill, 0)},
		{"table.grow by 5", drop(null(code()).I32Const(5).Table(wasm.OpTableGrow, 0))},
		{"a trap after a call", drop(drop(ints(0)).Call(leafFunc).I32Const(0)).Op(wasm.OpUnreachable)},
	} {
		p.printf("%s: %s", c.name, p.run(newTrial(c.body)))
	}
}

// boundary uses a component whose bytes never change.
func (p *prober) boundary() {
	g := frozenmod.New(p.t, frozenmod.Limits())
	pkg := g.Package("abacus")
	m := g.Run(pkg)
	m.Do("divide", 2)
	p.printf("an import: fuel %d", m.FuelUsed())
	for _, text := range []string{"", "ten bytes."} {
		must.Get(m.Call(p.t.Context(), "say", abi.StringValue(text)))
		p.printf("strings made from %q: fuel %d", text, m.FuelUsed())
	}
	depth := 0
	var relay func(ctx context.Context) error
	relay = func(ctx context.Context) error {
		next := g.Run(pkg)
		next.Draw = func(ctx context.Context, _ uint64) (uint64, error) {
			if depth++; depth == 100 {
				return 1, nil
			}
			return 1, relay(ctx)
		}
		_, err := next.Call(ctx, "divide", abi.UintValue(schema.U32, 2))
		return err
	}
	failed := relay(p.t.Context()) != nil
	p.printf("mods that call one another: %d deep, and then a failure: %v", depth, failed)
}

// checks overspend at a function's second instruction.
func (p *prober) checks() {
	work := func(n int) *wasm.Code { return times(n, drop(ints(0))) }
	for _, c := range []probe{
		{"a leaf", work(1000)},
		{"a long stretch", work(2000)},
		{"a loop", work(2).Loop(wasm.Void).End()},
		{"leaving a caller", work(2).Call(leafFunc)},
		{"a stretch of calls", times(20, code().Call(leafFunc))},
		{"a stretch after a call", code().Call(leafFunc).Raw(work(2000).Bytes())},
		{"the longer arm", ints(0).If(wasm.Void).Raw(work(500).Bytes()).End().Raw(work(2000).Bytes())},
		{"a tail call", work(2).Index(wasm.OpReturnCall, leafFunc)},
		{"a bulk instruction", ints(0, 0, 0).Op(wasm.OpMemoryFill)},
		{"an import", work(2).Call(hostFunc)},
	} {
		t := newTrial(c.body)
		t.fuel = 2
		p.printf("%s: %s", c.name, p.run(t))
	}
	t := newTrial(code().Call(leafFunc))
	t.fuel = 0
	p.printf("entering a caller: %s", p.run(t))
}

// weight returns that of a probe, which is the first thing that its metered code subtracts.
func (p *prober) weight(body *wasm.Code) uint64 {
	plan := must.Get(meter.Rewrite(p.t.Context(), probeGraph(body), nil, meter.Options{}))
	group := plan.Groups[0]
	for i, f := range must.Get(wasm.Decode(group.Binary)).Funcs {
		if group.Places.Funcs[i].Start.Func != probeFunc {
			continue
		}
		for d := wasm.NewDecoder(f.Code, 0); d.Next(); {
			if d.Instr.Op == wasm.OpI64Const {
				return meter.StackBudget(d.Instr.Bits).Weight()
			}
		}
	}
	panic("the probe takes no frame")
}

// weights repeats each thing 64 times, since a weight is rounded to that many bytes.
func (p *prober) weights() {
	get := func(local uint32) *wasm.Code { return code().LocalGet(local) }
	change := func(c *wasm.Code, local uint32) *wasm.Code {
		return c.LocalGet(local).Op(wasm.OpDrop).Zero(probeLocals[local]).LocalSet(local)
	}
	load := func(c *wasm.Code) *wasm.Code { return drop(c.LocalGet(anI32).Mem(wasm.OpI32Load, 0)) }
	value := get(anI32).Op(wasm.OpI32Popcnt).LocalSet(anI32)
	var base []uint64
	for n := range 17 {
		base = append(base, p.weight(times(n, value)))
	}
	p.printf("from 0 to 16 values of 4 bytes: %d", base)
	for _, c := range []probe{
		{"moves", drop(get(anI32).LocalTee(anI32))},
		{"an i32", value},
		{"an i64", get(anI64).Op(wasm.OpI64Popcnt).LocalSet(anI64)},
		{"an f32", drop(get(anF64).Op(wasm.OpF32DemoteF64))},
		{"an f64", get(anF64).Op(wasm.OpF64Neg).LocalSet(anF64)},
		{"a vector", get(aV128).Op(wasm.OpV128Not).LocalSet(aV128)},
		{"a reference", null(ints(0)).Table(wasm.OpTableSet, 0)},
		{"a global", drop(code().GlobalGet(0))},
		{"integers used at once", get(anI32).Op(wasm.OpI32Popcnt).I32Const(1).Op(wasm.OpI32Add).BrIf(0)},
		{"an integer that waits", drop(get(anI32).Op(wasm.OpI32Popcnt).LocalGet(anI32).Op(wasm.OpI32Add))},
		{"a load", load(code())},
		{"a load of a vector", drop(get(anI32).Mem(wasm.OpV128Load, 0))},
		{"a store", get(anI32).LocalGet(anI32).Mem(wasm.OpI32Store, 0)},
		{"a call", code().Call(leafFunc)},
		{"a call and a load", load(code().Call(leafFunc))},
		{"an indirect call", ints(0).CallIndirect(0, 0)},
		{"arguments and results", get(anI32).LocalGet(anI64).LocalGet(anF64).LocalGet(aV128).Call(wideFunc).Raw(times(4, drop(code())).Bytes())},
		{"a bulk instruction", ints(0, 0, 0).Op(wasm.OpMemoryFill)},
		{"memory.grow", drop(ints(0).Op(wasm.OpMemoryGrow))},
		{"a long stretch", times(1024, drop(ints(0)))},
		{"a br_if to a block", code().Block(wasm.Void).LocalGet(anI32).BrIf(0).End()},
		{"a br_if out of the function", get(anI32).BrIf(0)},
		{"a br_table", code().Block(wasm.Void).LocalGet(anI32).BrTable([]uint32{0}, 0).End()},
		{"a br_table out of an if", get(anI32).If(wasm.Void).LocalGet(anI32).BrTable([]uint32{0}, 0).End()},
		{"a block that is no join", change(code().Block(wasm.Void), anI64).End()},
		{"a join", get(anI32).If(wasm.Void).End()},
		{"a join and a load", load(get(anI32).If(wasm.Void).End())},
		{"a join and two loads", load(load(get(anI32).If(wasm.Void).End()))},
		{"a join with a result", drop(get(anI32).If(wasm.BlockOf(wasm.I32)).I32Const(0).Else().I32Const(1).End())},
		{"a join of a live local", change(get(anI32).If(wasm.Void), aV128).End()},
		{"a join of a dead local", get(anI32).If(wasm.Void).I64Const(0).LocalSet(anI64).End()},
		{"a loop that never turns", drop(code().Loop(wasm.Void).End().I32Const(0))},
		{"a loop", change(code().Loop(wasm.Void), anI64).LocalGet(anI32).BrIf(0).End()},
		{"a loop with two ways back", change(code().Loop(wasm.Void), anI64).LocalGet(anI32).BrIf(0).LocalGet(anI32).BrIf(0).End()},
		{"a jump through a table", code().Loop(wasm.Void).Block(wasm.Void).Block(wasm.Void).LocalGet(anI32).BrTable([]uint32{0}, 1).End().
			I32Const(1).LocalSet(anI32).Br(1).End().End()},
	} {
		p.printf("64 times %s: %d", c.name, p.weight(times(64, c.body)))
	}
	p.printf("640 operands: %d", p.weight(times(640, get(anI32)).Op(wasm.OpReturn)))
}

// stack recurses until it is stopped. The fuel tells how far it got.
func (p *prober) stack() {
	// holding returns a recursion with that many operands, which it never pushes.
	holding := func(n int, first *wasm.Code) *wasm.Code {
		return first.Call(probeFunc).Raw(times(n, code().LocalGet(aV128)).Bytes()).Op(wasm.OpReturn)
	}
	p.printf("the greatest stack limit: %d, or %d interpreted", meter.MaxStackBytes, engine.MaxInterpretedStackBytes)
	for _, n := range []int{0, 2100, 2200, 5000} {
		t := newTrial(holding(n, code()))
		t.limits.StackBytes = 128 << 10
		p.printf("frames of %d vectors in 128 KiB: %s", n, p.run(t))
	}
	for _, size := range []uint64{96 * 2512, 96*2512 - 1} {
		t := newTrial(holding(20_000, code()))
		t.limits.StackBytes = size
		p.printf("frames of 20,000 vectors in %d bytes: %s", size, p.run(t))
	}
	t := newTrial(holding(0, code()))
	t.limits.Depth = 10
	p.printf("a depth of 10: %s", p.run(t))
	t.limits.StackBytes = 10 * meter.MinFrameBytes
	p.printf("both limits at once: %s", p.run(t))

	for levels := range 5 {
		t, level := newTrial(holding(5000, code().Call(hostFunc))), 0
		t.answer = func(s *engine.Sandbox) error {
			if level++; level > levels {
				return nil
			}
			return s.Func(0).Call(nil)
		}
		p.printf("within %d calls from imports: %s", levels, p.run(t))
	}
}

func (p *prober) growth() {
	table := func(index uint32, n int32) *wasm.Code { return null(code()).I32Const(n).Table(wasm.OpTableGrow, index) }
	for _, c := range []probe{
		{"memory to the cap", ints(3).Op(wasm.OpMemoryGrow)},
		{"memory past the cap", ints(4).Op(wasm.OpMemoryGrow)},
		{"memory past 4 GiB", ints(1 << 16).Op(wasm.OpMemoryGrow)},
		{"a table to the cap", table(0, 92)},
		{"a table past the cap", table(0, 93)},
		{"a table past its maximum", table(1, 200)},
		{"a table by 2³²−1", table(0, -1)},
	} {
		p.printf("%s: %s", c.name, p.run(newTrial(c.body, wasm.I32)))
	}
	for _, c := range []probe{{"memory to 4 GiB", ints(1<<16 - 1).Op(wasm.OpMemoryGrow)}, {"a table past 2²⁷", table(0, 1<<27-7)}, {"a table by 2³²−1", table(0, -1)}} {
		t := newTrial(c.body, wasm.I32)
		t.fuel, t.limits.MemoryBytes, t.limits.TableElements = 1<<40, math.MaxUint64, math.MaxUint64
		p.printf("with no limits, %s: %s", c.name, p.run(t))
	}
}
