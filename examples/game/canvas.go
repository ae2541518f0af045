package main

import (
	"bytes"
	"fmt"
	"math"
)

// A color is an index into the terminal's palette of 256.
type color uint8

func tint(ink color, text string) string { return fmt.Sprintf("\x1b[38;5;%dm%s\x1b[m", ink, text) }

// A canvas is rows of character cells. A cell that shows a half block is two
// square pixels: its ink above its paper.
type canvas [][]cell

type cell struct {
	glyph      rune
	ink, paper color
}

const halfBlock = '▀'

// at returns the cell that holds a pixel, or a spare one if that is off the canvas.
func (c canvas) at(x, y int) *cell {
	if x < 0 || y < 0 || y/2 >= len(c) || x >= len(c[y/2]) {
		return new(cell)
	}
	return &c[y/2][x]
}

func (c canvas) dot(x, y int, paint color) {
	switch p := c.at(x, y); {
	case p.glyph != halfBlock: // a label stays legible
	case y%2 == 0:
		p.ink = paint
	default:
		p.paper = paint
	}
}

// disc draws a disc with a label in its middle.
func (c canvas) disc(x, y int, radius float64, paint color, label rune) {
	for dy := -int(radius); dy <= int(radius); dy++ {
		for dx := -int(radius); dx <= int(radius); dx++ {
			if math.Hypot(float64(dx), float64(dy)) <= radius {
				c.dot(x+dx, y+dy, paint)
			}
		}
	}
	*c.at(x, y) = cell{label, black, paint}
}

func (c canvas) writeRow(out *bytes.Buffer, row int) {
	var last cell
	for _, next := range c[row] {
		if next.ink != last.ink || next.paper != last.paper {
			fmt.Fprintf(out, "\x1b[38;5;%d;48;5;%dm", next.ink, next.paper)
		}
		if next.ink == next.paper {
			next.glyph = ' ' // some fonts leave seams round a block
		}
		out.WriteRune(next.glyph)
		last = next
	}
	out.WriteString("\x1b[m")
}
