package component

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A moduleType is what a core module imports, and the type of its instances.
type moduleType struct {
	imports  []importName
	types    map[importName]*typ
	instance *typ
}

type importName struct{ module, name string }

func (n importName) cost() int { return nameCost(n.module) + nameCost(n.name) }

func (n importName) String() string { return quote(n.module) + " " + quote(n.name) }

func coreFuncType(params, results []layout.Core) wasm.FuncType {
	convert := func(types []layout.Core) (out []wasm.ValType) {
		for _, t := range types {
			out = append(out, wasm.ValType(t))
		}
		return out
	}
	return wasm.FuncType{Params: convert(params), Results: convert(results)}
}

func (d *decoder) coreEntity(t wasm.ExternType) entity {
	d.spend(2 * costObject)
	size := int32(len(t.Func.Params) + len(t.Func.Results))
	return entity{sort: sort(t.Kind), typ: &typ{class: classCoreExtern, measure: measure{size: size}, extern: &t}}
}

func (d *decoder) coreFunc(t wasm.FuncType) entity {
	return d.coreEntity(wasm.ExternType{Kind: wasm.KindFunc, Func: t})
}

// brief cuts short a core type, which may have a thousand parameters.
func brief(t fmt.Stringer) string {
	const longest = 120
	s := t.String()
	if len(s) > longest {
		return s[:longest] + "…"
	}
	return s
}

func (d *decoder) checkCoreFunc(broken rule, what string, f def, want wasm.FuncType) {
	if have := f.typ.extern.Func; !have.Equal(want) {
		d.fail(broken, "%s must have the core type %s, but has %s", what, want, brief(have))
	}
}

func (d *decoder) subExtern(have, want *typ) *mismatch {
	d.spend(1 + int(want.size)/32)
	if !have.extern.Matches(*want.extern) {
		return differ("expected %s, found %s", brief(want.extern), brief(have.extern))
	}
	return nil
}

// subModule checks that have imports no more and exports no less than want.
func (d *decoder) subModule(have, want *moduleType) *mismatch {
	for _, name := range have.imports {
		d.spend(2 * name.cost())
		supplied, ok := want.types[name]
		if !ok {
			return differ("the module needs import %s, which its type does not list", name)
		}
		if m := d.subExtern(supplied, have.types[name]); m != nil {
			return m.in("import", name.name)
		}
	}
	for name, wanted := range want.instance.signature.exports.all() {
		got, ok := have.instance.signature.exports.get(d.budget, name)
		if !ok {
			return differ("export %s is missing", quote(name))
		}
		if m := d.subExtern(got.typ, wanted.typ); m != nil {
			return m.in("export", name)
		}
	}
	return nil
}

func (d *decoder) newCoreInstanceType() *typ {
	d.spend(3 * costObject)
	return &typ{class: classCoreInstance, signature: &signature{}}
}

func (d *decoder) newModuleType() *typ {
	d.spend(3 * costObject)
	return &typ{class: classModule, module: &moduleType{types: map[importName]*typ{}, instance: d.newCoreInstanceType()}}
}

func (d *decoder) addCoreImport(t *typ, name importName, extern wasm.ExternType) {
	d.spend(2*costEntry + name.cost())
	m := t.module
	// Core WebAssembly allows this, but a component could not tell the two apart.
	if m.types[name] != nil {
		d.fail(ruleUnique, "a core module imports %s twice", name)
	}
	e := d.coreEntity(extern)
	m.imports, m.types[name] = append(m.imports, name), e.typ
	d.addSize(&t.measure, e.typ)
}

// addCoreExport adds to the type of a core instance, which is or belongs to t.
func (d *decoder) addCoreExport(t, instance *typ, name string, e entity) {
	if !instance.signature.exports.add(d.budget, name, e) {
		d.fail(ruleUnique, "core export %s is given twice", quote(name))
	}
	d.addSize(&t.measure, e.typ)
}

func (d *decoder) readCoreTypeDefinition() {
	var t *typ
	switch d.r.Peek() {
	case 0x50:
		d.byte()
		t = d.readModuleType()
	case 0x00: // an escape for the other meaning of 0x50
		d.byte()
		d.expect(0x50, "form of core type")
		d.refuse(featureGC)
	default:
		t = d.coreFunc(d.readCoreFuncType()).typ
	}
	d.define(entity{sort: sortCoreType, typ: t}, noSlot)
}

func (d *decoder) readCoreFuncType() wasm.FuncType { return checked(d, d.r.FuncType()) }

func (d *decoder) readModuleType() *typ {
	t := d.newModuleType()
	var types []wasm.FuncType
	readExternType := func() wasm.ExternType {
		desc := checked(d, d.r.Desc())
		extern, err := desc.Resolve(types)
		switch {
		case err != nil && desc.Kind == wasm.KindFunc:
			d.fail(ruleIndex, "in a module type: %v", err)
		case err != nil:
			d.fail(ruleDefinition, "in a module type: %v", err)
		}
		return extern
	}
	d.each(func() {
		d.spend(costObject)
		switch code := d.byte(); code {
		case 0x00:
			d.addCoreImport(t, importName{d.name(), d.name()}, readExternType())
		case 0x01:
			types = append(types, d.readCoreFuncType())
		case 0x02:
			types = append(types, d.readCoreAlias(types))
		case 0x03:
			d.addCoreExport(t, t.module.instance, d.name(), d.coreEntity(readExternType()))
		default:
			d.unknown("declaration in a module type", code)
		}
	})
	return t
}

// readCoreAlias reads an alias in a module type, whose types so far are own.
func (d *decoder) readCoreAlias(own []wasm.FuncType) wasm.FuncType {
	d.expect(0x10, "sort of a core alias")
	d.expect(0x01, "kind of core alias")
	count, index := d.u32(), d.u32()
	if count == 0 {
		d.checkIndex(sortCoreType, index, len(own))
		return own[index]
	}
	t := d.lookUp(d.outer(count-1), sortCoreType, index).typ
	if t.class == classModule {
		d.fail(ruleSort, "a module type cannot alias another module type")
	}
	return t.extern.Func
}
