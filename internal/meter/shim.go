package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// An import that needs the mod's memory cannot be linked until the mod has an instance.
// So wit-component has the mod call a shim, which calls through a table that a later
// module fills. Every frame that is open while Go runs costs a mispredicted return, so
// the caller does the shim's work itself, and calls the host. It calls the shim only when
// that would stop short of the host, which leaves every such stop as it was.

// A shim is a function that does nothing but pass its arguments to a slot of a table.
// The slot is null until it holds one host function, and then never changes.
type shim struct {
	unit        *unit
	table, slot uint32
	host        uint32
	// call is the place of its call_indirect, and fuel what it has used by then.
	call  Place
	fuel  int64
	frame StackBudget
}

// maxShimParams is more than the canonical ABI passes, and too few to need a fuel check.
const maxShimParams = 32

// A tableSlot is an element of a table of the graph.
type tableSlot struct {
	table wasm.Extern
	index uint64
}

// A slotInit is what active segments put in a slot.
type slotInit struct {
	writes int
	by     *unit
	with   constant
}

// findShims fills in p.shims. The groups must be formed.
func (p *program) findShims() error {
	var found []*shim
	slotInits := map[tableSlot]*slotInit{}
	slotOf := func(s *shim) tableSlot { return tableSlot{s.unit.extern(wasm.KindTable, s.table), uint64(s.slot)} }
	for _, u := range p.units {
		for i := range u.module.Funcs {
			if s := u.forwarder(i); s != nil {
				found, slotInits[slotOf(s)] = append(found, s), &slotInit{}
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	changed := map[wasm.Extern]bool{}
	for _, u := range p.units {
		for table := range u.changedTables {
			changed[u.extern(wasm.KindTable, table)] = true
		}
		u.noteSlotInits(slotInits)
	}

	var b body
	validators := map[*wasm.Module]*wasm.Validator{}
	for _, s := range found {
		u, f := s.unit, slotInits[slotOf(s)]
		if changed[slotOf(s).table] || f.writes != 1 || f.with.op != wasm.OpRefFunc || f.with.fn.Unit != wasm.Host ||
			f.by.group != u.group || !p.hosts[f.with.fn.Index].Equal(u.Func(s.call.Func)) {
			continue
		}
		if validators[u.module] == nil {
			validators[u.module] = wasm.NewValidator(u.module)
		}
		if err := b.read(u, validators[u.module], int(s.call.Func-u.Imported(wasm.KindFunc))); err != nil {
			return err
		}
		weighValues(&b)
		measureFrame(&b)
		s.host, s.frame = f.with.fn.Index, b.frame
		p.shims[u.extern(wasm.KindFunc, s.call.Func)] = s
	}
	return nil
}

// forwarder returns the ith function that u defines, if its code is that of a shim.
func (u *unit) forwarder(i int) *shim {
	fn := &u.module.Funcs[i]
	t := u.Types[fn.Type]
	if len(t.Params) > maxShimParams || len(t.Results) > 1 {
		return nil
	}
	var d wasm.Decoder
	d.Reset(fn.Code, fn.Offset)
	s := shim{unit: u, fuel: entryFuel}
	next := func(op wasm.Op) bool {
		s.fuel += fuelOf(op)
		return d.Next() && d.Instr.Op == op
	}
	for param := range t.Params {
		if !next(wasm.OpLocalGet) || d.Instr.Index != uint32(param) {
			return nil
		}
	}
	if !next(wasm.OpI32Const) {
		return nil
	}
	s.slot = uint32(d.Instr.Bits)
	if !next(wasm.OpCallIndirect) || !u.Types[d.Instr.Index].Equal(t) {
		return nil
	}
	s.table, s.call = d.Instr.Table, Place{u.index, u.Imported(wasm.KindFunc) + uint32(i), d.Instr.Offset}
	if !next(wasm.OpEnd) || s.slot >= u.Tables[s.table].Limits.Min {
		return nil
	}
	return new(s)
}

// noteSlotInits records what u's active segments put in the given slots.
func (u *unit) noteSlotInits(slotInits map[tableSlot]*slotInit) {
	for _, e := range u.module.Elems {
		if e.Mode != wasm.Active {
			continue
		}
		at := tableSlot{u.extern(wasm.KindTable, e.Table), uint64(uint32(u.evaluate(e.Offset).bits))}
		for _, ref := range e.Init {
			if f := slotInits[at]; f != nil {
				*f = slotInit{f.writes + 1, u, u.reference(ref)}
			}
			at.index++
		}
	}
}

// inlineShims marks the calls that are to have a shim inlined.
func inlineShims(b *body) {
	// The budget sees only a module's first instance, and others have other imports.
	if !b.unit.first || len(b.unit.group.shims) == 0 {
		return
	}
	for i := range b.code {
		if in := &b.code[i]; in.Op == wasm.OpCall {
			s := b.unit.group.shims[b.unit.extern(wasm.KindFunc, in.Index)]
			// The stack budget that the host is left with is one more value.
			in.inlineShim = s != nil && s.unit.group == b.unit.group && b.afford(wordWeight+hostCallBytes(b.unit.Func(in.Index)))
		}
	}
}

// callInlinedShim writes a call whose shim is inlined.
func (e *emitter) callInlinedShim(in *instr) {
	g, t := e.group, e.unit.Func(in.Index)
	s := g.shims[e.unit.extern(wasm.KindFunc, in.Index)]
	addDepth := func(n int64) {
		if s.unit != g.primary {
			e.GlobalGet(s.unit.depth).I64Const(n).Op(wasm.OpI64Add).GlobalSet(s.unit.depth)
		}
	}
	stack := func() *wasm.Code { return e.LocalGet(e.stack).I64Const(int64(s.frame)).Op(wasm.OpI64Sub) }
	e.flushFuel(0)
	args, mask := e.spill(t.Params), guards

	e.I32Const(int32(s.slot)).Table(wasm.OpTableGet, s.unit.tables[s.table]).Op(wasm.OpRefIsNull)
	e.LocalGet(e.fuel).I64Const(s.fuel).Op(wasm.OpI64LtS, wasm.OpI32Or)
	stack().I64Const(int64(mask)).Op(wasm.OpI64And).I64Const(0).Op(wasm.OpI64Ne, wasm.OpI32Or)
	if s.unit != g.primary {
		e.GlobalGet(s.unit.depth).I64Const(1).Op(wasm.OpI64LtS, wasm.OpI32Or)
	}
	e.Op(wasm.OpI32Eqz).If(g.blockType(t.Results))

	addDepth(-1)
	stack().GlobalSet(g.stack)
	e.pending = s.fuel
	e.storeFuel()
	e.markSite(in.Offset)
	from := uint32(e.Len())
	e.callHost(g, s.host, args, e.fuel)
	addDepth(1)
	e.inlined = append(e.inlined, inlined{from, uint32(e.Len()), s.call})

	e.Else()
	for _, arg := range args {
		e.LocalGet(arg)
	}
	e.call(in)
	e.End()
}
