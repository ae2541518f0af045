// Package meter rewrites a mod's core modules so that they count their fuel,
// depth and stack, give the same NaNs on every CPU, and avoid what wazero
// compiles wrongly. docs/determinism.md states the rules that it enforces.
//
// # Linking
//
// The input is a whole graph of valid modules, so every import is known. Each
// instance of a module is a unit, and units that use the same memory are linked
// statically into one module, a [Group]. A typical mod is then one instance, whose
// calls between units are plain calls. Every index in the output is assigned here,
// which keeps the counters out of the mod's reach (summary.go, program.go, group.go,
// link.go).
//
// # Fuel
//
// A function keeps its fuel in a local. The cost of straight-line code is a constant, so
// the emitter adds it up as pending fuel, and subtracts it only where it must: at calls,
// at loops, and on edges whose label expects another amount. The count is exact, but it
// is tested only at loop heads, on entering and leaving a function that calls, and where
// a path has gone too long without a check (fuel.go, branch.go). A failed check traps.
// Under [Options.Yield] it takes a slow path instead, which asks Go for more (slowpath.go).
//
// A direct call passes the fuel as an extra argument and result. A function whose
// address escapes must keep its type, and uses a global (call.go).
//
// # Depth and stack
//
// Native frames differ between CPUs, so the stack is counted and not measured. A
// function's weight bounds its frame on every engine, from a count of its SSA values
// and phis (weight.go, phi.go). Its prologue subtracts that, and one level of depth,
// from the [StackBudget] that its caller passed (stack.go).
//
// # NaNs
//
// Arithmetic must seem to give canonical NaNs. A taint analysis over the function's
// floats finds where a result's bits can first be observed, and the value is made
// canonical only there (nan.go, flow.go, canonical.go).
//
// # Limits
//
// Two things would let a small mod take a long time. wazero compiles some shapes in
// quadratic time, so each function is priced against a budget before anything is
// compiled (estimate.go, budget.go). And some work costs no fuel, such as clearing
// locals, so a longest-path analysis bounds that work for each unit of fuel (overhead.go).
//
// # The passes
//
// A function is read into a [body], a flat list of instructions. Each pass is a linear
// scan that marks some of them, and the emitter then writes the function once, acting
// on the marks (function.go, emit.go). Some passes work around wazero's bugs
// (workaround.go). Fuel is defined on the mod's own bytes, so others are free to win back
// what metering costs: by jump threading (dispatch.go), splitting critical edges
// (branch.go), folding comparisons (compare.go) and inlining import shims (shim.go).
// Unrolling small loops and folding constants into offsets are left out, since they gain
// nothing on the benchmark's held-out kernels.
//
// Last come the entry trampolines through which Go calls in (trampoline.go), the
// services through which wasm calls out (service.go), and the map from the output back
// to the mod's own offsets (places.go). The busiest crossings are not made at all: see
// shortcut.go for imports, and driver.go for exports.
//
// # Adding a pass
//
//  1. Add its mark to [instr], and write the pass and its part of the emitter in a file of
//     their own. It must take linear time.
//  2. Call it from [body.mark] if it adds values or branches, and otherwise from
//     [body.polish]. A pass in mark must not look at the [Options], since every platform
//     has to accept the same mods. The emitter may.
//  3. Change nothing that can be observed: results, fuel, or the cause and place of a stop.
//     That would need a new [RulesVersion]. Call [emitter.markSite] before code that can
//     trap, and keep the pending fuel true to what has been used.
//  4. Take what it adds to the native frame from [body.afford], and leave the code alone if
//     that fails.
//  5. Price the blocks that it adds in estimate.go, and add its worst case to the engine's
//     costly_test.go.
//  6. Have internal/testing/wasmgen make code that it works on, and list the mark in
//     TestGeneratorReachesEveryPass. The differential test then compares it with a plain
//     meter, and the tests of weights check its frames.
//  7. Run `go generate ./internal/engine`, so that cached code is made again, and then
//     `task test arm64`. Keep the pass only if `task bench` shows a gain on the held-out
//     kernels, or on the language that it is for.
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
	// Shortcuts are the host functions whose usual work is to be done without calling Go.
	Shortcuts []Shortcut
	// WorkFactor multiplies the limits on the work to compile. Zero stands for 1, where
	// the game has no way to raise it.
	WorkFactor int
	// Browser writes code for a browser's engine: see note.go and unused.go.
	Browser bool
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
	// Shortcuts is nil if the plan has none. If it has any that queue, the groups
	// import from their [QueueModule].
	Shortcuts *Shortcuts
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
	b, err := newBudget(g, o.WorkFactor)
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
	p.planShortcuts()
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
