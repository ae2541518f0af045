package wasm

import (
	"strconv"

	"github.com/pfx-mod/pfx/internal/text"
)

// FuncNames returns the names that the name section gives to functions, by
// index. The section is only advice, so a damaged one yields the names before
// the damage. They are valid UTF-8, but may hold control characters.
//
// It parses the section on each call, so keep the result.
func (m *Module) FuncNames() map[uint32]string {
	const functionNames = 1
	section, _ := m.Custom("name")
	names := map[uint32]string{}
	for r := NewReader(section); r.Len() > 0; {
		id, contents := r.Byte(), NewReader(r.Bytes())
		if id != functionNames {
			continue
		}
		for range min(contents.Count(), len(m.Imports)+len(m.Funcs)) {
			index, name := contents.U32(), contents.Name()
			if contents.Err() != nil {
				break
			}
			names[index] = name
		}
		break
	}
	return names
}

// DescribeFunc returns a function's index, which counts imports, and its name if it has one.
func (m *Module) DescribeFunc(index uint32) string {
	description := "function " + strconv.FormatUint(uint64(index), 10)
	if name, ok := m.FuncNames()[index]; ok {
		description += " (" + text.Quote(name) + ")"
	}
	return description
}

// FuncTooLarge returns the error for one of m's functions that has too many of something.
func (m *Module) FuncTooLarge(index uint32, what string, limit uint64) *LimitError {
	return &LimitError{What: what + " in " + m.DescribeFunc(index), Max: limit, Remedy: "build it with optimisation, or split that function into smaller ones"}
}
