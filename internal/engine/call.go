package engine

import (
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/pfx-mod/pfx/internal/meter"
)

// SpareSlots is how many slots beyond max(params, results) spare [Func.Call] a copy,
// for functions of up to five parameters.
const SpareSlots = 4

const (
	// yieldSlice is the fuel between two polls. Even if it all goes on cache misses
	// and page faults, it lasts a few milliseconds.
	yieldSlice = 1 << 16
	// movesPerSlice shortens the slices of code that can do much for little fuel.
	movesPerSlice = 1 << 27
	// wholeSlice is all the fuel that can ever be used, and leaves the meter's
	// arithmetic room to run ahead of it.
	wholeSlice = 1 << 62
)

// A Func is an entry of a [Sandbox].
type Func struct {
	sandbox *Sandbox
	// direct is the trampoline's handle for a call that is not nested, once there is one.
	direct api.Function
	// fuelIn and fuelOut are the trampoline's slots for the fuel, and width all of them.
	fuelIn, fuelOut, width int
	selector               uint64
	entry                  *meter.Entry
}

// A trampoline holds the handles on one [meter.Trampoline].
type trampoline struct {
	// handles has one for each level of nesting, since wazero's are not re-entrant.
	handles []api.Function
	// spare is for the slots of calls whose own stacks are too short.
	spare [][]uint64
}

// Func returns one of the entries that the program was compiled with. It can be
// called once its unit has started.
func (s *Sandbox) Func(entry int) *Func {
	if s.funcs[entry] == nil {
		s.funcs[entry] = s.newFunc(&s.program.plan.Entries[entry])
	}
	return s.funcs[entry]
}

func (s *Sandbox) newFunc(e *meter.Entry) *Func {
	d := &s.program.plan.Trampolines[e.Trampoline]
	return &Func{sandbox: s, fuelIn: d.Params, fuelOut: d.Results, width: max(d.Params+2, d.Results+1), selector: e.Selector, entry: e}
}

// Call calls the function on the sandbox's fuel. stack holds the parameters and then
// the results, a vector in two slots; a 32-bit result is extended with zeros. The rest
// of stack may be overwritten.
//
// The error is a [*Trap], unless the sandbox is closed or the unit has not started.
// Without one, the fuel is not negative. [Host.CallHost] may call any Func, and a trap
// there ends the outer call too.
func (f *Func) Call(stack []uint64) error {
	s := f.sandbox
	if f.direct == nil || s.nesting != 0 || uint64(s.fuel) > uint64(s.slice) || len(stack) < f.width {
		return f.call(stack)
	}
	stack[f.fuelIn], stack[f.fuelIn+1] = uint64(s.fuel), f.selector
	s.nesting = 1
	err := f.direct.CallWithStack((*callContext)(s), stack)
	fuel := int64(stack[f.fuelOut])
	if err != nil || fuel < 0 || s.reserve != 0 || s.needsCleanup {
		return f.finish(fuel, err)
	}
	s.fuel, s.nesting = fuel, 0
	return nil
}

// call is Call for every case.
func (f *Func) call(stack []uint64) error {
	s := f.sandbox
	switch {
	case s.closed:
		return ErrClosed
	case f.entry.End.Unit >= s.started:
		return errNotStarted
	case s.stopped != nil:
		return s.stopped
	case s.fuel < 0:
		return &Trap{Cause: Fuel}
	}
	handle, slots := f.handle(), stack
	if len(stack) < f.width {
		slots = f.spareSlots()
		copy(slots, stack[:f.entry.Params])
	}
	if s.nesting == 0 {
		f.direct = handle
	} else {
		s.stackGlobal.Set(uint64(meter.StackBudget(s.stackGlobal.Get()).WithinWeight(nestedWeight(s.nesting))))
	}
	slots[f.fuelIn], slots[f.fuelIn+1] = uint64(s.issue()), f.selector
	s.nesting++
	err := handle.CallWithStack((*callContext)(s), slots)
	if len(stack) < f.width {
		copy(stack, slots[:f.entry.Results])
	}
	return f.finish(int64(slots[f.fuelOut]), err)
}

// nestedWeight returns the weight that a call may use at a level of nesting. Each level
// has a native stack of its own, so without this a mod could grow them all in turn.
func nestedWeight(level int) uint64 {
	return max(uint64(meter.MaxWeight)>>(2*level), 512<<10)
}

// keptLevels is the levels of nesting whose handles are kept between calls.
const keptLevels = 4

func (f *Func) handle() api.Function {
	s := f.sandbox
	d := &s.trampolines[f.entry.Trampoline]
	for len(d.handles) <= s.nesting {
		d.handles = append(d.handles, nil)
	}
	if d.handles[s.nesting] == nil {
		s.needsCleanup = s.needsCleanup || s.nesting >= keptLevels
		e := s.program.plan.Trampolines[f.entry.Trampoline].Export
		d.handles[s.nesting] = s.instances[e.Group].ExportedFunction(e.Name)
	}
	return d.handles[s.nesting]
}

func (f *Func) spareSlots() []uint64 {
	s := f.sandbox
	d := &s.trampolines[f.entry.Trampoline]
	for len(d.spare) <= s.nesting {
		d.spare = append(d.spare, make([]uint64, f.width))
	}
	return d.spare[s.nesting]
}

// finish ends a call, given the fuel that its trampoline gave or the error from wazero.
func (f *Func) finish(fuel int64, err error) error {
	s := f.sandbox
	if err != nil {
		s.stopped = s.explain(err)
	} else if s.fuel = fuel + s.reserve; s.fuel < 0 {
		// A leaf has no check on its way out.
		s.stopped = &Trap{Cause: Fuel, Frames: []Frame{Frame(f.entry.End)}}
		s.fuel = -1
	}
	t := s.stopped
	if s.nesting--; s.nesting == 0 {
		s.reserve, s.stopped = 0, nil
		if s.needsCleanup {
			s.cleanUp()
		}
		if t != nil {
			s.resetStack()
		}
	}
	if t != nil {
		return t
	}
	return nil
}

// cleanUp frees what only a call needed: the handles for deep nesting, and the pages that
// a memory has moved from.
func (s *Sandbox) cleanUp() {
	for i := range s.memories {
		s.memories[i].backing.emptyOutgrown()
	}
	for i := range s.trampolines {
		if d := &s.trampolines[i]; len(d.handles) > keptLevels {
			clear(d.handles[keptLevels:])
		}
	}
	s.needsCleanup = false
}

// issue returns the fuel to give to wasm. s.fuel must not be negative.
func (s *Sandbox) issue() int64 {
	// Code that yields keeps to its slice across host calls, or it would never poll.
	if given := s.fuel - s.reserve; given > s.slice || s.slice == wholeSlice {
		s.reserve = max(0, s.fuel-s.slice)
	} else if given < 0 {
		s.reserve = s.fuel
	}
	return s.fuel - s.reserve
}

// callContext is how a service finds the sandbox that called it. It costs less than
// a context with a value, and is never cancelled.
type callContext Sandbox

func (*callContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*callContext) Done() <-chan struct{}       { return nil }
func (*callContext) Err() error                  { return nil }
func (*callContext) Value(any) any               { return nil }
