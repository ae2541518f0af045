package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	playgame "github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/internal/testing/play/keeper"
	"github.com/pfx-mod/pfx/runtime"
)

// Package play is what `pfxgen host` generates from a game's WIT.
func ExampleNewHost() {
	ctx := context.Background()
	mods := must.Get(os.MkdirTemp("", "mods"))
	defer os.RemoveAll(mods)
	must.Do(os.CopyFS(mods, fstest.MapFS{
		"counter/mod.toml": {Data: play.Manifest("counter")},
		"counter/mod.wasm": {Data: play.Counter},
		"broken/mod.toml":  {Data: play.Manifest("broken")},
		"broken/mod.wasm":  {Data: []byte("not a component")},
	}))

	host := must.Get(runtime.NewHost[play.Dice](play.API, runtime.GameLimits()))
	defer host.Close()
	playgame.AddToLinker(host.Linker(), func(d play.Dice) playgame.Host { return d })

	loaded := must.Get(host.LoadDir(mods))
	for _, refusal := range loaded.Refused {
		fmt.Println(refusal.ID, "is refused:", refusal.Kind)
	}
	set, failures := play.StartAll(ctx, host, loaded.Packages, nil)
	defer set.Close()
	fmt.Println("failed to start:", len(failures))
	for m := range set.Running() {
		fmt.Println(m.ID(), "rolls", must.Get(m.CallRoll(ctx)), m.TakeLog())
	}
	// Output:
	// broken is refused: invalid
	// failed to start: 0
	// counter rolls 4 [rolled 4]
}

func ExampleLimits() {
	ctx := context.Background()
	limits := runtime.GameLimits()
	limits.Fuel = runtime.PerCall(10_000)
	host := must.Get(play.NewHost[play.Dice](limits))
	defer host.Close()
	m := must.Get(play.Start(ctx, host, must.Get(host.Load(play.Manifest("counter"), play.Counter)), nil))

	for _, steps := range []uint32{10, 1_000_000} {
		_, err := m.CallMix(ctx, 1, 2, steps)
		fmt.Println(steps, "steps run out of fuel:", errors.Is(err, runtime.CauseFuel))
	}
	// Output:
	// 10 steps run out of fuel: false
	// 1000000 steps run out of fuel: true
}

func ExampleModError() {
	ctx := context.Background()
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	buggy := keeper.Build{Fault: keeper.BumpTraps}.Component()
	m := must.Get(play.Start(ctx, host, must.Get(host.Load(play.Manifest("buggy"), buggy)), nil))

	for range 2 {
		_, err := m.CallBump(ctx, 1)
		if stop, ok := errors.AsType[*runtime.ModError](err); ok {
			fmt.Println(stop.ID, stop.Cause)
		}
	}
	// Output:
	// buggy trap
	// buggy disabled
}

func ExampleMod_Reload() {
	ctx := context.Background()
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	first := must.Get(host.Load(play.Manifest("keeper"), keeper.Build{Step: 1}.Component()))
	second := must.Get(host.Load(play.Manifest("keeper"), keeper.Build{Step: 10}.Component()))
	m := must.Get(play.Start(ctx, host, first, nil))
	fmt.Println(must.Get(m.CallBump(ctx, 3)))

	fmt.Println(must.Get(m.Reload(ctx, second)))
	fmt.Println(must.Get(m.CallBump(ctx, 1)))

	must.Do(m.Swap(ctx, second)) // keeps nothing
	fmt.Println(must.Get(m.CallBump(ctx, 1)))
	// Output:
	// 3
	// kept its state (4 bytes through save and restore)
	// 13
	// 10
}

// A banList is an extension that turns some mods away.
type banList []string

func (banList) Tables() []string { return nil }

func (b banList) Admit(c *runtime.Candidate) error {
	if slices.Contains(b, c.Manifest().ID) {
		return errors.New("is banned on this server")
	}
	return nil
}

func ExampleExtension() {
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	host.Use(banList{"wallhack"})

	_, err := host.Load(play.Manifest("wallhack"), play.Counter)
	fmt.Println(err)
	// Output: mod `wallhack` is banned on this server
}
