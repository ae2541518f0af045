package gen

import "github.com/pfx-mod/pfx/wit"

// The packages of pfx that a game's bindings import.
const (
	runtimePath = "github.com/pfx-mod/pfx/runtime"
	abiPath     = runtimePath + "/abi"
	schemaPath  = abiPath + "/schema"
	modsPath    = runtimePath + "/mods"
)

// Files maps each generated file's slash-separated path, from the world's
// folder, to its contents.
type Files map[string][]byte

// A Target is the Go package that a world's bindings become. Its interfaces go
// in packages beneath it.
type Target struct {
	// ImportPath is the path that Go code imports it by.
	ImportPath string
	// Name is the package's name. If it is empty, the last element of ImportPath
	// gives it, or the world where that element is not fit to.
	Name string

	// declared has the names in the package's own files, with spaces between them.
	declared string
}

// Host returns a game's bindings for a world. It refuses a world that uses a
// feature that pfx turns off, with a [*wit.Error].
func Host(world *wit.World, target Target) (Files, error) {
	p, err := newPlan(world, world.Package, target, false)
	if err != nil {
		return nil, err
	}
	return p.emit(p.packages, (*emitter).hostPackage)
}

// Guest returns a Go mod's bindings for a world, with the support package that
// they need. It refuses what [Host] refuses.
func Guest(world *wit.World, target Target) (Files, error) {
	p, err := newPlan(world, world.Package, target, true)
	if err != nil {
		return nil, err
	}
	files, err := p.emit(p.packages, (*emitter).guestPackage)
	if err != nil {
		return nil, err
	}
	return files, addSupport(files)
}

// Builtins returns the game's side of pfx's own WIT package, which the bindings
// of every game share: one Go package for each interface, and none for a world.
func Builtins(builtin *wit.Package, target Target) (Files, error) {
	// The world is in no package, as no game's world is in this one.
	world := &wit.World{Package: &wit.Package{}}
	for _, iface := range builtin.Interfaces {
		world.Imports = append(world.Imports, &wit.WorldItem{Decl: wit.Decl{Name: iface.ID()}, Interface: iface})
	}
	p, err := newPlan(world, builtin, target, false)
	if err != nil {
		return nil, err
	}
	return p.emit(p.packages[1:], (*emitter).hostPackage)
}
