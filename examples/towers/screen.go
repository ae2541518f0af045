package main

import (
	"cmp"
	"fmt"
	"path"

	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

var statusColors = map[manager.Status]uint32{manager.Running: mint, manager.Off: mist, manager.Asking: amber, manager.Held: amber}

// drawMods draws the Mods screen, all of which comes from one call to List.
func (g *game) drawMods() {
	g.fill(box{0, 0, landWidth, height}, 0, style{color: night, fade: 0.4})
	g.fill(box{20, 20, 920, 616}, 16, style{color: night})
	g.write("Mods", 44, 56, style{size: 24, color: snow})
	g.write("They run from the top down. A bar is a share of the fuel.", 120, 59, style{size: 13, color: mist})
	g.button(box{844, 38, 72, 34}, "Close", func() { g.showMods = false })

	rows := g.world.Mods.List()
	var fuel uint64
	for _, row := range rows {
		fuel += row.Fuel
		if row.ID == g.chosenMod {
			g.drawDetails(row)
		}
	}
	g.list(box{44, 90, 500, 8 * 66}, len(rows), 66, func(i int, y float32) {
		moveTo := func(place int) func() {
			return g.background(func() error { return g.world.Mods.Move(ctx, rows[i].ID, place) })
		}
		g.drawRow(rows[i], y, float32(rows[i].Fuel)/float32(max(fuel, 1)))
		g.button(around(476, y+30, 32), "↑", moveTo(max(i-1, 0)))
		g.button(around(514, y+30, 32), "↓", moveTo(min(i+1, len(rows)-1)))
	})
}

func (g *game) drawRow(row manager.Row, y, share float32) {
	on := row.Status != manager.Off
	status, color := string(row.Status), cmp.Or(statusColors[row.Status], rose)
	if row.Status == manager.Running && cmp.Or(row.Reason, row.Fault) != "" {
		status, color = "has an error", rose
	}
	g.card(box{44, y, 500, 60}, slate, row.ID == g.chosenMod, func() { g.chosenMod = row.ID })
	g.toggle(58, y+30, on, g.background(func() error { return g.world.Mods.Enable(ctx, row.ID, !on) }))
	g.write(row.Name, 116, y+20, style{size: 16, color: snow})
	g.drawLanguage(row.Manifest, 116, y+42)
	g.write(status, 168, y+42, style{size: 13, color: color})
	g.fill(box{282, y + 27, 120, 6}, 3, style{color: steel})
	g.fill(box{282, y + 27, 120 * share, 6}, 3, style{color: amber})
	g.write(fmt.Sprintf("%.0f%%", 100*share), 444, y+30, style{size: 13, color: mist, align: text.AlignEnd})
}

func (g *game) drawDetails(row manager.Row) {
	g.fill(box{564, 90, 352, 522}, 12, style{color: slate})
	g.write(row.Name, 584, 122, style{size: 22, color: snow})
	g.write(row.Manifest.Version, 896, 124, style{size: 13, color: mist, align: text.AlignEnd})
	g.wrap(row.Manifest.About.Description, box{584, 140, 312, 80}, style{size: 14, color: mist})
	g.list(box{584, 230, 312, 5 * 46}, len(row.Permissions)+len(row.Settings), 46, func(i int, y float32) {
		if i < len(row.Permissions) {
			g.drawPermission(row.Permissions[i], y+23)
		} else {
			g.drawSetting(row.ID, row.Settings[i-len(row.Permissions)], y+23)
		}
	})
	if trouble := cmp.Or(row.Reason, row.Fault); trouble != "" && row.Status != manager.Off {
		g.fill(box{576, 470, 328, 130}, 8, style{color: rose, fade: 0.86})
		g.wrap("It "+trouble+".", box{588, 470, 304, 130}, style{size: 13, color: 0xffc2cd})
	}
}

func (g *game) drawPermission(p sandbox.Permission, y float32) {
	change := g.world.Mods.Grant
	if p.Granted {
		change = g.world.Mods.Revoke
	}
	g.write("Permission: "+p.Name, 584, y, style{size: 14, color: amber})
	g.toggle(852, y, p.Granted, g.background(func() error { return change(ctx, p.Mod, p.Name) }))
}

func (g *game) drawSetting(id string, s manager.Setting, y float32) {
	set := func(value string) func() {
		return g.background(func() error { return g.world.Mods.Set(ctx, id, s.Key, value) })
	}
	g.write(cmp.Or(s.Label, s.Key), 584, y, style{size: 14, color: snow})
	switch s.Type {
	case "boolean":
		g.toggle(852, y, s.Value == "true", set(s.Next(1)))
	case "text":
		g.entry(box{716, y - 16, 180, 32}, s.Value, func(value string) { set(value)() })
	default:
		g.button(around(762, y, 32), "←", set(s.Next(-1)))
		g.write(s.Value, 821, y, style{size: 15, color: snow, align: text.AlignCenter})
		g.button(around(880, y, 32), "→", set(s.Next(1)))
	}
}

var entryLanguages = map[string]string{"": "data", ".lua": "Lua"}
var languageColors = map[string]uint32{"Lua": 0x9db4ff, "Go": 0x5fd7f5, "Rust": 0xffab70, "data": 0xb6f07e}

// drawLanguage draws a badge. A built mod says what it was written in under [game], if it likes.
func (c *canvas) drawLanguage(m runtime.Manifest, x, y float32) {
	own, _ := runtime.GameTable[struct{ Language string }](m)
	name := cmp.Or(own.Language, entryLanguages[path.Ext(m.Entry)], "wasm")
	color := cmp.Or(languageColors[name], mist)
	c.fill(box{x, y - 9, 44, 18}, 6, style{color: color, fade: 0.82})
	c.write(name, x+22, y, style{size: 11, color: color, align: text.AlignCenter})
}
