package canon

import (
	"cmp"
	"fmt"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Hook stands in the way of every call between the game and a mod, in either
// direction, to watch it, change it or refuse it. args is the tuple of the
// arguments, and next makes the call. An error or a panic stops the mod.
//
// With a hook, generated code reads and writes a heap in place of the mod's
// memory, and the interpreter does the crossing. The mod sees no difference,
// and pays the same fuel.
type Hook func(x Crossing, args Value, next func(args Value) (Value, error)) (Value, error)

// A Crossing says which call a [Hook] is seeing.
type Crossing struct {
	// Import is whether the mod calls the game.
	Import bool
	// Interface and Func are the API's. Dropping the resource r crosses as a
	// function named "[resource-drop]r".
	Interface *schema.Interface
	Func      *schema.Func
}

// stage returns a heap that generated code can take for c.
func stage(c *Call) *Call {
	return &Call{real: c.mods(), hooked: c, fn: c.fn, Flat: make([]uint64, layout.MaxFlatParams+1)}
}

// mods returns the mod's own Call: c, or the one that c is staged for.
func (c *Call) mods() *Call { return cmp.Or(c.real, c) }

// invokeHooked carries the arguments in a staged Call to the mod, and brings
// the result back.
func (c *Call) invokeHooked() {
	defer func() {
		if value := recover(); value != nil { // or the mod would stay busy for good
			c.fail(fmt.Errorf("the game's hook panicked: %w", panicked("", value).Err))
		}
	}()
	args := c.liftValue(c.fn.params, c.paramsIn())
	result, err := c.real.in.Hook(Crossing{false, c.fn.iface, c.fn.fn}, args, func(args Value) (Value, error) {
		c.hooked.lowerValue(c.fn.params, c.hooked.paramsOut(), args)
		c.crossed()
		result := c.hooked.invokeForValue()
		c.lifted = c.hooked.lifted
		err := c.hooked.Finish()
		if err == nil && result.heap != nil {
			c.cargo = append(c.cargo, result.heap.cargo...) // in case the hook refuses it
		}
		return result, err
	})
	if err != nil {
		c.fail(err)
		return
	}
	if t := c.fn.fn.Result; t != nil {
		c.makeRoomForResult(0)
		c.lowerValue(t, c.resultIn(), result)
	}
}

// hookImport puts the hook between the mod and serve.
func hookImport(serve func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		args := c.liftValue(c.fn.params, c.paramsIn())
		if c.err != nil {
			return c.err
		}
		var s *Call
		result, err := c.mods().in.Hook(Crossing{true, c.fn.iface, c.fn.fn}, args, func(args Value) (Value, error) {
			s = stage(c)
			s.lowerValue(s.fn.params, s.paramsOut(), args)
			s.crossed()
			s.makeRoomForResult(s.fn.resultSlot())
			if err := serve(s); err != nil || s.fn.fn.Result == nil {
				return Value{}, err
			}
			return s.liftValue(s.fn.fn.Result, s.resultOut()), s.err
		})
		if err == nil {
			c.mods().delivered() // to the hook, if it answered by itself
			c.lowerResult(result)
		} else if s != nil {
			s.abandon()
		}
		return err
	}
}

// makeRoomForResult points a slot of a staged Call at room for a result that is
// passed in memory.
func (c *Call) makeRoomForResult(slot int) {
	if f := c.fn.fn; functype.ResultInMemory(f) {
		c.Flat[slot] = uint64(c.Alloc(layout.Of(f.Result).Size(), layout.Of(f.Result).Align()))
	}
}

// crossDrop runs drop, through the hook if there is one.
func (in *Instance) crossDrop(byMod bool, api apiResource, h Handle, drop func() error) error {
	if in.Hook == nil {
		return drop()
	}
	f := &schema.Func{Name: dropName(api.res), Params: []schema.Field{{Name: "self", Type: schema.Own(api.res)}}}
	args := NewValue(f.ParamsType())
	args.Index(0).SetHandle(h)
	_, err := in.Hook(Crossing{byMod, api.iface, f}, args, func(Value) (Value, error) {
		return Value{}, drop()
	})
	return err
}
