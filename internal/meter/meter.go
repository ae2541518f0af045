// Package meter rewrites a mod's core modules so that they count their fuel,
// depth and stack, give the same NaNs on every CPU, and avoid what wazero
// compiles wrongly. docs/determinism.md states the rules that it enforces.
//
// Its input is a whole graph of valid modules, so every link is known. Units that
// use the same memory become one module, a [Group]: a typical mod is then one
// instance, whose calls between units are plain calls. Every index in the output
// is assigned here, which keeps the counters out of the mod's reach.
//
// The work goes in three steps. The graph is surveyed and linked (survey.go,
// group.go, link.go). Each function is read into a [body], marked by a series of
// passes, and written out (function.go lists the passes). Last come the functions
// through which Go and wasm call each other (trampoline.go, service.go).
package meter

import (
	"context"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// RulesVersion names the rules for fuel, depth, stack and NaNs, here and at the boundary
// with the game. It changes whenever a mod could behave differently under a new pfx, and
// golden/testdata/rules holds what each version does.
const RulesVersion = 2

// Options choose among rewrites. None changes a result, a fuel count or the place
// where a call stops.
type Options struct {
	// Yield makes a failed fuel check call [Refuel] and go on, so that the engine
	// can hand out a budget in slices.
	Yield bool
	// Workarounds holds the bugs of the engine to steer around.
	Workarounds Bugs
	// Trace makes each function call [Trace] as it begins and ends, for a profile. A
	// pass that merges or splits functions must be off under it.
	Trace bool
}

// A Plan is a metered graph. It holds no limits: those belong to an instance.
type Plan struct {
	// Groups import only from earlier groups and from [HostModule]. Instantiating
	// one does nothing that a mod can see.
	Groups []*Group
	// Units are those of the graph.
	Units []Unit
	// Entries has an element for each function that [Rewrite] was asked for.
	Entries []Entry
	// Trampolines are the exported functions through which entries are called.
	Trampolines []Trampoline
	// Services are the functions of [HostModule].
	Services []Service
	// Memories and Tables are all that the graph defines. Each is empty when its
	// group is instantiated, and is grown to its minimum when its unit starts.
	Memories []Memory
	Tables   []wasm.Limits
	// State is every mutable global that holds a number, and the length of every
	// segment that can be dropped. Stored snapshots depend on its order, which is that
	// of the units, however they are grouped.
	State []Export
	// MovesReferences is set if code can change a table or a global that holds a
	// reference, so that State and the memories are not all of an instance.
	MovesReferences bool
	// Workers is the most functions that can be compiled at once within the bound on
	// memory.
	Workers int
}

// A Group is one module of the output.
type Group struct {
	// Name is the module name under which later groups import from it.
	Name   string
	Binary []byte
	Places Places
}

// An Export names something that a group exports.
type Export struct {
	Group int
	Name  string
}

// The first group exports two mutable i64 globals.
const (
	// FuelGlobal holds the fuel as it was at the last call or return.
	FuelGlobal = "fuel"
	// StackGlobal holds the [StackBudget] of the next function to be called. The engine
	// sets it before the first call, and again after a trap.
	StackGlobal = "stack"
)

// A Memory is a linear memory of the graph.
type Memory struct {
	Extern wasm.Extern
	Limits wasm.Limits
	Export Export
}

// A Unit says how to start one of the graph's units. The fields are in the order that
// they are to be acted on.
type Unit struct {
	// DepthGlobal, if it has a name, is an i64 global that holds the number of
	// frames that the unit may still open. It is set when [StackGlobal] is.
	DepthGlobal Export
	// Needs are the sizes that the unit's imports must have reached.
	Needs []Need
	// Memory indexes [Plan.Memories], or is -1. The unit defines it if OwnsMemory.
	Memory     int
	OwnsMemory bool
	// Tables are those that the unit defines, as indices into [Plan.Tables].
	Tables []int
	// Init, if not nil, grows those tables and copies in the active element
	// segments. It uses no fuel.
	Init *Entry
	// Data are the active data segments.
	Data []Data
	// Start, if not nil, is the start function.
	Start *Entry
}

// A Need is the least size of an imported memory or table.
type Need struct {
	Kind wasm.ExternKind
	// Index is into [Plan.Memories] or [Plan.Tables].
	Index int
	Min   uint32
}

// Data is bytes to copy into a memory.
type Data struct {
	Offset uint32
	Bytes  []byte
}

// Rewrite meters a graph of valid modules. The entries are the functions that Go
// will call. The error is a [wasm.LimitError] if the result would take too long
// to compile, and a [wasm.FeatureError] for a tail call that engines get wrong.
func Rewrite(ctx context.Context, g *wasm.Graph, entries []wasm.Extern, o Options) (*Plan, error) {
	b, err := newBudget(g)
	if err != nil {
		return nil, err
	}
	p, err := newProgram(g, o)
	if err != nil {
		return nil, err
	}
	if err := p.checkEntries(entries); err != nil {
		return nil, err
	}
	if err := b.spendOnEntries(p, entries); err != nil {
		return nil, err
	}
	p.formGroups()
	p.findEscapes()
	if err := p.findShims(); err != nil {
		return nil, err
	}
	for _, grp := range p.groups {
		grp.link()
	}
	for _, u := range p.units {
		p.plan.State = append(p.plan.State, u.state...)
	}
	p.addEntries(entries)
	if err := b.spendOnGroups(p.groups); err != nil {
		return nil, err
	}
	if err := p.rewriteFunctions(ctx, b); err != nil {
		return nil, err
	}
	p.plan.Workers = b.workers()
	for _, grp := range p.groups {
		p.plan.Groups = append(p.plan.Groups, grp.encode())
	}
	return p.plan, nil
}
