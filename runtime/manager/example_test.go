package manager_test

import (
	"bytes"
	"context"
	"fmt"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// The mod brittle adds 5 to every hit.
var (
	embedded = fstest.MapFS{
		"brittle/mod.toml": {Data: []byte("id = 'brittle'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'")},
		"brittle/mod.wasm": {Data: plain.Component()},
	}
	newState = func(*runtime.Mod) *town.Game {
		return &town.Game{Script: func(town.Cue) town.Action { return town.Return(5) }}
	}
)

// Package town is what `pfxgen host` generates from a game's WIT.
func ExampleOpen() {
	ctx := context.Background()
	host := must.Get(town.NewHost[*town.Game](runtime.GameLimits()))
	defer host.Close()
	mods := must.Get(manager.Open(ctx, host, town.Start, newState, manager.Config{Embedded: embedded}))
	defer mods.Close()

	for range 2 {
		for _, notice := range mods.Step(ctx) {
			fmt.Println(notice)
		}
		if hit, ok := town.EmitDamage(ctx, mods, town.Hit{Enemy: 7, Amount: 10}); ok {
			fmt.Println("damage:", hit.Amount)
		}
		must.Do(mods.Enable(ctx, "brittle", false))
	}
	for _, row := range mods.List() {
		fmt.Println(row.ID, row.Reason)
	}
	// Output:
	// mod `brittle` 1.0.0 started
	// damage: 15
	// mod `brittle` was turned off; that released 128 KiB of memory
	// damage: 10
	// brittle is turned off
}

func ExampleManager_Load() {
	ctx := context.Background()
	host := must.Get(town.NewHost[*town.Game](runtime.GameLimits()))
	defer host.Close()
	modded := must.Get(manager.Open(ctx, host, town.Start, newState, manager.Config{Embedded: embedded}))
	defer modded.Close()
	var saved bytes.Buffer
	must.Do(modded.Save(ctx, &saved))

	unmodded := must.Get(manager.Open(ctx, host, town.Start, newState, manager.Config{}))
	defer unmodded.Close()
	fmt.Println(must.Get(unmodded.Load(ctx, &saved)))
	// Output: removed: `brittle`
}
