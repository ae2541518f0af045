package engine

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Driver calls one of a sandbox's entries many times in one crossing: see [meter.Driver].
type Driver struct {
	side, result      side
	entry             *Func
	run               function
	resultWords, room int

	stack   [meter.DriverSlots]uint64
	header  [meter.HeaderBytes / 8]uint64
	scratch []uint64
}

// Driver returns the driver for an entry, or nil if it cannot have one. describe is asked once.
func (s *Sandbox) Driver(entry int, describe func() (meter.Driver, bool)) *Driver {
	d, known := s.drivers[entry]
	if known {
		return d
	}
	if description, ok := describe(); ok {
		d = s.newDriver(s.Func(entry), &description)
	}
	if s.drivers == nil {
		s.drivers = map[int]*Driver{}
	}
	s.drivers[entry] = d
	return d
}

func (s *Sandbox) newDriver(entry *Func, description *meter.Driver) *Driver {
	d, plan := &Driver{entry: entry}, s.program.plan
	var err error
	if description.Size > 0 {
		if d.result, err = s.newSide(description.Result(plan), 0, side{}); err != nil {
			return nil
		}
	}
	if d.side, err = s.newSide(description.Module(plan, entry.entry), wasm.PageSize, d.result); err != nil {
		d.result.close()
		return nil
	}
	d.run = d.side.function(meter.DriverFunc)
	d.resultWords, d.room = description.Layout(entry.entry)
	return d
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
func (d *Driver) Load(args []byte) { d.side.Write(meter.HeaderBytes, args) }

// Results returns the bytes of n results, as words, from the one at a place among those loaded.
func (d *Driver) Results(place, n int) []uint64 {
	words := d.Scratch(n * d.resultWords)
	d.side.Read(uint64(meter.HeaderBytes+8*(d.room*d.Params()+place*d.resultWords)), bytesOf(words))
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
	clear(d.header[:])
	d.side.Write(0, bytesOf(d.header[:]))
	d.stack = [...]uint64{
		meter.DriverFirst: uint64(first), meter.DriverEnd: uint64(end), meter.DriverPlace: uint64(first - loaded), meter.DriverFuel: uint64(s.grantFuel()),
	}
	if renew {
		d.stack[meter.DriverRenew] = 1
	}
	s.nesting, s.driving = 1, d
	err = d.run.CallWithStack((*callContext)(s), d.stack[:])
	s.driving, stack[0] = nil, d.stack[0]
	d.side.Read(0, bytesOf(d.header[:]))
	return int(d.header[meter.HeaderElement/8]) - first, int64(d.header[meter.HeaderSpent/8]), d.entry.finish(int64(d.stack[1]), err)
}

var paused = []byte{1}

// PauseBatch makes the current call the last of a [Driver.Run], if it is part of one. The
// engine does so whenever it changes the fuel that is withheld, which a driver cannot see.
func (s *Sandbox) PauseBatch() {
	if s != nil && s.driving != nil {
		s.driving.side.Write(meter.HeaderPause, paused)
	}
}

// Element returns the element that a driver is calling, or else otherwise.
func (s *Sandbox) Element(otherwise int) int {
	d := s.driving
	if d == nil {
		return otherwise
	}
	d.side.Read(meter.HeaderElement, bytesOf(d.header[:1]))
	return int(d.header[0])
}

// SetElement tells the shortcuts which element the next call is for.
func (s *Sandbox) SetElement(n int) {
	if c := s.shortcuts; c != nil {
		c.elementGlobal.Set(uint64(n))
	}
}
