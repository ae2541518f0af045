// Package wasi answers a guest's WASI imports inside its own sandbox.
//
// Go's runtime and the C library call WASI preview 1 whether or not the program
// does. Here they get small core modules, linked into the component and metered
// like the rest of it, that give the same answers on every run. So the component
// imports only the game's world, and runs on any host.
package wasi

import (
	_ "embed"
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// These are assembled from the .wat files beside them.
var (
	//go:embed stubs.wasm
	stubsModule []byte
	//go:embed console.wasm
	consoleModule []byte
)

// The names of the libraries. Brackets keep them apart from any interface's.
const (
	stubsName   = "wasi_snapshot_preview1"
	consoleName = "[console]"
	guardName   = "[guard]"
)

// Stubs is the [wrap.Adapter] for WASI preview 1. It adds nothing to a module that
// imports none.
type Stubs struct {
	// MemoryBytes is the game's cap on a mod's memory. Go's collector is told to
	// keep under three quarters of it. Zero tells it nothing. It matters only to other
	// hosts, since pfx replaces it at load: see [ForMemoryLimit].
	MemoryBytes uint64
	// Log sends what the guest prints to pfx:mods/log, if the world imports that.
	// Leave it unset for a game whose log is off, which would refuse the import.
	Log bool
}

// Libraries implements [wrap.Adapter].
func (s Stubs) Libraries(main *wasm.Module, world *schema.World) ([]wrap.Library, error) {
	if !slices.ContainsFunc(main.Imports, func(imp wasm.Import) bool { return imp.Module == stubsName }) {
		return nil, nil
	}
	if !slices.Contains(main.Exports, wasm.Export{Name: "memory", Kind: wasm.KindMemory}) {
		return nil, errors.New("the module imports WASI, but does not export its memory as `memory`")
	}
	stubs, err := wasm.Decode(stubsModule)
	if err != nil {
		return nil, err
	}
	console, err := wasm.Decode(consoleModule)
	if err != nil {
		return nil, err
	}
	stubs = withEnvironment(stubs, environment(s.MemoryBytes))

	libraries := []wrap.Library{{Name: consoleName, Module: console}, {Name: stubsName, Module: stubs}}
	log := console.Imports[0]
	prints := slices.ContainsFunc(main.Imports, func(imp wasm.Import) bool { return imp.Module == stubsName && imp.Name == "fd_write" })
	if s.Log && prints && schema.FindInterface(world.Imports, log.Module) != nil {
		return append(libraries, wrap.Library{Name: guardName, Module: guard(main)}), nil
	}
	// A function that does nothing takes the place, and so the index, of the import.
	console.Imports = nil
	console.Funcs = slices.Insert(console.Funcs, 0, wasm.Func{Type: log.Func, Code: new(wasm.Code).End().Bytes()})
	return libraries, nil
}

// guard returns a module that stands in for main's realloc and post-return
// functions, and tells the console while one of them runs.
func guard(main *wasm.Module) *wasm.Module {
	m := &wasm.Module{}
	spaces := main.Spaces()
	pinned := slices.DeleteFunc(slices.Clone(main.Exports), func(e wasm.Export) bool {
		// One with more values than realloc is no such function, whatever its name.
		return e.Kind != wasm.KindFunc || !wrap.Pinned(e.Name) || len(spaces.Func(e.Index).Params) > 4 || len(spaces.Func(e.Index).Results) > 1
	})
	types := map[uint32]uint32{}
	for n, e := range pinned {
		typ, ok := types[spaces.Funcs[e.Index]]
		if !ok {
			typ = uint32(len(m.Types))
			types[spaces.Funcs[e.Index]], m.Types = typ, append(m.Types, spaces.Func(e.Index))
		}
		code := new(wasm.Code).I32Const(1).GlobalSet(0)
		for param := range m.Types[typ].Params {
			code.LocalGet(uint32(param))
		}
		code.Call(uint32(n)).I32Const(0).GlobalSet(0).End()
		m.Imports = append(m.Imports, wasm.Import{Module: wrap.Main, Name: e.Name, Desc: wasm.Desc{Kind: wasm.KindFunc, Func: typ}})
		m.Funcs = append(m.Funcs, wasm.Func{Type: typ, Code: code.Bytes()})
		m.Exports = append(m.Exports, wasm.Export{Name: e.Name, Kind: wasm.KindFunc, Index: uint32(len(pinned) + n)})
	}
	flag := wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32, Mutable: true}}
	m.Imports = append(m.Imports, wasm.Import{Module: consoleName, Name: "pinned", Desc: flag})
	return m
}
