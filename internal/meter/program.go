package meter

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A program is a graph on its way to being a [Plan].
type program struct {
	Options
	hosts  []wasm.FuncType
	units  []*unit
	groups []*group
	plan   *Plan
	// primary is the unit with the most code. Its depth travels in the [StackBudget],
	// which costs nothing more; each other unit counts in a global.
	primary *unit
	// escapes holds the functions that can be reached other than by a direct
	// call from their own group. See [callee.inRegisters].
	escapes map[wasm.Extern]bool
	shims   map[wasm.Extern]*shim
	// planned gives the index of a memory or table in the plan.
	planned  map[wasm.Extern]int
	services map[string]int
}

// A unit is one instance of a module. Its slices turn the module's own indices
// into those of its group.
type unit struct {
	*summary
	index   int
	first   bool // of its module's instances
	imports []wasm.Extern
	group   *group
	// constants has the first value of each global.
	constants []constant
	// state is the unit's part of [Plan.State].
	state []Export

	types        []uint32
	funcs        []callee
	tables       []uint32
	globals      []uint32 // for the mutable ones
	datas, elems []segment
	// exits gives, by the index of a function's type, the type of a block that
	// leaves the function's results.
	exits map[uint32]wasm.BlockType
	// thunks has a function for each indirect tail call, under [TailJump].
	thunks      map[indirectTailCall]uint32
	thunkTarget uint32 // the global that hands one its index into the table
	depth       uint32 // a global, unless the unit is primary or has no code
}

// extern returns the thing that an index of the unit stands for.
func (u *unit) extern(kind wasm.ExternKind, index uint32) wasm.Extern {
	if i, ok := u.Import(kind, index); ok {
		return u.imports[i]
	}
	return wasm.Extern{Kind: kind, Unit: u.index, Index: index}
}

func newProgram(g *wasm.Graph, o Options) (*program, error) {
	p := &program{
		Options:  o,
		hosts:    g.Hosts,
		plan:     &Plan{Units: make([]Unit, len(g.Units))},
		escapes:  map[wasm.Extern]bool{},
		shims:    map[wasm.Extern]*shim{},
		planned:  map[wasm.Extern]int{},
		services: map[string]int{},
	}
	summaries, indirectTailCalls := map[*wasm.Module]*summary{}, 0
	for i, gu := range g.Units {
		s, seen := summaries[gu.Module]
		if !seen {
			var err error
			if s, err = summarize(gu.Module); err != nil {
				return nil, err
			}
			summaries[gu.Module] = s
		}
		u := &unit{summary: s, index: i, first: !seen, imports: gu.Imports}
		if indirectTailCalls += len(s.indirectTailCalls); indirectTailCalls > maxIndirectTailCalls {
			return nil, &wasm.LimitError{What: "indirect tail calls in all core instances", Max: maxIndirectTailCalls}
		}
		if err := p.checkImports(u); err != nil {
			return nil, err
		}
		p.units = append(p.units, u)
		p.evaluateGlobals(u)
		p.planStart(u)
		if p.primary == nil || u.codeSize > p.primary.codeSize {
			p.primary = u
		}
	}
	return p, nil
}

// typeOf returns the type of something that the host or one of the units so far
// defines, or false if there is no such thing.
func (p *program) typeOf(x wasm.Extern) (wasm.ExternType, bool) {
	if x.Unit == wasm.Host && x.Kind == wasm.KindFunc && uint64(x.Index) < uint64(len(p.hosts)) {
		return wasm.ExternType{Kind: wasm.KindFunc, Func: p.hosts[x.Index]}, true
	}
	if x.Unit < 0 || x.Unit >= len(p.units) || x.Kind > wasm.KindGlobal {
		return wasm.ExternType{}, false
	}
	u := p.units[x.Unit]
	if x.Index < u.Imported(x.Kind) || x.Index >= u.Len(x.Kind) {
		return wasm.ExternType{}, false
	}
	return u.Type(x.Kind, x.Index), true
}

