package engine

import (
	"time"

	"github.com/pfx-mod/pfx/internal/meter"
)

// SpareSlots is the extra length to give the stack of a [Func.Call], beyond its parameters
// or results. The trampoline passes the fuel there, and a shorter stack may be copied.
const SpareSlots = 4

const (
	// yieldQuantum is the fuel between two polls. Even if it all goes on cache misses
	// and page faults, it lasts a few milliseconds.
	yieldQuantum = 1 << 16
	// unlimitedQuantum is for code that does not yield. It is more fuel than can ever be
	// used, but not so much that the meter's arithmetic overflows.
	unlimitedQuantum = 1 << 62
)

// A Func is a function of a [Sandbox] that Go can call, through an entry trampoline.
type Func struct {
	sandbox *Sandbox
	// fast is the engine's handle for the fast path, a call that is not nested. The first call sets it.
	fast function
	// fuelIn and fuelOut are the trampoline's slots for the fuel, and width all of them.
	fuelIn, fuelOut, width int
	// selector tells the trampoline, which functions of one type share, which of them to call.
	selector uint64
	entry    *meter.Entry
}

// A trampoline holds the engine's handles for calling one [meter.Trampoline].
type trampoline struct {
	// handles has one for each level of nesting, since they are not re-entrant.
	handles []function
	// scratch has a stack for each level too, for a caller whose own is too short.
	scratch [][]uint64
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
	t := &s.program.plan.Trampolines[e.Trampoline]
	return &Func{sandbox: s, fuelIn: t.Params, fuelOut: t.Results, width: max(t.Params+2, t.Results+1), selector: e.Selector, entry: e}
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
	if f.fast == nil || s.nesting != 0 || uint64(s.fuel) > uint64(s.quantum) || len(stack) < f.width {
		return f.callSlow(stack)
	}
	stack[f.fuelIn], stack[f.fuelIn+1] = uint64(s.fuel), f.selector
	s.nesting = 1
	err := f.fast.CallWithStack((*callContext)(s), stack)
	fuel := int64(stack[f.fuelOut])
	if err != nil || fuel < 0 || s.withheld != 0 || s.needsCleanup {
		return f.finish(fuel, err)
	}
	s.fuel, s.nesting = fuel, 0
	return nil
}

// callSlow is the slow path of Call, which handles every case.
func (f *Func) callSlow(stack []uint64) error {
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
		slots = f.scratchSlots()
		copy(slots, stack[:f.entry.Params])
	}
	if s.nesting == 0 {
		f.fast = handle
	} else if left := meter.StackBudget(s.stackGlobal.Get()); left.Weight() >= nestedWeight(s.nesting) {
		defer func(outer uint64) { s.weightLimit = outer }(s.weightLimit)
		s.weightLimit = nestedWeight(s.nesting)
		s.stackGlobal.Set(uint64(left.WithWeight(s.weightLimit)))
	}
	slots[f.fuelIn], slots[f.fuelIn+1] = uint64(s.grantFuel()), f.selector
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

// cachedLevels is the levels of nesting whose handles are kept between calls.
const cachedLevels = 4

func (f *Func) handle() function {
	s := f.sandbox
	t := &s.trampolines[f.entry.Trampoline]
	for len(t.handles) <= s.nesting {
		t.handles = append(t.handles, nil)
	}
	if t.handles[s.nesting] == nil {
		s.needsCleanup = s.needsCleanup || s.nesting >= cachedLevels
		e := s.program.plan.Trampolines[f.entry.Trampoline].Export
		t.handles[s.nesting] = s.instances[e.Group].function(e.Name)
	}
	return t.handles[s.nesting]
}

func (f *Func) scratchSlots() []uint64 {
	s := f.sandbox
	t := &s.trampolines[f.entry.Trampoline]
	for len(t.scratch) <= s.nesting {
		t.scratch = append(t.scratch, make([]uint64, f.width))
	}
	return t.scratch[s.nesting]
}

// finish ends a call, given the fuel that its trampoline gave or the engine's error.
func (f *Func) finish(fuel int64, err error) error {
	s := f.sandbox
	if err != nil {
		s.stopped = s.trapOf(err)
	} else if s.fuel = fuel + s.withheld; s.fuel < 0 {
		// A leaf has no check on its way out.
		s.stopped = &Trap{Cause: Fuel, Frames: []Frame{Frame(f.entry.End)}}
		s.fuel = -1
	}
	t := s.stopped
	if s.nesting--; s.nesting == 0 {
		s.withheld, s.stopped = 0, nil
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
		if t := &s.trampolines[i]; len(t.handles) > cachedLevels {
			clear(t.handles[cachedLevels:])
		}
	}
	s.needsCleanup = false
}

// grantFuel returns the fuel to give to wasm. s.fuel must not be negative.
func (s *Sandbox) grantFuel() int64 {
	// Code that yields keeps to its quantum across host calls, or it would never poll.
	if given := s.fuel - s.withheld; given > s.quantum || s.quantum == unlimitedQuantum {
		s.withhold(max(0, s.fuel-s.quantum))
	} else if given < 0 {
		s.withhold(s.fuel)
	}
	return s.fuel - s.withheld
}

func (s *Sandbox) withhold(n int64) {
	if s.driving != nil && n != s.withheld {
		s.PauseBatch()
	}
	s.withheld = n
}

// callContext is how a service finds the sandbox that called it. It costs less than
// a context with a value, and is never cancelled.
type callContext Sandbox

func (*callContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*callContext) Done() <-chan struct{}       { return nil }
func (*callContext) Err() error                  { return nil }
func (*callContext) Value(any) any               { return nil }
