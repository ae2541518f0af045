package bridge

import (
	"context"
	"errors"
	"syscall/js"
	"time"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// shared is read and written by the generated modules. Go switches goroutines only where
// one blocks or allocates, so nothing comes between filling it in and crossing.
var shared struct {
	// The hub calls the function in the slot glue, which takes the rest as its arguments.
	glue, target, address, at, size uint32
	// returned is set unless that threw.
	returned uint32
	// call is the address of the innermost one.
	call uint32
	// callbacks counts those from JavaScript into Go that are on the engine's stack.
	callbacks uint32
}

// A call is one from Go whose frames are on the engine's stack.
type call struct {
	// An importer fills in function, slots and Go's sp, calls serve, and then waits for an
	// outcome. resumed is 1 while it keeps Go's scheduler going for that.
	function, sp, outcome, resumed uint32
	slots                          [maxSlots]uint64

	ctx       context.Context
	panicked  any
	callbacks uint32 // as it began
	idleSince time.Time
	warned    bool
	// below is the call that was innermost before it, or else the next spare one.
	below *call
}

// maxSlots is the most parameters or results that browsers allow a function.
const maxSlots = 1000

// The outcomes of an import.
const (
	running = iota
	finished
	unwinding
)

var top, spare *call

func addressOf[T any](p *T) uint32 { return uint32(uintptr(unsafe.Pointer(p))) }

//go:wasmimport gojs debug
func enterByHook()

// cross calls a function in the hub's table, and returns what it throws. An address must be
// of something on the heap, where it cannot move.
func cross(glue, target, address, at, size uint32) error {
	shared.glue, shared.target, shared.address, shared.at, shared.size, shared.returned = glue, target, address, at, size, 0
	if !hooked {
		return enterByInvoke()
	}
	if enterByHook(); shared.returned != 0 {
		return nil
	}
	return js.Error{Value: hook.Get("error")}
}

func enterByInvoke() (err error) {
	returned := false
	defer func() {
		if !returned {
			err = recover().(js.Error)
		}
	}()
	enterFunc.Invoke()
	returned = true
	return nil
}

// A Func is an exported function whose parameters and results are numbers.
type Func struct {
	caller, slot uint32
	// stack keeps the last call's on the heap.
	stack *uint64
}

// A Panic is the error of a call in which an import panicked.
type Panic struct {
	Value any
	// Trap is what unwound the module.
	Trap error
}

func (*Panic) Error() string { return "an import panicked" }

// CallWithStack calls f. stack has a slot for each parameter, and room for the results. Imports
// are given ctx. The error is a [*Panic], or else a [js.Error].
func (f *Func) CallWithStack(ctx context.Context, stack []uint64) error {
	c := spare
	if c == nil {
		c = new(call)
	} else {
		spare = c.below
	}
	if opened != nil {
		closeWindows()
	}
	f.stack = unsafe.SliceData(stack)
	c.ctx, c.callbacks, c.below, top = ctx, shared.callbacks, top, c
	shared.call = addressOf(c)
	err := cross(f.caller, f.slot, addressOf(f.stack), 0, 0)

	link := &top
	for *link != c { // making the error let another goroutine begin a call
		link = &(*link).below
	}
	*link, c.below, spare, c.ctx = c.below, spare, c, nil
	if panicked := c.panicked; panicked != nil {
		c.panicked = nil
		return &Panic{panicked, err}
	}
	return err
}

// A GoFunc is a function that modules can import. It may block, call any [Func], or panic.
// If it ends its goroutine, that ends the program.
type GoFunc interface {
	Call(ctx context.Context, stack []uint64)
}

var goFuncs []GoFunc // added to under the table's lock

// Export makes f a function for modules to import. It is never freed.
func Export(t wasm.FuncType, f GoFunc) (function js.Value, err error) {
	if !numeric(t) {
		return js.Value{}, errors.New("a reference cannot pass through Go's memory")
	}
	table.Lock()
	index := uint32(len(goFuncs))
	goFuncs = append(goFuncs, f)
	table.Unlock()
	err = try(func() { function = instantiateGlue(importerModule(t, index)).Get("importer") })
	return function, err
}

// serve runs an import, on the goroutine that made the call. It has no parameters or results,
// so that its wrapper leaves Go's stack pointer alone if it returns early: see [call.idle].
//
//go:wasmexport pfx_serve
func serve() { //nolint:unused // the hub calls it
	var mark byte
	c, before := top, addressOf(&mark)
	outcome := c.run()
	// A callback returns only when all goroutines are idle at once, so the naps grow.
	for nap := 20 * time.Microsecond; top != c || shared.callbacks != c.callbacks+c.resumed; nap += nap / 4 {
		time.Sleep(nap)
	}
	if opened != nil {
		closeWindows()
	}
	c.outcome, shared.call, shared.returned = outcome, addressOf(c), 0
	if c.resumed != 0 {
		c.idleSince, c.warned = time.Time{}, false
		pause(uintptr(c.sp + addressOf(&mark) - before)) // the goroutine's stack may have moved
	}
}

func (c *call) run() (outcome uint32) { //nolint:unused // serve calls it
	defer func() {
		if outcome == finished {
			return
		}
		if c.panicked, outcome = recover(), unwinding; c.panicked == nil {
			// Only this goroutine could take the module's frames off the engine's stack, so the page
			// would freeze. On another, nothing recovers the panic.
			go func() { panic("pfx: an import called runtime.Goexit, as t.Fatal does, which js/wasm cannot survive") }()
			select {}
		}
	}()
	goFuncs[c.function].Call(c.ctx, c.slots[:])
	return finished
}

// pause returns from the callback that is running Go's scheduler, with Go's stack pointer at sp.
func pause(sp uintptr) //nolint:unused // serve calls it

// Unwind takes Go's frames off the engine's stack, as a switch of goroutines would. Go's own
// stack grows as it must, but a deep recursion would otherwise overflow that one.
func Unwind()

// idle is called when an import is blocked and so is every other goroutine. Go's scheduler has
// then tried to return to the event loop, and met the module's frames. The importer calls this
// callback instead, over and over, which lets timers fire. [serve] leaves it by [pause].
func (c *call) idle() {
	const patience = 5 * time.Second
	switch {
	case c == nil || c.resumed == 0:
	case c.idleSince.IsZero():
		c.idleSince = time.Now()
	case !c.warned && time.Since(c.idleSince) > patience:
		c.warned = true
		println("pfx: an import is still blocked. It cannot wait for the page's event loop, as fetch does: wait in a goroutine of its own, or use runtime.WithInterpreter")
	}
}
