package runtime_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

const (
	labGame  = "pfx-test:lab/game@0.1.2"
	labShelf = "pfx-test:lab/shelf@0.1.2"
)

// A lab is a host for testdata/lab.wit, whose mod misbehaves to order.
type lab struct {
	*runtime.Host[*subject]
	tb        testing.TB
	component []byte
	token     *schema.Resource
}

// A subject is a mod in a lab, and the game's state for it.
type subject struct {
	*runtime.Mod
	tb      testing.TB
	poke    func(ctx context.Context, n uint64) (uint64, error)
	dropped []uint64
}

func newLab(tb testing.TB, change func(*runtime.Limits), options ...runtime.Option) *lab {
	tb.Helper()
	world := must.Get(must.Get(wit.Load("testdata/lab.wit", wit.Options{})).World(""))
	api := must.Get(world.Schema())
	limits := logging()
	if change != nil {
		change(&limits)
	}
	game := schema.FindInterface(api.Imports, labGame)
	l := &lab{
		Host: newHost[*subject](tb, *api, limits, options...), tb: tb, token: game.Resource("token"),
		component: must.Get(wrap.Component(fixture(tb, "lab"), api, wrap.Options{API: "0.1.0"})),
	}
	l.Linker().Dynamic(game.Func("poke"), func(ctx context.Context, s *subject, args []abi.Value) (abi.Value, error) {
		n, err := s.poke(ctx, args[0].Uint())
		return u32(n), err
	})
	l.Linker().Dynamic(game.Func("shout"), func(_ context.Context, _ *subject, args []abi.Value) (abi.Value, error) {
		return abi.StringValue(strings.ToUpper(args[0].Text()) + "!"), nil
	})
	l.Linker().Dynamic(game.Func("mint"), func(_ context.Context, _ *subject, args []abi.Value) (abi.Value, error) {
		return l.own(args[0].Uint()), nil
	})
	l.Linker().Drop(l.token, func(_ context.Context, s *subject, id uint64) error {
		s.dropped = append(s.dropped, id)
		return nil
	})
	return l
}

func (l *lab) own(id uint64) abi.Value { return abi.HandleValue(schema.Own(l.token), abi.HandleOf(id)) }

func (l *lab) load(id string) *runtime.Package {
	l.tb.Helper()
	return must.Get(l.Load(manifest(id), l.component))
}

func (l *lab) start(id string) *subject {
	l.tb.Helper()
	return must.Get(l.startPackage(l.load(id)))
}

func (l *lab) startPackage(pkg *runtime.Package) (*subject, error) {
	m, err := l.Start(l.tb.Context(), pkg, func(m *runtime.Mod) *subject { return &subject{Mod: m, tb: l.tb} })
	if err != nil {
		return nil, err
	}
	return m.Game, nil
}

// try calls an export that takes only u32s.
func (s *subject) try(name string, args ...uint64) (abi.Value, error) {
	return s.tryIn(s.tb.Context(), name, args...)
}

func (s *subject) tryIn(ctx context.Context, name string, args ...uint64) (abi.Value, error) {
	values := make([]abi.Value, len(args))
	for i, n := range args {
		values[i] = u32(n)
	}
	return s.Call(ctx, name, values...)
}

// do is try for a call that must succeed.
func (s *subject) do(name string, args ...uint64) abi.Value {
	s.tb.Helper()
	return must.Get(s.try(name, args...))
}

// fail is try for a call that must stop the mod.
func (s *subject) fail(cause runtime.Cause, name string, args ...uint64) *runtime.ModError {
	s.tb.Helper()
	_, err := s.try(name, args...)
	return stopOf(s.tb, err, cause)
}

func u32(n uint64) abi.Value { return abi.UintValue(schema.U32, n) }

func withFuel(f runtime.Fuel) func(*runtime.Limits) { return func(l *runtime.Limits) { l.Fuel = f } }
