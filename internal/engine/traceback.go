package engine

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/meter"
)

const (
	reasonMemory = "out of bounds memory access"
	// wazero has one message for an index past a table's end and for a null element.
	reasonTable = "out of bounds table access, or a call to a null element"
)

// parseTrap turns wazero's error into a trap, and sets the fuel to what it was at the
// last call or return. wazero tells traps and frames apart only in its text:
//
//	wasm error: integer divide by zero
//	wasm stack trace:
//		.$7(i32) i32
//			0x1f3: g0
func (s *Sandbox) parseTrap(err error) *Trap {
	text := err.Error()
	message, trace := text, ""
	if i := strings.LastIndex(text, "\nwasm stack trace:"); i >= 0 {
		message, trace = text[:i], text[i:]
	}
	frames, stop := s.program.frames(trace)
	saved := s.fuelGlobal.Get()
	s.fuel = int64(saved) + s.withheld

	t := Trap{Frames: frames}
	switch reason, trapped := strings.CutPrefix(message, "wasm error: "); {
	case errors.Is(err, errStop):
		if len(s.stopped.Frames) > 0 {
			return s.stopped // from a nested call
		}
		t = *s.stopped
		t.Frames = frames
	case !trapped:
		t.Cause, t.Err = HostError, errors.New(strings.TrimSuffix(message, " (recovered by wazero)"))
	case stop == meter.OutOfFuel:
		t.Cause, frames[0].Offset = Fuel, uint32(^saved)
	case stop == meter.OutOfStack && meter.StackBudget(s.stackGlobal.Get()).TooDeep():
		t.Cause = Depth
	case stop == meter.OutOfStack && meter.StackBudget(s.stackGlobal.Get()).TooHeavy():
		t.Cause, t.Size = Stack, s.weightLimit
	case stop == meter.OutOfStack:
		t.Cause = Stack
	case reason == "invalid table access":
		t.Cause, t.Reason = Trapped, reasonTable
	default:
		t.Cause, t.Reason = Trapped, reason
	}
	if t.Cause == Fuel || s.fuel < 0 && t.Cause != HostError {
		t, s.fuel = Trap{Cause: Fuel, Frames: frames}, -1
	}
	return &t
}

// maxFrames leaves room, among the 30 frames that wazero lists, for injected ones.
// Those differ with the engine and the options, and what is reported must not.
const maxFrames = 24

// frames returns the mod's own frames in a stack trace, and why the first stopped.
func (p *Program) frames(trace string) (frames []Frame, stop meter.Stop) {
	for line := range strings.Lines(trace) {
		line, ok := strings.CutPrefix(line, "\t\t0x")
		if !ok {
			continue
		}
		hex, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name, _, _ = strings.Cut(name, ":")
		at, err := strconv.ParseUint(hex, 16, 32)
		group, known := p.groups[name]
		if err != nil || !known {
			continue
		}
		places := p.plan.Groups[group].Places
		if place, ok := places.Callee(uint32(at)); ok && len(frames) < maxFrames {
			frames = append(frames, Frame(place))
		}
		if place, why, ok := places.Find(uint32(at)); ok && len(frames) < maxFrames {
			frames, stop = append(frames, Frame(place)), max(stop, why)
		}
	}
	return frames, stop
}
