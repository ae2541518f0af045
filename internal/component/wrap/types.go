package wrap

import (
	"math"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// lookup returns the index of a type that the scope has or can bring in.
func (s *scope) lookup(k key) (uint32, bool) {
	index, ok := s.types[k]
	if !ok {
		if index, ok = s.foreign(k); ok {
			s.types[k] = index
		}
	}
	return index, ok
}

// index returns the index of a type, which it defines if it has to.
func (s *scope) index(k key) uint32 {
	index, ok := s.lookup(k)
	switch {
	case ok:
	case k.value == nil:
		// The world mentions a resource before listing it, which validation refuses.
		index = math.MaxInt32
	default:
		index = s.add(sectionType, sortType, s.definition(k.value))
		s.types[k] = index
	}
	return index
}

// valueType refers to t from another type.
func (s *scope) valueType(t *schema.Type) def {
	if k := (key{value: t}); !k.primitive() {
		return wasm.AppendS64(nil, int64(s.index(k)))
	}
	return s.definition(t)
}

func (s *scope) optional(t *schema.Type) def {
	if t == nil {
		return def{0}
	}
	return def{1}.raw(s.valueType(t)...)
}

// definition spells t out, after bringing its parts into the scope.
func (s *scope) definition(t *schema.Type) def {
	each := func(code byte, field func(schema.Field) def) def {
		d := def{code}.count(len(t.Fields()))
		for _, f := range t.Fields() {
			d = d.raw(field(f)...)
		}
		return d
	}
	label := func(f schema.Field) def { return def{}.name(f.Name) }
	switch t.Kind() {
	case schema.KindRecord:
		return each(0x72, s.labelled)
	case schema.KindVariant:
		return each(0x71, func(f schema.Field) def { return label(f).raw(s.optional(f.Type)...).raw(0) })
	case schema.KindList:
		return def{0x70}.raw(s.valueType(t.Elem())...)
	case schema.KindTuple:
		return each(0x6f, func(f schema.Field) def { return s.valueType(f.Type) })
	case schema.KindFlags:
		return each(0x6e, label)
	case schema.KindEnum:
		return each(0x6d, label)
	case schema.KindOption:
		return def{0x6b}.raw(s.valueType(t.Elem())...)
	case schema.KindResult:
		return def{0x6a}.raw(s.optional(t.Fields()[0].Type)...).raw(s.optional(t.Fields()[1].Type)...)
	case schema.KindOwn:
		return def{0x69}.u32(s.index(key{resource: t.Resource()}))
	case schema.KindBorrow:
		return def{0x68}.u32(s.index(key{resource: t.Resource()}))
	}
	// The primitives count down from bool, in the order of their kinds.
	return def{0x7f - byte(t.Kind()-schema.KindBool)}
}

func (s *scope) labelled(f schema.Field) def { return def{}.name(f.Name).raw(s.valueType(f.Type)...) }

// funcType defines the type of f, and returns its index.
func (s *scope) funcType(f *schema.Func) uint32 {
	d := def{0x40}.count(len(f.Params))
	for _, p := range f.Params {
		d = d.raw(s.labelled(p)...)
	}
	if f.Result == nil {
		d = d.raw(1, 0)
	} else {
		d = d.raw(0).raw(s.valueType(f.Result)...)
	}
	return s.add(sectionType, sortType, d)
}

// funcDesc describes f in an import or an export.
func (s *scope) funcDesc(f *schema.Func) def { return def{}.sort(sortFunc).u32(s.funcType(f)) }

// bound describes a type in an import or an export. A resource that the scope
// has not met is a new one.
func (s *scope) bound(k key) def {
	if _, known := s.lookup(k); !known && k.resource != nil {
		return anyResource()
	}
	return equalTo(s.index(k))
}

// list gives names to types, through declare. From then on the scope mentions
// each by the first of them, which is the one that a resource's functions need.
func (s *scope) list(defs []schema.TypeDef, declare func(name string, k key) uint32) {
	named := map[key]bool{}
	for _, d := range defs {
		k := keyOf(d)
		if index := declare(d.Name, k); !named[k] {
			s.types[k], named[k] = index, true
		}
	}
}

// A reach is the types that some functions and types mention at any depth.
type reach struct {
	has map[key]bool
	// order lists them, each after its parts.
	order []key
}

func newReach() *reach { return &reach{has: map[key]bool{}} }

func (r *reach) add(k key) {
	if k == (key{}) || k.primitive() || r.has[k] {
		return
	}
	r.has[k] = true
	if t := k.value; t != nil {
		r.add(key{resource: t.Resource()})
		r.add(key{value: t.Elem()})
		r.addFields(t.Fields())
	}
	r.order = append(r.order, k)
}

func (r *reach) addFields(fields []schema.Field) {
	for _, f := range fields {
		r.add(key{value: f.Type})
	}
}

func (r *reach) addInterface(i *schema.Interface) {
	for _, d := range i.Types {
		r.add(keyOf(d))
	}
	for _, f := range i.Funcs {
		r.addFields(f.Params)
		r.add(key{value: f.Result})
	}
}
