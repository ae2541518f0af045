package lua

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A driver is the [script.Driver] of one package.
type driver struct {
	*interpreter
	boot    bootData
	sources *sources
	names   sync.Map // of the functions that have been on a stack, by [script.Function] with no name
}

// Boot implements [script.Driver].
func (d *driver) Boot(box *engine.Sandbox, limits engine.Limits) error {
	if err := d.open(box, limits); err != nil {
		return err
	}
	return protected(box, funcRun)
}

// open gives the interpreter its boot data, and has it make a Lua state.
func (d *driver) open(box *engine.Sandbox, limits engine.Limits) error {
	size := uint64(len(d.boot.bytes))
	stack := []uint64{size, min(limits.MemoryBytes/wasm.PageSize, wasm.MaxPages-1)}
	if err := box.Func(funcReserve).Call(stack); err != nil {
		return err
	}
	if stack[0]+size > box.Memory(memory).Size() {
		return errors.New("the interpreter has no room for the scripts")
	}
	d.boot.copyTo(box.Memory(memory), uint32(stack[0]))
	return protected(box, funcOpen)
}

// errRaised is to a start what the trap in a stub is to a call.
var errRaised = &engine.Trap{Cause: engine.Trapped, Reason: "the script raised an error"}

// protected calls one of the interpreter's functions that report whether the script raised an error.
func protected(box *engine.Sandbox, entry int) error {
	raised := []uint64{0}
	if err := box.Func(entry).Call(raised); err != nil || raised[0] == 0 {
		return err
	}
	return errRaised
}

var tracebackLine = regexp.MustCompile(`(?m)^\t(.+?):(\d+): in (?:[a-z ]+ '(.+)'|(main chunk|function))`)

// Raised implements [script.Driver].
func (d *driver) Raised(box *engine.Sandbox, trap *engine.Trap) *script.Error {
	inStub := trap.Cause == engine.Trapped && trap.Unit == unitExports
	if trap != errRaised && !inStub {
		return nil
	}
	const heading = "stack traceback:"
	e := &script.Error{Text: string(d.view(box).text())}
	if i := strings.LastIndex(e.Text, "\n"+heading); i >= 0 {
		e.Text, e.Traceback = e.Text[:i], e.Text[i+1:]
	}
	if e.Traceback == heading { // the error is in what a function returned
		e.Traceback = ""
	}
	for _, m := range tracebackLine.FindAllStringSubmatch(e.Traceback, -1) {
		line, _ := strconv.Atoi(m[2]) // at worst it is too large
		e.Frames = append(e.Frames, script.Frame{Function: script.Function{Name: cmp.Or(strings.Trim(m[3], "?"), m[4], "function"), File: m[1]}, Line: line})
	}
	return e
}
