package scaffold

import (
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/internal/tool/luagen"
	"github.com/pfx-mod/pfx/wit"
)

// addLua adds the annotations for a world, and returns a stub for each export that it requires.
func (t tree) addLua(world *wit.World) (stubs string, err error) {
	if t[build.BindingsFolder+"/"+luagen.AnnotationsFile], err = luagen.Annotations(world); err != nil {
		return "", err
	}
	return luagen.Stubs(world)
}
