package runtime_test

import (
	"context"
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func passOn(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
	return next(args)
}

// A mint is a game that passes coins as generated code would, on either side of an enum.
type mint struct {
	*runtime.Hosted[struct{}]
	api     *runtime.API
	kind    uint32 // of which there are two, or three once it has grown
	dropped []uint64
}

func newMint(t *testing.T, grown bool, hook abi.Hook) *mint {
	world := func(more string) *runtime.API {
		return guest.World("import a:b/bank; use a:b/bank.{coin, kind};"+
			"export pay: func(a: coin, kind: kind, b: coin, lent: borrow<coin>); export beg: func();"+
			"export swap: func(a: coin, kind: kind) -> coin;",
			"package a:b { interface bank { resource coin; enum kind { a, b"+more+" }\n draw: func() -> tuple<coin, kind, coin>; } }")
	}
	g := &mint{api: world("")}
	if grown {
		g.api = world(",\n/// @fallback a\nc")
		g.api.Version = "0.1.1"
	}
	host, bank := must.Get(runtime.NewHost[struct{}](*g.api, runtime.DefaultLimits())), g.api.Imports[0]
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Linker().Drop(bank.Resource("coin"), func(_ context.Context, _ struct{}, id uint64) error {
		g.dropped = append(g.dropped, id)
		return nil
	})
	host.Linker().Func(bank.Func("draw"), func(_ struct{}, c *abi.Call) error {
		must.Get(c.Begin())
		addr := c.Region(c.Flat[0], 12, 4)
		c.Store32(addr, g.coin(c, 1))
		c.Store8(addr+4, c.LowerCase(g.kind, 2))
		c.Store32(addr+8, g.coin(c, 2))
		return nil
	})
	component := guest.Build(world(""), guest.Bodies{"beg": guest.Code().I32Const(0).Call(0), "swap": guest.Code().LocalGet(0)})
	g.Hosted = must.Get(host.Start(t.Context(), must.Get(host.Load(manifestFor("m", "0.1.0"), component)), nil))
	must.Do(g.SetHook(hook))
	return g
}

func (g *mint) coin(c *abi.Call, id uint64) uint64 {
	return c.LowerOwn(g.api.Imports[0].Resource("coin"), abi.HandleOf(id))
}

func (g *mint) call(t *testing.T, export string) error {
	c := must.Get(g.Enter(t.Context(), map[string]int{"pay": 0, "beg": 1, "swap": 2}[export]))
	if export != "beg" {
		c.Flat[0], c.Flat[1] = g.coin(c, 1), c.LowerCase(g.kind, 2)
	}
	if export == "pay" {
		c.Flat[2], c.Flat[3] = g.coin(c, 2), c.LowerBorrow(g.api.Imports[0].Resource("coin"), abi.HandleOf(3))
	}
	c.Invoke()
	return g.Leave(c)
}

// A hook or an adapter puts a heap between the game and the mod, where nothing may be lost.
func TestResourcesInAStagedCallThatFailsAreDroppedOnce(t *testing.T) {
	errRefused := errors.New("refused")
	refuse := func(abi.Crossing, abi.Value, func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		return abi.Value{}, errRefused
	}
	refuseResult := func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		_, err := next(args)
		return abi.Value{}, errors.Join(err, errRefused)
	}
	for name, c := range map[string]struct {
		export  string
		kind    uint32
		hook    abi.Hook
		dropped []uint64
	}{
		"a bad argument":              {"pay", 9, nil, []uint64{1, 2}},
		"a bad argument, hooked":      {"pay", 9, passOn, []uint64{1, 2}},
		"a bad result":                {"beg", 9, nil, []uint64{1, 2}},
		"a bad result, hooked":        {"beg", 9, passOn, []uint64{1, 2}},
		"a trap":                      {"pay", 0, nil, []uint64{1, 2}},
		"a trap, hooked":              {"pay", 0, passOn, []uint64{1, 2}},
		"a refused call":              {"pay", 0, refuse, []uint64{1, 2}},
		"an import's result, refused": {"beg", 0, refuseResult, []uint64{1, 2}},
		"an export's result, refused": {"swap", 0, refuseResult, []uint64{1}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, grown := range []bool{false, true} {
				g := newMint(t, grown, c.hook)
				if g.kind = c.kind; g.call(t, c.export) == nil {
					t.Error("the call did not fail")
				}
				must.Do(g.Close())
				wantEqual(t, map[bool]string{false: "dropped", true: "dropped once adapted"}[grown], g.dropped, c.dropped)
			}
		})
	}
}
