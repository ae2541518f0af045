package canon

import (
	"context"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
)

// A Call is one crossing of the boundary, as generated code sees it: the core
// values that cross, and the memory and handles that they point into.
//
// To call an export, lower the arguments, [Call.Invoke], and lift the result.
// To serve an import, lift the arguments, [Call.Begin], and lower the result.
//
// Its methods do not return errors. The first fault is kept, after which lifts
// give zero values and lowers write nothing, and it is reported by Begin or at
// the call's end. So lowering always runs to its end, and each resource that
// the game gives away lands in a table, to be dropped if the mod stops.
type Call struct {
	// Flat holds the core parameters, and then the core results.
	Flat []uint64

	mem []byte
	err error

	// in is nil if the Call is a heap: memory that Go owns, laid out as a mod's
	// would be. A [Value] lives in one.
	in     *Instance
	fn     *function
	comp   *componentState
	memory *engine.Memory
	core   *engine.Func      // of an export, unless it is a built-in or may queue calls
	serve  func(*Call) error // an import of the game's
	real   *Call             // the mod's own, if this is a heap that is staged in its place
	hooked *Call             // what a hook passes a staged export on to: real, or its adapter's

	// simple is whether an export leaves nothing to do once its result is lifted.
	simple bool
	// lowered is whether the mod is the caller. It then pays for the result.
	lowered bool
	// foreign is set for a heap that came from outside the process.
	foreign bool
	// lifted counts the bytes of string and list that have left the mod.
	lifted  uint64
	borrows int      // lent to the callee and not yet dropped
	lent    []loan   // to be returned at the call's end
	handles []Handle // that a heap's handles index
	// cargo has the owned resources that a heap alone holds, until they have crossed.
	cargo []owned

	collected *Value // see Collect

	seen context.Context // by NewContext
	// begun is what Begin gives a queued call, which lifts nothing that has to be noted.
	begun  context.Context
	queued cursor

	room uint64 // for a value to swell by, if it is leaving a heap

	scratch [4 + engine.SpareSlots]uint64
}

func (in *Instance) newCall(fn *function) *Call {
	c := &Call{in: in, fn: fn, comp: &in.components[fn.Instance]}
	if fn.Memory != nil {
		c.memory = in.box.Memory(*fn.Memory)
	}
	if fn.core != 0 {
		flat, _ := layout.Of(fn.params).Flat()
		c.Flat = make([]uint64, max(len(flat), layout.MaxFlatResults)+engine.SpareSlots)
		c.simple = fn.postReturn == 0 && !functype.Mentions(fn.api().fn, layout.Pointers|layout.Handles)
	}
	if fn.core > 0 && !in.prog.routed {
		c.core = in.box.Func(int(fn.core - 1))
	}
	return c
}

// fail keeps the call's first fault.
func (c *Call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.mem, c.begun = nil, nil
}

// resume follows anything that ran the mod's code, which may have moved its memory.
func (c *Call) resume(err error) {
	switch {
	case err != nil:
		c.fail(err)
	case c.memory != nil:
		c.mem = c.memory.Bytes()
	}
}

// Invoke runs the export.
func (c *Call) Invoke() {
	var err error
	switch {
	case c.err != nil:
		return
	case c.core != nil:
		err = c.core.Call(c.Flat)
	case c.hooked != nil:
		c.invokeHooked()
	case c.real != nil:
		err = c.invokeAdapted()
	case c.in == nil:
		c.collect()
	default:
		err = c.in.callCore(c.fn.core, c.Flat)
	}
	c.resume(err)
}

// Finish ends a call to an export, once its result is lifted, and returns its
// first fault. A [Callee]'s Leave calls it.
func (c *Call) Finish() error {
	if c.simple {
		return c.err
	}
	return c.finish()
}

func (c *Call) finish() error {
	if c.in == nil {
		if c.err != nil {
			c.abandon()
		}
		c.empty()
		return c.err
	}
	if c.borrows != 0 {
		c.fail(Violation("a borrowed handle was not dropped before the call's end"))
	}
	if c.fn.postReturn != 0 && c.err == nil {
		c.scratch[0] = c.Flat[0] // the core result, which lifting only reads
		c.resume(c.in.callConfined(c.comp, c.fn.postReturn, c.scratch[:]))
	}
	c.delivered()
	c.returnLoans()
	return c.err
}

// Begin marks the point at which an import has its arguments. It returns the
// context for the game's function, or the fault that means it must not run.
func (c *Call) Begin() (ctx context.Context, err error) {
	if ctx = c.begun; ctx == nil {
		ctx, err = c.begin()
	}
	return // in this form the compiler inlines it
}

func (c *Call) begin() (context.Context, error) {
	if c.err != nil {
		return nil, c.err
	}
	if c.in == nil {
		c.real.delivered()
		return c.real.in.Monitor.Context(), nil
	}
	c.delivered()
	if ctx := c.in.ImportCache.Context; ctx != nil {
		return ctx, nil
	}
	return c.in.Monitor.Context(), nil
}

// Lifted returns the bytes of string and list that have left the mod in this call.
func (c *Call) Lifted() uint64 { return c.lifted }

// delivered notes that what was lifted has reached the game.
func (c *Call) delivered() {
	c.lifted = 0
	if len(c.in.inTransit) > 0 && c.err == nil {
		c.in.inTransit = c.in.inTransit[:0]
	}
}

// poll lets the monitor end the call.
func (c *Call) poll() {
	if !c.in.ImportCache.NeedsPoll.Load() {
		return
	}
	if err := c.in.Monitor.Poll(); err != nil {
		c.fail(err)
	}
}

// charge takes fuel for a string or list, and reports whether it may cross.
func (c *Call) charge(bytes uint64) bool {
	if c.in != nil && c.err == nil {
		if err := c.in.Charge(bytes); err != nil {
			c.fail(err)
		}
	}
	return c.err == nil
}
