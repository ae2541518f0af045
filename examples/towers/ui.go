package main

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
)

// A ui is a canvas with widgets. Ebitengine may draw more or less often than it updates,
// so a widget never acts as it is drawn: it leaves its action for handleInput.
type ui struct {
	canvas
	x, y     float32        // of the pointer
	actions  map[box]func() // what a click does, in the frame that is on the screen
	scrolled map[box]int    // the first item that each list shows
	editing  box            // the entry that has the keys, if any
	draft    []rune         // what has been typed there
	submit   func(string)   // takes the draft, at Enter or a click
	toast    atomic.Pointer[slog.Record]
}

func (u *ui) handleInput() {
	x, y := ebiten.CursorPosition()
	u.x, u.y = float32(x)/float32(u.zoom), float32(y)/float32(u.zoom)
	clicked := inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft)
	if u.editing != (box{}) {
		u.draft = ebiten.AppendInputChars(u.draft)
		if inpututil.IsKeyJustPressed(ebiten.KeyBackspace) || inpututil.KeyPressDuration(ebiten.KeyBackspace) > 30 {
			u.draft = u.draft[:max(0, len(u.draft)-1)]
		}
		if clicked || inpututil.IsKeyJustPressed(ebiten.KeyEnter) {
			u.submit(string(u.draft))
			u.editing = box{}
		}
	}
	for b, act := range u.actions {
		if clicked && u.over(b) {
			act()
		}
	}
	for b := range u.scrolled {
		if _, wheel := ebiten.Wheel(); u.over(b) {
			u.scrolled[b] -= cmp.Compare(wheel, 0)
		}
	}
}

func (u *ui) over(b box) bool { return u.x >= b.x && u.x < b.x+b.w && u.y >= b.y && u.y < b.y+b.h }

func (u *ui) card(b box, color uint32, chosen bool, act func()) {
	if chosen {
		u.fill(box{b.x - 2, b.y - 2, b.w + 4, b.h + 4}, 12, style{color: mint})
	}
	u.fill(b, 10, style{color: color})
	if u.over(b) {
		u.fill(b, 10, style{fade: 0.94})
	}
	u.actions[b] = act
}

func (u *ui) button(b box, label string, act func()) {
	u.card(b, steel, b == u.editing, act)
	u.write(label, b.x+b.w/2, b.y+b.h/2, style{size: 14, color: snow, align: text.AlignCenter})
}

func (u *ui) toggle(x, y float32, on bool, act func()) {
	b := box{x, y - 12, 44, 24}
	track, knob := steel, x+12
	if on {
		track, knob = mint, x+32
	}
	u.fill(b, 12, style{color: track})
	u.fill(around(knob, y, 18), 9, style{})
	u.actions[b] = act
}

// entry draws a line of text that the player can click and edit.
func (u *ui) entry(b box, value string, submit func(string)) {
	if b == u.editing {
		u.button(b, string(u.draft)+"|", func() {})
	} else {
		u.button(b, value, func() { u.editing, u.draft, u.submit = b, []rune(value), submit })
	}
}

// list draws as many of n rows as fit in b, and a scroll bar if that is not all.
func (u *ui) list(b box, n int, pitch float32, drawRow func(i int, y float32)) {
	shown := min(n, int(b.h/pitch))
	first := max(0, min(u.scrolled[b], n-shown))
	u.scrolled[b] = first
	for i := range shown {
		drawRow(first+i, b.y+pitch*float32(i))
	}
	if step := b.h / float32(n); shown < n {
		u.fill(box{b.x + b.w + 4, b.y + step*float32(first), 4, step * float32(shown)}, 2, style{color: mist})
	}
}

var levelColors = map[slog.Level]uint32{slog.LevelInfo: mint, slog.LevelWarn: amber, slog.LevelError: rose}

// say shows some news in the toast, for a while. It is safe on any goroutine.
func (u *ui) say(level slog.Level, news string) {
	u.toast.Store(&slog.Record{Time: time.Now(), Level: level, Message: news})
}

func (u *ui) report(err error, success string) {
	if err != nil {
		u.say(slog.LevelError, err.Error())
	} else if success != "" {
		u.say(slog.LevelInfo, success)
	}
}

func (u *ui) drawToast() {
	if t := u.toast.Load(); t != nil && time.Since(t.Time) < 10*time.Second {
		u.fill(box{20, 648, 560, 52}, 10, style{color: night, fade: 0.06})
		u.fill(box{30, 657, 4, 34}, 2, style{color: levelColors[t.Level]})
		u.wrap(t.Message, box{46, 648, 522, 52}, style{size: 13, color: snow})
	}
}
