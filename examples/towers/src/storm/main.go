// Storm is a mod in Go. Built, it is two megabytes, so only its source is kept, and the game
// runs `go generate` here as it starts.
package main

import (
	"math"
	"slices"

	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/field"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/optional/fire"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/pfx/mods/settings"
	"github.com/pfx-mod/pfx/examples/towers/src/storm/bindings/screen"
)

//go:generate go tool pfxgen build . --wit ../../wit --out ../../mods

const (
	reach  = 70 // of one leap
	violet = 0xb79bff
)

func init() {
	bindings.Export(struct{}{})
	fire.Export(strike)
}

func main() {} // a mod's main never runs

// strike sends lightning to the target, and from each enemy to a fresh one within reach.
func strike(shot field.Shot) {
	struck := make([]uint32, 0, 16)
	from, enemy := shot.Origin, shot.Target
	for range settings.Integer("leaps") {
		to := field.Inspect(enemy).At
		bolt(from, to, enemy)
		field.Hurt(enemy, shot.Damage)
		from, struck = to, append(struck, enemy)

		fresh := slices.DeleteFunc(field.Nearby(to, reach, 16), func(id uint32) bool { return slices.Contains(struck, id) })
		if len(fresh) == 0 {
			return
		}
		enemy = fresh[len(fresh)-1]
	}
}

// bolt draws a jagged line, whose shape comes from seed.
func bolt(from, to field.Vec2, seed uint32) {
	const kinks = 4
	dx, dy, last := to.X-from.X, to.Y-from.Y, from
	for i := range kinks {
		along, aside := float32(i+1)/(kinks+1), 0.13*float32(math.Sin(float64(seed)+2.4*float64(i)))
		next := field.Vec2{X: from.X + along*dx - aside*dy, Y: from.Y + along*dy + aside*dx}
		draw(screen.ShapeBeam, last, next, 3)
		last = next
	}
	draw(screen.ShapeBeam, last, to, 3)
	draw(screen.ShapeSpark, to, to, 18)
}

func draw(shape screen.Shape, a, b field.Vec2, size float32) {
	screen.Draw(screen.Mark{Shape: shape, A: a, B: b, Size: size, Color: violet, Ticks: 20})
}
