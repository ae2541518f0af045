package lua_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func TestFiles(t *testing.T) {
	host := must.Get(runtime.NewHost[any](*guest.World("import pfx:mods/files@0.1.0;"), runtime.GameLimits()))
	defer host.Close()
	host.Use(lua.New())
	host.Use(sandbox.New(sandbox.Config{Approve: func(sandbox.Permission) bool { return true }}))
	host.Use(files.New(files.Config{}))
	for declares, want := range map[string]string{
		`permissions = ["files"]`: `[hello nil not_found true true saved 6]`,
		"":                        "[hello nil not_found false main.lua:3: files.write: it needs the permission `files`",
	} {
		dir := filetree.Tree{"m/mod.toml": manifest("m", "[sandbox]", declares), "m/assets/a.txt": "hello", "m/main.lua": `
print(files.read_asset("a.txt"), files.read_asset("b.txt"))
print(pcall(function() return files.write("a", "saved\xff"), files.read("a"):sub(1, -2), files.list_folder("")[1].size end))`}.Write(t.TempDir())
		m := must.Get(host.Start(t.Context(), must.Get(host.LoadFolder(dir+"/m")), nil))
		wantText(t, m.TakeLog(), want)
	}
}
