package engine

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Driver calls one of a sandbox's entries many times in one crossing: see [meter.Driver].
type Driver struct {
	side, result          side
	entry                 *Func
	number                uint64
	element, spent, pause global
	resultWords, room     int
	*drivers
}

// drivers is what those of one sandbox share.
type drivers struct {
	all     []*Driver
	module  side
	run     function
	stack   [meter.DriverSlots]uint64
	scratch []uint64
}

// driverStretch is the fuel after which a driver comes back to Go, whose collector may be
// waiting. In code that yields it is a quantum, so that a call's deadline is not spent on those before it.
const driverStretch = 1 << 22

// NewDriver returns a driver for an entry, or nil if it cannot have one. It lasts as long as s.
func (s *Sandbox) NewDriver(entry int, description meter.Driver) *Driver {
	if s.drivers == nil {
		m, err := s.newSide(meter.Drivers(), 0, side{})
		if err != nil {
			return nil
		}
		s.drivers = &drivers{module: m, run: m.function(meter.DriverFunc)}
	}
	d, plan := &Driver{entry: s.Func(entry), drivers: s.drivers}, s.program.plan
	d.all, description.Stretch = append(d.all, d), min(driverStretch, s.quantum)
	var err error
	if description.Size > 0 {
		if d.result, err = s.newSide(description.Result(plan), 0, side{}); err != nil {
			return nil
		}
	}
	if d.side, err = s.newSide(description.Module(plan, d.entry.entry), wasm.PageSize, d.result); err != nil {
		return nil
	}
	if d.side.function(meter.AttachFunc).CallWithStack((*callContext)(s), d.stack[:]) != nil {
		return nil
	}
	d.number = d.stack[0]
	d.element, d.spent, d.pause = d.side.global(meter.ElementGlobal), d.side.global(meter.SpentGlobal), d.side.global(meter.PauseGlobal)
	d.resultWords, d.room = description.Layout(d.entry.entry)
	return d
}

func (ds *drivers) close() {
	for _, d := range ds.all {
		d.side.close()
		d.result.close()
	}
	ds.module.close()
}

// Room returns how many elements d can hold at once.
func (d *Driver) Room() int { return d.room }

// Params returns the number of slots in the arguments of one.
func (d *Driver) Params() int { return d.entry.entry.Params }

// Scratch returns n words, which are good until it or [Driver.Results] is next called.
func (d *Driver) Scratch(n int) []uint64 {
	d.scratch = slices.Grow(d.scratch[:0], n)[:n]
	return d.scratch
}

// Load gives d the arguments of some elements, in place of those that it had.
func (d *Driver) Load(args []byte) { d.side.Write(0, args) }

// Results returns the bytes of n results, as words, from the one at a place among those loaded.
func (d *Driver) Results(place, n int) []uint64 {
	words := d.Scratch(n * d.resultWords)
	d.side.Read(uint64(8*(d.room*d.Params()+place*d.resultWords)), bytesOf(words))
	return words
}

// Run calls the elements from first, and stops short of end if it must. loaded is the first
// whose arguments d has. With renew, each call starts with the sandbox's present fuel.
// No other call may be under way.
//
// The last call leaves stack, the fuel and the error as [Func.Call] does. Run also returns
// how many came before that one, and the fuel that they used.
func (d *Driver) Run(loaded, first, end int, renew bool, stack []uint64) (returned int, spent int64, err error) {
	s := d.entry.sandbox
	d.stack = [...]uint64{
		meter.DriverFirst: uint64(first), meter.DriverEnd: uint64(end), meter.DriverPlace: uint64(first - loaded),
		meter.DriverFuel: uint64(s.grantFuel()), meter.DriverNumber: d.number,
	}
	if renew {
		d.stack[meter.DriverRenew] = 1
	}
	s.nesting, s.driving = 1, d
	err = d.run.CallWithStack((*callContext)(s), d.stack[:])
	s.driving, stack[0] = nil, d.stack[0]
	return int(d.element.Get()) - first, int64(d.spent.Get()), d.entry.finish(int64(d.stack[1]), err)
}

// PauseBatch makes the current call the last of a [Driver.Run], if it is part of one. The
// engine does so whenever it changes the fuel that is withheld, which a driver cannot see.
func (s *Sandbox) PauseBatch() {
	if s != nil && s.driving != nil {
		s.driving.pause.Set(1 << 63)
	}
}

// Element returns the element that a driver is calling, or else otherwise.
func (s *Sandbox) Element(otherwise int) int {
	if s.driving == nil {
		return otherwise
	}
	return int(s.driving.element.Get())
}

// SetElement tells the shortcuts which element the next call is for.
func (s *Sandbox) SetElement(n int) {
	if c := s.shortcuts; c != nil {
		c.elementGlobal.Set(uint64(n))
	}
}
