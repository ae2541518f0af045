package runtime

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Frame is a place in a core module, as the mod shipped it.
type Frame struct {
	// Func is the function's index, and Offset counts bytes from the module's start.
	Func, Offset uint32
	// Name is the function's, if the module names it.
	Name string
}

// String returns the frame as one line.
func (f Frame) String() string {
	place := fmt.Sprintf("function %d at offset %#x", f.Func, f.Offset)
	if f.Name == "" {
		return place
	}
	return f.Name + " (" + place + ")"
}

// A Backtrace is a mod's frames, innermost first. A deep one is cut short.
type Backtrace []Frame

// String returns a line for each frame.
func (b Backtrace) String() string {
	lines := make([]string, len(b))
	for i, f := range b {
		lines[i] = fmt.Sprintf("%3d: %s", i, f)
	}
	return strings.Join(lines, "\n")
}

// maxFuncName is the most bytes of a function's name that a Frame keeps.
const maxFuncName = 300

// locate fills in where a trap happened.
func (m *Mod) locate(e *ModError, trap *engine.Trap) {
	units := m.pkg.program.Graph().Units
	names := map[*wasm.Module]map[uint32]string{}
	for _, f := range trap.Frames {
		module := units[f.Unit].Module
		if names[module] == nil {
			names[module] = module.FuncNames()
		}
		e.Backtrace = append(e.Backtrace, Frame{f.Func, f.Offset, text.Safe(text.Cut(names[module][f.Func], maxFuncName))})
	}
	if len(e.Backtrace) > 0 {
		e.At = &e.Backtrace[0]
	}
}
