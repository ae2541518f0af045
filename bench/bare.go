package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A bareCode is a component's core modules, made ready for an engine that knows
// nothing of components. Their code is as shipped. Only the names of their imports
// and exports differ: each import names the module that defines it.
type bareCode struct {
	plan    *component.Plan
	modules [][]byte
	main    int // the one with the memory
}

const hostModule = "host"

func unbundle(binary []byte) *bareCode {
	b := &bareCode{plan: must(component.Decode(binary))}
	units := b.plan.Graph.Units
	b.main = slices.IndexFunc(units, func(u wasm.Unit) bool { return len(u.Module.Memories) > 0 })

	modules := make([]wasm.Module, len(units))
	exported := map[wasm.Extern]bool{}
	for i, unit := range units {
		m := &modules[i]
		*m = *unit.Module
		m.Imports, m.Exports = slices.Clone(m.Imports), slices.Clone(m.Exports)
		for k, e := range unit.Imports {
			m.Imports[k].Module, m.Imports[k].Name = hostModule, externName(e)
			if e.Unit == wasm.Host {
				continue
			}
			m.Imports[k].Module = strconv.Itoa(e.Unit)
			if owner := &modules[e.Unit]; !exported[e] {
				owner.Exports, exported[e] = append(owner.Exports, wasm.Export{Name: externName(e), Kind: e.Kind, Index: e.Index}), true
			}
		}
	}
	for _, m := range modules {
		b.modules = append(b.modules, m.Encode())
	}
	return b
}

func externName(e wasm.Extern) string { return fmt.Sprint(e.Kind, " ", e.Index) }

// A bareProgram is a bareCode that wazero has compiled, with no meter.
type bareProgram struct {
	runtime wazero.Runtime
	modules []wazero.CompiledModule
	main    int
}

func (b *bareCode) compile(config wazero.RuntimeConfig) *bareProgram {
	p := &bareProgram{runtime: wazero.NewRuntimeWithConfig(ctx, config), main: b.main}
	host := p.runtime.NewHostModuleBuilder(hostModule)
	for i, t := range b.plan.Graph.Hosts {
		host.NewFunctionBuilder().
			WithGoFunction(bareImports[b.plan.Builtins[i].Func.Type.Name], valueTypes(t.Params), valueTypes(t.Results)).
			Export(externName(wasm.Extern{Index: uint32(i)}))
	}
	must(host.Instantiate(ctx))
	for _, module := range b.modules {
		p.modules = append(p.modules, must(p.runtime.CompileModule(ctx, module)))
	}
	return p
}

var bareImports = map[string]api.GoFunc{
	"next": func(_ context.Context, stack []uint64) { stack[0] = uint64(uint32(stack[0]) + 1) },
	"say":  func(context.Context, []uint64) {},
}

func valueTypes(types []wasm.ValType) []api.ValueType {
	out := make([]api.ValueType, len(types))
	for i, t := range types {
		out[i] = api.ValueType(t)
	}
	return out
}

func (p *bareProgram) close() { check(p.runtime.Close(ctx)) }

// A bareInstance is an instance of each of a program's modules.
type bareInstance struct {
	api.Module // the main one
	all        []api.Module
}

func (p *bareProgram) start() *bareInstance {
	in := &bareInstance{}
	linked := experimental.WithImportResolver(ctx, func(name string) api.Module {
		if name == hostModule {
			return nil
		}
		return in.all[must(strconv.Atoi(name))]
	})
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	for _, module := range p.modules {
		in.all = append(in.all, must(p.runtime.InstantiateModule(linked, module, config)))
	}
	in.Module = in.all[p.main]
	return in
}

func (in *bareInstance) close() {
	for _, m := range slices.Backward(in.all) {
		check(m.Close(ctx))
	}
}

// bare returns a component's modules on wazero, until the end of the current scope.
func (l *lab) bare(config wazero.RuntimeConfig, binary []byte) *bareProgram {
	p := unbundle(binary).compile(config)
	l.later(p.close)
	return p
}

// calling returns a side that calls an export with one argument and one result.
func (in *bareInstance) calling(export string, arg uint32) side {
	f, stack := in.ExportedFunction(export), make([]uint64, 1)
	mask := ^uint64(0)
	if f.Definition().ResultTypes()[0] == api.ValueTypeI32 {
		mask >>= 32
	}
	return local("wazero", func(n int) uint64 {
		for range n {
			stack[0] = uint64(arg)
			check(f.CallWithStack(ctx, stack))
		}
		return stack[0] & mask
	})
}
