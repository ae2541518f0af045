package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/pfx-mod/pfx/examples/game/driver/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A seat is the game's state for one mod, and outlives it. Its exported methods
// are the `game` interface of wit/bumpers.wit: all that a mod can reach.
type seat struct {
	mod   *runtime.Mod
	arena *arena
	index int // of its car, or -1 for a framework

	fuel  uint64   // used in the last tick
	log   []string // the latest lines, each after its tick
	shake int      // the tick until which its car shows a collision
}

var _ game.Host = (*seat)(nil)

func (s *seat) car() *car { return &s.arena.cars[s.index] }

// permissions returns what the mod has been granted, to show the player.
func (s *seat) permissions() string { return strings.Join(sandbox.Held(s.mod.Package()).Names(), ", ") }

func (s *seat) Size(context.Context) (game.Vec2, error) { return game.Vec2(s.arena.Size), nil }

func (s *seat) Coin(context.Context) (game.Vec2, error) { return game.Vec2(s.arena.coin), nil }

func (s *seat) Random(context.Context) (float64, error) {
	if s.index < 0 {
		return 0, errors.New("only a driver has random numbers")
	}
	return rand.New(&s.car().rng).Float64(), nil
}

func (s *seat) Rivals(context.Context) ([]game.Car, error) {
	var rivals []game.Car
	for i, c := range s.arena.cars {
		if i != s.index && !c.wrecked {
			rivals = append(rivals, c.public())
		}
	}
	return rivals, nil
}

// public is what mods see of a car.
func (c *car) public() game.Car {
	return game.Car{ID: c.id, Position: game.Vec2(c.position), Velocity: game.Vec2(c.velocity), Score: c.score}
}
