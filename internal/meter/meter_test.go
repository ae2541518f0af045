package meter

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// What metered code does is tested in the engine. These tests are of what it leaves out,
// which nothing that runs can tell.

func code() *wasm.Code { return new(wasm.Code) }

// module returns a module with a memory, and one function of an i32 and an f32 that has
// two more f32 locals.
func module(t *testing.T, body *wasm.Code) *wasm.Module {
	t.Helper()
	m, err := wasm.Decode((&wasm.Module{
		Types:    []wasm.FuncType{{Params: []wasm.ValType{wasm.I32, wasm.F32}}},
		Funcs:    []wasm.Func{{Locals: []wasm.Locals{{Count: 2, Type: wasm.F32}}, Code: body.End().Bytes()}},
		Memories: []wasm.Limits{{Min: 1}},
	}).Encode())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func readBody(t *testing.T, c *wasm.Code) *body {
	t.Helper()
	m := module(t, c)
	p, err := newProgram(&wasm.Graph{Units: []wasm.Unit{{Module: m}}}, Options{})
	b := &body{}
	if err == nil {
		err = b.read(p.units[0], wasm.NewValidator(m), 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// marked lists the instructions for which has holds.
func marked(b *body, has func(*instr) bool) (ops string) {
	for i := range b.code {
		if has(&b.code[i]) {
			ops += " " + b.code[i].Op.String()
		}
	}
	return ops
}

func TestNaNsArePutOff(t *testing.T) {
	product := func(c *wasm.Code) *wasm.Code { return c.LocalGet(1).LocalGet(1).Op(wasm.OpF32Mul) }
	accumulate := func(c *wasm.Code) *wasm.Code {
		c.Block(wasm.Void).Loop(wasm.Void).LocalGet(0).BrIf(1)
		product(c).LocalGet(2).Op(wasm.OpF32Add).LocalSet(2).Br(0).End().End()
		return c.LocalGet(0).LocalGet(2).Mem(wasm.OpF32Store, 0)
	}
	tests := []struct {
		name string
		body *wasm.Code
		want string
	}{
		{"compared", product(code()).Op(wasm.OpF32Abs).LocalGet(1).Op(wasm.OpF32Lt, wasm.OpDrop), ""},
		{"made an integer", product(code()).Op(wasm.OpI32TruncSatF32S, wasm.OpDrop), ""},
		{"a chain", product(code().LocalGet(0)).Op(wasm.OpF32Neg, wasm.OpF32Sqrt).Mem(wasm.OpF32Store, 0), " f32.sqrt"},
		{"a sum from zero, after its loop", accumulate(code()), " local.get"},
		{"a sum from an argument, in its loop", accumulate(code().LocalGet(1).LocalSet(2)), " f32.add"},
		{"a local used again", product(code()).LocalSet(2).LocalGet(0).LocalGet(1).LocalTee(2).Mem(wasm.OpF32Store, 0), ""},
	}
	for _, test := range tests {
		b := readBody(t, test.body)
		placeNaNs(b)
		if got := marked(b, func(in *instr) bool { return in.nans != 0 }); got != test.want {
			t.Errorf("%s: canonical after %q, want %q", test.name, got, test.want)
		}
	}
}

func TestChecksAreRare(t *testing.T) {
	run := func(c *wasm.Code, n int) *wasm.Code {
		for range n {
			c.I32Const(0).Op(wasm.OpDrop)
		}
		return c
	}
	last := func(c *wasm.Code) *wasm.Code { return c.LocalGet(0).Op(wasm.OpDrop) }
	tests := []struct {
		name string
		body *wasm.Code
		want string
	}{
		{"a short leaf", last(run(code(), maxStretch-2)), ""},
		{"one more", last(run(code(), maxStretch-1)), " local.get"},
		{"arms do not add up", last(run(run(code().I32Const(0).If(wasm.Void), 1000).Else(), 1000).End()), ""},
		{"the longer arm counts", last(run(code().I32Const(0).If(wasm.Void), maxStretch-3).Else().End()), " local.get"},
		{"a loop starts afresh", last(run(run(code(), 1000).Loop(wasm.Void), 1000).End()), ""},
	}
	for _, test := range tests {
		b := readBody(t, test.body)
		placeChecks(b)
		if got := marked(b, func(in *instr) bool { return in.check }); got != test.want {
			t.Errorf("%s: checks before %q, want %q", test.name, got, test.want)
		}
	}
}

func TestPhis(t *testing.T) {
	set := func(c *wasm.Code, local uint32) *wasm.Code { return c.F32Const(0).LocalSet(local) }
	use := func(c *wasm.Code, local uint32) *wasm.Code { return c.LocalGet(local).Op(wasm.OpDrop) }
	anIf := func(c *wasm.Code) *wasm.Code { return c.LocalGet(0).If(wasm.Void) }
	// Each count includes the fuel, and is for a block, loop or if in the order that they open.
	tests := []struct {
		name string
		body *wasm.Code
		want []int32
	}{
		{"one way in", use(set(code().Block(wasm.Void), 2).End(), 2), []int32{0}},
		{"one table", use(set(code().Block(wasm.Void), 2).LocalGet(0).BrTable([]uint32{0, 0}, 0).End(), 2), []int32{0}},
		{"set and live", use(set(set(anIf(code()), 2), 3).End(), 2), []int32{2}},
		{"set again before its use", use(set(set(anIf(code()), 2).End(), 2), 2), []int32{1}},
		{"set before the block", use(anIf(set(code(), 2)).End(), 2), []int32{1}},
		{"live in one later arm", use(anIf(set(anIf(code()), 2).End()).Else(), 2).End(), []int32{2, 1}},
		{"live only round the loop", set(anIf(use(code().Loop(wasm.Void), 2)), 2).End().Br(0).End(), []int32{2, 2}},
		{"dead at the loop's head", use(set(code().Loop(wasm.Void), 2), 2).Br(0).End(), []int32{1}},
	}
	for _, test := range tests {
		b := readBody(t, test.body)
		countPhis(b)
		var got []int32
		for _, in := range b.code {
			if in.opens() {
				got = append(got, in.phis)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestARefusalNamesTheFunctionAndTheRemedy(t *testing.T) {
	vectors := wasm.FuncType{Results: slices.Repeat([]wasm.ValType{wasm.V128}, 1000)}
	for what, fn := range map[string]wasm.Func{
		"moves of locals":      {Locals: []wasm.Locals{{Count: 129, Type: wasm.I32}}, Code: code().End().Bytes()},
		"bytes of stack frame": {Code: code().Raw(slices.Repeat(code().Call(0).Bytes(), 530)).Op(wasm.OpUnreachable).End().Bytes()},
		"bytes of code":        {Code: code().Raw(slices.Repeat(code().Op(wasm.OpNop).Bytes(), maxFunctionSize)).End().Bytes()},
	} {
		m := must.Get(wasm.Decode((&wasm.Module{
			Types:   []wasm.FuncType{{}, vectors},
			Funcs:   []wasm.Func{{Type: 1, Code: code().Op(wasm.OpUnreachable).End().Bytes()}, fn},
			Customs: []wasm.Custom{{Name: "name", Data: []byte("\x01\x07\x01\x01\x04tick")}},
		}).Encode()))
		_, err := Rewrite(t.Context(), hosted(m), nil, Options{})
		for _, words := range []string{what, "in function 1 (`tick`)", "split that function"} {
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want it to say %q", err, words)
			}
		}
	}
}

// Functions are priced on every core, and which of them ends first must not show.
func TestARefusalIsTheSameOnAnyNumberOfCores(t *testing.T) {
	ifs := func(n int) wasm.Func {
		return wasm.Func{Code: code().Raw(slices.Repeat(code().GlobalGet(0).If(wasm.Void).I32Const(1).GlobalSet(0).End().Bytes(), n)).End().Bytes()}
	}
	// The first function is taken up first, and takes longest.
	slowFirst := func(f wasm.Func, n int) []wasm.Func {
		first := f
		first.Code = append(slices.Repeat(code().Op(wasm.OpNop).Bytes(), 200_000), f.Code...)
		return append([]wasm.Func{first}, slices.Repeat([]wasm.Func{f}, n)...)
	}
	withLocals := func(n uint32, body *wasm.Code) wasm.Func {
		return wasm.Func{Locals: []wasm.Locals{{Count: n, Type: wasm.I32}}, Code: body.Br(0).End().Bytes()}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for words, funcs := range map[string][]wasm.Func{
		"beginning with function 0,":     slowFirst(ifs(6900), 7),
		"steps to compile in function 0": slowFirst(ifs(9000), 3),
		"unit of fuel in function 0":     slowFirst(withLocals(1000, code()), 3),
		"unit of fuel in function 163:":  slowFirst(withLocals(100, code()), 200),
	} {
		m := must.Get(wasm.Decode((&wasm.Module{
			Types:   []wasm.FuncType{{}},
			Globals: []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: code().I32Const(0).End().Bytes()}},
			Funcs:   funcs,
		}).Encode()))
		refusal := func(cores int) string {
			runtime.GOMAXPROCS(cores)
			_, err := Rewrite(t.Context(), hosted(m), nil, Options{})
			return fmt.Sprint(err)
		}
		want := refusal(1)
		if !strings.Contains(want, words) {
			t.Errorf("got %s, want it to say %q", want, words)
		}
		if got := refusal(8); got != want {
			t.Errorf("on 8 cores: got %s, want %s", got, want)
		}
	}
}

func TestGroups(t *testing.T) {
	const trampolines = 1 // a group that holds them, where there are several others
	plain, memory := &wasm.Module{}, module(t, code())
	user := &wasm.Module{Types: memory.Types, Imports: []wasm.Import{{}}}
	linked := &wasm.Module{Types: memory.Types, Imports: []wasm.Import{{}}, Memories: memory.Memories}
	tests := []struct {
		name  string
		units []wasm.Unit
		want  int
	}{
		{"one memory", []wasm.Unit{{Module: plain}, {Module: memory}, {Module: user, Imports: []wasm.Extern{{Unit: 1}}}}, 1},
		{"two apart", []wasm.Unit{{Module: memory}, {Module: memory}, {Module: user, Imports: []wasm.Extern{{Unit: 1}}}}, 2 + trampolines},
		{"two linked", []wasm.Unit{{Module: memory}, {Module: user, Imports: []wasm.Extern{{}}}, {Module: linked, Imports: []wasm.Extern{{}}}}, 3 + trampolines},
	}
	for _, test := range tests {
		plan, err := Rewrite(t.Context(), &wasm.Graph{Units: test.units}, nil, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(plan.Groups) != test.want {
			t.Errorf("%s: %d groups, want %d", test.name, len(plan.Groups), test.want)
		}
		for _, g := range plan.Groups {
			if _, err := wasm.Decode(g.Binary); err != nil {
				t.Errorf("%s: %v", test.name, err)
			}
		}
	}
}

func TestOnlyYieldingCodeCallsGo(t *testing.T) {
	m := module(t, code().Loop(wasm.Void).LocalGet(0).LocalGet(0).LocalGet(0).Op(wasm.OpMemoryFill).Br(0).End())
	for _, yield := range []bool{false, true} {
		plan, err := Rewrite(t.Context(), &wasm.Graph{Units: []wasm.Unit{{Module: m}}}, nil, Options{Yield: yield})
		if err != nil || (len(plan.Services) > 0) != yield {
			t.Errorf("with Yield %v: %v, %v", yield, plan, err)
		}
	}
}
