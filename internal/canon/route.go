package canon

import (
	"golang.org/x/sys/cpu"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// What @queued, @table and a batch mean is written here in Go, in queue.go, rows.go and
// batch.go. A [meter.Shortcut] or a [meter.Driver] does the usual case of each without
// leaving WebAssembly, and comes to Go for any other.

// linkRoutes notes the route of each import, and asks for the shortcuts that it can have.
func (p *Program) linkRoutes() {
	for i := range p.builtins {
		b := &p.builtins[i]
		if b.lowered == nil || b.callee != nil {
			continue
		}
		api := b.lowered.api().fn
		if b.route = annotation.RouteOf(api); b.route == annotation.Direct {
			continue
		}
		p.routed, b.words, b.spilled = true, wordsOf(b.lowered.params), !isFlat(b.lowered.params)
		if b.route == annotation.Table && b.lowered.adapter != nil {
			continue // its rows have the game's type
		}
		before := len(p.shortcuts)
		if p.shortcuts = appendShortcut(p.shortcuts, i, b.route, b.lowered.fn, b.lowered.Memory); b.route == annotation.Table && len(p.shortcuts) > before {
			p.tables = append(p.tables, api)
		}
	}
}

// ShortcutsOf returns what [Program.Compile] will ask for, if a plan has the API's own functions.
func ShortcutsOf(plan *component.Plan) (shortcuts []meter.Shortcut) {
	for i, b := range plan.Builtins {
		if b.Op == component.Lower && b.Func != nil && b.Func.Import != nil {
			shortcuts = appendShortcut(shortcuts, i, annotation.RouteOf(b.Func.Type), b.Func.Type, b.Options.Memory)
		}
	}
	return shortcuts
}

// appendShortcut adds the shortcut for a host function, if it can have one.
func appendShortcut(shortcuts []meter.Shortcut, host int, route annotation.Route, f *schema.Func, memory *wasm.Extern) []meter.Shortcut {
	s := meter.Shortcut{Host: uint32(host), Fuel: importFuel, Table: route == annotation.Table}
	switch params := f.ParamsType(); {
	case route == annotation.Direct || len(shortcuts) == meter.MaxShortcuts:
		return shortcuts
	case s.Table:
		s.LastRow, s.Size = lastRow(f), rowSize(f)
		if functype.ResultInMemory(f) {
			s.Align = layout.Of(f.Result).Align()
		}
	case !isFlat(params):
		s.Size, s.Align = layout.Of(params).Size(), layout.Of(params).Align()
	}
	if s.Size > meter.MaxValueBytes {
		return shortcuts
	}
	if s.Align != 0 {
		s.Memory = *memory
	}
	return append(shortcuts, s)
}

func isFlat(t *schema.Type) bool {
	_, flat := layout.Of(t).Flat()
	return flat
}

const wordSize = 8

// wordsOf returns how many core values carry some parameters, or else how many words hold their bytes.
func wordsOf(params *schema.Type) int {
	if flat, ok := layout.Of(params).Flat(); ok {
		return len(flat)
	}
	return int(layout.Of(params).Size()+wordSize-1) / wordSize
}

// mayStayInWasm reports whether shortcuts and drivers can be used. A hook must see every
// crossing, and their words are copied as bytes.
func (in *Instance) mayStayInWasm() bool { return in.Hook == nil && !cpu.IsBigEndian }

// openShortcuts opens those that would do just what Go does.
func (in *Instance) openShortcuts() {
	if !in.prog.routed || !in.started {
		return
	}
	var open meter.Open
	if in.mayStayInWasm() {
		open = meter.OpenQueue
		for n, f := range in.prog.tables {
			if t := in.Tables[f]; t != nil && in.Guards[f] == nil && !t.checked && t.attach(in, n) {
				open |= meter.OpenTable(n)
			}
		}
	}
	in.box.OpenShortcuts(open)
}

// A routingHost is the [host] of a program that has queued imports or tables.
type routingHost struct{ *host }

func (h routingHost) CallHost(index int, stack []uint64) error {
	in := (*Instance)(h.host)
	switch b := &in.prog.builtins[index]; {
	case in.components[b.instance].confined || b.op == component.ResourceRep || b.op == component.ResourceNew:
	case b.route == annotation.Queued:
		return in.enqueue(index, stack)
	case b.route == annotation.Table:
		in.importCall(index).clearResult(stack)
	default:
		if err := in.drain(); err != nil {
			return err
		}
	}
	return h.host.CallHost(index, stack)
}

// importCall returns the Call for a queued import or a table.
func (in *Instance) importCall(index int) *Call {
	if c := in.imports[index]; c != nil {
		return c
	}
	return in.newRouted(index)
}

func (in *Instance) newRouted(index int) *Call {
	b := &in.prog.builtins[index]
	c := in.newImport(b.lowered)
	c.queued = cursor{words: uint(b.words), alone: b.spilled || in.Guards[b.lowered.api().fn] != nil}
	in.imports[index] = c
	return c
}
