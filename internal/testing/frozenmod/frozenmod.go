// Package frozenmod is a small mod that never changes, and a game for it, for the tests
// of snapshots, recordings and profiles.
package frozenmod

import (
	"context"
	_ "embed"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The mod's two files.
var (
	//go:embed abacus/mod.toml
	Manifest []byte
	//go:embed abacus/abacus.wasm
	Component []byte
)

// A Game is a host for the mod.
type Game struct {
	*runtime.Host[*Mod]
	tb  testing.TB
	jar *schema.Resource
}

// A Mod is a running abacus, and the game's state for it.
type Mod struct {
	*runtime.Mod
	game *Game
	// Draw answers the import draw. By default it gives 7n.
	Draw func(ctx context.Context, n uint64) (uint64, error)
	// Dropped has the tokens that the mod has let go of.
	Dropped []uint64
}

// Check fails the test if there is an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Limits returns limits under which fuel and the log carry over between calls.
func Limits() runtime.Limits {
	l := runtime.DefaultLimits()
	l.Fuel, l.Log = runtime.Banked(1000, 100_000), runtime.LogLimits{LinesPerTick: 2, LineBytes: 80}
	return l
}

// New returns a game that is closed when the test ends.
func New(tb testing.TB, limits runtime.Limits, options ...runtime.Option) *Game {
	tb.Helper()
	api := *must.Get(component.Decode(Component)).World
	api.Name, api.Version = "abacus", "0.1.0"
	g := &Game{must.Get(runtime.NewHost[*Mod](api, limits, options...)), tb, schema.FindInterface(api.Exports, "").Resource("jar")}
	tb.Cleanup(func() { Check(tb, g.Close()) })

	game, linker := api.Imports[0], g.Linker()
	linker.Dynamic(game.Func("draw"), func(ctx context.Context, m *Mod, args []abi.Value) (abi.Value, error) {
		n, err := m.Draw(ctx, args[0].Uint())
		return abi.UintValue(schema.U32, n), err
	})
	linker.Dynamic(game.Func("mint"), func(_ context.Context, _ *Mod, args []abi.Value) (abi.Value, error) {
		return abi.HandleValue(game.Func("mint").Result, abi.HandleOf(1<<40+args[0].Uint())), nil
	})
	linker.Dynamic(game.Func("shout"), func(_ context.Context, m *Mod, args []abi.Value) (abi.Value, error) {
		return abi.StringValue(strings.ToUpper(args[0].Text())), m.Charge(25)
	})
	linker.Drop(game.Resource("token"), func(_ context.Context, m *Mod, id uint64) error {
		m.Dropped = append(m.Dropped, id-1<<40)
		return m.Charge(3)
	})
	return g
}

// Package loads the mod under an id. As "abacus" it has the samples' fingerprint.
func (g *Game) Package(id string) *runtime.Package {
	g.tb.Helper()
	return must.Get(g.Load([]byte(strings.Replace(string(Manifest), "abacus", id, 1)), Component))
}

// Run starts a package. Each of prepare sees the mod first.
func (g *Game) Run(pkg *runtime.Package, prepare ...func(*Mod)) *Mod {
	g.tb.Helper()
	return must.Get(g.Start(g.tb.Context(), pkg, func(mod *runtime.Mod) *Mod {
		m := &Mod{Mod: mod, game: g, Draw: func(_ context.Context, n uint64) (uint64, error) { return 7 * n, nil }}
		for _, f := range prepare {
			f(m)
		}
		return m
	})).
		Game
}

// Try calls an export that takes a number.
func (m *Mod) Try(name string, n uint64) (abi.Value, error) {
	return m.Call(m.game.tb.Context(), name, abi.UintValue(schema.U32, n))
}

// Do calls an export that takes a number and gives one, and must succeed.
func (m *Mod) Do(name string, n uint64) uint64 {
	m.game.tb.Helper()
	return must.Get(m.Try(name, n)).Uint()
}

// Say has the mod log some text, and returns what the game shouts back.
func (m *Mod) Say(text string) string {
	m.game.tb.Helper()
	return must.Get(m.Call(m.game.tb.Context(), "say", abi.StringValue(text))).Text()
}

// Pot returns a new jar, which is a resource of the mod's, that holds n.
func (m *Mod) Pot(n uint64) abi.Handle {
	m.game.tb.Helper()
	return must.Get(m.Try("pot", n)).Handle()
}

// Peek returns what a jar holds.
func (m *Mod) Peek(jar abi.Handle) (uint64, error) {
	v, err := m.Call(m.game.tb.Context(), "peek", abi.HandleValue(schema.Borrow(m.game.jar), jar))
	if err != nil {
		return 0, err
	}
	return v.Uint(), nil
}

// Break drops a jar.
func (m *Mod) Break(jar abi.Handle) {
	m.game.tb.Helper()
	Check(m.game.tb, jar.Drop(m.game.tb.Context(), m.game.jar))
}

// Exercise gives a new mod some of every kind of state, and returns a jar that holds 11.
// The samples were made with it.
func (m *Mod) Exercise() abi.Handle {
	m.game.tb.Helper()
	m.Do("grow", 2)
	m.Do("unwrap", 64)
	for n := range uint64(4) {
		m.Do("hoard", n+1)
	}
	m.Do("discard", 1)
	m.Do("discard", 3)
	m.Tick()
	broken, kept := m.Pot(5), m.Pot(11)
	m.Break(broken)
	m.Do("step", 1)
	m.Say("héllo")
	return kept
}
