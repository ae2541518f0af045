package sim

import (
	_ "embed"
	"errors"
	"image"
	"strings"

	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/runtime/layers"
)

//go:embed towers.toml
var ownTowers []byte

// A Kind is a kind of tower. towers.toml explains its keys.
type Kind struct {
	ID, Mod               string `json:"-"` // the mod is the one that gives its sprite, and fires it
	Name, Sprite          string
	Color                 uint32
	Cost, Reload          uint16
	Range, Damage, Splash float32
}

// Kinds are the game's towers and the mods', by id.
type Kinds map[string]Kind

// Validate has pfx refuse a mod whose layer makes no sense, with this as the reason.
func (ks Kinds) Validate() error {
	for _, k := range ks {
		if k.Name == "" || k.Sprite == "" || k.Reload == 0 {
			return errors.New("each tower needs a name, a sprite and a reload")
		}
	}
	return nil
}

// compose returns the kinds that the layers add up to.
func compose(all ...*layers.Layer) Kinds {
	view := layers.Compose(all...)
	kinds, _ := layers.Decode[Kinds](view) // the host has refused any layer that does not fit
	for id, k := range kinds {
		sprite, _ := view.Field(id, "sprite")
		k.ID, k.Mod = id, sprite.Layer
		kinds[id] = k
	}
	return kinds
}

// Cell is the side of a square of the land.
const Cell = 48

//go:embed land.txt
var landFile string

// land is what art/land.webp shows. Arrows are the road, and towers can stand on the dots.
var land = strings.Fields(landFile)

// road has the middle of each cell on the way to the keep, from off the left edge.
var road = func() (road []field.Vec2) {
	arrows := map[byte]image.Point{'>': {1, 0}, 'v': {0, 1}, '<': {-1, 0}, '^': {0, -1}}
	for at, step := image.Pt(-2, 2), arrows['>']; step != (image.Point{}); at = at.Add(step) {
		road = append(road, Middle(at))
		step = arrows[land[at.Y][max(at.X, 0)]]
	}
	return road
}()

// roadLength is how far an enemy walks to the keep's gate.
var roadLength = float32((len(road)-1)*Cell - 1)

// Middle returns the middle of a cell.
func Middle(cell image.Point) field.Vec2 {
	return field.Vec2{X: float32(cell.X*Cell + Cell/2), Y: float32(cell.Y*Cell + Cell/2)}
}

// Place returns where an enemy is when it has walked so far. Each keeps to a lane of
// its own, and rounds the corners on a quadratic curve.
func Place(id int, walked float32) field.Vec2 {
	cells := clamp(walked, roadLength) / Cell
	i := int(cells)
	t := cells - float32(i)
	in, out := Mix(road[max(i-1, 0)], road[i], 0.5), Mix(road[i], road[i+1], 0.5)
	p := Mix(Mix(in, road[i], t), Mix(road[i], out, t), t)
	return field.Vec2{X: p.X + float32(id*11%29-14), Y: p.Y + float32(id*7%25-12)}
}

// Mix returns the point that is t of the way from a to b.
//
// Each product in this package is converted before it is added to anything. Otherwise
// Go may fuse the two on arm64, which rounds differently, and peers would drift apart.
func Mix(a, b field.Vec2, t float32) field.Vec2 {
	return field.Vec2{X: a.X + float32((b.X-a.X)*t), Y: a.Y + float32((b.Y-a.Y)*t)}
}

// clamp brings a number from a mod, which may be NaN, to between 0 and most.
func clamp(n, most float32) float32 {
	if n > 0 {
		return min(n, most)
	}
	return 0
}
