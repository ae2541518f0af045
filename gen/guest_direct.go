package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/wit"
)

// An import that takes only scalars, and gives at most one, needs no Call. It is written as
// one expression, which Go can inline where the mod calls it.

// isDirect reports whether f's parameters and result are all in core values of their own.
func (f *function) isDirect() bool {
	_, flat := layout.Of(f.schema.ParamsType()).Flat()
	return flat && (f.result == nil || f.result.isScalar()) && !slices.ContainsFunc(f.params, (*typ).needsCall)
}

func (t *typ) isScalar() bool {
	kind := t.real().kind
	return kind < wit.String || kind == wit.Enum || kind == wit.Flags
}

func (t *typ) needsCall() bool {
	if kind := t.real().kind; kind == wit.Record || kind == wit.Tuple {
		return t.leaves(maxLeaves) > maxLeaves || slices.ContainsFunc(t.real().parts, (*typ).needsCall)
	}
	return !t.isScalar()
}

// directImport returns the body of the method that calls the core function of f.
func (e *emitter) directImport(f *function, core string) []jen.Code {
	var args []jen.Code
	for i, name := range e.params[f] {
		args = e.appendScalars(args, f.params[i], jen.Id(name))
	}
	call := jen.Id(core).Call(args...)
	switch {
	case f.result == nil, f.result.real().kind == wit.F32, f.result.real().kind == wit.F64:
	case f.result.real().kind == wit.Bool:
		call.Op("!=").Lit(0)
	default:
		call = e.goType(f.result).Call(call)
	}
	return []jen.Code{jen.If(e.support("Yields")).Block(e.support("Await").Call()), returning(f, call)}
}

// appendScalars appends the core values of v.
func (e *emitter) appendScalars(args []jen.Code, named *typ, v jen.Code) []jen.Code {
	switch t := named.real(); t.kind {
	case wit.Record, wit.Tuple:
		for i, part := range t.parts {
			args = e.appendScalars(args, part, jen.Add(v).Dot(t.fieldName(i)))
		}
		return args
	case wit.F32, wit.F64, wit.U32, wit.U64:
		return append(args, v)
	case wit.S64:
		return append(args, jen.Uint64().Call(v))
	case wit.Bool, wit.Char, wit.Flags:
		v = e.lowerScalar(t, callFlat, v)
	}
	return append(args, jen.Uint32().Call(v))
}
