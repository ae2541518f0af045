// Flock is the same as ../entities/src/lib.rs, in Go.
package main

import (
	"github.com/pfx-mod/pfx/bench/guests/flock/entities"
	"github.com/pfx-mod/pfx/bench/guests/flock/entities/field"
)

func init() { entities.Export(flock{}) }

func main() {} // a mod's main never runs

type flock struct{}

func speed(position, health float32) float32 {
	if health < 30 {
		return -position
	}
	return position + health
}

func (flock) Update(id uint32) { field.Push(id, speed(field.Position(id), field.Health(id))) }

func (flock) UpdateAll(all []entities.Entity) []entities.Shove {
	shoves := make([]entities.Shove, len(all))
	for i, e := range all {
		shoves[i] = entities.Shove{ID: e.ID, Speed: speed(e.Position, e.Health)}
	}
	return shoves
}

func (flock) Think(id uint32, reach float32) bool {
	other, action := field.Inspect(field.Target(id)), field.ActionHold
	if other.X*other.X+other.Y*other.Y < reach*reach && other.Team == field.TeamBlue {
		action = field.ActionAttack
	}
	field.Order(id, field.Command{Action: action, X: other.X / 2, Y: other.Y / 2})
	return other.Armour > 50
}
