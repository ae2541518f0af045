package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// The codecs move values between Go and the canonical ABI. They are written
// against the methods of a Call named c, which a game's abi package and a mod's
// both have. Each step comes in the order that the ABI prescribes, since a mod
// can observe the order of its allocations.

// A place is where generated code finds a value: so many core values into a
// slice, or so many bytes past an address.
type place struct {
	flat   bool
	base   string
	offset int
}

var (
	callFlat = place{flat: true, base: "c.Flat"}
	atAddr   = place{base: "addr"}
)

// part returns the place that lies so many slots, or else bytes, into p.
func (p place) part(slots int, bytes uint32) place {
	if p.flat {
		p.offset += slots
	} else {
		p.offset += int(bytes)
	}
	return p
}

// fields returns the place of each field of a record, a tuple or a list of parameters.
func (p place) fields(t *schema.Type) []place {
	places, slot := make([]place, len(t.Fields())), 0
	for i, f := range t.Fields() {
		places[i] = p.part(slot, layout.Of(t).Offset(i))
		flat, _ := layout.Of(f.Type).Flat()
		slot += len(flat)
	}
	return places
}

func (p place) payload(t *schema.Type) place { return p.part(1, layout.Of(t).Offset(0)) }

// code returns the place as an argument for a helper.
func (p place) code() *jen.Statement {
	switch {
	case p.offset == 0:
		return jen.Id(p.base)
	case p.flat:
		return jen.Id(p.base).Index(jen.Lit(p.offset).Op(":"))
	}
	return jen.Id(p.base).Op("+").Lit(p.offset)
}

// argument is [place.code] for any place. A mod's c.Flat is an array, which needs no bounds checks.
func (e *emitter) argument(p place) *jen.Statement {
	if e.guest && p == callFlat {
		return p.code().Index(jen.Op(":"))
	}
	return p.code()
}

// inPlace reports whether a record or tuple is moved field by field where it is needed,
// and not by a helper, since a call is dear in a mod.
func (e *emitter) inPlace(t *typ, at place) bool {
	kind := t.real().kind
	return e.guest && at.base == callFlat.base && (kind == wit.Record || kind == wit.Tuple) && t.leaves(maxLeaves) <= maxLeaves
}

func (p place) slot(i int) *jen.Statement { return jen.Id(p.base).Index(jen.Lit(p.offset + i)) }

func (p place) get(size uint32) *jen.Statement {
	if p.flat {
		return p.slot(0)
	}
	return onCall(fmt.Sprint("Load", 8*size), p.code())
}

func (p place) put(size uint32, core jen.Code) *jen.Statement {
	if p.flat {
		return p.slot(0).Op("=").Add(core)
	}
	return onCall(fmt.Sprint("Store", 8*size), p.code(), core)
}

func (e *emitter) getSpan(p place) *jen.Statement {
	if p.flat {
		return e.support("SpanOf").Call(p.slot(0), p.slot(1))
	}
	return onCall("LoadSpan", p.code())
}

func (p place) putSpan(span *jen.Statement) *jen.Statement {
	if p.flat {
		return jen.List(p.slot(0), p.slot(1)).Op("=").Add(span.Dot("Flat").Call())
	}
	return onCall("StoreSpan", p.code(), span)
}

// onCall calls a method of c.
func onCall(method string, args ...jen.Code) *jen.Statement {
	return jen.Id("c").Dot(method).Call(args...)
}

func sizeAndAlign(t *schema.Type) jen.Code {
	return jen.List(jen.Lit(int(layout.Of(t).Size())), jen.Lit(int(layout.Of(t).Align())))
}

func (t *typ) isNumber() bool { return t.real().kind >= wit.S8 && t.real().kind <= wit.F64 }

// isCompound reports whether the type's codec is a helper and not an expression.
func (t *typ) isCompound() bool {
	switch t.real().kind {
	case wit.Record, wit.Tuple, wit.Variant, wit.Option, wit.Result:
		return true
	}
	return false
}

// packing returns where the floats are, if a list of elem can cross in one copy.
func (e *emitter) packing(elem *typ) (floats jen.Code, ok bool) {
	mask, packed := layout.Of(elem.layout).Packed()
	return jen.Id(fmt.Sprintf("%#b", mask)), packed && !e.guest
}

func (t *typ) flagMask() jen.Code { return jen.Id(fmt.Sprintf("%#x", uint64(1)<<len(t.parts)-1)) }

