package abi

import (
	"fmt"
	"runtime/debug"

	"github.com/pfx-mod/pfx/internal/component"
)

// importFuel is the price of leaving a component.
const importFuel = 100

// A host is an Instance as the engine calls it.
type host Instance

const errPinned = Violation("cannot leave a component during realloc or post-return")

func (h *host) Poll() error { return h.Supervisor.Poll() }

func (h *host) CallHost(index int, stack []uint64) error {
	in := (*Instance)(h)
	var err error
	if c := in.imports[index]; c != nil {
		err = c.callGame(stack)
	} else {
		err = in.builtin(index, stack)
	}
	// Fuel comes first: an import that fails for want of it has run the mod dry.
	interrupt := in.Supervisor.Poll()
	switch {
	case in.box.Fuel() < 0 && (err == nil || isImportError(err)):
		return ErrFuel
	case interrupt != nil && (err == nil || isImportError(err)):
		return interrupt
	}
	return err
}

// isImportError reports whether the game returned err, and did not panic with it.
func isImportError(err error) bool {
	e, ok := err.(*ImportError) //nolint:errorlint // one that is wrapped belongs to another mod
	return ok && e.Stack == nil
}

func (in *Instance) builtin(index int, stack []uint64) error {
	b := &in.prog.builtins[index]
	comp := &in.components[b.instance]
	switch {
	case b.op == component.ResourceRep:
		e, err := comp.handles.get(uint32(stack[0]), b.res)
		if err == nil {
			stack[0] = e.rep
		}
		return err
	case comp.pinned:
		return errPinned
	case b.op == component.ResourceNew:
		index, err := in.addHandle(&comp.handles, entry{res: b.res, rep: uint64(uint32(stack[0]))})
		stack[0] = uint64(index)
		return err
	case b.op == component.ResourceDrop:
		return in.dropHandle(comp, uint32(stack[0]), b.res)
	case b.callee != nil:
		return in.callComponent(b, stack)
	}
	c := in.newCall(b.lowered)
	c.lowered, c.serve = true, in.Imports.call(b.lowered.fn)
	if in.Hook != nil {
		c.serve = hookImport(c.serve)
	}
	in.imports[index] = c
	return c.callGame(stack)
}

// callGame runs one of the game's imports.
func (c *Call) callGame(stack []uint64) (err error) {
	if c.comp.pinned {
		return errPinned
	}
	if err := c.in.Charge(importFuel); err != nil {
		return err
	}
	c.Flat = stack
	c.resume(nil)

	returned := false
	defer func() {
		if !returned {
			err = panicked(c.fn.iface.Qualify(c.fn.fn.Name), recover())
		}
	}()
	err = c.serve(c)
	returned = true

	c.returnLoans()
	if err != nil && c.err == nil {
		return &ImportError{Func: c.fn.iface.Qualify(c.fn.fn.Name), Err: err}
	}
	return c.err
}

// panicked describes a panic in the game's code, which has not yet unwound.
func panicked(name string, value any) *ImportError {
	err, ok := value.(error)
	if !ok {
		err = fmt.Errorf("%v", value)
	}
	return &ImportError{Func: name, Err: err, Stack: debug.Stack()}
}

// callComponent calls from one of the mod's components to another.
func (in *Instance) callComponent(b *builtin, stack []uint64) error {
	if b.related {
		return Violation("cannot enter a component from itself, its parent or its child")
	}
	if err := in.Charge(importFuel); err != nil {
		return err
	}
	return in.nest(func() error {
		caller, callee := in.newCall(b.lowered), in.newCall(b.callee)
		caller.Flat = stack
		caller.resume(nil)
		if move(caller.fn.params, callee.paramsOut(), caller.paramsIn()); caller.err != nil {
			return caller.err
		}
		callee.Invoke()
		caller.resume(nil)
		if t := callee.fn.fn.Result; t != nil && callee.err == nil {
			move(t, caller.resultOut(), callee.resultIn())
		}
		if caller.err != nil {
			return caller.err
		}
		caller.returnLoans()
		return callee.Finish()
	})
}

// nest runs a call that starts from within another.
func (in *Instance) nest(call func() error) error {
	if in.nesting == maxNesting {
		return &Excess{Nesting, maxNesting + 1}
	}
	in.nesting++
	err := call()
	in.nesting--
	return err
}
