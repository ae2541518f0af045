package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A callee is a function of the output.
type callee struct {
	index uint32
	// inRegisters is set if it takes the fuel and the stack budget as two more parameters,
	// and gives the fuel as one more result. Otherwise they pass through globals,
	// which is slower but keeps the type that a call_indirect expects.
	inRegisters bool
	// foreign is set if another group defines it.
	foreign bool
}

func (g *group) callee(x wasm.Extern) callee {
	t := g.funcType(x)
	return callee{
		index:       g.indices[x],
		inRegisters: !g.escapes[x] && countInts(t.Params)+2 <= registerInts && len(t.Results) <= 1,
		foreign:     x.Unit != wasm.Host && g.units[x.Unit].group != g,
	}
}

// signature returns the type that a function has in the output.
func (g *group) signature(x wasm.Extern) wasm.FuncType {
	t := g.funcType(x)
	if !g.callee(x).inRegisters {
		return t
	}
	return withCounters(t)
}

// withCounters returns the type of a function that is [callee.inRegisters].
func withCounters(t wasm.FuncType) wasm.FuncType {
	return wasm.FuncType{Params: slices.Concat(t.Params, i64s(2)), Results: slices.Concat(t.Results, i64s(1))}
}

// hostCallBytes returns the most that calling the host adds to the caller's native frame,
// beyond the call's own weight. Each argument is made anew, as a slot, and all but two of
// those may have to leave their registers.
func hostCallBytes(t wasm.FuncType) uint64 {
	return max(sizeOfSlots(t.Params), 2*wordWeight) - 2*wordWeight
}

// placeStubs marks the calls to the host that the function's weight cannot afford.
func placeStubs(b *body) {
	for i := range b.code {
		if in := &b.code[i]; in.Op == wasm.OpCall && b.unit.extern(wasm.KindFunc, in.Index).Unit == wasm.Host {
			in.stubbed = !b.afford(hostCallBytes(b.unit.Func(in.Index)))
		}
	}
}

// call writes a call or call_indirect.
func (e *emitter) call(in *instr) {
	e.storeFuel()
	if in.Op == wasm.OpCall && e.unit.extern(wasm.KindFunc, in.Index).Unit == wasm.Host && !in.stubbed {
		// Going to Go and back upsets the CPU's guess at where each return goes, so
		// a stub would cost a good part of the whole call.
		host := e.unit.extern(wasm.KindFunc, in.Index).Index
		e.LocalGet(e.stack).GlobalSet(e.group.stack) // the host may call back in
		e.markSite(in.Offset)
		e.callHost(e.group, host, e.spill(e.group.hosts[host].Params), e.fuel)
		return
	}
	if in.Op == wasm.OpCall && e.unit.funcs[in.Index].inRegisters {
		e.LocalGet(e.fuel).LocalGet(e.stack)
		e.callAs(in, wasm.OpCall, 0)
	} else {
		e.LocalGet(e.stack).GlobalSet(e.group.stack)
		e.callAs(in, wasm.OpCall, wasm.OpCallIndirect)
		e.GlobalGet(e.group.fuel)
	}
	e.LocalSet(e.fuel)
}

// tailCall writes a return_call or return_call_indirect.
func (e *emitter) tailCall(in *instr) {
	e.checkFuel(in.Offset)
	e.storeFuel()
	e.trace(Leaving)
	e.releaseDepth()
	if e.group.isolated && (in.Op == wasm.OpReturnCallIndirect || e.unit.funcs[in.Index].foreign) {
		// wazero's interpreter keeps the caller's frame when a tail call leaves its
		// module. So that every engine stops alike, all keep it, and count its stack.
		e.LocalGet(e.stack).I64Const(int64(e.frame & (depthGuard - 1))).Op(wasm.OpI64Add).GlobalSet(e.group.stack)
		e.callAs(in, wasm.OpCall, wasm.OpCallIndirect)
		e.Op(wasm.OpReturn)
		return
	}
	e.LocalGet(e.stack).I64Const(int64(e.frame)).Op(wasm.OpI64Add).GlobalSet(e.group.stack)
	if thunk, ok := e.unit.thunks[indirectTailCall{e.index, in.Offset, in.Index, in.Table}]; ok {
		e.GlobalSet(e.unit.thunkTarget).Index(wasm.OpReturnCall, thunk)
		return
	}
	e.callAs(in, wasm.OpReturnCall, wasm.OpReturnCallIndirect)
}

// callAs writes one of two instructions, with the operands of the call in.
func (e *emitter) callAs(in *instr, direct, indirect wasm.Op) {
	e.takeNote(in)
	e.markSite(in.Offset)
	if in.Op == wasm.OpCall || in.Op == wasm.OpReturnCall {
		e.Index(direct, e.unit.funcs[in.Index].index)
	} else {
		e.Instr(&wasm.Instr{Op: indirect, Index: e.unit.types[in.Index], Table: e.unit.tables[in.Table]})
	}
}

// An indirectTailCall is a return_call_indirect.
type indirectTailCall struct{ fn, offset, typ, table uint32 }

// addThunks moves each of a unit's indirect tail calls to a function that does nothing else, and
// so has registers to spare. Each has its own, so that a trap there keeps its place.
func (g *group) addThunks(u *unit) {
	if len(u.indirectTailCalls) == 0 {
		return
	}
	// The budget counts globals, and must not depend on the platform.
	if u.thunkTarget = g.addGlobal(wasm.I32, wasm.Instr{Op: wasm.OpI32Const}); g.Workarounds&TailJump == 0 {
		return
	}
	u.thunks = map[indirectTailCall]uint32{}
	for _, j := range u.indirectTailCalls {
		t := u.Types[j.typ]
		a := newAssembler(len(t.Params))
		for i := range t.Params {
			a.LocalGet(uint32(i))
		}
		a.GlobalGet(u.thunkTarget).Instr(&wasm.Instr{Op: wasm.OpReturnCallIndirect, Index: u.types[j.typ], Table: u.tables[j.table]}).End()
		u.thunks[j] = g.addFunc(t)
		g.setCode(u.thunks[j], a, funcSites{Start: Place{u.index, j.fn, j.offset}, Sites: []site{{0, j.offset}}})
	}
}