// lift returns an expression for the value of type t at a place.
func (e *emitter) lift(named *typ, from place) jen.Code {
	if e.inPlace(named, from) {
		return e.liftFields(named, from)
	}
	if named.isCompound() {
		return e.lifter(named, from.flat).Call(jen.Id("c"), e.argument(from))
	}
	t := named.real()
	core := from.get(layout.Of(t.layout).Size())
	switch t.kind {
	case wit.Bool, wit.F32, wit.F64:
		return e.support("Lift" + exported(t.kind.String())).Call(core)
	case wit.U64:
		return core
	case wit.Char:
		return onCall("LiftChar", core)
	case wit.String:
		return onCall("LiftString", e.getSpan(from))
	case wit.List:
		elem := t.parts[0]
		if elem.isNumber() {
			return e.support("LiftNumbers").Types(e.goType(elem)).Call(jen.Id("c"), e.getSpan(from))
		}
		if floats, ok := e.packing(elem); ok {
			return e.support("LiftPacked").Call(jen.Id("c"), e.getSpan(from), sizeAndAlign(elem.layout), floats, e.lifter(elem, false))
		}
		return e.support("LiftList").Call(jen.Id("c"), e.getSpan(from), sizeAndAlign(elem.layout), e.lifter(elem, false))
	case wit.Enum:
		return e.goType(named).Call(onCall("LiftCase", core, jen.Lit(len(t.parts))))
	case wit.Flags:
		return e.goType(named).Call(core.Op("&").Add(t.flagMask()))
	case wit.Own, wit.Borrow:
		if e.guest {
			return e.liftGuestHandle(t, core)
		}
		return e.liftHostHandle(t, core)
	}
	return e.goType(named).Call(core)
}

// lower returns a statement that puts v, of type t, in a place.
func (e *emitter) lower(named *typ, to place, v jen.Code) jen.Code {
	if e.inPlace(named, to) {
		return jen.Custom(jen.Options{Separator: "\n"}, e.lowerFields(named.real(), to, v)...)
	}
	if named.isCompound() {
		return e.lowerer(named, to.flat).Call(jen.Id("c"), e.argument(to), v)
	}
	t := named.real()
	switch t.kind {
	case wit.String:
		return to.putSpan(onCall("LowerString", v))
	case wit.List:
		elem := t.parts[0]
		if elem.isNumber() {
			return to.putSpan(e.support("LowerNumbers").Call(jen.Id("c"), v))
		}
		if floats, ok := e.packing(elem); ok {
			return to.putSpan(e.support("LowerPacked").Call(jen.Id("c"), v, sizeAndAlign(elem.layout), floats, e.lowerer(elem, false)))
		}
		return to.putSpan(e.support("LowerList").Call(jen.Id("c"), v, sizeAndAlign(elem.layout), e.lowerer(elem, false)))
	}
	return to.put(layout.Of(t.layout).Size(), e.lowerScalar(t, to, v))
}

func (e *emitter) lowerScalar(t *typ, to place, v jen.Code) jen.Code {
	switch t.kind {
	case wit.Bool, wit.F32, wit.F64, wit.Char:
		return e.support("Lower" + exported(t.kind.String())).Call(v)
	case wit.U64:
		return v
	case wit.S8, wit.S16, wit.S32:
		if to.flat { // where it may share a 64-bit slot, whose high half is zero
			v = jen.Uint32().Call(v)
		}
	case wit.Enum:
		return onCall("LowerCase", jen.Uint32().Call(v), jen.Lit(len(t.parts)))
	case wit.Flags:
		v = jen.Add(v).Op("&").Add(t.flagMask())
	case wit.Own, wit.Borrow:
		if e.guest {
			return e.lowerGuestHandle(t, v)
		}
		return e.lowerHostHandle(t, v)
	}
	return jen.Uint64().Call(v)
}

// liftJob and lowerJob start the names of the helpers for such a place.
func (p place) liftJob() string {
	if p.flat {
		return "lift"
	}
	return "load"
}

func (p place) lowerJob() string {
	if p.flat {
		return "lower"
	}
	return "store"
}

// codecPlace returns the parameter by which a helper is told of a place, and that place.
func codecPlace(flat bool) (jen.Code, place) {
	if flat {
		return jen.Id("flat").Index().Uint64(), place{flat: true, base: "flat"}
	}
	return jen.Id("addr").Uint32(), atAddr
}

func (e *emitter) callParam() jen.Code { return jen.Id("c").Op("*").Add(e.support("Call")) }

// lifter returns the helper that lifts a t from core values, or loads it from memory.
func (e *emitter) lifter(t *typ, flat bool) *jen.Statement {
	return e.helper(place{flat: flat}.liftJob(), t, func(name string) jen.Code {
		param, from := codecPlace(flat)
		return jen.Func().Id(name).Params(e.callParam(), param).Add(e.goType(t)).Block(e.liftBody(t, from)...)
	})
}

