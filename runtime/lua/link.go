package lua

import (
	"crypto/sha256"
	"slices"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Lua mod is three core instances, of which only the outer two depend on the world. None
// depends on the scripts.
const (
	unitImports = iota // has the memory, and calls the game for the interpreter
	unitInterpreter
	unitExports // calls the interpreter for the game
)

var memory = wasm.Extern{Kind: wasm.KindMemory, Unit: unitImports}

func funcOf(unit, index int) wasm.Extern {
	return wasm.Extern{Kind: wasm.KindFunc, Unit: unit, Index: uint32(index)}
}

// link returns the program that joins the interpreter to a world, but for its Plan.World.
func (in *interpreter) link(b *binding) (*script.Program, error) {
	options := component.Options{Memory: &memory, Realloc: &in.funcs[funcRealloc]}
	plan := &component.Plan{
		Exports: map[*schema.Func]*component.Func{}, Resources: map[*schema.Resource]component.Resource{},
		Instances: []component.Instance{{Parent: -1, End: 1}}, Owners: make([]int, unitExports+1),
	}
	var hosts []wasm.Extern
	addHost := func(builtin component.Builtin, t wasm.FuncType) {
		hosts = append(hosts, funcOf(wasm.Host, len(hosts)))
		plan.Builtins, plan.Graph.Hosts = append(plan.Builtins, builtin), append(plan.Graph.Hosts, t)
	}
	for _, f := range b.imports {
		builtin := component.Builtin{Op: component.Lower, Options: options}
		if f.denial == "" {
			builtin.Func = &component.Func{Type: f.Func, Import: f.in}
		}
		addHost(builtin, f.core)
	}

	entries := slices.Clone(in.funcs[:])
	for n, f := range b.exports {
		entries = append(entries, funcOf(unitExports, firstExportStub+n))
		plan.Exports[f.Func] = &component.Func{Type: f.Func, Core: entries[len(entries)-1], Options: options}
	}
	destructor := funcOf(unitExports, firstExportStub+len(b.exports))
	for _, r := range b.resources {
		plan.Resources[r.Resource] = component.Resource{Instance: -1}
		addHost(component.Builtin{Op: component.ResourceDrop, Resource: r.Resource}, words(1, 0))
		if r.scripted {
			plan.Resources[r.Resource] = component.Resource{Destructor: &destructor}
			addHost(component.Builtin{Op: component.ResourceNew, Resource: r.Resource}, words(1, 1))
			addHost(component.Builtin{Op: component.ResourceRep, Resource: r.Resource}, words(1, 1))
		}
	}

	importing, exporting := in.importStubs(plan.Graph.Hosts), in.exportStubs(b.exports)
	first, err := wasm.Decode(importing)
	if err != nil {
		return nil, err
	}
	last, err := wasm.Decode(exporting)
	if err != nil {
		return nil, err
	}
	plan.Graph.Units = []wasm.Unit{
		unitImports:     {Module: first, Imports: hosts},
		unitInterpreter: {Module: in.module, Imports: []wasm.Extern{memory, funcOf(unitImports, len(hosts))}},
		unitExports:     {Module: last, Imports: []wasm.Extern{memory, in.funcs[funcCallExport], in.funcs[funcDestroy]}},
	}
	return &script.Program{Plan: plan, Entries: append(entries, destructor), Digest: sha256.Sum256(slices.Concat(in.digest[:], importing, exporting))}, nil
}
