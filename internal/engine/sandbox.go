package engine

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Sandbox is one instance of a [Program]. One goroutine may use it at a time.
type Sandbox struct {
	// fuel is all that is left, whenever Go is running. Wasm is granted at most a quantum
	// of it at a time, so that it comes back to be polled, and the rest is withheld.
	fuel, withheld, quantum int64
	// nesting counts the calls from Go that are under way.
	nesting int
	// needsCleanup is set if there is work for [Sandbox.cleanUp] when the outermost call ends.
	needsCleanup bool
	// weightLimit is the limit that the weight left in the stack budget comes from.
	weightLimit uint64
	// stopped is the trap that is unwinding those calls.
	stopped *Trap
	host    Host

	tracer  Tracer
	program *Program
	limits  Limits
	started int // units
	polls   uint
	closed  bool
	// instances has each group, once any unit has started.
	instances               []instance
	fuelGlobal, stackGlobal global
	state                   []global
	trampolines             []trampoline
	funcs                   []*Func
	shortcuts               *shortcuts // nil if the plan has none
	drivers                 *drivers   // nil until it has one
	driving                 *Driver    // the one that is running

	memories    []Memory
	memoryBytes uint64
	// tables has the size of each.
	tables        []uint32
	tableElements uint64
}

// NewSandbox returns a sandbox with no fuel and no unit started. It holds memory
// that the collector cannot free, so it must be closed.
func (p *Program) NewSandbox(l Limits, h Host) (*Sandbox, error) {
	if err := p.engine.Check(l); err != nil {
		return nil, err
	}
	if !p.refs.acquire() {
		return nil, ErrClosed
	}
	return p.newSandbox(l, h), nil
}

// newSandbox takes over a reference to the program, which the caller has acquired.
func (p *Program) newSandbox(l Limits, h Host) *Sandbox {
	s := &Sandbox{
		quantum:     unlimitedQuantum,
		host:        h,
		program:     p,
		limits:      l,
		trampolines: make([]trampoline, len(p.plan.Trampolines)),
		funcs:       make([]*Func, len(p.plan.Entries)),
		memories:    make([]Memory, len(p.plan.Memories)),
		tables:      make([]uint32, len(p.plan.Tables)),
	}
	if p.yield {
		s.quantum = yieldQuantum
	}
	for i := range s.memories {
		plan := &p.plan.Memories[i]
		s.memories[i] = Memory{most: min(declaredMax(plan.Limits), l.MemoryBytes), sandbox: s, plan: plan}
	}
	return s
}

// Start instantiates a unit and runs its start function on the current fuel. Units
// start in order, once each. Initial sizes past the caps, a segment out of bounds
// and a start function that stops give a [*Trap].
func (s *Sandbox) Start(unit int) error {
	switch {
	case s.closed:
		return ErrClosed
	case unit != s.started || unit >= len(s.program.plan.Units):
		return fmt.Errorf("core instance %d is started out of turn", unit)
	}
	u := &s.program.plan.Units[unit]
	if err := s.prepare(u); err != nil {
		return err
	}
	for _, d := range u.Data {
		m := &s.memories[u.Memory]
		if uint64(d.Offset)+uint64(len(d.Bytes)) > m.size {
			return trapped(MemoryAccess)
		}
		m.Write(uint64(d.Offset), d.Bytes)
	}
	if u.Start != nil {
		return s.newFunc(u.Start).Call(nil)
	}
	return nil
}

// prepare starts the next unit as far as filling its tables.
func (s *Sandbox) prepare(u *meter.Unit) error {
	for len(s.instances) < len(s.program.plan.Groups) {
		err := s.instantiate()
		if t, ok := errors.AsType[*Trap](err); ok {
			return t
		} else if err != nil {
			return fmt.Errorf("instantiating: %w", err)
		}
	}
	s.started++
	s.resetDepth(u)
	if err := s.allocate(u); err != nil || u.Init == nil {
		return err
	}
	err := s.newFunc(u.Init).Call(nil)
	if t, ok := errors.AsType[*Trap](err); ok && t.Cause == Trapped {
		return trapped(TableAccess) // the only one there, whatever the engine calls it
	}
	return err
}

