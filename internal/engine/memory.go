package engine

import (
	"fmt"
	"runtime"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Memory is a linear memory. Go cannot address one that a browser holds, so code that
// is to run there too uses [Memory.View], [Memory.Read] and [Memory.Write].
//
// One that is no sandbox's starts as Memory{most: n}, and is given to [module.instantiate].
type Memory struct {
	remote remote
	// bytes is nil if the memory is remote.
	bytes []byte
	// most is the size that it can grow to.
	size, most uint64
	owner      instance
	backing    backing
	touched    pageMap

	sandbox *Sandbox
	plan    *meter.Memory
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

// Size returns the memory's length in bytes.
func (m *Memory) Size() uint64 { return m.size }

// MayBeRemote is whether this platform has memories that are [Memory.Remote].
const MayBeRemote = runtime.GOOS == "js"

// Remote reports whether the memory is a browser's, and so can only be copied.
func (m *Memory) Remote() bool { return m.remote.inUse() }

// Bytes returns the whole memory, or nil if it is remote. It is valid until wasm next
// runs, and must not be touched after the sandbox is closed.
func (m *Memory) Bytes() []byte { return m.bytes }

// View returns n bytes, which must be in bounds, for reading. They are good until the
// memory is next used, by Go or by wasm.
func (m *Memory) View(at, n uint64) []byte {
	if m.Remote() {
		return m.remote.view(at, n)
	}
	return m.bytes[at : at+n]
}

// Read fills b from a range that must be in bounds.
func (m *Memory) Read(at uint64, b []byte) {
	if m.Remote() {
		m.remote.read(at, b)
		return
	}
	copy(b, m.bytes[at:][:len(b)])
}

// Write copies b to a range that must be in bounds.
func (m *Memory) Write(at uint64, b []byte) {
	if m.Remote() {
		m.remote.write(at, b)
		return
	}
	copy(m.bytes[at:][:len(b)], b)
}

// Word returns up to 8 bytes of a remote memory, to be read or, if write is set, changed
// at once. It is much faster than a copy of each, for bytes that lie together.
func (m *Memory) Word(at, n uint64, write bool) []byte { return m.remote.window(at, n, write) }

// fill sets n bytes, of which there is at least one.
func (m *Memory) fill(at, n uint64, value byte) {
	b := m.View(at, n)
	b[0] = value
	for filled := 1; filled < len(b); {
		filled += copy(b[filled:], b[:filled])
	}
	if m.Remote() {
		m.Write(at, b)
	}
}

// Grow makes a sandbox's memory size bytes long, as memory.grow would, or returns a [*Trap].
// Its unit must have started.
func (m *Memory) Grow(size uint64) error {
	if m.sandbox.closed {
		return ErrClosed
	}
	if size < m.size || size%wasm.PageSize != 0 || size > declaredMax(m.plan.Limits) {
		return &Trap{Cause: Trapped, Reason: fmt.Sprintf("a memory of %d bytes cannot grow to %d", m.size, size)}
	}
	if t := m.growWithinCap(size); t != nil {
		return t
	}
	return nil
}

func declaredMax(l wasm.Limits) uint64 {
	if l.HasMax {
		return uint64(l.Max) * wasm.PageSize
	}
	return wasm.MaxPages * wasm.PageSize
}

// maxMemoryBytes caps one memory where the limits would allow more. wazero's compilers
// take a memory of exactly 4 GiB to be empty.
const maxMemoryBytes = (wasm.MaxPages - 1) * wasm.PageSize

// growWithinCap takes the growth from the sandbox's cap.
func (m *Memory) growWithinCap(size uint64) *Trap {
	s := m.sandbox
	if size == m.size {
		return nil
	}
	total := s.memoryBytes + size - m.size
	if total > s.limits.MemoryBytes || size > maxMemoryBytes {
		return &Trap{Cause: MemoryLimit, Size: total}
	}
	if err := m.owner.growMemory(size); err != nil {
		return &Trap{Cause: HostError, Err: fmt.Errorf("the system has no room for a memory of %d bytes: %w", size, err)}
	}
	s.memoryBytes = total
	return nil
}

// place finds the bytes for a memory that is not remote, at a new size.
func (m *Memory) place(size uint64) error {
	if size == m.size {
		return nil
	}
	bytes, err := m.backing.grow(size, m.most)
	if err != nil {
		return err
	}
	if len(m.bytes) > 0 && &bytes[0] != &m.bytes[0] { // it has moved
		if m.touched = (pageMap{}); m.sandbox != nil {
			m.sandbox.needsCleanup = true
		}
	}
	m.bytes, m.size = bytes, size
	return nil
}

// free lets go of the bytes, once no instance that uses them is open.
func (m *Memory) free() {
	m.remote.free()
	m.backing.free()
	m.bytes, m.size, m.owner = nil, 0, nil
}
