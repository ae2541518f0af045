package wasm_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestValidatorSteps(t *testing.T) {
	code := new(wasm.Code).I64Const(1).Loop(wasm.BlockOf(wasm.F32)).
		F32Const(0).LocalGet(0).I32Const(1).Op(wasm.OpSelect).
		Br(0).Block(wasm.Void).Op(wasm.OpNop).End().End().
		Op(wasm.OpDrop).End()
	v := wasm.NewValidator(&wasm.Module{
		Types: []wasm.FuncType{{Params: []wasm.ValType{wasm.F32}, Results: []wasm.ValType{wasm.I64}}},
		Funcs: []wasm.Func{{Offset: 100, Code: code.Bytes()}},
	})
	var got []string
	for v.Begin(0); v.Next(); {
		got = append(got, fmt.Sprintf("%d %v %v top=%v depth=%d label=%v %v",
			v.Instr.Offset, v.Instr.Op, v.Stack(), v.Operand(0), v.Depth(), v.Frame(0).Label(), v.Reachable()))
	}
	if err := v.Err(); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"100 i64.const [] top=unknown depth=1 label=[i64] true",
		"102 loop [i64] top=i64 depth=1 label=[i64] true",
		"104 f32.const [i64] top=unknown depth=2 label=[] true",
		"109 local.get [i64 f32] top=f32 depth=2 label=[] true",
		"111 i32.const [i64 f32 f32] top=f32 depth=2 label=[] true",
		"113 select [i64 f32 f32 i32] top=i32 depth=2 label=[] true",
		"114 br [i64 f32] top=f32 depth=2 label=[] true",
		"116 block [i64] top=unknown depth=2 label=[] false",
		"118 nop [i64] top=unknown depth=3 label=[] false",
		"119 end [i64] top=unknown depth=3 label=[] false",
		"120 end [i64] top=unknown depth=2 label=[] false",
		"121 drop [i64 f32] top=f32 depth=1 label=[i64] true",
		"122 end [i64] top=i64 depth=1 label=[i64] true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// everyInstruction returns a module with a function for each instruction whose
// types the table gives, that applies it to its parameters.
func everyInstruction() (m *wasm.Module, ops []wasm.Op) {
	m = &wasm.Module{
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef}},
		Memories: []wasm.Limits{{Min: 1}},
		Elems:    []wasm.Elem{{Mode: wasm.Passive, Type: wasm.FuncRef, Init: wasm.FuncRefs(0)}},
		Datas:    []wasm.Data{{Mode: wasm.Passive}},
	}
	for op := range wasm.Ops() {
		info := op.Info()
		if info.Dynamic {
			continue
		}
		var c wasm.Code
		for i := range info.In {
			c.LocalGet(uint32(i))
		}
		in := wasm.Instr{Op: op, Lane: info.Lanes - 1}
		for 2<<in.Align <= info.Width {
			in.Align++
		}
		typ := m.AddType(wasm.FuncType{Params: info.In, Results: info.Out})
		m.Funcs = append(m.Funcs, wasm.Func{Type: typ, Code: c.Instr(&in).End().Bytes()})
		ops = append(ops, op)
	}
	return m, ops
}

func TestTableAgreesWithWasmTools(t *testing.T) {
	testenv.Slow(t)
	m, ops := everyInstruction()
	run := func(command string) string {
		cmd := exec.Command(testenv.Tool(t, "wasm-tools"), command)
		cmd.Stdin = bytes.NewReader(m.Encode())
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	run("validate")
	for i, text := range strings.Split(run("print"), "(func (;")[1:] {
		// The text names an alignment only if it is not the natural one.
		if !slices.Contains(strings.Fields(text), ops[i].String()) || strings.Contains(text, "align=") {
			t.Errorf("%v is printed as %s", ops[i], text)
		}
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	m, _ := everyInstruction()
	m.Funcs[0].Code = new(wasm.Code).I32Const(0).BrTable([]uint32{0, 0}, 0).End().Bytes()
	v, c := wasm.NewValidator(m), new(wasm.Code)
	allocs := testing.AllocsPerRun(10, func() {
		for i := range m.Funcs {
			c.Reset()
			for v.Begin(i); v.Next(); {
				c.Instr(&v.Instr).I32Const(1)
			}
			if v.Err() != nil {
				t.Fatal(v.Err())
			}
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