// lowerer returns the helper that lowers a t to core values, or stores it in memory.
func (e *emitter) lowerer(t *typ, flat bool) *jen.Statement {
	return e.helper(place{flat: flat}.lowerJob(), t, func(name string) jen.Code {
		param, to := codecPlace(flat)
		return jen.Func().Id(name).Params(e.callParam(), param, jen.Id("v").Add(e.goType(t))).Block(e.lowerBody(t, to)...)
	})
}

func (e *emitter) liftBody(named *typ, from place) []jen.Code {
	t := named.real()
	switch t.kind {
	case wit.Record, wit.Tuple:
		return []jen.Code{jen.Return(e.liftFields(named, from))}
	case wit.Variant, wit.Option, wit.Result:
		return e.liftCases(t, from)
	}
	return []jen.Code{jen.Return(e.lift(named, from))}
}

func (e *emitter) liftFields(named *typ, from place) jen.Code {
	t := named.real()
	var fields []jen.Code
	for i, at := range from.fields(t.layout) {
		fields = append(fields, jen.Id(t.fieldName(i)).Op(":").Add(e.lift(t.parts[i], at)))
	}
	return e.goType(named).Add(lines("{", "}", fields...))
}

func (e *emitter) lowerFields(t *typ, to place, v jen.Code) (statements []jen.Code) {
	for i, at := range to.fields(t.layout) {
		statements = append(statements, e.lower(t.parts[i], at, jen.Add(v).Dot(t.fieldName(i))))
	}
	return statements
}

func (e *emitter) liftCases(t *typ, from place) []jen.Code {
	n := len(t.layout.Fields())
	tag, at := onCall("LiftCase", from.get(layout.Of(t.layout).TagSize()), jen.Lit(n)), from.payload(t.layout)
	if t.kind == wit.Variant {
		return e.liftVariant(t, tag, from)
	}

	build := func(constructor string, payload ...*typ) jen.Code {
		var args []jen.Code
		switch {
		case payload == nil:
		case payload[0] == nil:
			args = append(args, e.support("Unit").Values())
		default:
			args = append(args, e.lift(payload[0], at))
		}
		v := e.support(constructor).Types(e.goTypes(t.parts)...).Call(args...)
		if t.decl != nil {
			v = e.goType(t).Values(jen.Id(exported(t.kind.String())).Op(":").Add(v))
		}
		return jen.Return(v)
	}
	if t.kind == wit.Option {
		return []jen.Code{jen.If(tag.Op("==").Lit(0)).Block(build("None")), build("Some", t.parts[0])}
	}
	return []jen.Code{jen.If(tag.Op("==").Lit(0)).Block(build("OK", t.parts[0])), build("Err", t.parts[1])}
}

func (e *emitter) lowerBody(named *typ, to place) []jen.Code {
	t := named.real()
	var body []jen.Code
	switch t.kind {
	case wit.Record, wit.Tuple:
		return e.lowerFields(t, to, jen.Id("v"))
	case wit.Variant, wit.Option, wit.Result:
		if to.flat && t.slots() > 1 {
			body = append(body, jen.Id("clear").Call(jen.Id(to.base).Index(jen.Lit(1).Op(":").Lit(t.slots()))))
		}
		return append(body, e.lowerCases(t, to)...)
	}
	return []jen.Code{e.lower(named, to, jen.Id("v"))}
}

func (e *emitter) lowerCases(t *typ, to place) []jen.Code {
	putTag := func(core jen.Code) jen.Code { return to.put(layout.Of(t.layout).TagSize(), core) }
	ask := func(accessor string) *jen.Statement { return jen.Id("v").Dot(accessor).Call() }
	lowerPayload := func(i int) jen.Code { return e.lower(t.parts[i], to.payload(t.layout), jen.Id("payload")) }
	// ifCase lowers the payload of case i if that is the one.
	ifCase := func(i int, accessor string) jen.Code {
		if t.parts[i] == nil {
			return jen.Null()
		}
		return jen.If(jen.List(jen.Id("payload"), jen.Id("ok")).Op(":=").Add(ask(accessor)), jen.Id("ok")).Block(lowerPayload(i))
	}
	switch t.kind {
	case wit.Option:
		return []jen.Code{
			jen.List(jen.Id("payload"), jen.Id("ok")).Op(":=").Add(ask("Get")),
			putTag(e.support("LowerBool").Call(jen.Id("ok"))),
			jen.If(jen.Id("ok")).Block(lowerPayload(0)),
		}
	case wit.Result:
		return []jen.Code{
			jen.List(jen.Id("_"), jen.Id("failed")).Op(":=").Add(ask("Err")),
			putTag(e.support("LowerBool").Call(jen.Id("failed"))),
			ifCase(0, "OK"),
			ifCase(1, "Err"),
		}
	}
	return append([]jen.Code{putTag(jen.Uint64().Call(ask("Kind")))}, e.lowerVariant(t, to)...)
}
