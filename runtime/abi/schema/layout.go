package schema

import "github.com/pfx-mod/pfx/internal/layout"

type hiddenLayout = layout.Part //nolint:unused // layout.Of opens it

// build finishes a type by working out its layout.
func build(t Type) *Type {
	*layout.Of(&t) = t.layOut()
	return &t
}

func (t *Type) layOut() layout.Layout {
	switch t.kind {
	case KindBool:
		return layout.Scalar(1, 0)
	case KindS8, KindU8:
		return layout.Number(1, layout.I32)
	case KindS16, KindU16:
		return layout.Number(2, layout.I32)
	case KindS32, KindU32:
		return layout.Number(4, layout.I32)
	case KindS64, KindU64:
		return layout.Number(8, layout.I64)
	case KindF32:
		return layout.Number(4, layout.F32)
	case KindF64:
		return layout.Number(8, layout.F64)
	case KindChar:
		return layout.Scalar(4, 0)
	case KindOwn:
		return layout.Scalar(4, layout.Owns)
	case KindBorrow:
		return layout.Scalar(4, layout.Borrows)
	case KindFlags:
		size := uint32(1)
		for int(size)*8 < len(t.fields) && size < 4 {
			size *= 2
		}
		return layout.Scalar(size, 0)
	case KindString, KindList:
		return layout.List(layoutOrNil(t.elem))
	}
	parts := make([]*layout.Layout, len(t.fields))
	for i, f := range t.fields {
		parts[i] = layoutOrNil(f.Type)
	}
	if t.HasCases() {
		return layout.Variant(parts)
	}
	return layout.Record(parts)
}

func layoutOrNil(t *Type) *layout.Layout {
	if t == nil {
		return nil
	}
	return layout.Of(t)
}
