package modtest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/modtest"
)

type Game struct{ towers map[string]uint32 }

// Build is one of the game's imports.
func (g *Game) Build(ctx context.Context, count uint32) error {
	mod := runtime.Caller(ctx)
	if err := mod.Charge(1000 * uint64(count)); err != nil {
		return err
	}
	g.towers[mod.ID()] += count
	return nil
}

func Example() {
	mason := modtest.New("mason", modtest.Config{Fuel: 50_000})
	defer mason.Close()
	g := &Game{towers: map[string]uint32{}}

	err := mason.Call(context.Background(), func(ctx context.Context) error { return g.Build(ctx, 3) })
	fmt.Println(g.towers, mason.Charged(), err)

	err = mason.Call(context.Background(), func(ctx context.Context) error { return g.Build(ctx, 99) })
	fmt.Println(g.towers, errors.Is(err, runtime.CauseFuel))
	// Output:
	// map[mason:3] 3000 <nil>
	// map[mason:3] true
}
