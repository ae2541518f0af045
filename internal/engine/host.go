package engine

import (
	"context"
	"errors"
	"math"
	"runtime"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Host is what a [Sandbox] calls.
type Host interface {
	// CallHost runs one of the graph's host functions. stack is as for [Func.Call],
	// with no spare slots, and is good until CallHost returns. It is never called once
	// the fuel is overspent, and the call stops if it leaves the fuel so.
	//
	// An error unwinds the mod, and comes back from [Func.Call] in a [*Trap] whose
	// cause is [HostError]. An error that is itself a *Trap comes back as it is, with
	// the mod's frames if it has none. A panic comes back as an error, without Go's
	// stack.
	CallHost(index int, stack []uint64) error
	// Poll is called at intervals under [Options.Yield]. An error ends the call as
	// one from CallHost does. Poll must not use the sandbox.
	Poll() error
}

var (
	errNotStarted = errors.New("the function's core instance has not started")
	// errStop is the panic that unwinds wasm. The trap itself stays in the sandbox, so
	// that no text of the mod's gets into the message that frames are read from.
	errStop = errors.New("stopped")
)

// hostFunction returns the Go function behind one of the imports that the meter injects.
func hostFunction(s meter.Service) goFunction {
	switch s.Kind {
	case meter.CallHost:
		return &hostCall{params: len(s.Type.Params) - 2, results: len(s.Type.Results) - 1}
	case meter.Refuel:
		return service((*Sandbox).refuel)
	case meter.Trace:
		return service((*Sandbox).trace)
	case meter.GrowMemory:
		return service((*Sandbox).growMemory)
	case meter.GrowTable:
		return service((*Sandbox).growTable)
	}
	return service((*Sandbox).bulk)
}

type service func(s *Sandbox, stack []uint64)

func (f service) Call(ctx context.Context, stack []uint64) { f((*Sandbox)(ctx.(*callContext)), stack) }

// A hostCall is [meter.CallHost] for one number of slots each way.
type hostCall struct{ params, results int }

func (h *hostCall) Call(ctx context.Context, stack []uint64) {
	s := (*Sandbox)(ctx.(*callContext))
	if s.fuel = int64(stack[h.params]) + s.withheld; s.fuel < 0 {
		s.stop(&Trap{Cause: Fuel})
	}
	n := max(h.params, h.results)
	err := s.host.CallHost(int(stack[h.params+1]), stack[:n:n])
	if err != nil || s.stopped != nil || s.withheld != 0 || uint64(s.fuel) > uint64(s.quantum) {
		stack[h.results] = uint64(s.resume(err))
		return
	}
	stack[h.results] = uint64(s.fuel)
}

// resume returns the fuel for wasm to go on with after a host call, or stops it.
func (s *Sandbox) resume(err error) int64 {
	t := s.stopped
	switch {
	case err != nil:
		t = hostTrap(err)
	case t == nil && s.fuel < 0:
		t = &Trap{Cause: Fuel}
	case t == nil:
		return s.grantFuel()
	}
	s.fuelGlobal.Set(uint64(max(s.fuel, -1)))
	s.withheld = 0
	s.stop(t)
	return 0
}

func hostTrap(err error) *Trap {
	if t, ok := err.(*Trap); ok { //nolint:errorlint // a wrapped trap is the host's own error
		return t
	}
	return &Trap{Cause: HostError, Err: err}
}

// stop unwinds the innermost call from Go. It does not return.
func (s *Sandbox) stop(t *Trap) {
	s.stopped = t
	panic(errStop)
}

// pollsPerTurn is about a millisecond.
const pollsPerTurn = 32

// poll lets the host end the call, which then reports that wasm had that much fuel in hand.
func (s *Sandbox) poll(inHand int64) {
	if runtime.GOARCH == "wasm" { // which has one thread, so a context could not end meanwhile
		if s.polls++; s.polls%pollsPerTurn == 0 {
			runtime.Gosched()
		}
	}
	if err := s.host.Poll(); err != nil {
		s.fuelGlobal.Set(uint64(inHand))
		s.stop(hostTrap(err))
	}
}

func (s *Sandbox) refuel(stack []uint64) {
	left := int64(stack[0]) + s.withheld
	if left < 0 {
		s.stop(&Trap{Cause: Fuel})
	}
	s.poll(int64(stack[0]))
	given := min(left, s.quantum)
	// The count at the last call or return is the global plus what is withheld.
	s.fuelGlobal.Set(s.fuelGlobal.Get() + uint64(s.withheld-(left-given)))
	s.withhold(left - given)
	stack[0] = uint64(given)
}

func (s *Sandbox) growMemory(stack []uint64) {
	m := &s.memories[uint32(stack[1])]
	size := m.size + uint64(uint32(stack[0]))*wasm.PageSize
	if size > declaredMax(m.plan.Limits) {
		stack[0] = math.MaxUint32
		return
	}
	stack[0] = m.size / wasm.PageSize
	if t := m.growWithinCap(size); t != nil {
		s.stop(t)
	}
}

func (s *Sandbox) growTable(stack []uint64) {
	n, table := uint32(stack[0]), int(uint32(stack[1]))
	most := uint32(math.MaxUint32)
	if l := s.program.plan.Tables[table]; l.HasMax {
		most = l.Max
	}
	if n > most-s.tables[table] {
		return // table.grow gives -1
	}
	if t := s.countElements(table, n); t != nil {
		s.stop(t)
	}
}

func (s *Sandbox) bulk(stack []uint64) {
	to, from, n := uint64(uint32(stack[0])), uint64(uint32(stack[1])), uint64(uint32(stack[2]))
	m, fill := &s.memories[uint32(stack[3])], uint32(stack[4]) == 1
	if to+n > m.size || !fill && from+n > m.size {
		s.stop(trapped(MemoryAccess))
	}
	for done := uint64(0); done < n; done += meter.BulkChunk {
		s.poll(min(int64(s.fuelGlobal.Get()), s.quantum)) // the global may be many polls old
		at, size := done, min(meter.BulkChunk, n-done)
		if fill {
			m.fill(to+at, size, byte(from))
			continue
		}
		if from < to {
			at = n - done - size // from the end, in case the two overlap
		}
		m.Write(to+at, m.View(from+at, size))
	}
}
