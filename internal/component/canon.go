package component

import (
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/wasm"
)

var (
	oneI32      = []layout.Core{layout.I32}
	reallocType = coreFuncType([]layout.Core{layout.I32, layout.I32, layout.I32, layout.I32}, oneI32)
)

// options are canonical options that have yet to be linked.
type options struct {
	encoding                    Encoding
	memory, realloc, postReturn *def
}

func (d *decoder) readCanon() {
	d.spend(2 * costObject)
	switch code := d.byte(); {
	case code == 0x00:
		d.readLift()
	case code == 0x01:
		d.readLower()
	case code == 0x02:
		d.readResourceBuiltin(ResourceNew)
	case code == 0x03:
		d.readResourceBuiltin(ResourceDrop)
	case code == 0x04:
		d.readResourceBuiltin(ResourceRep)
	case 0x1c <= code && code <= 0x1e:
		d.refuse(featureErrorContext)
	case code == 0x05, code == 0x06, 0x09 <= code && code <= 0x25:
		d.refuse(featureAsync)
	case 0x26 <= code && code <= 0x2d, 0x40 <= code && code <= 0x42:
		d.refuse(featureThreading)
	default:
		d.unknown("canonical definition", code)
	}
}

func (d *decoder) readOptions() options {
	var opts options
	encoded := false
	set := func(option **def, name string, of sort) {
		if *option != nil {
			d.fail(ruleOption, "the %s option is given twice", name)
		}
		*option = new(d.readIndex(of))
	}
	for range d.u32() {
		switch code := d.byte(); code {
		case 0x00, 0x01, 0x02:
			if encoded {
				d.fail(ruleOption, "the string-encoding option is given twice")
			}
			opts.encoding, encoded = Encoding(code), true
		case 0x03:
			set(&opts.memory, "memory", sortCoreMemory)
		case 0x04:
			set(&opts.realloc, "realloc", sortCoreFunc)
			d.checkCoreFunc(ruleOption, "the realloc option", *opts.realloc, reallocType)
		case 0x05:
			set(&opts.postReturn, "post-return", sortCoreFunc)
		case 0x06, 0x07:
			d.refuse(featureAsync)
		case 0x08, 0x09: // core-type and gc, which the reference tools know
			d.refuse(featureGC)
		default:
			d.unknown("canonical option", code)
		}
	}
	if opts.realloc != nil && opts.memory == nil {
		d.fail(ruleOption, "the realloc option needs the memory option")
	}
	return opts
}

// A shape is what a function type means to core code.
type shape struct {
	lifted, lowered wasm.FuncType
	// Whether memory holds all of the parameters or result, or some part.
	paramsSpill, resultSpills bool
	paramsPoint, resultPoints bool
}

func (d *decoder) shapeOf(t *typ) *shape {
	s, ok := d.shapes[t]
	if !ok {
		d.spend(4 * costObject)
		f := d.layouts.function("", t)
		params := f.ParamsType()
		_, flat := layout.Of(params).Flat()
		s = &shape{
			lifted:       coreFuncType(functype.Lifted(f)),
			lowered:      coreFuncType(functype.Lowered(f)),
			paramsSpill:  !flat,
			resultSpills: functype.ResultInMemory(f),
			paramsPoint:  layout.Of(params).Contains(layout.Pointers),
			resultPoints: f.Result != nil && layout.Of(f.Result).Contains(layout.Pointers),
		}
		d.shapes[t] = s
	}
	return s
}

// require checks that opts has what s needs. The side that receives values in
// memory is the one that allocates.
func (d *decoder) require(opts options, s *shape, allocates bool) {
	if opts.memory == nil && (s.paramsSpill || s.paramsPoint || s.resultSpills) {
		d.fail(ruleOption, "the function passes values in memory, so it needs the memory option")
	}
	if opts.realloc == nil && allocates {
		d.fail(ruleOption, "the function receives values in memory, so it needs the realloc option")
	}
}

func (d *decoder) readLift() {
	d.expect(0x00, "sort of a lifted function")
	core := d.readIndex(sortCoreFunc)
	opts := d.readOptions()
	t := d.typeAt(sortType, d.u32(), classFunc)
	s := d.shapeOf(t)
	d.require(opts, s, s.paramsSpill || s.paramsPoint)
	d.checkCoreFunc(ruleMismatch, "the lifted function", core, s.lifted)
	if opts.postReturn != nil {
		d.checkCoreFunc(ruleOption, "the post-return option", *opts.postReturn, wasm.FuncType{Params: s.lifted.Results})
	}
	d.define(entity{sort: sortFunc, typ: t}, d.emit(&lift{core.slot, opts, t}))
}

func (d *decoder) readLower() {
	d.expect(0x00, "sort of a lowered function")
	callee := d.readIndex(sortFunc)
	opts := d.readOptions()
	if opts.postReturn != nil {
		d.fail(ruleOption, "the post-return option is only for lifting")
	}
	s := d.shapeOf(callee.typ)
	d.require(opts, s, s.resultPoints)
	d.defineBuiltin(&builtin{op: Lower, typ: s.lowered, callee: callee.slot, opts: opts})
}

func (d *decoder) readResourceBuiltin(op Op) {
	r := d.typeAt(sortType, d.u32(), classResource).resource
	var results []layout.Core
	if op != ResourceDrop {
		if r.from != defined || r.scope != d.scope() {
			d.fail(ruleDefinition, "resource.new and resource.rep need a resource that this component defines")
		}
		results = oneI32
	}
	d.defineBuiltin(&builtin{op: op, typ: coreFuncType(oneI32, results), resource: r})
}

func (d *decoder) defineBuiltin(b *builtin) {
	d.define(d.coreFunc(b.typ), d.emit(b))
}
