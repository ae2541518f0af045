package fresh_test

import (
	"context"
	"errors"
	"os"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/fresh"
	"github.com/pfx-mod/pfx/wit"
)

// The bits of pry's argument.
const (
	thenGrow = 1 << iota
	thenKeep
	thenPoke
	thenTrap
)

type game struct {
	poke   func(context.Context) error
	tokens int // that the mod holds
	minted int
}

type mod = runtime.Hosted[*game]

// A vault is a pool for testdata/vault.wit.
type vault struct {
	*fresh.Pool[mod, *game]
	host   *runtime.Host[*game]
	starts atomic.Int32
}

type quirks struct{ tables, keepsAtStart, keepsAtRestart bool }

func newVault(t testing.TB, q quirks, options ...fresh.Option) *vault {
	api := must.Get(must.Get(must.Get(wit.Load("testdata/vault.wit", wit.Options{})).World("")).Schema())
	limits := runtime.DefaultLimits()
	limits.Fuel, limits.Log = runtime.Banked(1, 2000), runtime.LogLimits{LinesPerTick: 1, LineBytes: 10}
	v := &vault{host: must.Get(runtime.NewHost[*game](*api, limits))}
	t.Cleanup(func() { must.Do(v.host.Close()) })

	imports, linker := schema.FindInterface(api.Imports, "pfx-test:vault/game@0.1.0"), v.host.Linker()
	token := imports.Resource("token")
	linker.Dynamic(imports.Func("poke"), func(ctx context.Context, g *game, args []abi.Value) (abi.Value, error) {
		if args[0].Uint() != 0 {
			return u32(0), g.poke(ctx)
		}
		if n := v.starts.Add(1); q.keepsAtStart || q.keepsAtRestart && n > 1 {
			return u32(1), nil
		}
		return u32(0), nil
	})
	linker.Dynamic(imports.Func("mint"), func(_ context.Context, g *game, _ []abi.Value) (abi.Value, error) {
		g.tokens++
		g.minted++
		return abi.HandleValue(schema.Own(token), abi.HandleOf(1)), nil
	})
	linker.Drop(token, func(_ context.Context, g *game, _ uint64) error {
		g.tokens--
		return nil
	})

	module := must.Get(wasm.Decode(must.Get(os.ReadFile("testdata/vault.wasm"))))
	if q.tables { // return table.size - 1, having grown it
		module.Funcs[0].Code = []byte{0xd0, 0x70, 0x41, 1, 0xfc, 15, 0, 0x41, 1, 0x6b, 0x0b}
	}
	const manifest = "id = 'vault'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'vault.wasm'"
	pkg := must.Get(v.host.Load([]byte(manifest), must.Get(wrap.Component(module.Encode(), api, wrap.Options{}))))
	start := func(ctx context.Context, h *runtime.Host[*game], pkg *runtime.Package, newState func(*runtime.Mod) *game) (*mod, error) {
		return h.Start(ctx, pkg, newState)
	}
	v.Pool = must.Get(fresh.NewPool(t.Context(), v.host, pkg, start, func(*runtime.Mod) *game { return &game{} }, options...))
	return v
}

func (v *vault) pry(ctx context.Context, g *game, then uint64) (fresh.Result[abi.Value], error) {
	return fresh.Call(ctx, v.Pool, g, func(m *mod) (abi.Value, error) { return m.Call(ctx, "pry", u32(then)) })
}

func u32(n uint64) abi.Value { return abi.UintValue(schema.U32, n) }

func TestNothingCarriesOver(t *testing.T) {
	for _, tables := range []bool{false, true} {
		v := newVault(t, quirks{tables: tables}, fresh.WithInstances(4))
		fuel := must.Get(v.pry(t.Context(), &game{}, 0)).Fuel
		var wg sync.WaitGroup
		for n := range uint64(16) {
			wg.Go(func() {
				for i := range uint64(48) {
					poked, then := false, (n+i)%16
					g := &game{poke: func(context.Context) error { poked = true; goruntime.Gosched(); return nil }}
					r, err := v.pry(t.Context(), g, then)
					if then&thenTrap != 0 && (!errors.Is(err, runtime.CauseTrap) || strings.Contains(err.Error(), "disabled")) ||
						then&thenTrap == 0 && (err != nil || r.Value.Uint() != 0) {
						t.Errorf("pry(%d) gave %v and error %v", then, r.Value, err)
					}
					if r.Fuel == 0 || then == 0 && r.Fuel != fuel || !slices.Equal(r.Log, []string{"hello"}) || r.DroppedLines != 1 {
						t.Errorf("pry(%d) used %+v", then, r.Usage)
					}
					if g.tokens != 0 || poked != (then&thenPoke != 0) {
						t.Errorf("pry(%d) left its game with %d tokens, and poked it: %v", then, g.tokens, poked)
					}
				}
			})
		}
		wg.Wait()
		if starts := v.starts.Load(); v.Restarts() != tables || !tables && starts != 1 {
			t.Errorf("with tables %v, Restarts is %v and start-up ran %d times", tables, v.Restarts(), starts)
		}
		if u := v.Startup(); u.Fuel == 0 || !slices.Equal(u.Log, []string{"he"}) {
			t.Errorf("start-up used %+v", u)
		}
	}
}

