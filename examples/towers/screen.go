package main

import (
	"cmp"
	"fmt"
	"path"

	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

var statusColors = map[manager.Status]uint32{manager.Running: mint, manager.Off: mist, manager.Asking: amber, manager.Held: amber}

// drawMods draws the Mods screen, all of which comes from one call to List.
func (g *game) drawMods() {
	g.fill(box{0, 0, landWidth, height}, 0, look{color: night, fade: 0.4})
	g.fill(box{20, 20, 920, 616}, 16, look{color: night})
	g.write("Mods", 44, 56, pen{font: bold, size: 24, color: snow})
	g.write("They run from the top down. A bar is a share of the fuel.", 120, 59, pen{size: 13, color: mist})
	g.showMods = !g.button(box{844, 38, 72, 34}, "Close", false)

	rows, fuel := g.world.Mods.List(), uint64(1)
	for _, row := range rows {
		if fuel += row.Fuel; row.ID == g.chosenMod {
			g.drawDetails(row)
		}
	}
	for i, row := range page(&g.canvas, box{44, 90, 500, 8 * 66}, rows, &g.firstMod, 8) {
		g.drawRow(row, g.firstMod+i, len(rows), 90+66*float64(i), float64(row.Fuel)/float64(fuel))
	}
}

func (g *game) drawRow(row manager.Row, place, places int, y, share float64) {
	if g.card(box{44, y, 500, 60}, row.ID == g.chosenMod) {
		g.chosenMod = row.ID
	}
	if on := row.Status != manager.Off; g.toggle(58, y+30, on) {
		g.chores <- func() error { return g.world.Mods.Enable(g.ctx, row.ID, !on) }
	}
	status, color := string(row.Status), cmp.Or(statusColors[row.Status], rose)
	if row.Status == manager.Running && row.Fault+row.Reason != "" {
		status, color = "has an error", rose
	}
	g.write(row.Name, 116, y+20, pen{font: bold, size: 16, color: snow})
	g.drawLanguage(row.Manifest, 116, y+42)
	g.write(status, 168, y+42, pen{size: 13, color: color})
	g.fill(box{282, y + 27, 120, 6}, 3, look{color: steel})
	g.fill(box{282, y + 27, 120 * share, 6}, 3, look{color: amber})
	g.write(fmt.Sprintf("%.0f%%", 100*share), 444, y+30, pen{size: 13, color: mist, align: text.AlignEnd})
	for i, arrow := range []string{"↑", "↓"} {
		if to := place + 2*i - 1; to >= 0 && to < places && g.button(box{460 + 38*float64(i), y + 14, 32, 32}, arrow, false) {
			g.chores <- func() error { return g.world.Mods.Move(g.ctx, row.ID, to) }
		}
	}
}

func (g *game) drawDetails(row manager.Row) {
	const left, wide = 584, 312
	g.fill(box{564, 90, 352, 522}, 12, look{color: slate})
	g.write(row.Name, left, 122, pen{font: bold, size: 22, color: snow})
	g.write(row.Manifest.Version, left+wide, 124, pen{size: 13, color: mist, align: text.AlignEnd})
	g.wrap(row.Manifest.About.Description, box{left, 146, wide, 80}, pen{size: 14, color: mist})
	if trouble := cmp.Or(row.Reason, row.Fault); trouble != "" && row.Status != manager.Off {
		g.fill(box{left - 8, 470, wide + 16, 130}, 8, look{color: rose, fade: 0.86})
		g.wrap("It "+trouble+".", box{left + 4, 480, wide - 8, 110}, pen{size: 13, color: 0xffc2cd})
	}

	var controls []func(y float64)
	for _, p := range row.Permissions {
		controls = append(controls, func(y float64) {
			g.write("Permission: "+p.Name, left, y, pen{size: 14, color: amber})
			if pressed := g.toggle(left+wide-44, y, p.Granted); pressed && p.Granted {
				g.chores <- func() error { return g.world.Mods.Revoke(g.ctx, row.ID, p.Name) }
			} else if pressed {
				g.chores <- func() error { return g.world.Mods.Grant(g.ctx, row.ID, p.Name) }
			}
		})
	}
	for _, s := range row.Settings {
		controls = append(controls, func(y float64) {
			g.write(cmp.Or(s.Label, s.Key), left, y, pen{size: 14, color: snow})
			if value := g.edit(s, box{left + wide - 150, y - 16, 150, 32}); value != s.Value {
				g.chores <- func() error { return g.world.Mods.Set(g.ctx, row.ID, s.Key, value) }
			}
		})
	}
	for i, draw := range page(&g.canvas, box{left, 230, wide, 5 * 46}, controls, &g.firstControl, 5) {
		draw(253 + 46*float64(i))
	}
}

// edit draws a setting's control, and returns the value that the player has left it at.
func (g *game) edit(s manager.Setting, b box) string {
	if s.Type == "text" { // which takes the keys while the pointer is on it
		value := []rune(s.Value)
		for i := 0; i < len(g.typed) && g.over(b); i++ {
			if value = append(value, g.typed[i]); g.typed[i] == '\b' {
				value = value[:max(0, len(value)-2)]
			}
		}
		g.button(b, s.Value, g.over(b))
		return string(value)
	}
	g.write(s.Value, b.x+b.w/2, b.y+b.h/2, pen{font: bold, size: 15, color: snow, align: text.AlignCenter})
	for i, arrow := range []string{"←", "→"} {
		if g.button(box{b.x + (b.w-b.h)*float64(i), b.y, b.h, b.h}, arrow, false) {
			return s.Next(2*i - 1)
		}
	}
	return s.Value
}

func (c *canvas) toggle(x, y float64, on bool) bool {
	b, track, knob := box{x, y - 12, 44, 24}, uint32(steel), x+12
	if on {
		track, knob = mint, x+32
	}
	c.fill(b, 12, look{color: track})
	c.sprite(art["disc"], knob, y, 18, 18, look{})
	return c.click(b)
}

// drawLanguage draws a badge. A built mod says what it was written in under [game], if it likes.
func (c *canvas) drawLanguage(m runtime.Manifest, x, y float64) {
	own, _ := runtime.GameTable[struct{ Language string }](m)
	name := cmp.Or(own.Language, map[string]string{"": "data", ".lua": "Lua"}[path.Ext(m.Entry)], "wasm")
	color := cmp.Or(map[string]uint32{"Lua": 0x9db4ff, "Go": 0x5fd7f5, "Rust": 0xffab70, "data": 0xb6f07e}[name], mist)
	c.fill(box{x, y - 9, 44, 18}, 6, look{color: color, fade: 0.82})
	c.write(name, x+22, y, pen{font: bold, size: 11, color: color, align: text.AlignCenter})
}
