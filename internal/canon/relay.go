package canon

import (
	"context"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An import that another mod serves is relayed. Its values rest on the way in a heap that
// the caller's instance keeps, so each mod is stopped for its own bad values only, and
// the call allocates nothing. No resource may cross.

// BeginRelay is [Call.Begin] for an import that is to be relayed. It also returns the
// tuple of the arguments, which is good until [Call.Relay] returns.
func (c *Call) BeginRelay() (context.Context, Value, error) {
	in := c.mods().in
	if in.relayed == nil || in.relayed.err != nil {
		in.relayed = &Call{}
	}
	in.relayed.empty()
	args := c.liftInto(in.relayed, c.fn.params, c.paramsIn())
	ctx, err := c.Begin()
	return ctx, args, err
}

// Relay calls an export of callee, and gives its result to c's mod. If there is a bridge,
// args must have been widened by it.
func (c *Call) Relay(ctx context.Context, callee Callee, export int, args Value, bridge *Bridge) error {
	heap := c.mods().in.relayed
	to, err := callee.Enter(ctx, export)
	if err != nil {
		return err
	}
	move(to.fn.params, to.paramsOut(), args.place())
	to.Invoke()
	var result Value
	if t := to.fn.fn.Result; t != nil {
		result = to.liftInto(heap, t, to.resultIn())
	}
	if err = callee.Leave(to); err == nil && bridge != nil {
		result, err = bridge.narrow(result)
	}
	if t := c.fn.fn.Result; t != nil && err == nil {
		move(t, c.resultOut(), result.place())
	}
	heap.empty()
	return err
}

// liftInto copies the value at a place in c to the end of a heap.
func (c *Call) liftInto(heap *Call, t *schema.Type, from place) Value {
	v := newValueIn(heap, t)
	if move(t, v.place(), from); heap.err != nil {
		c.fail(heap.err)
	}
	return v
}
