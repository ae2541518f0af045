package component

import (
	"strings"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// primitiveTypes parallels primitives.
var primitiveTypes = func() (types [len(primitives)]*typ) {
	for i, p := range primitives {
		types[i] = &typ{kind: p.Kind()}
	}
	return types
}()

// primitive returns the primitive type that code encodes, or nil.
func (d *decoder) primitive(code byte) *typ {
	if code == 0x64 {
		d.refuse(featureErrorContext)
	}
	if i := 0x7f - int(code); 0 <= i && i < len(primitiveTypes) {
		return primitiveTypes[i]
	}
	return nil
}

func (d *decoder) readTypeDefinition() {
	var t *typ
	switch code := d.byte(); code {
	case 0x3f:
		t = d.readResourceType()
	case 0x40:
		t = d.readFuncType()
	case 0x41:
		t = d.readDeclarations(componentTypeScope)
	case 0x42:
		t = d.readDeclarations(instanceTypeScope)
	case 0x43, 0x65, 0x66:
		d.refuse(featureAsync)
	case 0x63:
		d.refuse(featureMap)
	case 0x67:
		d.refuse(featureFixedLists)
	default:
		if t = d.primitive(code); t == nil {
			t = d.compose(d.readCompoundType(code))
		}
	}
	d.define(entity{sort: sortType, typ: t}, noSlot)
}

// compose finishes a type whose fields are set.
//
// The standard's bound of 2²⁸ bytes on a value needs no check: each of at most
// MaxTypeSize parts takes under 32 bytes, padding included.
func (d *decoder) compose(t typ) *typ {
	d.spend(costObject)
	for _, f := range t.fields {
		if f.typ != nil && f.typ.class == classResource {
			t.resources = true // a handle is no larger or deeper than a primitive
			continue
		}
		d.include(&t.measure, f.typ)
	}
	return &t
}

func (d *decoder) readCompoundType(code byte) typ {
	var t typ
	switch code {
	case 0x72:
		t = typ{kind: schema.KindRecord, fields: d.readLabelled("field", MaxFields, d.readValType)}
	case 0x71:
		t = typ{kind: schema.KindVariant, fields: d.readLabelled("case", MaxFields, d.readCasePayload)}
	case 0x70:
		t = typ{kind: schema.KindList, fields: []field{{typ: d.readValType()}}}
	case 0x6f:
		t = typ{kind: schema.KindTuple, fields: make([]field, d.count(MaxFields, "fields"))}
		for i := range t.fields {
			t.fields[i].typ = d.readValType()
		}
	case 0x6e:
		t = typ{kind: schema.KindFlags, fields: d.readLabelled("flag", MaxFields, nil)}
		if len(t.fields) > 32 {
			d.fail(ruleDefinition, "a flags type has %d flags, and may have at most 32", len(t.fields))
		}
	case 0x6d:
		t = typ{kind: schema.KindEnum, fields: d.readLabelled("case", MaxFields, nil)}
	case 0x6b:
		t = typ{kind: schema.KindOption, fields: []field{{typ: d.readValType()}}}
	case 0x6a:
		t = typ{kind: schema.KindResult, fields: []field{{"ok", d.readOptionalValType()}, {"err", d.readOptionalValType()}}}
	case 0x69:
		t = typ{kind: schema.KindOwn, fields: []field{{typ: d.typeAt(sortType, d.u32(), classResource)}}}
	case 0x68:
		t = typ{kind: schema.KindBorrow, fields: []field{{typ: d.typeAt(sortType, d.u32(), classResource)}}}
		t.borrows = true
	default:
		d.unknown("type", code)
	}
	if len(t.fields) == 0 {
		d.fail(ruleDefinition, "every %s type needs at least one %s", t.kind, partName(t.kind))
	}
	return t
}

// readLabelled reads a vector of labels, each followed by whatever payload reads.
func (d *decoder) readLabelled(what string, limit int, payload func() *typ) []field {
	fields := make([]field, d.count(limit, what+"s"))
	names := uniqueNames{}
	for i := range fields {
		d.spend(costEntry)
		name := d.name()
		d.checkLabel(name, name)
		d.claim(names, what, strings.ToLower(name), name)
		fields[i].name = name
		if payload != nil {
			fields[i].typ = payload()
		}
	}
	return fields
}

func (d *decoder) readValType() *typ {
	if t := d.primitive(d.r.Peek()); t != nil {
		d.byte()
		return t
	}
	index := checked(d, d.r.S33())
	if index < 0 {
		d.fail(ruleEncoding, "a value type must be a primitive or an index")
	}
	return d.typeAt(sortType, uint32(index), classValue)
}

func (d *decoder) readOptionalValType() *typ {
	if !d.present() {
		return nil
	}
	return d.readValType()
}

func (d *decoder) readCasePayload() *typ {
	t := d.readOptionalValType()
	d.expect(0x00, "end of a case")
	return t
}

func (d *decoder) readFuncType() *typ {
	params := d.readLabelled("parameter", MaxParams, d.readValType)
	var result *typ
	switch code := d.byte(); code {
	case 0x00:
		if result = d.readValType(); result.borrows {
			d.fail(ruleDefinition, "a function's result cannot contain a borrow")
		}
	case 0x01:
		d.expect(0x00, "empty list of results")
	default:
		d.unknown("list of results", code)
	}
	return d.compose(typ{class: classFunc, fields: append(params, field{typ: result})})
}

func (d *decoder) readResourceType() *typ {
	s := d.scope()
	if s.kind != componentScope {
		d.fail(ruleDefinition, "a resource can be defined only in a component, not in a type")
	}
	switch rep := layout.Core(d.byte()); rep {
	case layout.I32:
	case layout.I64:
		d.refuse(feature64Bit)
	default:
		d.fail(ruleDefinition, "a resource must be represented by an i32")
	}
	st := defineResource{resource: &resource{scope: s, from: defined}, destructor: noSlot}
	if d.present() {
		destructor := d.readIndex(sortCoreFunc)
		d.checkCoreFunc(ruleMismatch, "a destructor", destructor, coreFuncType(oneI32, nil))
		st.destructor = destructor.slot
	}
	d.spend(costObject)
	d.emit(st)
	return resourceType(st.resource, "")
}

// readDeclarations reads a component type or an instance type.
func (d *decoder) readDeclarations(kind scopeKind) *typ {
	d.open(kind)
	d.each(func() {
		switch code := d.byte(); {
		case code == 0x00:
			d.readCoreTypeDefinition()
		case code == 0x01:
			d.readTypeDefinition()
		case code == 0x02:
			d.readAlias()
		case code == 0x03 && kind == componentTypeScope:
			d.readImport()
		case code == 0x04:
			n := d.readExternName()
			d.export(n, d.readExternType(n.text, generated), noSlot)
		default:
			d.unknown("declaration", code)
		}
	})
	return d.close()
}
