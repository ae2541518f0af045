// Package guest builds small mods from a few instructions, for tests.
package guest

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// World returns a world whose items may name the interfaces of any packages given.
func World(items string, packages ...string) *schema.World {
	text := "package local:test@0.1.0;\nworld test {" + items + "}\n" + strings.Join(packages, "\n")
	return must.Get(must.Get(must.Get(wit.Parse("test.wit", text, wit.Options{})).World("test")).Schema())
}

// Code returns an empty function body.
func Code() *wasm.Code { return new(wasm.Code) }

// Bodies gives the code of a guest's exports by name, and of its start function as
// "start". Function 0 is its first import. An export with no body traps.
type Bodies map[string]*wasm.Code

// Build returns a component for the world, with one page of memory and one i32 global.
func Build(w *schema.World, b Bodies) []byte {
	m := wasm.Module{
		Memories: []wasm.Limits{{Min: 1}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstZero(wasm.I32)}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	coreType := func(params, results []layout.Core) uint32 {
		var t wasm.FuncType
		for _, p := range params {
			t.Params = append(t.Params, wasm.ValType(p))
		}
		for _, r := range results {
			t.Results = append(t.Results, wasm.ValType(r))
		}
		return m.AddType(t)
	}
	export := func(name string, t uint32, body *wasm.Code) {
		if body == nil {
			body = Code().Op(wasm.OpUnreachable)
		}
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(m.Imports) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: t, Code: Code().Raw(body.Bytes()).End().Bytes()})
	}
	for _, i := range w.Imports {
		for _, f := range i.Funcs {
			m.Imports = append(m.Imports, wasm.Import{Module: i.Name, Name: f.Name, Desc: wasm.Desc{Func: coreType(functype.Lowered(f))}})
		}
	}
	for _, i := range w.Exports {
		for _, f := range i.Funcs {
			export(i.Qualify(f.Name), coreType(functype.Lifted(f)), b[f.Name])
		}
	}
	i32s := slices.Repeat([]layout.Core{layout.I32}, 4)
	export("cabi_realloc", coreType(i32s, i32s[:1]), Code().I32Const(1024))
	if b["start"] != nil {
		export("_initialize", coreType(nil, nil), b["start"])
	}
	return must.Get(wrap.Component(m.Encode(), w, wrap.Options{}))
}
