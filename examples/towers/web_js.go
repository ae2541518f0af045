package main

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"syscall/js"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

//go:embed all:mods
var builtIn embed.FS

// editor is web/index.html, which has the game in a frame.
var editor = js.Global().Get("parent")

// findMods has the mods built in, and offers their scripts to the editor.
func (g *game) findMods() manager.Config {
	mods := must(fs.Sub(builtIn, "mods"))
	for _, name := range must(fs.Glob(mods, "*/main.lua")) {
		put := js.FuncOf(func(_ js.Value, args []js.Value) any {
			go func() { g.report(g.world.Mods.Put(ctx, name, []byte(args[0].String())), "") }()
			return nil
		})
		editor.Call("offer", path.Dir(name), string(must(fs.ReadFile(mods, name))), put)
	}
	return manager.Config{Embedded: mods, Storage: storage}
}

func tell(n manager.Notice) {
	editor.Call("tell", n.ID, string(n.Kind), n.Level().String(), n.String(), cmp.Or(n.At, &runtime.Frame{}).Line)
}
