package engine

import "github.com/pfx-mod/pfx/internal/meter"

// A Tracer is told of each frame of the mod's as it opens and closes, with the fuel
// that is left, which may be negative. A trap closes none. It must not use the sandbox.
type Tracer interface {
	Enter(unit int, function uint32, fuel int64)
	Leave(fuel int64)
}

// Traces reports whether the program was compiled under [Config.Trace].
func (p *Program) Traces() bool { return p.engine.trace }

// SetTracer sets the tracer, between calls. Nil takes it away.
func (s *Sandbox) SetTracer(t Tracer) { s.tracer = t }

func (s *Sandbox) trace(stack []uint64) {
	switch what, fuel := int64(stack[0]), int64(stack[1])+s.withheld; {
	case s.tracer == nil:
	case what == meter.Leaving:
		s.tracer.Leave(fuel)
	default:
		s.tracer.Enter(int(what>>32), uint32(what), fuel)
	}
}
