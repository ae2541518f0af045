package manager_test

import (
	"path/filepath"
	"testing"
)

func TestAModThatForgetsItsLayerLoadsWithAWarning(t *testing.T) {
	g := newGame(t)
	for id, table := range map[string]string{"a": "[dependencies]", "b": "[dependencies]\n[game]"} {
		put(filepath.Join(g.dir, id, "mod.toml"), []byte("id = '"+id+"'\nversion = '1.0.0'\napi = '0.1.0'\n"+table))
		put(filepath.Join(g.dir, id, "assets", "layer.toml"), nil)
	}
	says(t, g.open().step("a warning, a started, b started")[0], "`assets/layer.toml`", "`[layer]`")
}

func TestAScriptThatNoEntryNames(t *testing.T) {
	g := newGame(t)
	for id, table := range map[string]string{"a": "[sandbox]\ntier = 'data-only'", "b": setting} {
		put(filepath.Join(g.dir, id, "mod.toml"), []byte("id = '"+id+"'\nversion = '1.0.0'\napi = '0.1.0'\n"+table))
		put(filepath.Join(g.dir, id, "main.lua"), nil)
	}
	for _, n := range g.open().step("a warning, b refused, a started")[:2] {
		says(t, n, "`main.lua`", "no `entry`")
	}
}

func TestAGrantThatMisspellsItsMod(t *testing.T) {
	g := newGame(t).add("my-hud", plain, "[sandbox]\noptional-permissions = ['trade']")
	put(filepath.Join(g.config.Home, "permissions.json"), []byte(`{"version": 2, "grants": [{"mod": "my_hud", "permission": "trade", "folder": "mods/my-hud"}]}`))
	says(t, g.open().Step(g.ctx)[0], "`my_hud` in permissions.json")
}
