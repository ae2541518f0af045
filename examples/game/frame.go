package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

const panelColumns = 32 // the least that the text beside the arena needs

const black, floor, wall, gray, white, gold color = 16, 234, 240, 245, 231, 220

var paints = []color{39, 203, 84, 213, 208, 51, 141, 190}

func (s *seat) paint() color {
	switch {
	case s.car().wrecked:
		return gray
	case s.arena.tick < s.shake:
		return white
	}
	return paints[s.index%len(paints)]
}

// frame returns the bytes that draw the match over a whole window. A narrow one
// gets the arena alone.
func frame(m *match, columns, rows int) []byte {
	room := columns
	if columns >= 2*panelColumns {
		room -= panelColumns
	}
	picture := drawArena(m, room, rows)
	width := len(picture[0])
	text := panel(m, columns-width-2, rows)

	var out bytes.Buffer
	for y := range rows {
		fmt.Fprintf(&out, "\x1b[%dH", y+1) // to the start of the row
		if y < len(picture) {
			picture.writeRow(&out, y)
		} else {
			out.WriteString(strings.Repeat(" ", width))
		}
		if width < columns {
			out.WriteString("\x1b[K") // erase the rest
		}
		if y < len(text) {
			out.WriteString("  " + text[y])
		}
	}
	return out.Bytes()
}

// drawArena draws the arena as large as fits, inside a wall one pixel thick.
func drawArena(m *match, columns, rows int) canvas {
	a := m.arena
	zoom := max(min(float64(columns-2)/a.Size.X, float64(2*rows-2)/a.Size.Y), 0)
	place := func(at vec) (x, y int) { return int(at.X*zoom) + 1, int(at.Y*zoom) + 1 }
	right, bottom := place(a.Size.add(vec{0.01, 0.01})) // the nudge keeps rounding from losing a pixel

	c := make(canvas, min(bottom/2+1, rows))
	for y := range c {
		c[y] = slices.Repeat([]cell{{halfBlock, wall, wall}}, min(right+1, columns))
	}
	for y := 1; y < bottom; y++ {
		for x := 1; x < right; x++ {
			c.dot(x, y, floor+color(x*5/right+y*5/bottom)%2) // a checkerboard
		}
	}
	for _, car := range a.cars {
		for _, ago := range []float64{5, 7, 10} {
			if x, y := place(car.position.sub(car.velocity.scale(ago))); x < right && y < bottom {
				c.dot(x, y, wall) // exhaust
			}
		}
	}
	x, y := place(a.coin)
	c.disc(x, y, coinRadius*zoom, gold, '$')
	for _, s := range m.seats {
		x, y := place(s.car().position)
		c.disc(x, y, carRadius*zoom, s.paint(), s.badge())
	}
	return c
}

// badge is the character on a seat's car: the initial of its id, which is ASCII.
func (s *seat) badge() rune {
	if s.car().wrecked {
		return 'x'
	}
	return rune(strings.ToUpper(s.car().id)[0])
}
