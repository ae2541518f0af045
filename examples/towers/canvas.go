package main

import (
	"bytes"
	"cmp"
	"embed"
	"image"
	_ "image/png"
	"io/fs"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	_ "golang.org/x/image/webp"
)

// The palette.
const night, slate, steel, mist, snow = 0x0d1324, 0x172038, 0x26324f, 0x8e9bbd, 0xe8eefc
const mint, amber, rose = 0x5eead4, 0xffd166, 0xff6b87

//go:embed art
var ownArt embed.FS

var regular = must(text.NewGoTextFaceSource(bytes.NewReader(goregular.TTF)))
var bold = must(text.NewGoTextFaceSource(bytes.NewReader(gobold.TTF)))

// picture decodes a file, which may be a stranger's. It returns nil for one that is missing, broken or huge.
func picture(fsys fs.FS, name string) *ebiten.Image {
	file, _ := fs.ReadFile(fsys, name)
	if size, _, err := image.DecodeConfig(bytes.NewReader(file)); err != nil || max(size.Width, size.Height) > 2048 {
		return nil
	}
	if img, _, err := image.Decode(bytes.NewReader(file)); err == nil && !img.Bounds().Empty() {
		return ebiten.NewImageFromImage(img)
	}
	return nil
}

// art has the game's own pictures, by name. They have two pixels to a unit.
var art = func() map[string]*ebiten.Image {
	art := map[string]*ebiten.Image{}
	for _, file := range must(fs.ReadDir(ownArt, "art")) {
		art[strings.Split(file.Name(), ".")[0]] = picture(ownArt, "art/"+file.Name())
	}
	return art
}()

// A canvas draws in units of which the screen has width by height, whatever its pixels.
// It is also an immediate-mode interface: a widget reports clicks as it is drawn.
type canvas struct {
	screen  *ebiten.Image
	zoom    float64
	x, y    float64 // of the pointer
	clicked bool    // since the last frame was drawn, as are the rest
	wheel   float64
	typed   []rune // with \b for a backspace
}

// A look is how a sprite is drawn. Its zero value changes nothing.
type look struct {
	color      uint32
	turn, fade float64
	light      bool // it brightens what is beneath
}

// sprite draws img at a size, centred on x and y.
func (c *canvas) sprite(img *ebiten.Image, x, y, w, h float64, l look) {
	op := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear, ColorScale: tint(cmp.Or(l.color, 0xffffff), l.fade)}
	op.GeoM.Scale(w/float64(img.Bounds().Dx()), h/float64(img.Bounds().Dy()))
	op.GeoM.Translate(-w/2, -h/2)
	op.GeoM.Rotate(l.turn)
	op.GeoM.Translate(x, y)
	op.GeoM.Scale(c.zoom, c.zoom)
	if l.light {
		op.ColorScale.SetA(op.ColorScale.A() / 2)
	}
	c.screen.DrawImage(img, &op)
}

func tint(color uint32, fade float64) (s ebiten.ColorScale) {
	s.Scale(float32(color>>16&255)/255, float32(color>>8&255)/255, float32(color&255)/255, 1)
	s.ScaleAlpha(float32(1 - fade))
	return s
}

// A box is a rectangle, from its top left corner.
type box struct{ x, y, w, h float64 }

// fill draws a box with round corners, as the nine slices of a disc.
func (c *canvas) fill(b box, radius float64, l look) {
	r, cuts := min(radius, b.w/2, b.h/2), [...]int{0, 31, 33, 64}
	xs, ys := [...]float64{0, r, b.w - r, b.w}, [...]float64{0, r, b.h - r, b.h}
	for n := range 9 {
		i, j := n%3, n/3
		slice := art["disc"].SubImage(image.Rect(cuts[i], cuts[j], cuts[i+1], cuts[j+1])).(*ebiten.Image)
		c.sprite(slice, b.x+(xs[i]+xs[i+1])/2, b.y+(ys[j]+ys[j+1])/2, xs[i+1]-xs[i], ys[j+1]-ys[j], l)
	}
}

// A pen is how text is written.
type pen struct {
	font       *text.GoTextFaceSource
	size, fade float64
	color      uint32
	align      text.Align
}

// write draws a line of text, whose middle is at the height y.
func (c *canvas) write(s string, x, y float64, p pen) {
	op := text.DrawOptions{LayoutOptions: text.LayoutOptions{PrimaryAlign: p.align, SecondaryAlign: text.AlignCenter}}
	op.GeoM.Translate(x*c.zoom, y*c.zoom)
	op.ColorScale = tint(p.color, p.fade)
	text.Draw(c.screen, s, &text.GoTextFace{Source: cmp.Or(p.font, regular), Size: p.size * c.zoom}, &op)
}

// wrap writes as much of s as fits in a box.
func (c *canvas) wrap(s string, b box, p pen) {
	face, words, leading := &text.GoTextFace{Source: regular, Size: p.size}, strings.Fields(s), 1.4*p.size
	fits := func(line string) bool { return text.AdvanceAt(line, len(line), face) <= b.w }
	for y := leading / 2; y < b.h && len(words) > 0; y += leading {
		n := 1
		for n < len(words) && fits(strings.Join(words[:n+1], " ")) {
			n++
		}
		c.write(strings.Join(words[:n], " "), b.x, b.y+y, p)
		words = words[n:]
	}
}

func (c *canvas) over(b box) bool { return c.x >= b.x && c.x < b.x+b.w && c.y >= b.y && c.y < b.y+b.h }

func (c *canvas) click(b box) bool { return c.clicked && c.over(b) }

func (c *canvas) card(b box, chosen bool) bool {
	if chosen {
		c.fill(box{b.x - 2, b.y - 2, b.w + 4, b.h + 4}, 14, look{color: mint})
	}
	c.fill(b, 12, look{color: slate})
	return c.click(b)
}

func (c *canvas) button(b box, label string, lit bool) bool {
	back, ink := look{color: steel}, uint32(snow)
	if lit {
		back.color, ink = mint, night
	}
	if c.fill(b, 8, back); c.over(b) {
		c.fill(b, 8, look{fade: 0.88})
	}
	c.write(label, b.x+b.w/2, b.y+b.h/2, pen{font: bold, size: 14, color: ink, align: text.AlignCenter})
	return c.click(b)
}

// page returns the items of a list that fit in b, from *first, which the wheel moves.
func page[T any](c *canvas, b box, items []T, first *int, fit int) []T {
	if c.over(b) {
		*first -= cmp.Compare(c.wheel, 0)
	}
	*first = max(0, min(*first, len(items)-fit))
	if n := float64(len(items)); len(items) > fit {
		c.fill(box{b.x + b.w + 4, b.y + b.h*float64(*first)/n, 4, b.h * float64(fit) / n}, 2, look{color: mist})
	}
	return items[*first:min(*first+fit, len(items))]
}
