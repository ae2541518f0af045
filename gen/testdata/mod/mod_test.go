package mod_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/game/play/abi"
	"example.com/game/play/game"
)

// fakeGame embeds Host, so that it need not have the methods that a test never calls.
type fakeGame struct {
	game.Host
	at map[game.Entity]game.Vec2
}

func (fakeGame) Seed() uint64 { return 7 }

func (g fakeGame) NewEntity(at game.Vec2) game.Entity {
	g.at[1] = at
	return 1
}

func (g fakeGame) EntityPosition(e game.Entity) abi.Option[game.Vec2] { return abi.Some(g.at[e]) }

func (g fakeGame) DropEntity(e game.Entity) { delete(g.at, e) }

func TestFake(t *testing.T) {
	g := fakeGame{at: map[game.Entity]game.Vec2{}}
	restore := game.Fake(g)
	e := game.NewEntity(game.Vec2{X: float32(game.Seed())})
	if at, _ := e.Position().Get(); at.X != 7 {
		t.Errorf("Position() = %v", at)
	}
	if e.Drop(); len(g.at) != 0 {
		t.Error("Drop did not reach the fake")
	}

	restore()
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "call game.Fake first") {
			t.Errorf("without a fake: %s", message)
		}
	}()
	game.Seed()
}
