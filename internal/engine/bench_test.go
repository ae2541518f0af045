package engine_test

import (
	"context"
	"math"
	"sync/atomic"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// bare returns the first function of a module on wazero alone. Its imports do nothing.
func bare(b *testing.B, m *module) api.Function {
	ctx := context.Background()
	r := wazero.NewRuntime(ctx)
	b.Cleanup(func() { r.Close(ctx) })
	nothing := api.GoFunc(func(context.Context, []uint64) {})
	_, err := r.NewHostModuleBuilder("host").NewFunctionBuilder().
		WithGoFunction(nothing, []byte{api.ValueTypeI32}, []byte{api.ValueTypeI32}).Export("").Instantiate(ctx)
	if err != nil {
		b.Fatal(err)
	}
	for i := range m.Imports {
		m.Imports[i].Module = "host"
	}
	m.Exports = []wasm.Export{{Name: "f", Index: uint32(len(m.Imports))}}
	instance, err := r.Instantiate(ctx, m.Encode())
	if err != nil {
		b.Fatal(err)
	}
	return instance.ExportedFunction("f")
}

// chargingHost does what the runtime does for an import that does nothing.
type chargingHost struct {
	testHost
	sandbox *engine.Sandbox
}

func (h *chargingHost) CallHost(int, []uint64) error {
	h.sandbox.SetFuel(h.sandbox.Fuel() - 100)
	return nil
}

func (m mode) startCharging(b *testing.B, g *wasm.Graph, entries []wasm.Extern) *engine.Sandbox {
	h := &chargingHost{}
	h.sandbox = m.sandbox(b, g, entries, defaults, h)
	for i := range g.Units {
		if err := h.sandbox.Start(i); err != nil {
			b.Fatal(err)
		}
	}
	return h.sandbox
}

// benchmarkGuarded times calls as the runtime makes them: each has a guard and a budget.
func benchmarkGuarded(b *testing.B, s *engine.Sandbox, budget int64, arg uint64) {
	var busy atomic.Bool
	var used int64
	f, stack := s.Func(0), make([]uint64, 1+engine.SpareSlots)
	b.ReportAllocs()
	for b.Loop() {
		if !busy.CompareAndSwap(false, true) {
			b.Fatal("busy")
		}
		s.SetFuel(budget)
		stack[0] = arg
		if err := f.Call(stack); err != nil {
			b.Fatal(err)
		}
		used = budget - s.Fuel()
		busy.Store(false)
	}
	b.ReportMetric(float64(used), "fuel/op")
}

func benchmarkBare(b *testing.B, m *module, arg uint64) {
	ctx, f, stack := context.Background(), bare(b, m), make([]uint64, 1)
	for b.Loop() {
		stack[0] = arg
		if err := f.CallWithStack(ctx, stack); err != nil {
			b.Fatal(err)
		}
	}
}

// compare times the first function of a module, with and without the meter.
func compare(b *testing.B, m *module, arg uint64) {
	b.Run("bare", func(b *testing.B) { benchmarkBare(b, m, arg) })
	for _, name := range []string{"metered", "yielding"} {
		b.Run(name, func(b *testing.B) {
			g, entries := alone(m.decode(b))
			s := mode{Options: engine.Options{Yield: name == "yielding"}}.startCharging(b, g, entries[:1])
			benchmarkGuarded(b, s, 1e9, arg)
		})
	}
}

var unary = sig(types{i32}, i32)

// countdown adds a loop that runs as many times as local 0 says, and at least once.
func countdown(c *wasm.Code, body func(*wasm.Code)) *wasm.Code {
	body(c.Loop(wasm.Void))
	return c.LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).LocalTee(0).BrIf(0).End()
}

func BenchmarkCall(b *testing.B) {
	compare(b, newModule().global(i32).fn(unary, code().GlobalGet(0).LocalGet(0).Op(wasm.OpI32Add).LocalTee(0).GlobalSet(0).LocalGet(0)), 1)
}

func importLoop() *module {
	body := countdown(code(), func(c *wasm.Code) { c.LocalGet(0).Call(0).Op(wasm.OpDrop) })
	return newModule().importFunc(unary).memory(17).fn(unary, body.LocalGet(0))
}

