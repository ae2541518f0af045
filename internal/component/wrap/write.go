package wrap

import (
	"strconv"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A writer writes the outermost component.
type writer struct {
	*scope
	*linking
	encoding func(*schema.Func) component.Encoding

	// homes says where each type of an imported or exported instance is found.
	homes map[key]home
	// resources holds the ones that the component defines itself.
	resources map[*schema.Resource]uint32
	imported  map[*schema.Func]uint32

	instances []uint32 // of the units that have started
	aliases   map[*export]uint32
	shim      shim
}

// A home is an export of an instance.
type home struct {
	instance uint32
	name     string
}

func write(l *linking, module []byte, encoding func(*schema.Func) component.Encoding) []byte {
	w := &writer{
		linking: l, encoding: encoding,
		homes:     map[key]home{},
		resources: map[*schema.Resource]uint32{},
		imported:  map[*schema.Func]uint32{},
		aliases:   map[*export]uint32{},
	}
	w.scope = newScope(w.fromHome)
	imports, exports := l.usedWorld()
	for _, in := range imports {
		w.importInterface(in)
	}
	w.writeCore(module, exports)
	for _, in := range exports {
		w.exportInterface(in)
	}
	return w.component()
}

func (w *writer) fromHome(k key) (uint32, bool) {
	if h, ok := w.homes[k]; ok {
		return w.aliasExport(sortType, h.instance, h.name), true
	}
	index, ok := w.resources[k.resource]
	return index, ok
}

// settle records an instance as the home of the types that had none.
func (w *writer) settle(in *schema.Interface, instance uint32) {
	for _, d := range in.Types {
		if _, ok := w.homes[keyOf(d)]; !ok && !keyOf(d).primitive() {
			w.homes[keyOf(d)] = home{instance, d.Name}
		}
	}
}

func (w *writer) importInterface(in *schema.Interface) {
	if in.Name == "" {
		w.list(in.Types, func(name string, k key) uint32 {
			return w.add(sectionImport, sortType, externName(name).raw(w.bound(k)...))
		})
		for _, f := range in.Funcs {
			w.imported[f] = w.add(sectionImport, sortFunc, externName(f.Name).raw(w.funcDesc(f)...))
		}
		return
	}

	s := newScope(nil)
	s.foreign = func(k key) (uint32, bool) {
		index, ok := w.lookup(k)
		if !ok {
			return 0, false
		}
		const outer, oneLevel = 2, 1
		return s.add(sectionAlias, sortType, def{}.sort(sortType).raw(outer, oneLevel).u32(index)), true
	}
	s.list(in.Types, func(name string, k key) uint32 {
		return s.add(sectionExport, sortType, externName(name).raw(s.bound(k)...))
	})
	for _, f := range in.Funcs {
		s.add(sectionExport, sortFunc, externName(f.Name).raw(s.funcDesc(f)...))
	}
	typ := w.add(sectionType, sortType, s.instanceType())
	instance := w.add(sectionImport, sortInstance, externName(in.Name).sort(sortInstance).u32(typ))
	w.settle(in, instance)
	for _, f := range in.Funcs {
		w.imported[f] = w.aliasExport(sortFunc, instance, f.Name)
	}
}

// exportTo exports an interface's types and functions from a component.
func exportTo(s *scope, in *schema.Interface, funcs []uint32) {
	s.list(in.Types, func(name string, k key) uint32 { return s.export(name, sortType, s.index(k), nil) })
	for n, f := range in.Funcs {
		s.export(f.Name, sortFunc, funcs[n], s.funcDesc(f))
	}
}

// exportInterface exports an interface by way of a nested component, which is the
// only way to make an instance whose functions mention its own type exports.
func (w *writer) exportInterface(in *schema.Interface) {
	// What lifting defines has no name outside, so it is forgotten afterwards.
	visible := w.types
	w.types = map[key]uint32{}
	w.foreign = func(k key) (uint32, bool) {
		if index, ok := visible[k]; ok {
			return index, true
		}
		return w.fromHome(k)
	}
	restore := func() { w.types, w.foreign = visible, w.fromHome }

	funcs := make([]uint32, len(in.Funcs))
	for n, f := range in.Funcs {
		funcs[n] = w.lift(f)
	}
	if in.Name == "" {
		restore()
		exportTo(w.scope, in, funcs)
		return
	}

	s := newScope(func(key) (uint32, bool) { return 0, false })
	var args []def
	pass := func(of sort, outside uint32, desc def) uint32 {
		name := "import-n" + strconv.Itoa(len(args))
		args = append(args, def{}.name(name).sort(of).u32(outside))
		return s.add(sectionImport, of, externName(name).raw(desc...))
	}
	types := newReach()
	types.addInterface(in)
	kept := map[key]uint32{}
	for _, k := range types.order {
		_, foreign := w.homes[k]
		if !foreign && !k.nominal() {
			continue
		}
		s.types[k] = pass(sortType, w.index(k), s.bound(k))
		if _, imported := visible[k]; foreign || imported || k.resource != nil {
			kept[k] = s.types[k]
		}
	}
	for n, f := range in.Funcs {
		funcs[n] = pass(sortFunc, funcs[n], s.funcDesc(f))
	}
	s.types = kept // the interface's own types are defined again, in terms of its exports
	exportTo(s, in, funcs)

	restore()
	nested := w.add(sectionComponent, sortComponent, s.component())
	instance := w.add(sectionInstance, sortInstance, def{0}.u32(nested).vec(args))
	w.settle(in, w.export(in.Name, sortInstance, instance, nil))
}
