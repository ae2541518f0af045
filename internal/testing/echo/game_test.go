package echo_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/echo/api"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/freight"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/tokens"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/values"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A game is the game's state for one mod.
type game struct {
	worth    map[tokens.Token]uint32 // of each token that exists
	minted   tokens.Token
	dropped  []tokens.Token
	received freight.Cargo
	toll     uint64 // the fuel that echo-nothing charges
}

// mint numbers tokens past 32 bits, which a handle in a mod could not hold.
func (g *game) mint(worth uint32) tokens.Token {
	g.minted++
	g.worth[1<<40+g.minted] = worth
	return 1<<40 + g.minted
}

func (g *game) NewToken(_ context.Context, worth uint32) (tokens.Token, error) {
	return g.mint(worth), nil
}

func (g *game) TokenWorth(_ context.Context, self tokens.Token) (uint32, error) {
	return g.worth[self], nil
}

func (g *game) TokenMerge(_ context.Context, a, b tokens.Token) (tokens.Token, error) {
	defer delete(g.worth, a)
	return g.mint(g.worth[a] + g.worth[b]), nil
}

func (g *game) EchoToken(_ context.Context, v tokens.Token) (tokens.Token, error) { return v, nil }
func (g *game) EchoPurse(_ context.Context, v tokens.Purse) (tokens.Purse, error) { return v, nil }

func (g *game) Total(_ context.Context, all []tokens.Token) (sum uint32, _ error) {
	for _, token := range all {
		sum += g.worth[token]
	}
	return sum, nil
}

func (g *game) DropToken(_ context.Context, self tokens.Token) error {
	g.dropped = append(g.dropped, self)
	return nil
}

func (g *game) Receive(_ context.Context, v freight.Cargo) error {
	g.received = v
	return nil
}

// A loaded is the Rust guest, compiled.
type loaded struct {
	host *runtime.Host[*game]
	pkg  *runtime.Package
}

func load(limits runtime.Limits) (l loaded, err error) {
	if l.host, err = runtime.NewHost[*game](api.API, limits); err != nil {
		return l, err
	}
	values.AddToLinker(l.host.Linker(), func(g *game) values.Host { return g })
	tokens.AddToLinker(l.host.Linker(), func(g *game) tokens.Host { return g })
	freight.AddToLinker(l.host.Linker(), func(g *game) freight.Host { return g })
	l.pkg, err = l.host.LoadFS(os.DirFS("testdata/echo"))
	return l, err
}

func loadWith(tb testing.TB, limits runtime.Limits) loaded {
	l, err := load(limits)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { l.host.Close() })
	return l
}

var loadOnce = sync.OnceValues(func() (loaded, error) { return load(runtime.DefaultLimits()) })

// shared returns the guest under the default limits.
func shared(tb testing.TB) loaded {
	l, err := loadOnce()
	if err != nil {
		tb.Fatal(err)
	}
	return l
}

type mod = api.Mod[*game]

func (l loaded) start(tb testing.TB) *mod {
	m, err := api.Start(tb.Context(), l.host, l.pkg, func(*runtime.Mod) *game {
		return &game{worth: map[tokens.Token]uint32{}}
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { m.Close() })
	return m
}

// watch gives m a hook that changes nothing, and returns its record of the calls
// that have ended.
func watch(tb testing.TB, m *mod) *[]string {
	var calls []string
	err := m.SetHook(func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		result, err := next(args)
		if err == nil {
			calls = append(calls, fmt.Sprintf("%s%s -> %s", x.Func.Name, wave.Format(args), wave.Format(result)))
		}
		return result, err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return &calls
}

// A trial is one run of a test, which notes the fuel of each call.
type trial struct {
	*testing.T
	*mod
	fuel []uint64
}

// withAndWithoutHook runs a test twice, and requires that a hook changes no call's fuel.
func withAndWithoutHook(t *testing.T, l loaded, test func(*trial)) {
	plain, hooked := &trial{mod: l.start(t)}, &trial{mod: l.start(t)}
	watch(t, hooked.mod)
	t.Run("plain", func(t *testing.T) { plain.T = t; test(plain) })
	t.Run("hooked", func(t *testing.T) { hooked.T = t; test(hooked) })
	if plain.fuel != nil && hooked.fuel != nil && !slices.Equal(plain.fuel, hooked.fuel) {
		t.Errorf("the calls used %d fuel, but %d with a hook", plain.fuel, hooked.fuel)
	}
}

// done requires that a call succeeded.
func (t *trial) done(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.fuel = append(t.fuel, t.FuelUsed())
}

// call makes a call that must succeed.
func call[A, R any](t *trial, f func(context.Context, A) (R, error), arg A) R {
	t.Helper()
	result, err := f(t.Context(), arg)
	t.done(err)
	return result
}
