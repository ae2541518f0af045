package main

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/examples/towers/play/screen"
	"github.com/pfx-mod/pfx/examples/towers/sim"
)

var breedColors = [...]uint32{field.BreedMite: 0xff7d8f, field.BreedWasp: 0xffd84d, field.BreedScarab: 0xd590ff}

// modSprites caches the pictures of the mods' towers.
var modSprites = map[sim.Kind]*ebiten.Image{}

func bearing(a, b field.Vec2) float64 { return math.Atan2(float64(b.Y-a.Y), float64(b.X-a.X)) }

func (g *game) drawLand() {
	w, land := g.world, box{0, 0, landWidth, height}
	g.sprite(art["land.webp"], land, style{})
	for _, s := range w.Strides {
		g.drawEnemy(s)
	}
	for _, t := range w.Towers {
		at := sim.Middle(t.Cell)
		g.drawTower(w.Kinds[t.Kind], at.X, at.Y, bearing(at, t.Aim))
	}
	for _, id := range slices.Sorted(maps.Keys(w.Marks)) {
		for _, m := range w.Marks[id] {
			g.drawMark(m)
		}
	}
	if k, ok := w.Kinds[g.chosenKind]; ok && !g.showMods {
		pointedAt := func() image.Point { return image.Pt(int(g.x), int(g.y)).Div(sim.Cell) }
		g.actions[land] = func() { w.Build(k, pointedAt()) }
		if at := sim.Middle(pointedAt()); w.CanBuild(k, pointedAt()) {
			g.sprite(art["ring.png"], around(at.X, at.Y, 2*k.Range), style{color: k.Color, fade: 0.5})
			g.drawTower(k, at.X, at.Y, 0)
		}
	}
}

func (g *game) drawEnemy(s field.Stride) {
	e := g.world.Enemies[s.Enemy]
	img := art[e.Breed.String()+".png"]
	heading := bearing(sim.Place(int(s.Enemy), e.Walked-4), e.At)
	waddle := 0.16 * math.Sin(float64(e.Walked)/4)
	body := around(e.At.X, e.At.Y, float32(img.Bounds().Dx())/2)
	g.sprite(img, body, style{color: cmp.Or(s.Tint, breedColors[e.Breed]), turn: heading + waddle})
	if e.Breed == field.BreedScarab && e.Health < e.FullHealth {
		g.fill(box{e.At.X - 13, e.At.Y - 23, 26, 5}, 2, style{color: night})
		g.fill(box{e.At.X - 12, e.At.Y - 22, 24 * e.Health / e.FullHealth, 3}, 2, style{color: mint})
	}
}

// drawTower draws a bare plinth for a kind whose mod is off, or whose sprite is no picture.
func (g *game) drawTower(k sim.Kind, x, y float32, turn float64) {
	img, known := modSprites[k]
	if mod, ok := g.world.Mods.Get(k.Mod); !ok {
		img = art[k.Sprite]
	} else if !known {
		img = picture(mod.Package().Assets(), k.Sprite)
		modSprites[k] = img
	}
	g.sprite(art["plinth.png"], around(x, y, 64), style{})
	if img != nil {
		g.sprite(img, around(x, y-1, 64), style{turn: turn})
	}
}

func (c *canvas) drawMark(m sim.Mark) {
	age := float32(m.Age) / float32(max(m.Ticks, 1))
	eased := 1 - (1-age)*(1-age)
	at := sim.Mix(m.A, m.B, eased)
	halo := style{color: m.Color, fade: age * age, light: true}
	core := style{fade: eased, light: true}
	switch m.Shape {
	case screen.ShapeBeam:
		mid := sim.Mix(m.A, m.B, 0.5)
		length := float32(math.Hypot(float64(m.B.X-m.A.X), float64(m.B.Y-m.A.Y)))
		halo.turn, core.turn = bearing(m.A, m.B), bearing(m.A, m.B)
		c.sprite(art["beam.png"], box{mid.X - length/2, mid.Y - 2.5*m.Size, length, 5 * m.Size}, halo)
		c.sprite(art["beam.png"], box{mid.X - length/2, mid.Y - 0.75*m.Size, length, 1.5 * m.Size}, core)
	case screen.ShapeSpark:
		c.sprite(art["glow.png"], around(at.X, at.Y, 2*m.Size), halo)
		c.sprite(art["glow.png"], around(at.X, at.Y, 0.6*m.Size), core)
	case screen.ShapeRing:
		c.sprite(art["ring.png"], around(at.X, at.Y, 2*m.Size*eased), halo)
	case screen.ShapePanel:
		c.fill(box{m.A.X, m.A.Y, m.B.X - m.A.X, m.B.Y - m.A.Y}, m.Size, style{color: m.Color, fade: 0.1 + 0.9*age})
	case screen.ShapeLabel:
		p := style{size: min(math.Round(float64(m.Size)), 64), color: night, fade: halo.fade, align: text.AlignCenter}
		c.write(m.Text, at.X+1, at.Y+2, p) // its shadow
		p.color = m.Color
		c.write(m.Text, at.X, at.Y, p)
	}
}

func (g *game) drawSidebar() {
	const left, right = landWidth + 20, width - 20
	w := g.world
	g.fill(box{landWidth, 0, width - landWidth, height}, 0, style{color: night})
	g.write("T O W E R S", left, 38, style{size: 24, color: snow})
	g.write(fmt.Sprintf("mods: %.2f ms", g.modTime.Seconds()*1000), right, 40, style{size: 12, color: mist, align: text.AlignEnd})
	icons := [...]string{"heart.png", "coin.png", "flag.png"}
	for i, count := range [...]uint32{w.Lives, w.Gold, w.Wave} {
		x := left + 96*float32(i)
		g.fill(box{x, 70, 88, 40}, 10, style{color: slate})
		g.sprite(art[icons[i]], around(x+20, 90, 24), style{})
		g.write(fmt.Sprint(count), x+37, 90, style{size: 18, color: snow})
	}

	ids := slices.Sorted(maps.Keys(w.Kinds))
	g.list(box{left, 130, right - left, 6 * 86}, len(ids), 86, func(i int, y float32) {
		k := w.Kinds[ids[i]]
		g.card(box{left, y, right - left, 78}, slate, k.ID == g.chosenKind, func() { g.chosenKind = k.ID })
		g.sprite(art["glow.png"], around(left+42, y+39, 100), style{color: k.Color, fade: 0.2, light: true})
		g.drawTower(k, left+42, y+38, -0.6)
		g.write(k.Name, left+86, y+27, style{size: 17, color: snow})
		g.write(cmp.Or(k.Mod, "built in"), left+86, y+53, style{size: 13, color: mist})
		g.write(fmt.Sprint(k.Cost), right-35, y+27, style{size: 15, color: amber, align: text.AlignEnd})
		g.sprite(art["coin.png"], around(right-22, y+27, 18), style{})
		if mod, ok := w.Mods.Get(k.Mod); ok {
			g.drawLanguage(mod.Package().Manifest(), right-58, y+54)
		}
	})

	g.card(box{left, 658, 120, 42}, mint, false, func() { g.showMods = !g.showMods })
	g.write("Mods", left+60, 679, style{size: 14, color: night, align: text.AlignCenter})
	g.button(box{left + 128, 658, 72, 42}, "Save", g.save)
	g.button(box{left + 208, 658, 72, 42}, "Load", g.load)
}
