// Underdog is a driver in Go. It goes after whoever is winning, and after the
// coin when that is itself.
package main

import (
	"github.com/pfx-mod/pfx/examples/game/drivers/underdog/driver"
	"github.com/pfx-mod/pfx/examples/game/drivers/underdog/driver/game"
	"github.com/pfx-mod/pfx/examples/game/drivers/underdog/driver/pfx/mods/log"
)

//go:generate go tool pfxgen guest --out driver ../../wit

func init() { driver.Export(&underdog{}) }

func main() {} // a mod's main never runs

type underdog struct {
	leader string // the id of the car with the best score
}

func (u *underdog) Bump(me driver.Car) driver.Vec2 {
	leader := me
	for _, rival := range game.Rivals() {
		if rival.Score > leader.Score {
			leader = rival
		}
	}
	u.leader = leader.ID

	goal := leader.Position
	if leader.ID == me.ID {
		goal = game.Coin()
	}
	// Steering from where the car is about to be keeps it from overshooting.
	return driver.Vec2{
		X: goal.X - me.Position.X - 4*me.Velocity.X,
		Y: goal.Y - me.Position.Y - 4*me.Velocity.Y,
	}
}

func (u *underdog) Collided(hit driver.Collision) {
	if hit.Won && hit.Rival == u.leader {
		log.Line("down with " + hit.Rival + "!")
	}
}
