package canon

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A valueLike is [Value], or package abi's type that is defined as one.
type valueLike interface {
	~struct {
		typ  *schema.Type
		heap *Call
		addr uint32
	}
}

// CheckArgs returns an error that says which argument of a call to f does not
// fit, if any.
func CheckArgs[V valueLike](f *schema.Func, args []V) error {
	if len(args) != len(f.Params) {
		return fmt.Errorf("`%s` was given %d arguments", f, len(args))
	}
	for i, p := range f.Params {
		if arg := Value(args[i]); !arg.is(p.Type) {
			return fmt.Errorf("`%s` was given %s for `%s`", f, arg.Describe(), p.Name)
		}
	}
	return nil
}

// InvokeDynamic lowers args, which have passed [CheckArgs], runs the export and
// lifts its result: the zero Value if it has none.
func InvokeDynamic[V valueLike](c *Call, args []V) V {
	to, slot := c.paramsOut(), 0
	for i, p := range c.fn.fn.Params {
		move(p.Type, to.part(slot, layout.Of(c.fn.params).Offset(i)), Value(args[i]).place())
		flat, _ := layout.Of(p.Type).Flat()
		slot += len(flat)
	}
	return V(c.invokeForValue())
}

// invokeForValue runs an export whose arguments are in place.
func (c *Call) invokeForValue() Value {
	c.Invoke()
	if c.fn.fn.Result == nil {
		return Value{}
	}
	return c.liftValue(c.fn.fn.Result, c.resultIn())
}

// liftValue copies the value at a place in c.
func (c *Call) liftValue(t *schema.Type, from place) Value {
	return c.liftInto(&Call{}, t, from)
}

func (c *Call) lowerValue(t *schema.Type, to place, v Value) {
	if !v.is(t) {
		c.fail(fmt.Errorf("the game passed %s where `%s` needs a `%s`", v.Describe(), c.fn.fn.Name, t))
		return
	}
	move(t, to, v.place())
}

// lowerResult lowers the result of an import, if it has one.
func (c *Call) lowerResult(v Value) {
	if t := c.fn.fn.Result; t != nil {
		c.lowerValue(t, c.resultOut(), v)
	}
}

// Collect returns a Call that generated code can take for one to the export f, whose
// parameters have the type params. Once it is invoked [Call.Args] has a copy of the
// arguments, and any result that is lifted is zero.
func Collect(f *schema.Func, params *schema.Type) *Call {
	flat, _ := layout.Of(params).Flat()
	return &Call{fn: &function{member: member{fn: f}, params: params}, Flat: make([]uint64, max(len(flat), 1))}
}

// Args returns the tuple of the arguments that were lowered into a Call from [Collect].
func (c *Call) Args() (Value, error) {
	if c.collected == nil {
		return Value{}, c.err
	}
	return *c.collected, nil
}

func (c *Call) collect() {
	if args := c.liftValue(c.fn.params, c.paramsIn()); c.err == nil {
		c.collected = &args
	}
	c.fail(errNoResult)
}

var errNoResult = errors.New("the call only collects its arguments")

// InvokeWith runs an export that has no result, with a tuple of arguments.
func (c *Call) InvokeWith(args Value) {
	c.lowerValue(c.fn.params, c.paramsOut(), args)
	c.Invoke()
}
