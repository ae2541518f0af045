package component

func (d *decoder) readExternName() externName {
	code := d.byte()
	if code > 0x02 {
		d.unknown("form of name", code)
	}
	text := d.name()
	if code == 0x02 && d.u32() > 0 {
		switch attribute := d.byte(); attribute {
		case 0x00:
			d.refuse(featureImplements)
		case 0x01:
			d.refuse(featureCanonicalNames)
		case 0x02:
			d.refuse(featureExternalID)
		default:
			d.unknown("attribute", attribute)
		}
	}
	return d.parseExternName(text)
}

func (d *decoder) readSort() sort {
	switch code := d.byte(); code {
	case 0x00:
		return d.readCoreSort()
	case 0x01:
		return sortFunc
	case 0x02:
		d.refuse(featureValues)
	case 0x03:
		return sortType
	case 0x04:
		return sortComponent
	case 0x05:
		return sortInstance
	default:
		d.unknown("sort", code)
	}
	return 0
}

// readExternSort reads a sort that may cross a component's boundary.
func (d *decoder) readExternSort() sort {
	s := d.readSort()
	if s < sortModule {
		d.fail(ruleEncoding, "a %s cannot pass between components", s)
	}
	return s
}

// readDeclaredType reads the type of an import or export as it is written. For
// "any resource" the result has no typ.
func (d *decoder) readDeclaredType() entity {
	e := entity{sort: d.readExternSort()}
	switch e.sort {
	case sortModule:
		e.typ = d.typeAt(sortCoreType, d.u32(), classModule)
	case sortFunc:
		e.typ = d.typeAt(sortType, d.u32(), classFunc)
	case sortComponent:
		e.typ = d.typeAt(sortType, d.u32(), classComponent)
	case sortInstance:
		e.typ = d.typeAt(sortType, d.u32(), classInstance)
	case sortType:
		switch bound := d.byte(); bound {
		case 0x00:
			e.typ = d.readIndex(sortType).typ
		case 0x01:
		default:
			d.unknown("type bound", bound)
		}
	}
	return e
}

func (d *decoder) readExternType(name string, from provenance) entity {
	return d.introduce(name, d.readDeclaredType(), from)
}

// introduce gives a declared type the identity that it gets by being imported
// or exported: a type becomes an alias, and abstract resources become fresh.
func (d *decoder) introduce(name string, e entity, from provenance) entity {
	d.spend(costObject)
	s := d.scope()
	model := resource{scope: s, from: from}
	var fresh []*resource
	switch {
	case e.typ == nil:
		fresh = []*resource{new(model)}
		e.typ = resourceType(fresh[0], name)
	case e.sort == sortType:
		e.typ, e.bound = e.typ.alias(name), e.typ
	case e.sort == sortInstance && len(e.typ.signature.made) > 0:
		sub := newSubstitution(d.budget)
		fresh = sub.freshen(e.typ.signature.made, model)
		e.typ = instanceType(e.typ.measure, sub.table(&e.typ.signature.exports))
	}
	if from == imported {
		s.given = append(s.given, fresh...)
	}
	return e
}

func instanceType(m measure, exports table[entity]) *typ {
	return &typ{class: classInstance, measure: m, signature: &signature{exports: exports}}
}

func (d *decoder) readImport() {
	s := d.scope()
	n := d.readExternName()
	e := d.readExternType(n.text, imported)
	d.declare(&s.imports, inward, n, e)
	d.checkNoLocalResources(s, n.text, e)
	d.define(e, d.emit(takeArgument{n.text, e}))
}

func (d *decoder) readExport() {
	n := d.readExternName()
	item := d.readIndex(d.readExternSort())
	declared := item.entity
	ascribed := d.present()
	if ascribed {
		declared = d.readDeclaredType()
		d.checkAscription(n.text, item.entity, declared)
	}
	e := d.introduce(n.text, declared, generated)
	if ascribed && e.typ.resources {
		d.emit(ascribe{item, e})
	}
	d.export(n, e, item.slot)
	body := &d.scope().body
	body.exports.add(d.budget, n.text, def{e, item.slot})
}

func (d *decoder) checkAscription(name string, have, want entity) {
	var m *mismatch
	switch {
	case want.typ != nil || have.sort != sortType:
		m = d.subentity(have, want)
	case !have.isResource():
		m = differ("expected %s, found %s", classResource, have.typ.describe())
	}
	if m != nil {
		d.fail(ruleMismatch, "export %s does not have the type that it is given: %s", quote(name), m)
	}
}

func (d *decoder) export(n externName, e entity, at slot) {
	d.declare(&d.scope().exports, outward, n, e)
	d.define(e, at)
}

// declare adds to the imports or the exports of the innermost scope.
func (d *decoder) declare(to *externs, dir direction, n externName, e entity) {
	s := d.scope()
	d.include(&s.measure, e.typ)
	// An instance type is checked where it is used, since it can rely on names there.
	if s.kind != instanceTypeScope {
		d.checkVisible(s, dir, n.text, e)
	}
	d.checkAnnotation(n, e, &to.entities)
	d.addExtern(to, dir, n, e)
}

func (d *decoder) readAlias() {
	of := d.readSort()
	target := d.byte()
	if target > 0x02 {
		d.unknown("kind of alias", target)
	}
	allowed := of == sortType || of == sortInstance && target == 0x00 || of == sortCoreType && target == 0x02
	if !allowed && d.scope().kind != componentScope {
		d.fail(ruleDefinition, "this alias of sort %s is in a type, which can alias only types and exported instances", of)
	}
	switch target {
	case 0x00:
		d.readExportAlias(of, sortInstance)
	case 0x01:
		d.readExportAlias(of, sortCoreInstance)
	case 0x02:
		d.readOuterAlias(of)
	}
}

func (d *decoder) readExportAlias(of, in sort) {
	index := d.u32()
	name := d.name()
	instance := d.lookUp(d.scope(), in, index)
	e, ok := instance.typ.signature.exports.get(d.budget, name)
	switch {
	case !ok:
		d.fail(ruleMissing, "%s %d has no export named %s", in, index, quote(name))
	case e.sort != of:
		d.fail(ruleSort, "export %s of %s %d is of sort %s, not %s", quote(name), in, index, e.sort, of)
	case of == sortType:
		d.define(e, noSlot)
	default:
		d.define(e, d.emit(project{instance.slot, name}))
	}
}

func (d *decoder) readOuterAlias(of sort) {
	if of != sortType && of != sortCoreType && of != sortModule && of != sortComponent {
		d.fail(ruleEncoding, "an outer alias cannot be of sort %s", of)
	}
	count, index := d.u32(), d.u32()
	target := d.lookUp(d.outer(count), of, index)
	switch {
	case count == 0:
	case of == sortModule || of == sortComponent:
		target.slot = d.emit(capture{int(count), target.slot})
	case of == sortType && d.outer(count-1).kind == componentScope:
		d.checkNoFreeResources(target.typ)
	}
	d.define(target.entity, target.slot)
}
