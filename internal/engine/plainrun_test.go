package engine_test

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// Amounts are what a step has used, or what it may use.
type amounts struct {
	Fuel     int64  // in this step
	Depth    uint32 // the most frames of one unit, in this step or before it
	Memory   uint64 // bytes
	Elements uint64
}

func (a amounts) within(limit amounts) bool {
	return a.Fuel <= limit.Fuel && a.Depth <= limit.Depth && a.Memory <= limit.Memory && a.Elements <= limit.Elements
}

// An outcome is all that can be seen of one step of a program: the start of a
// unit, or a call. After a failure, only Imports is set.
type outcome struct {
	OK       bool
	Imports  []importCall
	Results  []uint64
	Fuel     int64
	Memories [][]byte
}

// An importCall is what an import sees.
type importCall struct {
	Index    int
	Args     []uint64
	Checksum uint32 // of the memories
}

// answerImport notes a call of an import, and answers it with bits that depend
// on nothing but its place in the step.
func (o *outcome) answerImport(index int, t wasm.FuncType, stack []uint64, memories [][]byte) {
	call := importCall{Index: index, Args: scalarBits(t.Params, stack)}
	for _, m := range memories {
		call.Checksum = crc32.Update(call.Checksum, crc32.IEEETable, m)
	}
	o.Imports = append(o.Imports, call)
	answer := rand.NewPCG(uint64(index), uint64(len(o.Imports))).Uint64()
	copy(stack, scalarBits(t.Results, []uint64{answer}))
}

// scalarBits copies values from a stack, where a 32-bit one may have anything in
// its upper half.
func scalarBits(types []wasm.ValType, stack []uint64) []uint64 {
	var values []uint64
	for i, t := range types {
		if t == wasm.I32 || t == wasm.F32 {
			values = append(values, uint64(uint32(stack[i])))
		} else {
			values = append(values, stack[i])
		}
	}
	return values
}

func cloneMemories(memories [][]byte) (clones [][]byte) {
	for _, m := range memories {
		clones = append(clones, slices.Clone(m))
	}
	return clones
}

// A plainStep is a step as it goes with no limits.
type plainStep struct {
	outcome
	// used is what it had used when it ended, and usedAt at each import.
	used   amounts
	usedAt []amounts
}

// under returns what the rules say must become of the step under a limit.
func (s plainStep) under(limit amounts) outcome {
	if s.OK && s.used.within(limit) {
		return s.outcome
	}
	var o outcome
	for i, used := range s.usedAt {
		if used.within(limit) {
			o.Imports = append(o.Imports, s.Imports[i])
		}
	}
	return o
}

// A plainRun runs a program through the plain meter, on wazero's interpreter.
type plainRun struct {
	t       *testing.T
	program *wasmgen.Program
	units   []api.Module
	step    plainStep
}

// runPlain returns the steps of p, up to and including the first that traps.
func runPlain(t *testing.T, p *wasmgen.Program) (steps []plainStep) {
	t.Helper()
	ctx := t.Context()
	config := wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExtendedConst)
	rt := wazero.NewRuntimeWithConfig(ctx, config)
	defer rt.Close(ctx)
	r := &plainRun{t: t, program: p}
	if _, err := r.hostModule(rt).Instantiate(ctx); err != nil {
		t.Fatal(err)
	}
	for i, u := range p.Graph.Units {
		unit, err := rt.InstantiateWithConfig(ctx, plainRewrite(*u.Module).Encode(), wazero.NewModuleConfig().WithName(strconv.Itoa(i)))
		if err != nil {
			t.Fatal(err)
		}
		r.units = append(r.units, unit)
		if steps = append(steps, r.call(unit.ExportedFunction("start"), wasmgen.Call{})); !r.step.OK {
			return steps
		}
	}
	for _, c := range p.Calls {
		if steps = append(steps, r.call(r.units[c.Func.Unit].ExportedFunction(wasmgen.Name(c.Func)), c)); !r.step.OK {
			break
		}
	}
	return steps
}

func (r *plainRun) hostModule(rt wazero.Runtime) wazero.HostModuleBuilder {
	valueTypes := func(types []wasm.ValType) (out []api.ValueType) {
		for _, t := range types {
			out = append(out, api.ValueType(t))
		}
		return out
	}
	host := rt.NewHostModuleBuilder(wasmgen.HostModule)
	for i, t := range r.program.Graph.Hosts {
		answer := api.GoFunc(func(_ context.Context, stack []uint64) {
			r.step.usedAt = append(r.step.usedAt, r.used())
			r.step.answerImport(i, t, stack, r.memories())
		})
		host.NewFunctionBuilder().WithGoFunction(answer, valueTypes(t.Params), valueTypes(t.Results)).
			Export(wasmgen.Name(wasm.Extern{Index: uint32(i)}))
	}
	return host
}

// call runs one step. A nil fn does nothing.
func (r *plainRun) call(fn api.Function, c wasmgen.Call) plainStep {
	r.step = plainStep{}
	for _, unit := range r.units {
		unit.ExportedGlobal("fuel").(api.MutableGlobal).Set(0)
	}
	var results []uint64
	var err error
	if fn != nil {
		results, err = fn.Call(r.t.Context(), c.Args...)
	}
	r.step.used = r.used()
	if err == nil {
		r.step.OK, r.step.Fuel = true, r.step.used.Fuel
		r.step.Results, r.step.Memories = scalarBits(c.Type.Results, results), cloneMemories(r.memories())
	}
	return r.step
}

func (r *plainRun) used() (a amounts) {
	for i, unit := range r.units {
		a.Fuel += int64(unit.ExportedGlobal("fuel").Get())
		a.Depth = max(a.Depth, uint32(unit.ExportedGlobal("deepest").Get()))
		a.Elements += unit.ExportedGlobal("elements").Get()
		for _, t := range r.program.Graph.Units[i].Module.Tables {
			a.Elements += uint64(t.Limits.Min)
		}
	}
	for _, m := range r.memories() {
		a.Memory += uint64(len(m))
	}
	return a
}

// memories returns those of the units that have been started.
func (r *plainRun) memories() (all [][]byte) {
	for _, e := range r.program.Memories {
		if e.Unit < len(r.units) {
			m := r.units[e.Unit].Memory()
			b, _ := m.Read(0, m.Size())
			all = append(all, b)
		}
	}
	return all
}
