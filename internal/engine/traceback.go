package engine

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// trapOf turns an engine's error into a trap, and sets the fuel to what it was at the
// last call or return. The cause comes from the meter's globals, so it is the same on an
// engine that gives no frames.
func (s *Sandbox) trapOf(err error) *Trap {
	f := s.program.linker.diagnose(s, err)
	frames, stop := s.program.frames(f.frames)
	saved, stack := s.fuelGlobal.Get(), meter.StackBudget(s.stackGlobal.Get())
	s.fuel = int64(saved) + s.withheld

	t := Trap{Frames: frames}
	switch {
	case f.panicked == errStop: //nolint:errorlint // it is never wrapped
		if len(s.stopped.Frames) > 0 {
			return s.stopped // from a nested call
		}
		t = *s.stopped
		t.Frames = frames
	case f.panicked != nil:
		t.Cause, t.Err = HostError, f.panicked
	case f.overflow:
		return &Trap{Cause: NativeStack, Frames: frames}
	case stop == meter.OutOfFuel:
		t.Cause, frames[0].Offset = Fuel, uint32(^saved)
	case stack.TooDeep():
		t.Cause = Depth
	case stack.TooHeavy():
		t.Cause, t.Size = Stack, s.weightLimit
	case stack.Overdrawn():
		t.Cause = Stack
	default:
		t = *trapped(s.program.kindOf(f.kind, frames))
		t.Unit, t.Frames = s.program.innermostUnit(frames, f.frames), frames
	}
	if t.Cause == Fuel || s.fuel < 0 && t.Cause != HostError {
		t, s.fuel = Trap{Cause: Fuel, Frames: frames}, -1
	}
	return &t
}

// maxFrames leaves room, among the 30 frames that wazero lists, for injected ones.
// Those differ with the engine and the options, and what is reported must not.
const maxFrames = 24

// frames returns the mod's own frames among an engine's, and why the first stopped.
func (p *Program) frames(all []codeFrame) (frames []Frame, stop meter.Stop) {
	for _, f := range all {
		group, known := p.groups[f.module]
		if !known || f.at == 0 {
			continue
		}
		places := p.plan.Groups[group].Places
		if place, ok := places.Callee(f.at); ok && len(frames) < maxFrames {
			frames = append(frames, Frame(place))
		}
		if place, why, ok := places.Find(f.at); ok && len(frames) < maxFrames {
			frames, stop = append(frames, Frame(place)), max(stop, why)
		}
	}
	return frames, stop
}

// innermostUnit returns the unit of the first of the mod's frames, or else of the engine's.
func (p *Program) innermostUnit(frames []Frame, all []codeFrame) int {
	if len(frames) > 0 {
		return frames[0].Unit
	}
	for _, f := range all {
		if group, known := p.groups[f.module]; known && f.at == 0 {
			return p.plan.Groups[group].Places.Funcs[f.function].Start.Unit
		}
	}
	return 0
}

// kindOf returns the kind of a trap, which is that of the mod's instruction. What the engine
// said only chooses where an instruction can trap in two ways, or where there is none.
func (p *Program) kindOf(said TrapKind, frames []Frame) TrapKind {
	if len(frames) == 0 {
		return said
	}
	either := func(usual, other TrapKind) TrapKind {
		if said == other {
			return other
		}
		return usual
	}
	switch op := p.opAt(frames[0]); op {
	case wasm.OpUnreachable:
		return Unreachable
	case wasm.OpMemoryCopy, wasm.OpMemoryFill, wasm.OpMemoryInit:
		return MemoryAccess
	case wasm.OpTableGet, wasm.OpTableSet, wasm.OpTableCopy, wasm.OpTableFill, wasm.OpTableInit:
		return TableAccess
	case wasm.OpCallIndirect, wasm.OpReturnCallIndirect:
		return either(TableAccess, TypeMismatch)
	case wasm.OpI32DivS, wasm.OpI64DivS:
		return either(DivideByZero, IntegerOverflow)
	case wasm.OpI32DivU, wasm.OpI64DivU, wasm.OpI32RemS, wasm.OpI64RemS, wasm.OpI32RemU, wasm.OpI64RemU:
		return DivideByZero
	default:
		if meter.Truncates(op) {
			return either(IntegerOverflow, InvalidConversion)
		} else if op.Info().Width > 0 {
			return MemoryAccess
		}
	}
	return said
}

// opAt returns the mod's instruction at a place.
func (p *Program) opAt(at Frame) wasm.Op {
	m := p.graph.Units[at.Unit].Module
	f := &m.Funcs[at.Func-m.Spaces().Imported(wasm.KindFunc)]
	var d wasm.Decoder
	d.Reset(f.Code[at.Offset-f.Offset:], at.Offset)
	d.Next()
	return d.Instr.Op
}

// browserKind returns the kind of trap that a browser's message tells of, or 0. Where it
// could be either of two, note gives the [meter.NoteGlobal] and whether its element is null.
func browserKind(message string, note func() (value uint64, null bool)) TrapKind {
	message = strings.ToLower(message)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(message, w) })
	}
	switch {
	case says("unreachable"):
		return Unreachable
	case says("zero"):
		return DivideByZero
	case says("float unrepresentable", "trunc"):
		if isNaN, _ := note(); isNaN == 1 {
			return InvalidConversion
		}
		return IntegerOverflow
	case says("conversion"):
		return InvalidConversion
	case says("overflow", "unrepresentable"):
		return IntegerOverflow
	case says("signature"):
		if _, null := note(); !null {
			return TypeMismatch
		}
		return TableAccess
	case says("table", "null", "indirect", "element"):
		return TableAccess
	case says("bounds"):
		return MemoryAccess
	}
	return 0
}
