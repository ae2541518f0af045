package wasm

// Spaces are a module's index spaces: for each kind, the types of its imports
// and then of its definitions.
type Spaces struct {
	Types []FuncType
	// Funcs index Types.
	Funcs    []uint32
	Tables   []TableType
	Memories []Limits
	Globals  []GlobalType

	// imports holds, for each kind, positions in Module.Imports.
	imports [numKinds][]int
}

// Spaces returns the index spaces of m as it is now. It walks the whole module,
// so keep the result.
func (m *Module) Spaces() *Spaces {
	s := &Spaces{Types: m.Types, Funcs: make([]uint32, 0, len(m.Imports)+len(m.Funcs))}
	for i, imp := range m.Imports {
		s.imports[imp.Kind] = append(s.imports[imp.Kind], i)
		switch imp.Kind {
		case KindFunc:
			s.Funcs = append(s.Funcs, imp.Func)
		case KindTable:
			s.Tables = append(s.Tables, imp.Table)
		case KindMemory:
			s.Memories = append(s.Memories, imp.Memory)
		case KindGlobal:
			s.Globals = append(s.Globals, imp.Global)
		}
	}
	for _, f := range m.Funcs {
		s.Funcs = append(s.Funcs, f.Type)
	}
	s.Tables = append(s.Tables, m.Tables...)
	s.Memories = append(s.Memories, m.Memories...)
	for _, g := range m.Globals {
		s.Globals = append(s.Globals, g.Type)
	}
	return s
}

// Len returns the size of an index space.
func (s *Spaces) Len(kind ExternKind) uint32 {
	return uint32([numKinds]int{len(s.Funcs), len(s.Tables), len(s.Memories), len(s.Globals)}[kind])
}

// Imported returns the number of imports of a kind, which is also the index of
// the first definition.
func (s *Spaces) Imported(kind ExternKind) uint32 { return uint32(len(s.imports[kind])) }

// Import returns the position in [Module.Imports] of the import with the given
// index, or false if the index is that of a definition.
func (s *Spaces) Import(kind ExternKind, index uint32) (int, bool) {
	if index >= s.Imported(kind) {
		return 0, false
	}
	return s.imports[kind][index], true
}

// Func returns the type of a function.
func (s *Spaces) Func(index uint32) FuncType { return s.Types[s.Funcs[index]] }

// Type returns the type of an index, which must be in range.
func (s *Spaces) Type(kind ExternKind, index uint32) ExternType {
	t := ExternType{Kind: kind}
	switch kind {
	case KindFunc:
		t.Func = s.Func(index)
	case KindTable:
		t.Table = s.Tables[index]
	case KindMemory:
		t.Memory = s.Memories[index]
	case KindGlobal:
		t.Global = s.Globals[index]
	}
	return t
}
