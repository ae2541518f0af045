package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// A frame writes the statements that move one function's arguments and result.
// It declares addr when the first of them is in memory.
type frame struct {
	*emitter
	f       *function
	body    []jen.Code
	hasAddr bool
}

func (fr *frame) add(statements ...jen.Code) { fr.body = append(fr.body, statements...) }

func (fr *frame) setAddr(addr jen.Code) place {
	op := ":="
	if fr.hasAddr {
		op = "="
	}
	fr.add(jen.Id("addr").Op(op).Add(addr))
	fr.hasAddr = true
	return atAddr
}

// pointedTo returns the place of a value whose address is in a slot.
func (fr *frame) pointedTo(slot int, layout *schema.Type) place {
	return fr.setAddr(onCall("Region", callFlat.slot(slot), sizeAndAlign(layout)))
}

// allocated returns room for a value, and puts its address in a slot.
func (fr *frame) allocated(slot int, t *schema.Type) place {
	at := fr.setAddr(onCall("Alloc", sizeAndAlign(t)))
	fr.add(callFlat.slot(slot).Op("=").Uint64().Call(jen.Id("addr")))
	return at
}

func (fr *frame) lowerParams() {
	params, to := fr.f.schema.ParamsType(), callFlat
	if _, flat := layout.Of(params).Flat(); !flat {
		to = fr.allocated(0, params)
	}
	for i, at := range to.fields(params) {
		fr.add(fr.lower(fr.f.params[i], at, jen.Id(fr.params[fr.f][i])))
	}
}

func (fr *frame) liftParams() {
	params, from := fr.f.schema.ParamsType(), callFlat
	if _, flat := layout.Of(params).Flat(); !flat {
		from = fr.pointedTo(0, params)
	}
	for i, at := range from.fields(params) {
		fr.add(jen.Id(fr.params[fr.f][i]).Op(":=").Add(fr.lift(fr.f.params[i], at)))
	}
}

// resultPlace returns where the result goes. If that is memory, find says where.
func (fr *frame) resultPlace(find func(slot int, layout *schema.Type) place) place {
	if !functype.ResultInMemory(fr.f.schema) {
		return callFlat
	}
	slot := 0 // an export returns the address, and an import takes it last
	if fr.f.part.side == wit.Import {
		params, _ := functype.Lowered(fr.f.schema)
		slot = len(params) - 1
	}
	return find(slot, fr.f.result.layout)
}

func (fr *frame) liftResult(from place) {
	fr.add(jen.Id("result").Op(":=").Add(fr.lift(fr.f.result, from)))
}

func (fr *frame) lowerResult(to place) { fr.add(fr.lower(fr.f.result, to, jen.Id("result"))) }
