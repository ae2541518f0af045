package main

import (
	"bytes"
	"fmt"
	"strings"
)

// A color is an index into the terminal's palette of 256.
type color uint8

const (
	black, floor, wall, gray, white, gold color = 16, 234, 240, 245, 231, 220

	panelColumns = 32 // the least that the text beside the arena needs
)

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

// A cell is one character of the screen.
type cell struct {
	glyph      rune
	ink, paper color
}

// frame returns the bytes that draw the match over a whole window. A narrow one
// gets the arena alone.
func frame(m *match, columns, rows int) []byte {
	room := columns
	if columns >= 2*panelColumns {
		room -= panelColumns
	}
	cells := drawArena(m, room, rows)
	left := len(cells[0])
	text := panel(m, columns-left-2, rows)

	var out bytes.Buffer
	for y := range rows {
		fmt.Fprintf(&out, "\x1b[%dH", y+1)
		if y < len(cells) {
			var last cell
			for _, c := range cells[y] {
				if c.ink != last.ink || c.paper != last.paper {
					fmt.Fprintf(&out, "\x1b[38;5;%d;48;5;%dm", c.ink, c.paper)
				}
				out.WriteRune(c.glyph)
				last = c
			}
		} else {
			out.WriteString(strings.Repeat(" ", left))
		}
		out.WriteString("\x1b[m")
		if left < columns {
			out.WriteString("\x1b[K")
		}
		if y < len(text) {
			out.WriteString("  " + text[y])
		}
	}
	return out.Bytes()
}

// drawArena draws the arena as large as fits. A cell holds two square pixels,
// one above the other, and the walls are one pixel thick.
func drawArena(m *match, columns, rows int) [][]cell {
	a := m.arena
	zoom := max(min(float64(columns-2)/a.size.X, float64(2*rows-2)/a.size.Y), 0.01)
	width, height := int(a.size.X*zoom)+2, int(a.size.Y*zoom)+2
	pixel := func(x, y int) color {
		if x == 0 || y == 0 || x == width-1 || y >= height-1 {
			return wall
		}
		return colorAt(m, vec{float64(x) - 0.5, float64(y) - 0.5}.scale(1/zoom))
	}

	cells := make([][]cell, min((height+1)/2, rows))
	for y := range cells {
		for x := range min(width, columns) {
			c := cell{'▀', pixel(x, 2*y), pixel(x, 2*y+1)}
			if c.ink == c.paper {
				c.glyph = ' '
			}
			cells[y] = append(cells[y], c)
		}
	}

	label := func(at vec, glyph rune, paper color) {
		x, y := int(at.X*zoom+1), int(at.Y*zoom+1)/2
		if y < len(cells) && x < len(cells[y]) {
			cells[y][x] = cell{glyph, black, paper}
		}
	}
	label(a.coin, '$', gold)
	for _, s := range m.seats {
		label(s.car().position, s.badge(), s.paint())
	}
	return cells
}

// colorAt returns the color of a place in the arena.
func colorAt(m *match, at vec) color {
	found := floor + color(int(at.X/10)+int(at.Y/11))%2 // chequered
	if at.sub(m.arena.coin).length() < coinRadius {
		found = gold
	}
	for _, s := range m.seats {
		c := s.car()
		if at.sub(c.position).length() < carRadius {
			return s.paint()
		}
		if exhaust := c.position.sub(c.velocity.scale(6)); at.sub(exhaust).length() < 1 {
			found = wall
		}
	}
	return found
}

// badge is the character on a seat's car: the initial of its id, which is ASCII.
func (s *seat) badge() rune {
	if s.car().wrecked {
		return 'x'
	}
	return rune(strings.ToUpper(s.car().id)[0])
}
