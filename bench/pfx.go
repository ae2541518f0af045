package main

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/bench/api/calls"
	"github.com/pfx-mod/pfx/bench/api/calls/game"
	"github.com/pfx-mod/pfx/bench/api/compute"
	"github.com/pfx-mod/pfx/runtime"
)

// A player is the game's state for one mod.
type player struct{}

func newPlayer(*runtime.Mod) *player { return &player{} }

func (*player) Next(_ context.Context, n uint32) (uint32, error) { return n + 1, nil }
func (*player) Say(context.Context, string) error                { return nil }

// A setup is how a game configures pfx.
type setup struct {
	fuel    uint64
	options []runtime.Option
}

var (
	// standard has the largest budget that the meter spends without yielding.
	standard    = setup{fuel: 50_000_000}
	yielding    = setup{fuel: 1 << 40}
	interpreted = setup{standard.fuel, []runtime.Option{runtime.WithInterpreter()}}
)

func (s setup) newHost(api runtime.API) *runtime.Host[*player] {
	limits := runtime.DefaultLimits()
	limits.Fuel = runtime.PerCall(s.fuel)
	host := must(runtime.NewHost[*player](api, limits, s.options...))
	game.AddToLinker(host.Linker(), func(p *player) game.Host { return p })
	return host
}

// host returns a host that lasts as long as the current scope.
func (l *lab) host(s setup, api runtime.API) *runtime.Host[*player] {
	host := s.newHost(api)
	l.later(func() { check(host.Close()) })
	return host
}

func manifest(id string) []byte {
	return fmt.Appendf(nil, "id = %q\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = \"mod.wasm\"\n", id)
}

func (l *lab) startCalls(s setup) *calls.Mod[*player] {
	host := l.host(s, calls.API)
	return must(calls.Start(ctx, host, must(host.Load(manifest("calls"), callsMod)), newPlayer))
}

func (l *lab) startCompute(s setup, component []byte) *compute.Mod[*player] {
	host := l.host(s, compute.API)
	return must(compute.Start(ctx, host, must(host.Load(manifest("compute"), component)), newPlayer))
}
