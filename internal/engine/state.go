package engine

import (
	"fmt"

	"github.com/tetratelabs/wazero/api"
)

// MovesReferences reports whether the program's code can change a table, or a global
// that holds a reference. If not, a sandbox whose units have all started is wholly
// described, between calls, by its fuel, its memories and [Sandbox.AppendState].
func (p *Program) MovesReferences() bool { return p.plan.MovesReferences }

// AppendState appends a word for each mutable global that holds a number (two for a
// vector), and one for each segment that can be dropped. They are the same on every
// platform. Every unit must have started.
func (s *Sandbox) AppendState(words []uint64) []uint64 {
	for _, g := range s.stateGlobals() {
		words = append(words, g.Get()&valueMask(g))
	}
	return words
}

// SetState puts back the words from [Sandbox.AppendState], in any sandbox of a
// program that was compiled from the same graph.
func (s *Sandbox) SetState(words []uint64) error {
	globals := s.stateGlobals()
	if len(words) != len(globals) {
		return fmt.Errorf("the state has %d words, but the mod has %d", len(words), len(globals))
	}
	for i, g := range globals {
		g.Set(words[i] & valueMask(g))
	}
	return nil
}

func (s *Sandbox) stateGlobals() []api.MutableGlobal {
	if s.state == nil && !s.closed {
		for _, e := range s.program.plan.State {
			s.state = append(s.state, s.global(e))
		}
	}
	return s.state
}

// valueMask returns the bits of a global's word that hold its value.
func valueMask(g api.Global) uint64 {
	if t := g.Type(); t == api.ValueTypeI32 || t == api.ValueTypeF32 {
		return 1<<32 - 1
	}
	return 1<<64 - 1
}

// Memories returns the sandbox's memories, in the order of the units that define them.
func (s *Sandbox) Memories() []*Memory {
	all := make([]*Memory, len(s.memories))
	for i := range all {
		all[i] = &s.memories[i]
	}
	return all
}
