package wrap

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

var sortCoreFunc = coreSort(wasm.KindFunc)

// writeCore starts the core modules, between the shim and its fix-up.
func (w *writer) writeCore(module []byte, exports []*schema.Interface) {
	resources := w.ownResources(exports)
	destructors := make([]int, len(resources))
	for n, r := range resources {
		if e := w.destructors[r]; e != nil {
			destructors[n] = w.shim.reserve(takesHandle, func() uint32 { return w.alias(e) })
		}
	}
	slots := map[*source]int{}
	for _, u := range w.units {
		for n, imp := range u.Module.Imports {
			if s := &u.sources[n]; s.memory != nil || s.export != nil && s.export.unit.order > u.order {
				slots[s] = w.shim.reserve(u.Module.Types[imp.Func], func() uint32 { return w.define(u, s) })
			}
		}
	}
	w.startShim()

	for n, r := range resources {
		d := def{0x3f, byte(wasm.I32), 0}
		if w.destructors[r] != nil {
			d = def{0x3f, byte(wasm.I32), 1}.u32(w.slot(destructors[n]))
		}
		w.resources[r] = w.add(sectionType, sortType, d)
	}
	for _, u := range w.units {
		items := make([]uint32, len(u.sources))
		for n := range items {
			if slot, ok := slots[&u.sources[n]]; ok {
				items[n] = w.slot(slot)
			} else {
				items[n] = w.define(u, &u.sources[n])
			}
		}
		if u.order > 0 {
			module = u.Module.Encode()
		}
		imports := distinct(u.Module.Imports)
		w.instances = append(w.instances, w.instantiate(reseal(module, imports), imports, items))
	}
	w.fixUp()
}

// ownResources returns the resources that the exports introduce.
func (w *writer) ownResources(exports []*schema.Interface) (own []*schema.Resource) {
	seen := map[*schema.Resource]bool{nil: true}
	for _, in := range exports {
		for _, d := range in.Types {
			if seen[d.Resource] {
				continue
			}
			seen[d.Resource] = true
			if _, imported := w.lookup(keyOf(d)); !imported {
				own = append(own, d.Resource)
			}
		}
	}
	return own
}

// instantiate adds a core module, and starts it with one item for each import.
func (w *writer) instantiate(module []byte, imports []wasm.Import, items []uint32) uint32 {
	index := w.add(sectionModule, sortCoreModule, module)
	var names []string
	groups := map[string][]def{}
	for n, imp := range imports {
		if groups[imp.Module] == nil {
			names = append(names, imp.Module)
		}
		groups[imp.Module] = append(groups[imp.Module], def{}.name(imp.Name).raw(byte(imp.Kind)).u32(items[n]))
	}
	args := make([]def, len(names))
	for n, name := range names {
		instance := w.add(sectionCoreInstance, sortCoreInstance, def{1}.vec(groups[name]))
		args[n] = def{}.name(name).sort(sortCoreInstance[1:]).u32(instance)
	}
	return w.add(sectionCoreInstance, sortCoreInstance, def{0}.u32(index).vec(args))
}

func (w *writer) aliasCore(kind wasm.ExternKind, instance uint32, name string) uint32 {
	return w.add(sectionAlias, coreSort(kind), def{}.sort(coreSort(kind)).raw(1).u32(instance).name(name))
}

// alias returns the index of an export, whose unit must have started.
func (w *writer) alias(e *export) uint32 {
	index, ok := w.aliases[e]
	if !ok {
		index = w.aliasCore(e.typ.Kind, w.instances[e.unit.order], e.name)
		w.aliases[e] = index
	}
	return index
}

// define returns the index of what satisfies one of u's imports.
func (w *writer) define(u *unit, s *source) uint32 {
	switch {
	case s.export != nil:
		return w.alias(s.export)
	case s.op == component.Lower:
		encoding := component.UTF8
		if u.order == 0 {
			encoding = w.encoding(s.fn)
		}
		return w.add(sectionCanon, sortCoreFunc, def{1, 0}.u32(w.imported[s.fn]).vec(w.options(s.access, nil, encoding)))
	}
	codes := [...]byte{component.ResourceNew: 2, component.ResourceDrop: 3, component.ResourceRep: 4}
	index, own := w.resources[s.resource]
	if !own {
		index = w.index(key{resource: s.resource})
	}
	return w.add(sectionCanon, sortCoreFunc, def{codes[s.op]}.u32(index))
}

// lift returns the index of an exported function.
func (w *writer) lift(f *schema.Func) uint32 {
	l := w.lifts[f]
	d := def{0, 0}.u32(w.alias(l.core)).vec(w.options(l.access, l.postReturn, w.encoding(f)))
	return w.add(sectionCanon, sortFunc, d.u32(w.funcType(f)))
}

func (w *writer) options(a access, postReturn *export, encoding component.Encoding) (opts []def) {
	if a.memory != nil {
		opts = append(opts, def{byte(encoding)})
	}
	const firstCode = 3
	for n, e := range []*export{a.memory, a.realloc, postReturn} {
		if e != nil {
			opts = append(opts, def{byte(firstCode + n)}.u32(w.alias(e)))
		}
	}
	return opts
}

// distinct renames the imports that repeat an earlier one, which is valid in a
// core module but not inside a component. Go imports fd_write twice.
func distinct(imports []wasm.Import) []wasm.Import {
	imports = slices.Clone(imports)
	seen := map[[2]string]bool{}
	for n, imp := range imports {
		if seen[[2]string{imp.Module, imp.Name}] {
			imports[n].Name += " " + strconv.Itoa(n) // no name that links has a space
		}
		seen[[2]string{imp.Module, imp.Name}] = true
	}
	return imports
}

// reseal returns a valid module with other imports and without its worlds. Every
// other section is copied whole, since debug information points into the code.
func reseal(module []byte, imports []wasm.Import) []byte {
	const customSection, importSection = 0, 2
	r := wasm.NewReader(module)
	out := append(make([]byte, 0, len(module)), r.Take(len(wasm.ModuleHeader))...)
	for r.Len() > 0 {
		start := r.Offset()
		switch id, contents := r.Byte(), r.Bytes(); {
		case id == importSection:
			out = wasm.AppendSection(out, id, wasm.AppendVec(nil, imports, wasm.AppendImport))
		case id != customSection || !strings.HasPrefix(wasm.NewReader(contents).Name(), worldSection):
			out = append(out, module[start:r.Offset()]...)
		}
	}
	return out
}
