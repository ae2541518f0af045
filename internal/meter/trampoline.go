package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Trampoline is an exported function that calls any of several entries. Each of
// wazero's handles on a function holds a stack that grows and never shrinks, so
// a graph has only a few trampolines, however many entries and groups it has.
//
// It takes Params slots, the fuel and an [Entry.Selector], and gives Results slots
// and the fuel, which may be negative. An entry uses the first of each.
type Trampoline struct {
	Export          Export
	Params, Results int
	// References is set if a slot holds one.
	References bool
}

// An Entry says how to call a function from Go.
type Entry struct {
	// Trampoline indexes [Plan.Trampolines].
	Trampoline int
	Selector   uint64
	// Params and Results count slots.
	Params, Results int
	// End is the function's final end. It has no offset if that is not the mod's.
	End Place
	// Func is the function itself, for a [Driver]. If InRegisters, it takes the fuel and the
	// stack budget after the parameters of Type, and gives the fuel after its results.
	Func        Export
	Type        wasm.FuncType
	InRegisters bool
}

// A trampoline is a [Trampoline] that is still gathering its entries.
type trampoline struct {
	group   *group
	slots   wasm.FuncType
	targets []target
}

type target struct {
	callee
	typ wasm.FuncType
}

func hasReferences(t wasm.FuncType) bool {
	return slices.ContainsFunc(slices.Concat(t.Params, t.Results), wasm.ValType.IsRef)
}

// trampolineClass returns a name that the types share which can use one trampoline. Narrow
// ones are kept apart so that their calls move few slots.
func trampolineClass(t wasm.FuncType) string {
	switch {
	case hasReferences(t):
		return t.String()
	case len(t.Params) <= 2 && len(t.Results) <= 1:
		return "narrow"
	case len(t.Params) <= 5 && len(t.Results) <= 1:
		return "medium"
	}
	return "wide"
}

// addEntries adds the trampolines for the given functions, and for the start of each unit.
func (p *program) addEntries(entries []wasm.Extern) {
	if len(p.groups) == 0 {
		return
	}
	home := p.groups[0]
	if len(p.groups) > 1 {
		home = p.addGroup()
		home.link()
	}
	var trampolines []*trampoline
	indices := map[string]int{}
	add := func(g *group, t target) *Entry {
		if g != home {
			own := g.out.Funcs[t.index-g.imported[wasm.KindFunc]]
			t.index = home.importFrom(g, t.index, wasm.Desc{Kind: wasm.KindFunc, Func: home.addType(g.out.Types[own.Type])})
		}
		s := wasm.FuncType{Params: slots(t.typ.Params), Results: slots(t.typ.Results)}
		key := trampolineClass(s)
		index, ok := indices[key]
		if !ok {
			index, indices[key] = len(trampolines), len(trampolines)
			trampolines = append(trampolines, &trampoline{group: home})
		}
		d := trampolines[index]
		d.slots.Params, d.slots.Results = longer(d.slots.Params, s.Params), longer(d.slots.Results, s.Results)
		d.targets = append(d.targets, t)
		return &Entry{Trampoline: index, Selector: uint64(len(d.targets) - 1), Params: len(s.Params), Results: len(s.Results)}
	}
	known := map[wasm.Extern]*Entry{}
	// A host function is reached through its stub in g.
	addFunc := func(g *group, x wasm.Extern) *Entry {
		if known[x] == nil {
			if x.Unit != wasm.Host {
				g = p.units[x.Unit].group
			}
			known[x] = add(g, target{g.callee(x), p.funcType(x)})
			if x.Unit != wasm.Host {
				u := p.units[x.Unit]
				f := u.module.Funcs[x.Index-u.Imported(wasm.KindFunc)]
				known[x].End = Place{x.Unit, x.Index, f.Offset + uint32(len(f.Code)) - 1}
			}
		}
		return known[x]
	}
	for _, x := range entries {
		e, g := *addFunc(nil, x), p.units[x.Unit].group
		e.Func, e.Type, e.InRegisters = g.export(wasm.KindFunc, g.indices[x]), p.funcType(x), g.callee(x).inRegisters
		p.plan.Entries = append(p.plan.Entries, e)
	}
	for i, u := range p.units {
		if init, ok := u.group.addInit(u); ok {
			p.plan.Units[i].Init = add(u.group, target{callee: callee{index: init}})
		}
		if start := u.module.Start; start != nil {
			p.plan.Units[i].Start = addFunc(u.group, u.extern(wasm.KindFunc, *start))
		}
	}
	for _, d := range trampolines {
		p.plan.Trampolines = append(p.plan.Trampolines, d.write())
	}
}

func longer(a, b []wasm.ValType) []wasm.ValType {
	if len(b) > len(a) {
		return b
	}
	return a
}

// fewTargets is the most targets for which comparisons beat a jump table.
const fewTargets = 4

func (d *trampoline) write() Trampoline {
	g, width := d.group, len(d.slots.Params)
	fuel, selector := uint32(width), uint32(width+1)
	a := newAssembler(width + 2)
	stack := a.declare(wasm.I64, 1)
	a.GlobalGet(g.stack).LocalSet(stack).LocalGet(fuel).GlobalSet(g.fuel)

	last := uint32(len(d.targets) - 1)
	for range d.targets {
		a.Block(wasm.Void)
	}
	if len(d.targets) <= fewTargets {
		for i := last; i > 0; i-- {
			a.LocalGet(selector).I64Const(int64(i)).Op(wasm.OpI64Eq).BrIf(i)
		}
	} else {
		a.LocalGet(selector).Op(wasm.OpI32WrapI64).BrTable(firstLocals(int(last)), last)
	}
	params := firstLocals(width)
	for _, t := range d.targets {
		a.End()
		a.fromSlots(t.typ.Params, params)
		if t.inRegisters {
			a.LocalGet(fuel).LocalGet(stack).Call(t.index)
		} else {
			a.Call(t.index).GlobalGet(g.fuel)
		}
		a.LocalSet(fuel).LocalGet(stack).GlobalSet(g.stack)
		a.toSlots(t.typ.Results, a.spill(t.typ.Results))
		for range len(d.slots.Results) - len(slots(t.typ.Results)) {
			a.I64Const(0)
		}
		a.LocalGet(fuel).Op(wasm.OpReturn)
	}
	a.End()

	index := g.addFunc(wasm.FuncType{
		Params:  slices.Concat(d.slots.Params, i64s(2)),
		Results: slices.Concat(d.slots.Results, i64s(1)),
	})
	g.setCode(index, a, funcSites{})
	return Trampoline{g.export(wasm.KindFunc, index), width, len(d.slots.Results), hasReferences(d.slots)}
}
