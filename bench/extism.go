package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"math"

	extism "github.com/extism/go-sdk"

	"github.com/pfx-mod/pfx/bench/api/calls"
)

//go:embed guests/extism.wasm
var extismPlugin []byte

// compileExtism leaves WASI and the timeout off, since each would slow it.
func (l *lab) compileExtism() *extism.CompiledPlugin {
	i32 := []extism.ValueType{extism.ValueTypeI32}
	next := extism.NewHostFunctionWithStack("next", func(_ context.Context, _ *extism.CurrentPlugin, stack []uint64) {
		stack[0] = uint64(uint32(stack[0]) + 1)
	}, i32, i32)
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: extismPlugin}}}
	compiled := must(extism.NewCompiledPlugin(ctx, manifest, extism.PluginConfig{}, []extism.HostFunction{next}))
	l.later(func() { check(compiled.Close(ctx)) })
	return compiled
}

// A plugin is guests/extism, running.
type plugin struct{ *extism.Plugin }

func startPlugin(compiled *extism.CompiledPlugin) plugin {
	return plugin{must(compiled.Instance(ctx, extism.PluginInstanceConfig{}))}
}

func (l *lab) startExtism() plugin {
	p := startPlugin(l.compileExtism())
	l.later(func() { check(p.Close(ctx)) })
	return p
}

func (p plugin) call(export string, input []byte) []byte {
	_, output, err := p.Call(export, input)
	check(err)
	return output
}

var le = binary.LittleEndian

// calling returns a side that calls an export whose result is a u32.
func (p plugin) calling(export string, input []byte) side {
	return repeating("Extism", func() uint64 { return uint64(le.Uint32(p.call(export, input))) })
}

func (p plugin) steering(me calls.Unit, others []calls.Unit) side {
	var input []byte
	return local("Extism", func(n int) uint64 {
		var order calls.Order
		for range n {
			input = appendUnit(input[:0], me)
			for _, u := range others {
				input = appendUnit(input, u)
			}
			order = readOrder(p.call("steer", input))
		}
		return orderAnswer(order)
	})
}

// appendUnit and readOrder pack values as the component model lays them out.
func appendUnit(b []byte, u calls.Unit) []byte {
	b = le.AppendUint64(b, uint64(u.ID)|uint64(u.Health)<<32)
	return le.AppendUint64(b, uint64(math.Float32bits(u.X))|uint64(math.Float32bits(u.Y))<<32)
}

func readOrder(b []byte) calls.Order {
	return calls.Order{Target: le.Uint32(b), Dx: math.Float32frombits(le.Uint32(b[4:])), Dy: math.Float32frombits(le.Uint32(b[8:]))}
}
