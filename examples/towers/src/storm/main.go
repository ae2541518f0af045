// Storm is a mod in Go. Built, it is two megabytes, so only its source is kept, and the game
// runs `go generate` here as it starts.
package main

import (
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/field"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/optional/fire"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/pfx/mods/settings"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/screen"
)

//go:generate go tool pfxgen build . --wit ../../wit --out ../../mods

func init() {
	bindings.Export(struct{}{})
	fire.Export(strike)
}

func main() {} // a mod's main never runs

// strike sends lightning through the enemies around the target, from one to the next.
func strike(shot field.Shot) {
	from := shot.Origin
	for _, enemy := range field.Nearby(field.Inspect(shot.Target).At, 80, uint32(settings.Integer("leaps"))) {
		to := field.Inspect(enemy).At
		bolt(from, to)
		field.Hurt(enemy, shot.Damage)
		from = to
	}
}

// bolt draws a jagged line, which ends in a spark.
func bolt(from, to field.Vec2) {
	const violet = 0xb79bff
	last, dx, dy := from, to.X-from.X, to.Y-from.Y
	for i, aside := range []float32{0.1, -0.12, 0.05, -0.09, 0} {
		along := float32(i+1) / 5
		next := field.Vec2{X: from.X + along*dx - aside*dy, Y: from.Y + along*dy + aside*dx}
		screen.Draw(screen.Mark{Shape: screen.ShapeBeam, A: last, B: next, Size: 3, Color: violet, Ticks: 20})
		last = next
	}
	screen.Draw(screen.Mark{Shape: screen.ShapeSpark, A: to, B: to, Size: 18, Color: violet, Ticks: 20})
}
