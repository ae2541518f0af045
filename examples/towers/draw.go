package main

import (
	"cmp"
	"fmt"
	"image"
	"io/fs"
	"log/slog"
	"maps"
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/examples/towers/play/screen"
	"github.com/pfx-mod/pfx/examples/towers/sim"
)

func xy(v field.Vec2) (x, y float64)  { return float64(v.X), float64(v.Y) }
func bearing(a, b field.Vec2) float64 { return math.Atan2(float64(b.Y-a.Y), float64(b.X-a.X)) }

func (g *game) drawLand() {
	w := g.world
	g.sprite(art["land"], landWidth/2, height/2, landWidth, height, look{})
	for _, s := range w.Strides {
		g.drawEnemy(s)
	}
	for _, t := range w.Towers {
		x, y := xy(sim.Middle(t.Cell))
		g.drawTower(w.Kinds[t.Kind], x, y, bearing(sim.Middle(t.Cell), t.Aim))
	}
	for _, m := range w.Marks {
		g.drawMark(m)
	}

	cell := image.Pt(int(g.x), int(g.y)).Div(sim.Cell)
	if k, ok := w.Kinds[g.chosenKind]; ok && !g.showMods && w.CanBuild(k, cell) {
		x, y := xy(sim.Middle(cell))
		g.sprite(art["ring"], x, y, 2*float64(k.Range), 2*float64(k.Range), look{color: k.Color, fade: 0.5})
		if g.drawTower(k, x, y, 0); g.clicked {
			w.Build(k, cell)
		}
	}
}

func (g *game) drawEnemy(s field.Stride) {
	e := g.world.Enemies[s.Enemy]
	img, color := art[e.Breed.String()], [...]uint32{0xff7d8f, 0xffd84d, 0xd590ff}[e.Breed]
	x, y := xy(e.At)
	size, waddle := float64(img.Bounds().Dx())/2, 0.16*math.Sin(float64(e.Walked)/4)
	g.sprite(img, x, y, size, size, look{color: cmp.Or(s.Tint, color), turn: waddle + bearing(sim.Place(int(s.Enemy), e.Walked-4), e.At)})
	if left := float64(e.Health / e.FullHealth); left < 1 && e.Breed == field.BreedScarab {
		g.fill(box{x - 13, y - 23, 26, 5}, 2, look{color: night})
		g.fill(box{x - 12, y - 22, 24 * left, 3}, 2, look{color: mint})
	}
}

// drawTower draws a bare plinth for a kind whose mod is off, or whose sprite is no picture.
func (g *game) drawTower(k sim.Kind, x, y, turn float64) {
	if _, known := g.sprites[k]; !known {
		assets := must(fs.Sub(ownArt, "art"))
		if mod, ok := g.world.Mods.Get(k.Mod); ok {
			assets = mod.Package().Assets()
		}
		g.sprites[k] = picture(assets, k.Sprite)
	}
	if g.sprite(art["plinth"], x, y, 64, 64, look{}); g.sprites[k] != nil {
		g.sprite(g.sprites[k], x, y-1, 64, 64, look{turn: turn})
	}
}

func (g *game) drawMark(m sim.Mark) {
	age, size := float64(m.Age)/float64(max(m.Ticks, 1)), float64(m.Size)
	eased := 1 - (1-age)*(1-age)
	colored, core := look{color: m.Color, fade: age * age, light: true}, look{fade: eased, light: true}
	x, y := xy(m.A)
	w, h := float64(m.B.X-m.A.X), float64(m.B.Y-m.A.Y)
	switch m.Shape {
	case screen.ShapeBeam:
		colored.turn, core.turn = math.Atan2(h, w), math.Atan2(h, w)
		g.sprite(art["beam"], x+w/2, y+h/2, math.Hypot(w, h), 5*size, colored)
		g.sprite(art["beam"], x+w/2, y+h/2, math.Hypot(w, h), 1.5*size, core)
	case screen.ShapeSpark:
		g.sprite(art["glow"], x+w*eased, y+h*eased, 2*size, 2*size, colored)
		g.sprite(art["glow"], x+w*eased, y+h*eased, 0.6*size, 0.6*size, core)
	case screen.ShapeRing:
		g.sprite(art["ring"], x+w*eased, y+h*eased, 2*size*eased, 2*size*eased, colored)
	case screen.ShapePanel:
		g.fill(box{x, y, w, h}, size, look{color: m.Color, fade: 0.1 + 0.9*age})
	case screen.ShapeLabel:
		p := pen{font: bold, size: min(math.Round(size), 64), color: night, align: text.AlignCenter, fade: age * age}
		g.write(m.Text, x+w*eased+1, y+h*eased+1+p.size/20, p)
		p.color = m.Color
		g.write(m.Text, x+w*eased, y+h*eased, p)
	}
}

