package component

func (d *decoder) readInstance() {
	switch code := d.byte(); code {
	case 0x00:
		d.readInstantiation()
	case 0x01:
		d.readInlineInstance()
	default:
		d.unknown("kind of instance", code)
	}
}

func entities(b *budget, defs *table[def]) table[entity] {
	return mapTable(b, defs, func(item def) entity { return item.entity })
}

func (d *decoder) readInstantiation() {
	component := d.readIndex(sortComponent)
	var args table[def]
	for range d.count(MaxArguments, "arguments") {
		if name := d.name(); !args.add(d.budget, name, d.readIndex(d.readExternSort())) {
			d.fail(ruleUnique, "argument %s is given twice", quote(name))
		}
	}

	sig := component.typ.signature
	supplied := entities(d.budget, &args)
	sub, renames := newSubstitution(d.budget), map[*typ]*typ{}
	if m := d.match("import", &supplied, &sig.imports, sig.given, sub, renames); m != nil {
		d.fail(ruleMismatch, "cannot instantiate a component: %s", m)
	}

	// The exports speak of the very types that were passed in, so those that
	// have names here keep them.
	sub.types, sub.renames = renames, len(renames) > 0
	sub.freshen(sig.made, resource{scope: d.scope(), from: generated})
	exports := sub.table(&sig.exports)
	var m measure
	for _, e := range exports.items {
		d.include(&m, e.typ)
	}
	d.spend(4 * costObject)
	e := entity{sort: sortInstance, typ: instanceType(m, exports)}
	d.define(e, d.emit(&instantiate{component.slot, args, e}))
}

func (d *decoder) readInlineInstance() {
	var (
		exports externs
		items   table[def]
		m       measure
	)
	for range d.count(MaxArguments, "exports") {
		n := d.readExternName()
		item := d.readIndex(d.readExternSort())
		// Such an instance gives no names to types, so nothing in it can be annotated.
		d.checkAnnotation(n, item.entity, &table[entity]{})
		d.include(&m, item.typ)
		e := item.entity
		if e.sort == sortType {
			e.bound = e.typ
		}
		d.addExtern(&exports, outward, n, e)
		items.add(d.budget, n.text, item)
	}
	d.spend(4 * costObject)
	d.define(entity{sort: sortInstance, typ: instanceType(m, exports.entities)}, d.emit(&bundle{items}))
}
