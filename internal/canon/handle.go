package canon

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Handle is a resource in the game's hands.
//
// For one of the game's own resources it is just the integer that the game
// picked. For one of a mod's it is checked: it works with that mod alone, until
// it is dropped or given back, and using it after that stops the mod.
type Handle struct {
	id     uint64 // the game's integer, or the serial of an entry
	index  uint32 // in the instance's table of what the game holds
	callee Callee
}

// HandleOf returns the Handle for one of the game's resources.
func HandleOf(id uint64) Handle { return Handle{id: id} }

// ID returns the integer behind one of the game's resources.
func (h Handle) ID() uint64 { return h.id }

// Callee returns the mod whose resource h is. For any other Handle, calls fail.
func (h Handle) Callee() Callee {
	if h.callee == nil {
		return nobody{}
	}
	return h.callee
}

// Drop runs the destructor of a mod's resource r, on the mod's fuel. It does
// nothing if the game no longer holds h.
func (h Handle) Drop(ctx context.Context, r *schema.Resource) error {
	if h.callee == nil {
		return nil
	}
	c, err := h.callee.Enter(ctx, NoExport)
	if err != nil {
		return err
	}
	if in := c.in; in.holds(h) {
		b := in.prog.resources[r]
		c.resume(in.crossDrop(false, apiResource{b.iface, r}, h, func() error {
			e, err := in.removeHandle(&in.held, h.index, b.resource, false)
			if err != nil {
				return err
			}
			return in.destroy(e.res.instance, e) // nothing else is in a call
		}))
	}
	return h.callee.Leave(c)
}

// nobody is the Callee of a Handle that no mod gave out.
type nobody struct{}

var errNobody = errors.New("the handle did not come from a mod")

func (nobody) Enter(context.Context, int) (*Call, error)           { return nil, errNobody }
func (nobody) InvokeEach(context.Context, int, Batch) (int, error) { return 0, errNobody }
func (nobody) Leave(*Call) error                                   { return errNobody }
func (nobody) Has(int) bool                                        { return false }

// holds reports whether the game has h from this instance, and still holds it.
func (in *Instance) holds(h Handle) bool {
	entries := in.held.entries
	return h.callee == in.Callee && uint64(h.index-1) < uint64(len(entries)) && entries[h.index-1].serial == h.id
}

// LiftOwn takes a resource of type r from the mod.
func (c *Call) LiftOwn(r *schema.Resource, core uint64) Handle {
	if c.in == nil || c.err != nil {
		return c.heapHandle(core)
	}
	in, b := c.in, c.in.prog.resources[r]
	e, err := in.removeHandle(&c.comp.handles, uint32(core), b.resource, false)
	switch {
	case err != nil:
		c.fail(err)
		return Handle{}
	case !b.held:
		if c.fn.iface != nil { // else another of the mod's components takes it at once
			in.inTransit = append(in.inTransit, e)
		}
		return HandleOf(e.rep)
	}
	in.Serial++
	e.serial = in.Serial
	index, _ := in.addHandle(&in.held, e) // it takes the place of the one removed
	return Handle{e.serial, index, in.Callee}
}

// LiftBorrow borrows a resource of type r from the mod.
func (c *Call) LiftBorrow(r *schema.Resource, core uint64) Handle {
	if c.in == nil || c.err != nil {
		return c.heapHandle(core)
	}
	return HandleOf(c.lend(&c.comp.handles, uint32(core), c.in.prog.resources[r].resource))
}

// LowerOwn gives a resource of type r to the mod.
func (c *Call) LowerOwn(r *schema.Resource, h Handle) uint64 {
	if c.in == nil {
		c.cargo = append(c.cargo, owned{r, h})
		return c.keepHandle(h)
	}
	b := c.in.prog.resources[r]
	e := entry{res: b.resource, rep: h.id}
	if b.held {
		if !c.checkHeld(r, h) {
			return 0
		}
		held, err := c.in.removeHandle(&c.in.held, h.index, b.resource, false)
		if err != nil {
			c.fail(err)
			return 0
		}
		e.rep = held.rep
	}
	return c.lowerEntry(e)
}