// instantiate makes the next group's instance, whose memory and tables are empty.
func (s *Sandbox) instantiate() error {
	p, group := s.program, len(s.instances)
	var memory *Memory
	for i := range s.memories {
		if m := &s.memories[i]; m.plan.Export.Group == group {
			memory = m
		}
	}
	if err := s.prepareShortcuts(); err != nil {
		return err
	}
	made, err := p.modules[group].instantiate(memory, s.instanceNamed)
	if err != nil {
		return err
	}
	s.instances = append(s.instances, made)
	if group == 0 {
		s.fuelGlobal, s.stackGlobal = s.global(meter.Export{Name: meter.FuelGlobal}), s.global(meter.Export{Name: meter.StackGlobal})
		s.resetStack()
		s.findShortcutGlobals()
	}
	return nil
}

// instanceNamed returns the instance that an import's module names, or nil for the services.
func (s *Sandbox) instanceNamed(name string) instance {
	if i, ok := s.program.groups[name]; ok {
		return s.instances[i]
	} else if name == meter.QueueModule {
		return s.shortcuts.queue.instance
	} else if name == meter.DriversModule {
		return s.drivers.module.instance
	}
	return nil
}

func (s *Sandbox) global(e meter.Export) global { return s.instances[e.Group].global(e.Name) }

// resetStack makes the counts of depth and stack those of a sandbox with no frames.
func (s *Sandbox) resetStack() {
	s.weightLimit = meter.MaxWeight
	s.stackGlobal.Set(uint64(meter.NewStackBudget(s.limits.Depth, s.limits.StackBytes)))
	for i := range s.started {
		s.resetDepth(&s.program.plan.Units[i])
	}
}

func (s *Sandbox) resetDepth(u *meter.Unit) {
	if u.DepthGlobal.Name != "" {
		s.global(u.DepthGlobal).Set(uint64(s.limits.Depth))
	}
}

// allocate checks the sizes of what a unit imports, and takes what it defines from
// the caps.
func (s *Sandbox) allocate(u *meter.Unit) error {
	for _, need := range u.Needs {
		if need.Kind == wasm.KindTable && s.tables[need.Index] < need.Min ||
			need.Kind == wasm.KindMemory && uint32(s.memories[need.Index].size/wasm.PageSize) < need.Min {
			return &Trap{Cause: Trapped, Reason: "incompatible import type: a " + need.Kind.String() + " is too small"}
		}
	}
	if u.OwnsMemory {
		m := &s.memories[u.Memory]
		if err := m.Grow(uint64(m.plan.Limits.Min) * wasm.PageSize); err != nil {
			return err
		}
	}
	for _, table := range u.Tables {
		if t := s.countElements(table, s.program.plan.Tables[table].Min); t != nil {
			return t
		}
	}
	return nil
}

// maxTableElements is the cap where the limits give a greater one. wazero keeps
// tables on Go's heap, where running out of memory is fatal.
const maxTableElements = 1 << 27

// countElements takes a table's growth from the cap.
func (s *Sandbox) countElements(table int, n uint32) *Trap {
	total := s.tableElements + uint64(n)
	if total > min(s.limits.TableElements, maxTableElements) {
		return &Trap{Cause: TableLimit, Size: total}
	}
	s.tables[table] += n
	s.tableElements = total
	return nil
}

// Fuel returns the fuel that is left, which is negative once it is overspent. After
// any other trap it is what was left at the last call or return.
func (s *Sandbox) Fuel() int64 { return s.fuel }

// SetFuel sets the fuel that is left. It may be called from [Host.CallHost].
func (s *Sandbox) SetFuel(n int64) { s.fuel = n }

// Close frees the sandbox's memory at once. It must not be called during a call.
// Calling it again does nothing.
func (s *Sandbox) Close() {
	if s.closed {
		return
	}
	s.closed = true
	for _, f := range s.funcs {
		if f != nil {
			f.fast = nil // it would still run it, on memory that is gone
		}
	}
	s.closeSides()
	for _, in := range s.instances {
		in.close()
	}
	for i := range s.memories {
		s.memories[i].free()
	}
	s.instances, s.trampolines, s.state, s.fuelGlobal, s.stackGlobal = nil, nil, nil, nil, nil
	s.program.refs.release()
}
