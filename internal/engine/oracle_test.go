package engine_test

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"os/exec"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// These are what testdata/oracle.py reads and writes.
type (
	oracleJob struct {
		Module []byte
		Memory string
		Calls  []string
	}
	oracleAnswer struct {
		Fuel     int64
		Checksum uint32
	}
)

// TestOracle holds fuel to wasmtime's. Memory is compared too, which checks the
// rule for NaNs against an engine that shares nothing with wazero.
//
// The programs avoid the two places where the rules differ. wasmtime adds 1 for
// each page of a memory.grow, where pfx adds nothing, and it mostly forgives the
// elements of a table.grow that fails, which pfx charges before it runs.
func TestOracle(t *testing.T) {
	testenv.Slow(t)
	var programs []*wasmgen.Program
	var jobs bytes.Buffer
	for i := range *programCount {
		p := withoutArguments(wasmgen.Standalone(*firstSeed + i))
		job := oracleJob{Module: p.Graph.Units[0].Module.Encode(), Memory: wasmgen.Name(p.Memories[0])}
		for _, c := range p.Calls {
			job.Calls = append(job.Calls, wasmgen.Name(c.Func))
		}
		if err := json.NewEncoder(&jobs).Encode(job); err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "wasmtime-python"), "testdata/oracle.py")
	cmd.Stdin, cmd.Stderr = &jobs, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}

	d := differential{t: t, engine: engine.New(engine.Config{})}
	defer d.engine.Close()
	answers, calls := json.NewDecoder(bytes.NewReader(out)), 0
	for i, p := range programs {
		var want []oracleAnswer
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		for meter, got := range map[string][]oracleAnswer{"tuned": d.answers(p), "plain": plainAnswers(t, p)} {
			if !slices.Equal(got, want) {
				t.Errorf("seed %d: the %s meter gives %v, and wasmtime %v", *firstSeed+uint64(i), meter, got, want)
			}
		}
		calls += len(want)
	}
	if calls < len(programs) {
		t.Errorf("only %d calls succeeded, in %d programs", calls, len(programs))
	}
}

func (o outcome) answer() oracleAnswer {
	return oracleAnswer{o.Fuel, crc32.ChecksumIEEE(o.Memories[0])}
}

func plainAnswers(t *testing.T, p *wasmgen.Program) (answers []oracleAnswer) {
	for _, step := range runPlain(t, p)[1:] {
		if step.OK {
			answers = append(answers, step.answer())
		}
	}
	return answers
}

func (d differential) answers(p *wasmgen.Program) (answers []oracleAnswer) {
	compiled := d.compile(p)
	defer compiled.Close()
	r := startTuned(d.t, p, compiled, ample)
	defer r.sandbox.Close()
	for i := range 1 + len(p.Calls) {
		o, err := r.step(i, ample.Fuel)
		if err != nil {
			break
		}
		if i > 0 { // instantiation has no oracle
			answers = append(answers, o.answer())
		}
	}
	return answers
}

// withoutArguments moves each call's arguments into a function of its own, since
// a float that passes through Python may lose its payload.
func withoutArguments(p *wasmgen.Program) *wasmgen.Program {
	constant := map[wasm.ValType]wasm.Op{
		wasm.I32: wasm.OpI32Const, wasm.I64: wasm.OpI64Const, wasm.F32: wasm.OpF32Const, wasm.F64: wasm.OpF64Const,
	}
	m := p.Graph.Units[0].Module
	for i, c := range p.Calls {
		var code wasm.Code
		for j, t := range c.Type.Params {
			code.Instr(&wasm.Instr{Op: constant[t], Bits: c.Args[j]})
		}
		wrapper := wasm.Extern{Index: uint32(len(m.Funcs))}
		code.Call(c.Func.Index).Op(wasm.OpReturn).End()
		m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(wasm.FuncType{}), Code: code.Bytes()})
		m.Exports = append(m.Exports, wasm.Export{Name: wasmgen.Name(wrapper), Index: wrapper.Index})
		p.Calls[i] = wasmgen.Call{Func: wrapper}
	}
	return p
}
