package wasi

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// The guest's environment is one variable, which tells Go's collector how much memory it
// has. The stubs hold its text in their only data segment, and its size in their first
// global. Every mod that has been built has them there, so that layout must stay.
const variable = "GOMEMLIMIT="

// environment returns the variable for a cap on memory, or for none if that is zero.
func environment(memoryBytes uint64) []byte {
	if memoryBytes == 0 {
		return []byte(variable + "off\x00")
	}
	return fmt.Appendf(nil, "%s%d\x00", variable, min(memoryBytes, wasm.MaxPages*wasm.PageSize)/4*3)
}

// withEnvironment returns a copy of the stubs that gives the guest text.
func withEnvironment(stubs *wasm.Module, text []byte) *wasm.Module {
	m := *stubs
	m.Globals, m.Datas = slices.Clone(m.Globals), []wasm.Data{{Mode: wasm.Passive, Init: text}}
	m.Globals[0].Init = wasm.ConstI32(int32(len(text)))
	return &m
}

// ForMemoryLimit returns a component as it would be had it been built for that cap on
// memory, and a digest that identifies it. They are c's own, unless its guest reads the
// environment and was built for another cap.
func ForMemoryLimit(c *component.Interned, memoryBytes uint64) (*component.Plan, [sha256.Size]byte) {
	text, g := environment(memoryBytes), &c.Plan.Graph
	unit, found := findEnvironment(g)
	if !found || bytes.Equal(g.Units[unit].Module.Datas[0].Init, text) {
		return c.Plan, c.Digest
	}
	plan := *c.Plan
	plan.Graph.Units = slices.Clone(g.Units)
	plan.Graph.Units[unit].Module = withEnvironment(g.Units[unit].Module, text)
	return &plan, sha256.Sum256(slices.Concat(c.Digest[:], text))
}

// findEnvironment returns the unit of the stubs, if another unit imports environ_get from
// it. Any module can pass for the stubs, and then changes only itself.
func findEnvironment(g *wasm.Graph) (unit int, found bool) {
	unit = slices.IndexFunc(g.Units, func(u wasm.Unit) bool { return holdsEnvironment(u.Module) })
	if unit < 0 {
		return 0, false
	}
	for _, e := range g.Units[unit].Module.Exports {
		if e.Name == "environ_get" {
			get := wasm.Extern{Kind: e.Kind, Unit: unit, Index: e.Index}
			return unit, slices.ContainsFunc(g.Units, func(u wasm.Unit) bool { return slices.Contains(u.Imports, get) })
		}
	}
	return 0, false
}

func holdsEnvironment(m *wasm.Module) bool {
	if len(m.Datas) != 1 || len(m.Globals) == 0 {
		return false
	}
	text, size := m.Datas[0], m.Globals[0]
	return text.Mode == wasm.Passive && bytes.HasPrefix(text.Init, []byte(variable)) &&
		bytes.Equal(size.Init, wasm.ConstI32(int32(len(text.Init))))
}
