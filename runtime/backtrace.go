package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/backtrace"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Frame is a place in a core module, as the mod shipped it.
type Frame struct {
	// Func is the function's index, and Offset counts bytes from the module's start. Both
	// are 0 in a script.
	Func, Offset uint32
	// Name is the function's, if the module names it.
	Name string
	// File and Line are in the mod's source, if it has debug information.
	File string
	Line int
}

// String returns the frame as one line.
func (f Frame) String() string {
	place := fmt.Sprintf("function %d at offset %#x", f.Func, f.Offset)
	if f.File != "" {
		place = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	if f.Name == "" {
		return place
	}
	return f.Name + " (" + place + ")"
}

// A Backtrace is a mod's frames, innermost first. A deep one is cut short. Where
// debug information shows that a function was inlined, it has a frame of its own,
// with its caller's Func and Offset.
type Backtrace []Frame

// String returns a line for each frame.
func (b Backtrace) String() string {
	lines := make([]string, len(b))
	for i, f := range b {
		lines[i] = fmt.Sprintf("%3d: %s", i, f)
	}
	return strings.Join(lines, "\n")
}

// The most bytes that are kept of a name in a Frame, and of a panic's message.
const (
	maxFrameName = 300
	maxMessage   = 8 << 10
)

func frameName(name string) string { return text.Safe(text.Cut(name, maxFrameName)) }

// locate fills in where a trap happened, and what the mod said about it. Names and
// debug information are read only now, so they cost a healthy mod nothing.
func (m *Mod) locate(e *ModError, trap *engine.Trap) {
	if p := m.code.Load().script; p != nil && m.box != nil {
		e.locateInScript(p.Stack(nil, m.box, maxScriptFrames))
		return
	}
	graph := m.Package().program.Graph()
	frames := slices.DeleteFunc(slices.Clone(trap.Frames), func(f engine.Frame) bool { return isShim(graph.Units[f.Unit].Module) })
	if len(frames) == 0 {
		frames = trap.Frames
	}
	places := map[*wasm.Module][]backtrace.Place{}
	for _, f := range frames {
		module := graph.Units[f.Unit].Module
		places[module] = append(places[module], backtrace.Place{Func: f.Func, Offset: f.Offset})
	}
	calls := map[*wasm.Module][][]backtrace.Call{}
	for _, f := range frames {
		module := graph.Units[f.Unit].Module
		if calls[module] == nil {
			calls[module] = backtrace.Resolve(module, places[module])
		}
		for _, c := range calls[module][0] {
			e.Backtrace = append(e.Backtrace, Frame{Func: f.Func, Offset: f.Offset, Name: frameName(c.Name), File: frameName(c.File), Line: c.Line})
		}
		calls[module] = calls[module][1:]
	}
	if len(e.Backtrace) > 0 {
		e.At = &e.Backtrace[0]
	}
	if console, ok := wasi.FindConsole(graph); ok && m.box != nil {
		memory := m.box.Memory(console)
		message := backtrace.Message(wasi.ReadConsole(memory.View(0, min(memory.Size(), wasm.PageSize))))
		e.Message = text.SafeLines(text.Cut(message, maxMessage))
	}
}

// isShim reports whether m is the module that toolchains put between a mod and
// those imports that need its memory: a table for another module to fill, a function
// for each slot, and nothing else. A place in it would tell the mod's author nothing.
func isShim(m *wasm.Module) bool {
	return len(m.Imports)+len(m.Memories)+len(m.Globals)+len(m.Elems) == 0 &&
		len(m.Tables) == 1 && int(m.Tables[0].Limits.Min) == len(m.Funcs)
}
