package wrap

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A linking pairs the imports and exports of core modules with a world. Making
// one finds every mistake that the module's author can mend.
type linking struct {
	world            *schema.World
	imports, exports *directory
	units            []*unit // the main module first

	// lifts holds the exported functions that the module has.
	lifts map[*schema.Func]lift
	// absent holds the exported interfaces that it leaves out altogether.
	absent      map[*schema.Interface]bool
	destructors map[*schema.Resource]*export
	initialize  *export
}

// A unit is a core module, which the component instantiates once.
type unit struct {
	Library
	order   int
	exports map[string]*export
	sources []source // one for each import
}

// An export is one of a unit's.
type export struct {
	unit *unit
	name string
	typ  wasm.ExternType
}

// A source is what satisfies a core import: another unit's export or a built-in.
type source struct {
	export *export

	op       component.Op
	fn       *schema.Func
	resource *schema.Resource
	access
}

// An access is how a canonical function reaches a unit's memory, if it has to.
type access struct {
	memory, realloc *export
}

// A lift is the core code behind an exported function.
type lift struct {
	core, postReturn *export
	access
}

func link(libraries []Library, world *schema.World, opts Options) (*linking, error) {
	l := &linking{
		world: world, imports: newDirectory(world.Imports), exports: newDirectory(world.Exports),
		lifts:       map[*schema.Func]lift{},
		absent:      map[*schema.Interface]bool{},
		destructors: map[*schema.Resource]*export{},
	}
	for _, lib := range libraries {
		l.addUnit(lib)
	}
	for _, u := range l.units {
		types := u.Module.Types
		for _, imp := range u.Module.Imports {
			s, want, err := l.resolve(u, imp)
			if err == nil && imp.Kind == wasm.KindFunc && !types[imp.Func].Equal(want) {
				err = wrongSignature("imports "+importName(imp), types[imp.Func], want, s.fn)
			}
			if err != nil {
				return nil, err
			}
			u.sources = append(u.sources, s)
		}
	}
	return l, l.linkExports(opts)
}

func (l *linking) addUnit(lib Library) {
	u := &unit{Library: lib, order: len(l.units), exports: map[string]*export{}}
	l.units = append(l.units, u)
	spaces := lib.Module.Spaces()
	for _, e := range lib.Module.Exports {
		u.exports[e.Name] = &export{u, e.Name, spaces.Type(e.Kind, e.Index)}
	}
}

// resolve returns what satisfies an import, and its type if it is a function.
func (l *linking) resolve(u *unit, imp wasm.Import) (s source, t wasm.FuncType, err error) {
	for _, other := range l.units {
		// A later unit is reached through the shim, which has only functions.
		if e := other.exports[imp.Name]; other.Name == imp.Module && e != nil && e.typ.Kind == imp.Kind &&
			(other.order < u.order || other != u && imp.Kind == wasm.KindFunc) {
			return source{export: e}, e.typ.Func, nil
		}
	}
	if imp.Kind != wasm.KindFunc {
		return s, t, fmt.Errorf("the module imports the %s %s, but a world offers only functions", imp.Kind, importName(imp))
	}
	side := l.imports
	module, exported := strings.CutPrefix(imp.Module, exportedPrefix)
	if exported {
		side = l.exports
	}
	if module == rootModule {
		module = ""
	}
	in, err := side.find(module)
	if err != nil {
		return s, t, err
	}
	builtin := func(prefix string) bool {
		name, ok := strings.CutPrefix(imp.Name, prefix)
		s.resource = side.resources[member{in, name}]
		return ok && s.resource != nil
	}
	switch fn := side.funcs[member{in, imp.Name}]; {
	case fn != nil && !exported:
		params, result := inMemory(fn)
		a, err := l.access(u, fn, params || result, result && layout.Of(fn.Result).Contains(layout.Pointers))
		return source{op: component.Lower, fn: fn, access: a}, signature(functype.Lowered(fn)), err
	case builtin(dropPrefix):
		s.op, t = component.ResourceDrop, takesHandle
	case exported && builtin(newPrefix):
		s.op, t = component.ResourceNew, mapsHandle
	case exported && builtin(repPrefix):
		s.op, t = component.ResourceRep, mapsHandle
	default:
		err = fmt.Errorf("the module imports %s, which world %s does not have%s", importName(imp), text.Quote(l.world.Name), importHint(imp))
	}
	return s, t, err
}

func importName(imp wasm.Import) string {
	if imp.Module == rootModule {
		return text.Quote(imp.Name)
	}
	return text.Quote(imp.Name) + " from " + text.Quote(imp.Module)
}

func importHint(imp wasm.Import) string {
	switch {
	case imp.Module == "env" && (imp.Name == "abort" || imp.Name == "seed" || imp.Name == "trace" || strings.Contains(imp.Name, ".")):
		return "; if that is AssemblyScript, compile it for WASI, with the package @assemblyscript/wasi-shim"
	case imp.Module == "env":
		return "; that is usually a function that the source declares and nothing defines"
	case strings.HasPrefix(imp.Module, "wasi_"):
		return "; a mod gets no WASI, so build it with `pfxgen build --module`, which links stubs for `wasi_snapshot_preview1`"
	case strings.HasPrefix(imp.Module, "wasi:"):
		return "; a mod gets no WASI 0.2, so compile it for wasip1, for which `pfxgen build` links stubs"
	case strings.HasPrefix(imp.Module, "__wbindgen") || imp.Module == "gojs":
		return "; some of its code was built for JavaScript"
	}
	return ""
}

// access finds a unit's memory and allocator, as far as fn needs them.
func (l *linking) access(u *unit, fn *schema.Func, memory, realloc bool) (a access, err error) {
	missing := func(what string) error {
		return fmt.Errorf("the module does not export %s, which it needs for the values of %s", what, describe(fn))
	}
	if memory {
		if a.memory = u.exports[memoryName]; a.memory == nil || a.memory.typ.Kind != wasm.KindMemory {
			return a, missing("its memory as `" + memoryName + "`")
		}
	}
	if realloc {
		if a.realloc, err = l.function(u.exports[reallocName], reallocType, nil); a.realloc == nil && err == nil {
			err = missing("the allocator `" + reallocName + "`")
		}
	}
	return a, err
}

// function checks the type of an export, which may be nil, and returns the one
// to use for it.
func (l *linking) function(e *export, want wasm.FuncType, fn *schema.Func) (*export, error) {
	switch {
	case e == nil:
		return nil, nil
	case e.typ.Kind != wasm.KindFunc:
		return nil, fmt.Errorf("the module exports %s as a %s, but it must be a function", text.Quote(e.name), e.typ.Kind)
	case !e.typ.Func.Equal(want):
		return nil, wrongSignature("exports "+text.Quote(e.name), e.typ.Func, want, fn)
	}
	if e.unit.order == 0 && Pinned(e.name) {
		for _, u := range l.units[1:] {
			if standIn := u.exports[e.name]; standIn != nil {
				return standIn, nil
			}
		}
	}
	return e, nil
}

func wrongSignature(what string, have, want wasm.FuncType, fn *schema.Func) error {
	if fn == nil {
		return fmt.Errorf("the module %s as %v, but it must be %v", what, have, want)
	}
	return fmt.Errorf("the module %s as %v, but %s needs %v; generate its bindings again", what, have, describe(fn), want)
}

func describe(fn *schema.Func) string { return "`" + text.Safe(fn.String()) + "`" }
