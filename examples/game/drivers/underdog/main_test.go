package main

import (
	"testing"

	"github.com/pfx-mod/pfx/examples/game/drivers/underdog/driver/game"
)

// A mod's logic runs under plain `go test`, against a stand-in for the game.
type fakeGame struct{ game.Host }

func (fakeGame) Coin() game.Vec2 { return game.Vec2{X: 7} }

func (fakeGame) Rivals() []game.Car {
	return []game.Car{
		{ID: "near", Position: game.Vec2{Y: 5}, Score: 1},
		{ID: "best", Position: game.Vec2{Y: 30}, Score: 3},
	}
}

func TestBump(t *testing.T) {
	defer game.Fake(fakeGame{})()
	for score, want := range map[uint32]game.Vec2{0: {Y: 30}, 3: {X: 7}} {
		if got := new(underdog).Bump(game.Car{ID: "underdog", Score: score}); got != want {
			t.Errorf("with %d points it pushed %v, want %v", score, got, want)
		}
	}
}
