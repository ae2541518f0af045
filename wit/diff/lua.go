package diff

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// compareLuaNames reports each global that now goes by another name. A script is bound to
// the game's API by name at every load, so it would call, or be called as, the wrong function.
func (r *Report) compareLuaNames(older, newer *schema.World) {
	before, after := luaname.Places(older), luaname.Places(newer)
	reported := map[string]bool{} // a table of many functions is one change
	compare := func(side string, funcs []keptFunc) {
		for _, f := range funcs {
			if was, now := before[f.was], after[f.now]; was[0] != now[0] && !reported[was[0]] {
				reported[was[0]] = true
				r.Breaks = append(r.Breaks, Change{
					What: fmt.Sprintf("%s `%s` was `%s` in Lua, and is now `%s`; scripts go by that name, so leave it to what had it", side, f.name, was, now),
				})
			}
		}
	}
	compare("import", keptFuncs(older, newer, older.Imports, newer.Imports))
	compare("export", keptFuncs(older, newer, older.Exports, newer.Exports))
}