// shimmed links a module to one host function as wit-component does for an import that
// needs the memory: through a table that a third module fills.
func shimmed(tb testing.TB, main *module) (*wasm.Graph, []wasm.Extern) {
	table := wasm.TableType{Elem: wasm.FuncRef, Limits: wasm.Limits{Min: 1, Max: 1, HasMax: true}}
	shim := newModule().fn(unary, code().LocalGet(0).I32Const(0).CallIndirect(0, 0))
	shim.Tables = []wasm.TableType{table}
	fixup := newModule().importFunc(unary).importing(wasm.Desc{Kind: wasm.KindTable, Table: table}).table(0)
	fixup.Tables = nil
	return &wasm.Graph{Hosts: []wasm.FuncType{unary}, Units: []wasm.Unit{
		{Module: shim.decode(tb)},
		{Module: main.decode(tb), Imports: []wasm.Extern{{}}},
		{Module: fixup.decode(tb), Imports: []wasm.Extern{{Unit: wasm.Host}, {Kind: wasm.KindTable}}},
	}}, []wasm.Extern{{Unit: 1, Index: 1}}
}

// BenchmarkImport times 1,000 calls to an import.
func BenchmarkImport(b *testing.B) {
	compare(b, importLoop(), 1000)
	b.Run("through a shim", func(b *testing.B) {
		g, entries := shimmed(b, importLoop())
		benchmarkGuarded(b, mode{}.startCharging(b, g, entries), 1e9, 1000)
	})
}

// BenchmarkStart times the life of an instance shaped like a small Rust mod.
func BenchmarkStart(b *testing.B) {
	main := importLoop().table(1, 1, 1, 1).global(i32)
	main.Datas = []wasm.Data{{Offset: wasm.ConstI32(1 << 20), Init: make([]byte, 2000)}}
	g, entries := shimmed(b, main)
	b.Run("bare", func(b *testing.B) {
		ctx := context.Background()
		r := wazero.NewRuntime(ctx)
		defer r.Close(ctx)
		// Nothing is linked here, which only helps it.
		main.Imports, main.Funcs = nil, append(main.Funcs, main.Funcs...)
		var modules []wazero.CompiledModule
		for _, m := range []*wasm.Module{g.Units[0].Module, &main.Module, {}} {
			compiled, err := r.CompileModule(ctx, m.Encode())
			if err != nil {
				b.Fatal(err)
			}
			modules = append(modules, compiled)
		}
		for b.Loop() {
			for _, m := range modules {
				instance, err := r.InstantiateModule(ctx, m, wazero.NewModuleConfig())
				if err != nil {
					b.Fatal(err)
				}
				instance.Close(ctx)
			}
		}
	})
	b.Run("metered", func(b *testing.B) {
		p := mode{}.compile(b, g, entries)
		b.ReportAllocs()
		for b.Loop() {
			s, err := p.NewSandbox(defaults, &testHost{})
			for i := 0; err == nil && i < len(g.Units); i++ {
				err = s.Start(i)
			}
			if err != nil {
				b.Fatal(err)
			}
			s.Close()
		}
	})
}

func BenchmarkCompute(b *testing.B) {
	b.Run("recursion", func(b *testing.B) {
		fib := code().LocalGet(0).I32Const(2).Op(wasm.OpI32LtU).If(wasm.Void).LocalGet(0).Op(wasm.OpReturn).End()
		repeat(fib, 2, func(c *wasm.Code, i uint32) { c.LocalGet(0).I32Const(int32(i + 1)).Op(wasm.OpI32Sub).Call(0) })
		compare(b, newModule().fn(unary, fib.Op(wasm.OpI32Add)), 22)
	})
	b.Run("hashing", func(b *testing.B) {
		body := countdown(code(), func(c *wasm.Code) {
			c.LocalGet(0).Mem(wasm.OpI32Load8U, 0).LocalGet(1).Op(wasm.OpI32Xor).I32Const(16777619).Op(wasm.OpI32Mul).LocalSet(1)
		})
		compare(b, newModule().memory(1).fn(unary, body.LocalGet(1), locals(1, i32)), 60_000)
	})
	b.Run("floats", func(b *testing.B) {
		body := countdown(code(), func(c *wasm.Code) {
			c.LocalGet(0).I32Const(2).Op(wasm.OpI32Shl).LocalTee(1).LocalGet(1).Mem(wasm.OpF32Load, 0)
			c.F32Const(math.Float32bits(0.5)).Op(wasm.OpF32Mul).F32Const(math.Float32bits(1)).Op(wasm.OpF32Add).Mem(wasm.OpF32Store, 0)
		})
		compare(b, newModule().memory(1).fn(unary, body.LocalGet(1), locals(1, i32)), 16_000)
	})
}