// LowerBorrow lends a resource of type r to the mod until the call ends.
func (c *Call) LowerBorrow(r *schema.Resource, h Handle) uint64 {
	if c.in == nil {
		return c.keepHandle(h)
	}
	b, rep := c.in.prog.resources[r], h.id
	if b.held && c.checkHeld(r, h) {
		rep = c.lend(&c.in.held, h.index, b.resource)
	}
	if c.err != nil || b.instance == c.fn.Instance {
		return rep // a component borrows its own resource with no handle
	}
	c.borrows++
	return c.lowerEntry(entry{res: b.resource, rep: rep, scope: c})
}

func (c *Call) checkHeld(r *schema.Resource, h Handle) bool {
	ok := c.in.holds(h)
	if !ok {
		c.fail(fmt.Errorf("the game passed a `%s` that was dropped, was given away or is another mod's", r.Name))
	}
	return ok
}

func (c *Call) lowerEntry(e entry) uint64 {
	index, err := c.in.addHandle(&c.comp.handles, e)
	if err != nil {
		c.fail(err)
	}
	return uint64(index)
}

// keepHandle adds h to a heap. As in a table, index 0 stands for no handle.
func (c *Call) keepHandle(h Handle) uint64 {
	c.handles = append(c.handles, h)
	return uint64(len(c.handles))
}

// An owned is a resource together with its type.
type owned struct {
	res    *schema.Resource
	handle Handle
}

// crossed notes that the resources in a staged Call are no longer its own to answer for.
func (c *Call) crossed() { c.cargo = c.cargo[:0] }

// abandon leaves the game's resources in a staged Call that has failed to be dropped as
// the mod stops. The mod's own are still in the table of those that the game holds.
func (c *Call) abandon() {
	for _, o := range c.cargo {
		if in := c.real.in; !in.prog.resources[o.res].held {
			in.inTransit = append(in.inTransit, entry{res: in.prog.resources[o.res].resource, rep: o.handle.id})
		}
	}
	c.crossed()
}

func (c *Call) heapHandle(core uint64) Handle {
	if i := uint64(uint32(core) - 1); i < uint64(len(c.handles)) {
		return c.handles[i]
	}
	return Handle{}
}

// dropHandle is the built-in resource.drop.
func (in *Instance) dropHandle(caller int, index uint32, res *resource) error {
	e, err := in.removeHandle(&in.components[caller].handles, index, res, true)
	switch {
	case err != nil:
		return err
	case e.scope != nil:
		e.scope.borrows--
		return nil
	}
	return in.destroy(caller, e)
}

// destroy ends the life of a resource that has left its last table.
func (in *Instance) destroy(caller int, e entry) error {
	switch {
	case e.res.instance < 0:
		if err := in.Charge(importFuel); err != nil {
			in.inTransit = append(in.inTransit, e)
			return err
		}
		return in.dropGames(e)
	case e.res.destructor == 0 && in.prog.plan.Reenters(caller, e.res.instance, in.suspended):
		return errReentered
	case e.res.destructor == 0:
		return nil
	}
	return in.nest(caller, e.res.instance, func() error {
		stack := [1 + engine.SpareSlots]uint64{e.rep}
		return in.callCore(e.res.destructor, stack[:])
	})
}

// dropGames tells the game that a mod no longer holds one of its resources.
func (in *Instance) dropGames(e entry) (err error) {
	api := e.res.api
	defer func() {
		if value := recover(); value != nil {
			err = panicked(api.iface.Qualify(dropName(api.res)), value)
		}
	}()
	err = in.crossDrop(true, api, HandleOf(e.rep), func() error {
		return in.Imports.drop(in.Monitor.Context(), api.res, e.rep)
	})
	if err != nil {
		return &ImportError{Func: api.iface.Qualify(dropName(api.res)), Err: err}
	}
	return nil
}

func dropName(r *schema.Resource) string { return "[resource-drop]" + r.Name }
