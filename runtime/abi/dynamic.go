package abi

import (
	"fmt"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Args returns the arguments of a call to f as one tuple, or an error that says
// which of them does not fit.
func Args(f *schema.Func, args ...Value) (Value, error) {
	if len(args) != len(f.Params) {
		return Value{}, fmt.Errorf("`%s` was given %d arguments", f, len(args))
	}
	for i, p := range f.Params {
		if !args[i].is(p.Type) {
			return Value{}, fmt.Errorf("`%s` was given %s for `%s`", f, args[i].describe(), p.Name)
		}
	}
	return RecordValue(f.ParamsType(), args...), nil
}

// InvokeDynamic lowers args, which came from [Args], runs the export and lifts
// its result: the zero Value if it has none.
func (c *Call) InvokeDynamic(args Value) Value {
	c.lowerValue(c.fn.params, c.paramsOut(), args)
	c.Invoke()
	if c.fn.fn.Result == nil {
		return Value{}
	}
	return c.liftValue(c.fn.fn.Result, c.resultIn())
}

// liftValue copies the value at a place in c.
func (c *Call) liftValue(t *schema.Type, from place) Value {
	v := ZeroValue(t)
	if move(t, v.place(), from); v.heap.err != nil {
		c.fail(v.heap.err)
	}
	return v
}

func (c *Call) lowerValue(t *schema.Type, to place, v Value) {
	if !v.is(t) {
		c.fail(fmt.Errorf("the game passed %s where `%s` needs a `%s`", v.describe(), c.fn.fn.Name, t))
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