func (g *game) drawSidebar() {
	const left, wide = landWidth + 20, width - landWidth - 40
	w := g.world
	g.fill(box{landWidth, 0, width - landWidth, height}, 0, look{color: night})
	g.write("T O W E R S", left, 38, pen{font: bold, size: 24, color: snow})
	g.write(fmt.Sprintf("mods: %.2f ms", g.modTime.Seconds()*1000), left+wide, 40, pen{size: 12, color: mist, align: text.AlignEnd})
	for i, n := range []uint32{w.Lives, w.Gold, w.Wave} {
		x := left + 96*float64(i)
		g.fill(box{x, 70, 88, 40}, 10, look{color: slate})
		g.sprite(art[[]string{"heart", "coin", "flag"}[i]], x+20, 90, 24, 24, look{})
		g.write(fmt.Sprint(n), x+37, 90, pen{font: bold, size: 18, color: snow})
	}

	kinds := slices.SortedFunc(maps.Values(w.Kinds), func(a, b sim.Kind) int { return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.ID, b.ID)) })
	for i, k := range page(&g.canvas, box{left, 130, wide, 6 * 86}, kinds, &g.firstKind, 6) {
		y := 130 + 86*float64(i)
		if g.card(box{left, y, wide, 78}, k.ID == g.chosenKind) {
			g.chosenKind = k.ID
		}
		g.sprite(art["glow"], left+42, y+39, 110, 100, look{color: k.Color, fade: 0.2, light: true})
		g.drawTower(k, left+42, y+38, -0.6)
		g.write(k.Name, left+86, y+27, pen{font: bold, size: 17, color: snow})
		g.sprite(art["coin"], left+wide-22, y+27, 18, 18, look{})
		g.write(fmt.Sprint(k.Cost), left+wide-35, y+27, pen{font: bold, size: 15, color: amber, align: text.AlignEnd})
		if mod, ok := w.Mods.Get(k.Mod); ok {
			g.drawLanguage(mod.Package().Manifest(), left+wide-58, y+54)
		}
		g.write(cmp.Or(k.Mod, "built in"), left+86, y+53, pen{size: 13, color: mist})
	}

	g.showMods = g.showMods != g.button(box{left, 658, 120, 42}, "Mods", true)
	if g.button(box{left + 128, 658, 72, 42}, "Save", false) {
		g.save(w.Save(g.ctx))
	}
	if g.button(box{left + 208, 658, 72, 42}, "Load", false) {
		g.load(storage.Load(saveName))
	}
}

// A toast is the latest news, which shows for a while.
type toast struct {
	text  string
	level slog.Level
	ticks int
}

func (g *game) drawToast() {
	if t := g.toast; t.ticks > 0 {
		fade, tall := max(0, 1-float64(t.ticks)/30), 18*float64(1+min(len(t.text)/80, 1))
		color := map[slog.Level]uint32{slog.LevelInfo: mint, slog.LevelWarn: amber, slog.LevelError: rose}[t.level]
		g.fill(box{20, 684 - tall, 560, tall + 16}, 10, look{color: night, fade: max(fade, 0.06)})
		g.fill(box{30, 693 - tall, 4, tall - 2}, 2, look{color: color, fade: fade})
		g.wrap(t.text, box{46, 692 - tall, 522, tall}, pen{size: 13, color: snow, fade: fade})
	}
}
