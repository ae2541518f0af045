package component

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A module is a core module with its exports traced.
type module struct {
	*wasm.Module
	exports table[coreExport]
}

type coreExport struct {
	wasm.Export
	// imported is its place among the module's imports, or -1 if the module defines it.
	imported int
}

func (d *decoder) readModule() {
	d.modules++
	d.limit(d.modules, MaxModules, "core modules in a component")
	start := d.r.Offset()
	decoded, err := wasm.Decode(d.r.Take(d.r.Len()))
	if err != nil {
		if at, ok := errors.AsType[*wasm.Error](err); ok {
			d.offset, err = start+at.Offset, at.Err
		}
		d.stop(fmt.Errorf("in a core module: %w", err))
	}

	d.spend(moduleCost(decoded))

	t, m, spaces := d.newModuleType(), &module{Module: decoded}, decoded.Spaces()
	seen := map[wasm.ExternKind]uint32{}
	for _, imp := range decoded.Imports {
		d.addCoreImport(t, importName{imp.Module, imp.Name}, spaces.Type(imp.Kind, seen[imp.Kind]))
		seen[imp.Kind]++
	}
	for _, export := range decoded.Exports {
		d.addCoreExport(t, t.module.instance, export.Name, d.coreEntity(spaces.Type(export.Kind, export.Index)))
		imported, ok := spaces.Import(export.Kind, export.Index)
		if !ok {
			imported = -1
		}
		m.exports.add(d.budget, export.Name, coreExport{export, imported})
	}
	d.define(entity{sort: sortModule, typ: t}, d.emit(defineModule{m}))
}

// moduleCost is what a module's definitions cost, with the most that it can
// have drawn on [wasm.ValuesAllowance]. Its own limits bound one module, but a
// component may hold many.
func moduleCost(m *wasm.Module) int {
	var widest, values uint64
	for _, t := range m.Types {
		widest = max(widest, uint64(len(t.Params)+len(t.Results)))
	}
	for _, f := range m.Funcs {
		values += widest*uint64(len(f.Code)) + f.DeclaredLocals()
	}
	definitions := len(m.Types) + len(m.Funcs) + len(m.Globals) + len(m.Elems) + len(m.Datas) + len(m.Customs)
	return 2*definitions + int(min(values, wasm.ValuesAllowance)/64)
}

func (d *decoder) readCoreSort() sort {
	switch code := d.byte(); code {
	case 0x00, 0x01, 0x02, 0x03:
		return sort(code)
	case 0x04:
		d.refuse(featureExceptions)
	case 0x10:
		return sortCoreType
	case 0x11:
		return sortModule
	case 0x12:
		return sortCoreInstance
	default:
		d.unknown("core sort", code)
	}
	return 0
}

func (d *decoder) readCoreInstance() {
	switch code := d.byte(); code {
	case 0x00:
		d.readModuleInstantiation()
	case 0x01:
		d.readInlineCoreInstance()
	default:
		d.unknown("kind of core instance", code)
	}
}

func (d *decoder) readModuleInstantiation() {
	module := d.readIndex(sortModule)
	var args table[def]
	for range d.count(MaxArguments, "arguments") {
		name := d.name()
		d.expect(0x12, "sort of a core argument")
		if !args.add(d.budget, name, d.readIndex(sortCoreInstance)) {
			d.fail(ruleUnique, "argument %s is given twice", quote(name))
		}
	}
	t := module.typ.module
	for _, name := range t.imports {
		arg, ok := args.get(d.budget, name.module)
		if !ok {
			d.fail(ruleMismatch, "cannot instantiate a core module: argument %s is missing", quote(name.module))
		}
		got, ok := arg.typ.signature.exports.get(d.budget, name.name)
		if !ok {
			d.fail(ruleMismatch, "cannot instantiate a core module: argument %s has no export named %s", quote(name.module), quote(name.name))
		}
		d.spend(name.cost())
		if m := d.subExtern(got.typ, t.types[name]); m != nil {
			d.fail(ruleMismatch, "cannot instantiate a core module: in import %s: %s", name, m)
		}
	}
	d.spend(2 * costObject)
	d.define(entity{sort: sortCoreInstance, typ: t.instance}, d.emit(&instantiateModule{module.slot, args}))
}

func (d *decoder) readInlineCoreInstance() {
	t := d.newCoreInstanceType()
	var items table[def]
	for range d.count(MaxArguments, "exports") {
		name := d.name()
		item := d.readIndex(sort(checked(d, d.r.Kind())))
		d.addCoreExport(t, t, name, item.entity)
		items.add(d.budget, name, item)
	}
	d.define(entity{sort: sortCoreInstance, typ: t}, d.emit(&bundle{items}))
}
