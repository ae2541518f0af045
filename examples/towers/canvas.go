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
	"golang.org/x/image/font/gofont/gomedium"
	_ "golang.org/x/image/webp"
)

// The palette: five shades from dark to light, and three accents.
const night, slate, steel, mist, snow uint32 = 0x0d1324, 0x172038, 0x26324f, 0x8e9bbd, 0xe8eefc
const mint, amber, rose uint32 = 0x5eead4, 0xffd166, 0xff6b87

var font = must(text.NewGoTextFaceSource(bytes.NewReader(gomedium.TTF)))

//go:embed art
var artFiles embed.FS

// art has the game's own pictures, which have two pixels to a unit.
var art = func() map[string]*ebiten.Image {
	art := map[string]*ebiten.Image{}
	for _, file := range must(artFiles.ReadDir("art")) {
		art[file.Name()] = picture(artFiles, "art/"+file.Name())
	}
	return art
}()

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

// A canvas draws in units of which the screen has width by height, whatever its pixels.
type canvas struct {
	screen *ebiten.Image
	zoom   float64
}

// A box is a rectangle, from its top left corner.
type box struct{ x, y, w, h float32 }

// around returns the square that has its middle at x and y.
func around(x, y, side float32) box { return box{x - side/2, y - side/2, side, side} }

// A style is how a picture or some text is drawn. Its zero value leaves a picture as it is.
type style struct {
	color uint32 // as 0xRRGGBB
	fade  float32
	turn  float64 // of a picture
	light bool    // the picture brightens what is beneath
	size  float64 // of text
	align text.Align
}

func (c *canvas) sprite(img *ebiten.Image, b box, s style) {
	op := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear, ColorScale: s.tint()}
	w, h := float64(b.w), float64(b.h)
	op.GeoM.Scale(w/float64(img.Bounds().Dx()), h/float64(img.Bounds().Dy()))
	op.GeoM.Translate(-w/2, -h/2)
	op.GeoM.Rotate(s.turn)
	op.GeoM.Translate(float64(b.x)+w/2, float64(b.y)+h/2)
	op.GeoM.Scale(c.zoom, c.zoom)
	if s.light {
		op.ColorScale.SetA(op.ColorScale.A() / 2)
	}
	c.screen.DrawImage(img, &op)
}

func (s style) tint() (t ebiten.ColorScale) {
	rgb := cmp.Or(s.color, 0xffffff)
	t.Scale(float32(rgb>>16&255)/255, float32(rgb>>8&255)/255, float32(rgb&255)/255, 1)
	t.ScaleAlpha(1 - s.fade)
	return t
}

// fill draws a box with round corners, as the nine slices of a disc.
func (c *canvas) fill(b box, radius float32, s style) {
	r := min(radius, b.w/2, b.h/2)
	cuts := [...]int{0, 31, 33, 64}
	xs := [...]float32{b.x, b.x + r, b.x + b.w - r, b.x + b.w}
	ys := [...]float32{b.y, b.y + r, b.y + b.h - r, b.y + b.h}
	for n := range 9 {
		i, j := n%3, n/3
		slice := art["disc.png"].SubImage(image.Rect(cuts[i], cuts[j], cuts[i+1], cuts[j+1]))
		c.sprite(slice.(*ebiten.Image), box{xs[i], ys[j], xs[i+1] - xs[i], ys[j+1] - ys[j]}, s)
	}
}

// write draws text, whose middle is at the height y.
func (c *canvas) write(words string, x, y float32, s style) {
	face := &text.GoTextFace{Source: font, Size: s.size * c.zoom}
	layout := text.LayoutOptions{PrimaryAlign: s.align, SecondaryAlign: text.AlignCenter, LineSpacing: 1.4 * face.Size}
	op := text.DrawOptions{LayoutOptions: layout}
	op.GeoM.Translate(float64(x)*c.zoom, float64(y)*c.zoom)
	op.ColorScale = s.tint()
	text.Draw(c.screen, words, face, &op)
}

// wrap writes as many of the words as fit in a box.
func (c *canvas) wrap(words string, b box, s style) {
	face := &text.GoTextFace{Source: font, Size: s.size * c.zoom} // as drawn, since glyphs snap to pixels
	fits := func(line string) bool { return text.AdvanceAt(line, len(line), face) <= float64(b.w)*c.zoom }
	var lines []string
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && fits(lines[last]+" "+word) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	lines = lines[:min(len(lines), int(float64(b.h)/(1.4*s.size)))]
	c.write(strings.Join(lines, "\n"), b.x, b.y+b.h/2, s)
}
