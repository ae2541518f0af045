// Package gated is a test's game whose imports have capabilities, tiers and checks,
// and makes mods for it.
package gated

//go:generate go tool pfxgen host --out . wit

import (
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/gated/economy"
	"github.com/pfx-mod/pfx/internal/testing/gated/game"
	"github.com/pfx-mod/pfx/internal/testing/gated/platform"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// NewHost returns a host with every import registered.
func NewHost(limits runtime.Limits, extensions ...runtime.Extension) (*runtime.Host[*Game], error) {
	host, err := runtime.NewHost[*Game](API, limits)
	if err != nil {
		return nil, err
	}
	game.AddToLinker(host.Linker(), func(g *Game) game.Host { return g })
	economy.AddToLinker(host.Linker(), func(g *Game) economy.Host { return g })
	platform.AddToLinker(host.Linker(), func(g *Game) platform.Host { return g })
	for _, e := range extensions {
		host.Use(e)
	}
	return host, nil
}

// Manifest returns a mod.toml for mod.wasm, with a [sandbox] table of these lines.
func Manifest(id, sandbox string) []byte {
	return fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'\n[sandbox]\n%s\n", id, sandbox)
}

// Component returns a mod that imports the named functions and no others.
func Component(imports ...string) []byte {
	m := &wasm.Module{
		Memories: []wasm.Limits{{Min: 1}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(0)}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	export := func(name string, t wasm.FuncType, body *wasm.Code) {
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(imports) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(t), Code: body.End().Bytes()})
	}
	repeat := new(wasm.Code).Loop(wasm.Void)
	for n, name := range imports {
		i := API.Imports[slices.IndexFunc(API.Imports, func(i *schema.Interface) bool { return i.Func(name) != nil })]
		params, results := functype.Lowered(i.Func(name))
		t := wasm.FuncType{Params: valTypes(params), Results: valTypes(results)}
		m.Imports = append(m.Imports, wasm.Import{Module: i.Name, Name: name, Desc: wasm.Desc{Func: m.AddType(t)}})
		if n == 0 && slices.Equal(params, []layout.Core{layout.I32}) {
			repeat.I32Const(1).Call(0)
		}
		if exports.Func(name) != nil {
			relay := new(wasm.Code)
			for param := range uint32(len(params)) {
				relay.LocalGet(param)
			}
			export(name, t, relay.Call(uint32(n)))
		}
	}
	i32 := []wasm.ValType{wasm.I32}
	export("repeat", wasm.FuncType{Params: i32}, repeat.LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).LocalTee(0).BrIf(0).End())
	export("crash", wasm.FuncType{}, new(wasm.Code).Op(wasm.OpUnreachable))
	// Each allocation takes the next 256 bytes.
	export("cabi_realloc", wasm.FuncType{Params: slices.Repeat(i32, 4), Results: i32},
		new(wasm.Code).GlobalGet(0).I32Const(256).Op(wasm.OpI32Add).GlobalSet(0).GlobalGet(0))

	component, err := wrap.Component(m.Encode(), &API, wrap.Options{})
	if err != nil {
		panic(err)
	}
	return component
}

func valTypes(core []layout.Core) (types []wasm.ValType) {
	for _, c := range core {
		types = append(types, map[layout.Core]wasm.ValType{
			layout.I32: wasm.I32, layout.I64: wasm.I64, layout.F32: wasm.F32, layout.F64: wasm.F64,
		}[c])
	}
	return types
}

// A Game counts what reaches it from one mod. Each of its methods is an import.
type Game struct{ Calls, Drops int }

// NewGame is for [Start].
func NewGame(*runtime.Mod) *Game { return new(Game) }

func (g *Game) called() error {
	g.Calls++
	return nil
}

//revive:disable:exported The WIT describes them.

func (g *Game) Ping(context.Context, uint32) error                { return g.called() }
func (g *Game) Pick(context.Context, uint32) error                { return g.called() }
func (g *Game) Steer(context.Context, float32) error              { return g.called() }
func (g *Game) Heal(context.Context, float64) error               { return g.called() }
func (g *Game) Walk(context.Context, game.Route, game.Goal) error { return g.called() }
func (g *Game) Register(context.Context, string) error            { return g.called() }
func (g *Game) Kick(context.Context, uint32) error                { return g.called() }
func (g *Game) Define(context.Context, uint32) error              { return g.called() }
func (g *Game) Spend(context.Context, uint32, game.Token) error   { return g.called() }
func (g *Game) Sell(context.Context, game.Token) error            { return g.called() }
func (g *Game) Post(context.Context, uint32) error                { return g.called() }
func (g *Game) Paste(context.Context, uint32) error               { return g.called() }
func (g *Game) Reboot(context.Context, uint32) error              { return g.called() }
func (g *Game) Mint(context.Context, uint32) error                { return g.called() }
func (g *Game) Secret(context.Context, uint32) error              { return g.called() }

func (g *Game) Tag(context.Context, []string, abi.Tuple2[bool, int64]) error { return g.called() }

func (g *Game) DropToken(context.Context, game.Token) error {
	g.Drops++
	return nil
}
