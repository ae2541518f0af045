package engine

import (
	"fmt"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Memory is a linear memory of a [Sandbox].
type Memory struct {
	bytes   []byte
	sandbox *Sandbox
	plan    *meter.Memory
	backing backing
	touched pageMap
}

// Memory returns one of the graph's memories. It is empty until its unit has started,
// and once the sandbox is closed.
func (s *Sandbox) Memory(m wasm.Extern) *Memory {
	for i := range s.memories {
		if s.memories[i].plan.Extern == m {
			return &s.memories[i]
		}
	}
	return nil
}

// Bytes returns the whole memory. It is valid until wasm next runs, and must not be
// touched after the sandbox is closed.
func (m *Memory) Bytes() []byte { return m.bytes }

// Grow makes the memory size bytes long, as memory.grow would, or returns a [*Trap].
// Its unit must have started.
func (m *Memory) Grow(size uint64) error {
	have := uint64(len(m.bytes))
	if m.sandbox.closed {
		return ErrClosed
	}
	if size < have || size%wasm.PageSize != 0 || size > m.declaredMax() {
		return &Trap{Cause: Trapped, Reason: fmt.Sprintf("a memory of %d bytes cannot grow to %d", have, size)}
	}
	if t := m.resize(size); t != nil {
		return t
	}
	// This tells wazero, and cannot fail now that the bytes are there.
	m.sandbox.instances[m.plan.Export.Group].Memory().Grow(uint32((size - have) / wasm.PageSize))
	return nil
}

func (m *Memory) declaredMax() uint64 {
	if l := m.plan.Limits; l.HasMax {
		return uint64(l.Max) * wasm.PageSize
	}
	return wasm.MaxPages * wasm.PageSize
}

// maxMemoryBytes caps one memory where the limits would allow more. wazero's compilers
// take a memory of exactly 4 GiB to be empty.
const maxMemoryBytes = (wasm.MaxPages - 1) * wasm.PageSize

// resize takes the growth from the cap, and finds the bytes for it.
func (m *Memory) resize(size uint64) *Trap {
	s := m.sandbox
	if size == uint64(len(m.bytes)) {
		return nil
	}
	total := s.memoryBytes + size - uint64(len(m.bytes))
	if total > s.limits.MemoryBytes || size > maxMemoryBytes {
		return &Trap{Cause: MemoryLimit, Size: total}
	}
	bytes, err := m.backing.grow(size, min(m.declaredMax(), s.limits.MemoryBytes))
	if err != nil {
		return &Trap{Cause: HostError, Err: fmt.Errorf("the system has no room for a memory of %d bytes: %w", size, err)}
	}
	if len(m.bytes) > 0 && &bytes[0] != &m.bytes[0] {
		m.touched, s.needsCleanup = pageMap{}, true // it has moved
	}
	m.bytes, s.memoryBytes = bytes, total
	return nil
}

func (m *Memory) free() {
	m.backing.free()
	m.bytes = nil
}

// linearMemory is a Memory as wazero sees it.
type linearMemory Memory

func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate is called only for growth within what the module declared, and 4 GiB.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if t := (*Memory)(m).resize(size); t != nil {
		m.sandbox.stop(t)
	}
	return m.bytes
}

// Free does nothing: wazero calls it on closing any instance that imports the memory.
func (*linearMemory) Free() {}
