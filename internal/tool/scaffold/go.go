package scaffold

import (
	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/wit"
)

// addGo adds the bindings for a world to a Go module, and a stub for each export.
func (t tree) addGo(world *wit.World, module string) error {
	target := gen.Target{ImportPath: module + "/" + build.BindingsFolder}
	bindings, err := gen.Guest(world, target)
	if err != nil {
		return err
	}
	t.add(build.BindingsFolder, bindings)
	t["main.go"], err = gen.Stub(world, target)
	return err
}
