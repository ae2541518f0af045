package canon

import (
	"fmt"
	"runtime/debug"

	"github.com/pfx-mod/pfx/internal/component"
)

// importFuel is the price of leaving a component.
const importFuel = 100

// A host is an Instance as the engine calls it.
type host Instance

const errMayNotLeave = Violation("cannot leave a component during realloc or post-return")

func (h *host) Poll() error { return h.Monitor.Poll() }

// CallHost runs one of the game's imports, or else a built-in.
func (h *host) CallHost(index int, stack []uint64) (err error) {
	in := (*Instance)(h)
	c := in.imports[index]
	if c == nil {
		b := &in.prog.builtins[index]
		if b.lowered == nil || b.callee != nil {
			return in.settle(in.builtin(b, stack))
		}
		c = in.newImport(b.lowered)
		in.imports[index] = c
	}
	if c.comp.confined {
		return in.settle(errMayNotLeave)
	}
	if err := in.Charge(importFuel); err != nil {
		return in.settle(err)
	}
	c.Flat = stack
	c.resume(nil)

	returned := false
	defer func() {
		if !returned {
			err = in.settle(panicked(c.name(), recover()))
		}
	}()
	err = c.serve(c)
	returned = true

	c.returnLoans()
	switch {
	case c.err != nil:
		return in.settle(c.err)
	case err != nil:
		return in.settle(&ImportError{Func: c.name(), Err: err})
	case in.ImportCache.NeedsPoll.Load():
		return in.settle(nil)
	}
	return nil
}

func (in *Instance) newImport(fn *function) *Call {
	c, f := in.newCall(fn), fn.api().fn
	c.lowered = true
	if serve := in.Imports.call(f); in.Hook == nil {
		c.serve = in.Guards.before(f, adaptImport(c, serve))
	} else { // which sees a denial too, since a replay has no guards
		c.serve = adaptImport(c, hookImport(in.Guards.before(f, serve)))
	}
	return c
}

func (c *Call) name() string { return c.fn.iface.Qualify(c.fn.fn.Name) }

// settle polls after a built-in or an import that gave err, and returns whichever
// error is to stop the mod.
func (in *Instance) settle(err error) error {
	// Fuel comes first: an import that fails for want of it has run the mod dry.
	interrupt := in.Monitor.Poll()
	switch {
	case in.box.Fuel() < 0 && err == nil:
		return ErrFuel
	case in.box.Fuel() < 0:
		return err // which may name another mod that spent the fuel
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

func (in *Instance) builtin(b *builtin, stack []uint64) error {
	comp := &in.components[b.instance]
	switch {
	case b.op == component.ResourceRep:
		e, err := comp.handles.get(uint32(stack[0]), b.res)
		if err == nil {
			stack[0] = e.rep
		}
		return err
	case comp.confined:
		return errMayNotLeave
	case b.op == component.ResourceNew:
		index, err := in.addHandle(&comp.handles, entry{res: b.res, rep: uint64(uint32(stack[0]))})
		stack[0] = uint64(index)
		return err
	case b.op == component.ResourceDrop:
		return in.dropHandle(b.instance, uint32(stack[0]), b.res)
	}
	if b.callee == nil {
		return Violation("it called an import that it was not given")
	}
	return in.callComponent(b, stack)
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
	if err := in.Charge(importFuel); err != nil {
		return err
	}
	return in.nest(b.instance, b.callee.Instance, func() error {
		caller, callee := in.newCall(b.lowered), in.newCall(b.callee)
		caller.Flat = stack
		params := callee.paramsOut()
		caller.resume(nil)
		if move(caller.fn.params, params, caller.paramsIn()); caller.err != nil {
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

const errReentered = Violation("cannot enter a component that is already in a call")

// nest runs a call from one component instance to another, or to itself.
func (in *Instance) nest(caller, callee int, call func() error) error {
	switch {
	case in.prog.plan.Reenters(caller, callee, in.suspended):
		return errReentered
	case len(in.suspended) == maxNesting:
		return &Excess{Nesting, maxNesting + 1}
	}
	in.suspended = append(in.suspended, caller)
	err := call()
	in.suspended = in.suspended[:len(in.suspended)-1]
	return err
}
