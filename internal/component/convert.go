package component

import "github.com/pfx-mod/pfx/runtime/abi/schema"

// primitives are the primitive types in the order of their kinds, which is also
// that of their encodings, downwards from 0x7f.
var primitives = [...]*schema.Type{
	schema.Bool, schema.S8, schema.U8, schema.S16, schema.U16, schema.S32, schema.U32,
	schema.S64, schema.U64, schema.F32, schema.F64, schema.Char, schema.String,
}

// A converter turns types into their schema. All the aliases of a type give the
// same pointer, and the first alias gives it its name.
type converter struct {
	*budget
	concrete func(*resource) *schema.Resource
	types    map[*typ]*schema.Type
}

func newConverter(b *budget, concrete func(*resource) *schema.Resource) converter {
	return converter{budget: b, concrete: concrete, types: map[*typ]*schema.Type{}}
}

func (c converter) function(name string, t *typ) *schema.Func {
	c.spend(costObject + nameCost(name))
	return &schema.Func{Name: name, Params: c.fields(t.params()), Result: c.value(t.result())}
}

func (c converter) fields(fields []field) []schema.Field {
	var out []schema.Field
	for _, f := range fields {
		c.spend(1 + nameCost(f.name))
		out = append(out, schema.Field{Name: f.name, Type: c.value(f.typ)})
	}
	return out
}

func (c converter) value(t *typ) *schema.Type {
	switch {
	case t == nil:
		return nil
	case t.kind <= schema.KindString:
		return primitives[t.kind-schema.KindBool]
	case t.origin != nil:
		t = t.origin
	}
	result, ok := c.types[t]
	if !ok {
		c.spend(2 * costObject)
		result = c.build(t)
		c.types[t] = result
	}
	return result
}

func (c converter) build(t *typ) *schema.Type {
	switch t.kind {
	case schema.KindOwn:
		return schema.Own(c.concrete(t.fields[0].typ.resource))
	case schema.KindBorrow:
		return schema.Borrow(c.concrete(t.fields[0].typ.resource))
	}
	fields := c.fields(t.fields)
	switch t.kind {
	case schema.KindList:
		return schema.List(fields[0].Type)
	case schema.KindOption:
		return schema.Option(fields[0].Type)
	case schema.KindResult:
		return schema.Result(fields[0].Type, fields[1].Type)
	case schema.KindRecord:
		return schema.Record(t.name, fields...)
	case schema.KindVariant:
		return schema.Variant(t.name, fields...)
	case schema.KindTuple:
		types := make([]*schema.Type, len(fields))
		for i, f := range fields {
			types[i] = f.Type
		}
		return schema.Tuple(types...)
	}
	labels := make([]string, len(fields))
	for i, f := range fields {
		labels[i] = f.Name
	}
	if t.kind == schema.KindEnum {
		return schema.Enum(t.name, labels...)
	}
	return schema.Flags(t.name, labels...)
}
