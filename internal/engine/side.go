package engine

import (
	"context"
	"fmt"
	"sync"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A side is an instance of one of the meter's side modules. The zero side is none.
type side struct {
	instance
	// Memory is the one that it defines, if any. Go reaches it only by copying.
	*Memory
}

// sideCode has a linker's side modules, which are small, and are compiled at their first use.
type sideCode struct {
	mu      sync.Mutex
	modules map[string]module // by their bytes
}

func (c *sideCode) compile(l linker, binary []byte) (_ module, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m, ok := c.modules[string(binary)]; ok {
		return m, nil
	}
	defer func() {
		if r := recover(); r != nil { // as wazero does when it cannot map memory
			err = fmt.Errorf("the engine failed: %v", r)
		}
	}()
	m, err := l.compile(context.Background(), "side", binary, 1)
	if err != nil {
		return nil, err
	}
	if c.modules == nil {
		c.modules = map[string]module{}
	}
	c.modules[string(binary)] = m
	return m, nil
}

// instantiate makes a side. If it defines a memory, most is the size that that can reach.
func (c *sideCode) instantiate(l linker, binary []byte, most uint64, imports func(string) instance) (m side, err error) {
	code, err := c.compile(l, binary)
	if err != nil {
		return m, err
	}
	if most > 0 {
		m.Memory = &Memory{most: most}
	}
	if m.instance, err = code.instantiate(m.Memory, imports); err != nil {
		side{Memory: m.Memory}.close()
		return side{}, err
	}
	return m, nil
}

// newSide makes a side that imports from the sandbox's groups, and anything else from other.
func (s *Sandbox) newSide(binary []byte, most uint64, other side) (side, error) {
	return s.program.sides.instantiate(s.program.linker, binary, most, func(name string) instance {
		if name == meter.RowsModule || name == meter.ResultModule {
			return other.instance
		}
		return s.instanceNamed(name)
	})
}

func (m side) close() {
	if m.instance != nil {
		m.instance.close()
	}
	if m.Memory != nil {
		m.free()
	}
}

// reserve makes the memory at least so large, and reports whether it could.
func (m side) reserve(size uint64) bool {
	if size <= m.size {
		return true
	}
	defer m.backing.emptyOutgrown()
	return size <= m.most && m.growMemory((size+wasm.PageSize-1)&^(wasm.PageSize-1)) == nil
}

// bytesOf returns words as a module has them, if the CPU is little-endian.
func bytesOf(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}
