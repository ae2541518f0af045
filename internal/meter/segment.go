package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// A segment is what became of a data or element segment.
//
// The engine never drops one. Its length is kept in a global instead, which a
// snapshot can save and put back. That also works around wazero's failures to drop active
// data segments, and to make passive segments of externrefs.
type segment struct {
	// index is in the output, if the segment is there.
	index uint32
	// length is what code can copy from it before any drop.
	length uint32
	// global holds the length now, if droppable.
	global    uint32
	droppable bool
}

func (g *group) newSegment(mode wasm.Mode, length int, use segmentUse) (s segment) {
	if mode == wasm.Passive && use.copied {
		s.length = uint32(length)
		if s.droppable = use.dropped; s.droppable {
			s.global = g.addState(wasm.I64, i64(uint64(length)))
		}
	}
	return s
}

// defineSegments adds the segments that code will copy from, all as passive ones.
func (g *group) defineSegments(u *unit) {
	u.datas = make([]segment, len(u.module.Datas))
	for i, d := range u.module.Datas {
		if u.dataUse[i].copied {
			s := g.newSegment(d.Mode, len(d.Init), u.dataUse[i])
			s.index = uint32(len(g.out.Datas))
			g.out.Datas = append(g.out.Datas, wasm.Data{Mode: wasm.Passive, Init: d.Init[:s.length]})
			u.datas[i] = s
		}
	}
	u.elems = make([]segment, len(u.module.Elems))
	for i, e := range u.module.Elems {
		s := g.newSegment(e.Mode, len(e.Init), u.elemUse[i])
		if e.Type == wasm.FuncRef && (e.Mode == wasm.Active || u.elemUse[i].copied) {
			refs := make([]wasm.Ref, len(e.Init))
			for j, r := range e.Init {
				c := u.reference(r)
				if refs[j].Op = c.op; c.op == wasm.OpRefFunc {
					refs[j].Index = g.indices[c.fn]
				}
			}
			s.index = uint32(len(g.out.Elems))
			g.out.Elems = append(g.out.Elems, wasm.Elem{Mode: wasm.Passive, Type: e.Type, Init: refs})
		}
		u.elems[i] = s
	}
}

// addInit returns a function that is a unit's [Unit.Init], or false if it needs
// none. wazero would ignore an active segment that does not fit; table.init traps.
func (g *group) addInit(u *unit) (uint32, bool) {
	a := newAssembler(0)
	for i := u.Imported(wasm.KindTable); i < u.Len(wasm.KindTable); i++ {
		a.Zero(u.Tables[i].Elem).I32Const(int32(u.Tables[i].Limits.Min)).Table(wasm.OpTableGrow, u.tables[i]).Op(wasm.OpDrop)
	}
	for i, e := range u.module.Elems {
		if e.Mode == wasm.Active {
			a.I32Const(int32(u.evaluate(e.Offset).bits)).I32Const(0).I32Const(int32(len(e.Init)))
			u.copyElements(a, uint32(i), e.Table)
		}
	}
	if a.Len() == 0 {
		return 0, false
	}
	a.End()
	index := g.addFunc(wasm.FuncType{})
	g.setCode(index, a, funcSites{})
	return index, true
}

// copyElements writes a table.init whose source range is known to be in bounds,
// or whose count is too large for any table.
func (u *unit) copyElements(a *assembler, elem, table uint32) {
	if u.module.Elems[elem].Type == wasm.FuncRef {
		a.Instr(&wasm.Instr{Op: wasm.OpTableInit, Index: u.elems[elem].index, Table: u.tables[table]})
		return
	}
	// The only constant externref is null.
	count := a.scratch(wasm.I32, 0)
	a.LocalSet(count).Op(wasm.OpDrop).Zero(wasm.ExternRef).LocalGet(count).Table(wasm.OpTableFill, u.tables[table])
}

// guardSegment is given the source offset and the count of a memory.init or a
// table.init. If they pass the segment's end it makes the count the greatest
// there is, so that the instruction traps.
func (e *emitter) guardSegment(s segment) {
	source, count := e.scratch(wasm.I32, 1), e.scratch(wasm.I32, 0)
	e.LocalSet(count).LocalTee(source).I32Const(-1).LocalGet(count)
	e.LocalGet(source).Op(wasm.OpI64ExtendI32U).LocalGet(count).Op(wasm.OpI64ExtendI32U, wasm.OpI64Add)
	if s.droppable {
		e.GlobalGet(s.global)
	} else {
		e.I64Const(int64(s.length))
	}
	e.Op(wasm.OpI64GtU, wasm.OpSelect)
}

func (e *emitter) dropSegment(s segment) {
	if s.droppable {
		e.I64Const(0).GlobalSet(s.global)
	}
}
