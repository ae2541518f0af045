package canon

import (
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
)

// An adapter joins one of the API's functions to an older mod's, whose types are a prefix
// of its own.
//
// As with a [Hook], generated code is given a staged Call, and reads and writes a heap that
// is laid out by the API's types. The mod's own Call has the mod's types, and values are
// narrowed and widened between the two. A function whose types match has no adapter.
type adapter struct {
	api            *function
	params, result *growth
	filter         bool
}

// maxKeptHeap is the most memory that a staged Call keeps for its next use.
const maxKeptHeap = 64 << 10

// adapted returns the Call that generated code uses for c, which is c itself unless its
// function has an adapter.
func (c *Call) adapted() *Call {
	if c.fn.adapter == nil {
		return c
	}
	return &Call{real: c, fn: c.fn.adapter.api, Flat: make([]uint64, layout.MaxFlatParams+1)}
}

// empty readies a staged Call for its next use.
func (c *Call) empty() {
	if cap(c.mem) > maxKeptHeap {
		c.mem = nil
	}
	clear(c.mem)
	c.mem, c.handles, c.cargo, c.lifted = c.mem[:0], c.handles[:0], c.cargo[:0], 0
}

// invokeAdapted carries the arguments in a staged Call to the mod, and brings the result back.
func (c *Call) invokeAdapted() error {
	mod := c.real
	a, args := mod.fn.adapter, c.paramsIn()
	if !a.params.fits(args) {
		c.passOver(args)
		return mod.in.returned(nil) // it may be the last of a batch
	}
	a.params.narrow(mod.paramsOut(), args)
	if mod.Invoke(); a.result != nil {
		c.widenResult(a, args)
		c.lifted = mod.lifted
	}
	c.crossed()
	return mod.Finish()
}

func (c *Call) widenResult(a *adapter, args place) {
	to, from := c.newResult(), c.real.resultIn()
	switch {
	case !a.filter || a.result.same:
		a.result.widen(to, from, nil)
	case from.getCase(a.result.mod) == 1: // else the zeros that are there are none
		some := &a.result.parts[1]
		to.putCase(a.result.game, 1)
		some.widen(to.at(some.inGame), from.at(some.inMod), &args) // which start with the first
	}
	c.pointAtResult(to)
}

// passOver answers for a listener that cannot be told of an event. A filter changes nothing.
func (c *Call) passOver(args place) {
	if t := c.fn.fn.Result; t != nil {
		to := c.newResult()
		to.putCase(t, 1)
		move(t.Elem(), to.payload(t), args)
		c.pointAtResult(to)
	}
}

// newResult returns room for the result of a staged export. If that is in memory, the
// arguments stay whole until pointAtResult.
func (c *Call) newResult() place {
	if f := c.fn.fn; functype.ResultInMemory(f) {
		return place{c: c, addr: c.Alloc(layout.Of(f.Result).Size(), layout.Of(f.Result).Align())}
	}
	return place{c: c, flat: true}
}

func (c *Call) pointAtResult(result place) {
	if !result.flat {
		c.Flat[0] = uint64(result.addr)
	}
}

// adaptImport returns what serves mod, the Call of an import: serve, by way of any adapter.
func adaptImport(mod *Call, serve func(*Call) error) func(*Call) error {
	a, c := mod.fn.adapter, mod.adapted()
	if a == nil {
		return serve
	}
	return func(*Call) error {
		c.empty()
		a.params.widen(c.paramsOut(), mod.paramsIn(), nil)
		if c.makeRoomForResult(c.fn.resultSlot()); c.err != nil {
			mod.fail(c.err)
		}
		if mod.err != nil {
			return mod.err
		}
		c.crossed()
		err := serve(c)
		if c.err != nil {
			c.abandon()
			mod.fail(c.err)
		} else if err == nil && a.result != nil {
			a.result.narrow(mod.resultOut(), c.resultOut())
		}
		return err
	}
}
