package engine

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A State is all of a sandbox but its fuel, between calls, once every unit has started.
// It is the same on every platform, and fits any sandbox of the same graph.
type State struct {
	// Words has one for each mutable global that holds a number (two for a vector), and
	// one for each segment that can be dropped.
	Words []uint64
	// Memories are in the order of the units that define them.
	Memories []Image
}

// ErrMovesReferences is the error for a program whose sandboxes a [State] cannot describe.
var ErrMovesReferences = errors.New("its code can change a table, or a global that holds a reference")

// MovesReferences reports whether the program's code can change a table, or a global
// that holds a reference.
func (p *Program) MovesReferences() bool { return p.plan.MovesReferences }

// Capture copies the sandbox to st, whose storage it reuses.
func (s *Sandbox) Capture(st *State) error {
	if s.program.MovesReferences() {
		return ErrMovesReferences
	}
	st.Words = s.AppendState(st.Words[:0])
	if n := len(s.memories); n > cap(st.Memories) {
		st.Memories = make([]Image, n)
	}
	st.Memories = st.Memories[:len(s.memories)]
	for i := range s.memories {
		s.memories[i].capture(&st.Memories[i])
	}
	return nil
}

// CheckState returns an error unless st fits a sandbox of p that has those limits.
func (p *Program) CheckState(st *State, l Limits) error {
	switch plan := p.plan; {
	case p.MovesReferences():
		return ErrMovesReferences
	case len(st.Words) != len(plan.State) || len(st.Memories) != len(plan.Memories):
		return fmt.Errorf("the state has %d words and %d memories, but the mod has %d and %d",
			len(st.Words), len(st.Memories), len(plan.State), len(plan.Memories))
	}
	var total uint64
	for i := range st.Memories {
		if err := st.Memories[i].check(p.plan.Memories[i].Limits); err != nil {
			return err
		}
		total += st.Memories[i].size()
	}
	if total > l.MemoryBytes {
		return fmt.Errorf("the state has %d bytes of memory, but the limit is %d", total, l.MemoryBytes)
	}
	return nil
}

// Restore returns a sandbox that is in the state st, which has passed
// [Program.CheckState], and runs none of the mod's code. That is s itself if it has
// started and its memories have the right sizes. No engine can shrink one, so otherwise
// it is a new sandbox, and s is closed. An error leaves s as it was.
func (s *Sandbox) Restore(st *State) (*Sandbox, error) {
	if s.closed {
		return nil, ErrClosed
	}
	if !s.hasSizesOf(st) {
		s.program.refs.share()
		next := s.program.newSandbox(s.limits, s.host)
		if err := next.takeOver(s, st); err != nil {
			next.Close()
			return nil, err
		}
		s.Close()
		s = next
	}
	for i := range s.memories {
		s.memories[i].restore(&st.Memories[i])
	}
	return s, s.SetState(st.Words)
}

func (s *Sandbox) hasSizesOf(st *State) bool {
	for i := range s.memories {
		if s.memories[i].size != st.Memories[i].size() {
			return false
		}
	}
	return s.started == len(s.program.plan.Units)
}

// takeOver is [Sandbox.instantiateFor] on the pages of those of old's memories that need not
// grow, since fresh pages cost several times what filling them does. An error leaves them with old.
func (s *Sandbox) takeOver(old *Sandbox, st *State) error {
	var taken []int
	for i := range s.memories {
		if !old.memories[i].Remote() && st.Memories[i].size() <= old.memories[i].size {
			taken, s.memories[i].backing = append(taken, i), old.memories[i].backing
		}
	}
	err := s.instantiateFor(st)
	for _, i := range taken {
		if from := &old.memories[i]; err != nil {
			s.memories[i].backing = backing{}
		} else {
			from.clearBlocks(from.findTouched(), len(s.memories[i].bytes)/BlockSize, len(from.bytes)/BlockSize)
			from.backing = backing{}
		}
	}
	return err
}

// instantiateFor starts every unit as far as its tables, with memories of the sizes in st.
func (s *Sandbox) instantiateFor(st *State) error {
	for i := range s.program.plan.Units {
		u := &s.program.plan.Units[i]
		if err := s.prepare(u); err != nil {
			return err
		}
		if u.OwnsMemory {
			if err := s.memories[u.Memory].Grow(st.Memories[u.Memory].size()); err != nil {
				return err
			}
		}
	}
	return nil
}

// AppendState appends the sandbox's [State.Words]. Every unit must have started.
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

func (s *Sandbox) stateGlobals() []global {
	if s.state == nil && !s.closed {
		for _, e := range s.program.plan.State {
			s.state = append(s.state, s.global(e))
		}
	}
	return s.state
}

// valueMask returns the bits of a global's word that hold its value.
func valueMask(g global) uint64 {
	if t := wasm.ValType(g.Type()); t == wasm.I32 || t == wasm.F32 {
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