func TestAResourceFromStartUpIsNotShared(t *testing.T) {
	for q, starts := range map[quirks]int32{{keepsAtStart: true}: 4, {tables: true, keepsAtRestart: true}: 7} {
		v := newVault(t, q)
		for range 3 {
			g := &game{}
			if must.Get(v.pry(t.Context(), g, 0)); g.minted != 1 || g.tokens != 0 {
				t.Errorf("with %+v, the game gave out %d tokens, and %d were not dropped", q, g.minted, g.tokens)
			}
		}
		if !v.Restarts() || v.starts.Load() != starts {
			t.Errorf("with %+v, start-up ran %d times", q, v.starts.Load())
		}
	}
}

func TestCallAllowsOneExport(t *testing.T) {
	v, ctx := newVault(t, quirks{}), t.Context()
	var kept *mod
	r, err := fresh.Call(ctx, v.Pool, nil, func(m *mod) (abi.Value, error) {
		kept = m
		must.Get(m.Call(ctx, "pry", u32(0)))
		return m.Call(ctx, "pry", u32(0))
	})
	if once := must.Get(v.pry(ctx, nil, 0)); !errors.Is(err, fresh.ErrUsed) || r.Fuel != once.Fuel {
		t.Errorf("a second export gave %v, for %d fuel in all", err, r.Fuel)
	}
	if _, err := kept.Call(ctx, "pry", u32(0)); !errors.Is(err, fresh.ErrUsed) {
		t.Errorf("a mod that was kept gave %v", err)
	}
}

func TestSequence(t *testing.T) {
	const shelf = "pfx-test:vault/shelf@0.1.0#"
	v, ctx := newVault(t, quirks{}), t.Context()
	var stale abi.Value
	var fuel uint64
	peek := func(m *mod) (abi.Value, error) {
		jar := must.Get(m.Call(ctx, shelf+"[constructor]jar"))
		if fuel == 0 {
			stale = abi.HandleValue(schema.Borrow(jar.Type().Resource()), jar.Handle())
		}
		fuel = m.FuelUsed()
		defer func() { fuel += m.FuelUsed() }()
		return m.Call(ctx, shelf+"[method]jar.peek", stale)
	}
	if r := must.Get(fresh.Sequence(ctx, v.Pool, nil, peek)); r.Value.Uint() != 5 || r.Fuel != fuel {
		t.Errorf("got %v for %d fuel, want 5 for %d", r.Value, r.Fuel, fuel)
	}
	if _, err := fresh.Sequence(ctx, v.Pool, nil, peek); !errors.Is(err, runtime.CauseError) {
		t.Errorf("a handle from an earlier call gave %v", err)
	}
}

func TestThePoolIsBounded(t *testing.T) {
	v := newVault(t, quirks{}, fresh.WithInstances(1))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	must.Get(v.pry(t.Context(), &game{poke: func(ctx context.Context) error {
		if _, err := v.pry(cancelled, nil, 0); !errors.Is(err, context.Canceled) {
			t.Errorf("with no instance free, a call gave %v", err)
		}
		_, err := v.pry(ctx, nil, 0)
		return err
	}}, thenPoke))

	func() {
		defer func() { _ = recover() }()
		must.Get(fresh.Call(t.Context(), v.Pool, nil, func(m *mod) (int, error) { panic(must.Get(m.Call(t.Context(), "pry", u32(0)))) }))
	}()
	if r := must.Get(v.pry(t.Context(), nil, 0)); r.Value.Uint() != 0 {
		t.Errorf("after a panic, the mod found %v", r.Value)
	}
}

func TestClosing(t *testing.T) {
	v := newVault(t, quirks{})
	must.Get(v.pry(t.Context(), &game{poke: func(context.Context) error { v.Close(); return nil }}, thenPoke))
	if _, err := v.pry(t.Context(), nil, 0); !errors.Is(err, fresh.ErrClosed) {
		t.Errorf("a closed pool gave %v", err)
	}
	v = newVault(t, quirks{})
	must.Do(v.host.Close())
	if _, err := v.pry(t.Context(), nil, 0); !errors.Is(err, runtime.ErrClosed) {
		t.Errorf("a closed host gave %v", err)
	}
}
