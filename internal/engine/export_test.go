package engine

import (
	"testing"
)

// SetStoreField has the engine look for wazero's private field under another name.
func SetStoreField(t *testing.T, name string) {
	field, identity := storeField, compilerIdentity
	t.Cleanup(func() { storeField, compilerIdentity = field, identity })
	storeField, compilerIdentity = name, identifyCompiler
}

// SetCompilerIdentity makes the engine seem to run on another CPU.
func SetCompilerIdentity(t *testing.T, id string) {
	identity := compilerIdentity
	t.Cleanup(func() { compilerIdentity = identity })
	compilerIdentity = func() (string, error) { return id, nil }
}

// SharesCode reports whether two programs have the very same code.
func (p *Program) SharesCode(q *Program) bool { return p.compiled == q.compiled }

// All returns the memory's bytes, as a copy if it is remote.
func (m *Memory) All() []byte { return m.View(0, m.size) }

// InBrowser reports whether a browser compiled p.
func (p *Program) InBrowser() bool {
	_, local := p.linker.(*wazeroLinker)
	return !local
}

// InBrowser reports whether a browser runs s.
func (s *Sandbox) InBrowser() bool { return s.program.InBrowser() }

// SharedCount returns how many distinct loads the engine holds.
func (e *Engine) SharedCount() int { return len(e.shared) }