func (p *program) funcType(x wasm.Extern) wasm.FuncType {
	t, _ := p.typeOf(x)
	return t.Func
}

// checkImports makes sure that every link is sound, since nothing else will once
// the units are one module.
func (p *program) checkImports(u *unit) error {
	if len(u.imports) != len(u.module.Imports) {
		return fmt.Errorf("core instance %d has %d imports, but %d are supplied", u.index, len(u.module.Imports), len(u.imports))
	}
	for i, imp := range u.module.Imports {
		want, err := imp.Resolve(u.Types)
		if err != nil {
			return err
		}
		got, ok := p.typeOf(u.imports[i])
		if !ok {
			return fmt.Errorf("unknown import %q %q of core instance %d", imp.Module, imp.Name, u.index)
		}
		// A memory or table may have grown by the time that the unit starts.
		grown := got
		grown.Memory.Min = max(got.Memory.Min, want.Memory.Min)
		grown.Table.Limits.Min = max(got.Table.Limits.Min, want.Table.Limits.Min)
		if !grown.Matches(want) {
			return fmt.Errorf("incompatible import type: core instance %d imports %q %q as %v, but it is %v", u.index, imp.Module, imp.Name, want, got)
		}
	}
	return nil
}

func (p *program) checkEntries(entries []wasm.Extern) error {
	for i, x := range entries {
		if _, ok := p.typeOf(x); !ok || x.Kind != wasm.KindFunc || x.Unit == wasm.Host {
			return fmt.Errorf("entry %d is not a function that a core instance defines", i)
		}
	}
	return nil
}

// planStart fills in the part of a unit's start that Go carries out.
func (p *program) planStart(u *unit) {
	plan, start := p.plan, &p.plan.Units[u.index]
	for i, imp := range u.module.Imports {
		switch imp.Kind {
		case wasm.KindMemory:
			start.Needs = append(start.Needs, Need{imp.Kind, p.planned[u.imports[i]], imp.Memory.Min})
		case wasm.KindTable:
			start.Needs = append(start.Needs, Need{imp.Kind, p.planned[u.imports[i]], imp.Table.Limits.Min})
		}
	}
	start.Memory = -1
	if len(u.Memories) > 0 {
		x := u.extern(wasm.KindMemory, 0)
		if start.OwnsMemory = x.Unit == u.index; start.OwnsMemory {
			p.planned[x] = len(plan.Memories)
			plan.Memories = append(plan.Memories, Memory{Extern: x, Limits: u.Memories[0]})
		}
		start.Memory = p.planned[x]
	}
	for i := u.Imported(wasm.KindTable); i < u.Len(wasm.KindTable); i++ {
		p.planned[u.extern(wasm.KindTable, i)] = len(plan.Tables)
		start.Tables = append(start.Tables, len(plan.Tables))
		plan.Tables = append(plan.Tables, u.Tables[i].Limits)
	}
	for _, d := range u.module.Datas {
		if d.Mode == wasm.Active {
			start.Data = append(start.Data, Data{uint32(u.evaluate(d.Offset).bits), d.Init})
		}
	}
	plan.MovesReferences = plan.MovesReferences || u.movesReferences
}

// findEscapes fills in p.escapes.
func (p *program) findEscapes() {
	for i, t := range p.hosts { // see placeStubs
		p.escapes[wasm.Extern{Kind: wasm.KindFunc, Unit: wasm.Host, Index: uint32(i)}] = hostCallBytes(t) > 0
	}
	for _, u := range p.units {
		for f := range u.escaping {
			p.escapes[u.extern(wasm.KindFunc, f)] = true
		}
		if start := u.module.Start; start != nil {
			p.escapes[u.extern(wasm.KindFunc, *start)] = true
		}
		for _, x := range u.imports {
			if x.Kind == wasm.KindFunc && x.Unit != wasm.Host && p.units[x.Unit].group != u.group {
				p.escapes[x] = true
			}
		}
	}
}
