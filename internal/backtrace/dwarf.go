package backtrace

import (
	"debug/dwarf"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// maxInlined is how many calls are kept for one place.
const maxInlined = 16

// A search looks through DWARF for the functions that hold some addresses.
type search struct {
	*sections
	data      *dwarf.Data
	addresses []uint64
	// scopes holds, for each address, its function and those inlined there,
	// outermost first.
	scopes [][]*dwarf.Entry
	calls  [][]Call
}

// sourceCalls returns what the module's DWARF says of each address, if anything.
func sourceCalls(m *wasm.Module, addresses []uint64) (calls [][]Call) {
	calls = make([][]Call, len(addresses))
	// Package dwarf may panic on what no compiler writes, and so does spend.
	defer func() { _ = recover() }()
	s := &search{addresses: addresses, calls: calls}
	if s.sections, s.data = open(m); s.data == nil {
		return calls
	}
	r := s.data.Reader()
	// Reader.SkipChildren would recurse, as deep as the entries nest.
	for _, unit := range s.units {
		r.Seek(unit.first)
		s.searchUnit(r, unit.end)
	}
	return calls
}

// next returns the next entry, or nil at the end or at damage.
func (s *search) next(r *dwarf.Reader) *dwarf.Entry {
	e, _ := r.Next()
	if e != nil {
		s.pay(e)
	}
	return e
}

// pay spends what it cost to read an entry.
func (s *search) pay(e *dwarf.Entry) {
	s.spend(1)
	for _, f := range e.Field {
		text, _ := f.Val.(string)
		s.spend(1 + len(text)/32)
	}
}

// searchUnit reads the entries of the compilation unit that r is at, up to end.
func (s *search) searchUnit(r *dwarf.Reader, end dwarf.Offset) {
	unit := s.next(r)
	if unit == nil || !slices.ContainsFunc(s.addresses, s.ranges(unit, unit).hold) {
		return
	}
	s.scopes = make([][]*dwarf.Entry, len(s.addresses))
	found := false
	for e := s.next(r); e != nil && e.Offset < end; e = s.next(r) {
		if e.Tag != dwarf.TagSubprogram && e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges := s.ranges(unit, e)
		for i, at := range s.addresses {
			if ranges.hold(at) && s.calls[i] == nil && len(s.scopes[i]) < maxInlined {
				s.scopes[i], found = append(s.scopes[i], e), true
			}
		}
	}
	if found {
		s.describe(unit)
	}
}

type ranges [][2]uint64

func (rs ranges) hold(at uint64) bool {
	return slices.ContainsFunc(rs, func(r [2]uint64) bool { return r[0] <= at && at < r[1] })
}

// ranges returns the addresses that an entry of a unit covers.
func (s *search) ranges(unit, e *dwarf.Entry) ranges {
	if offset, ok := e.Val(dwarf.AttrRanges).(int64); ok {
		s.pay(unit) // which package dwarf reads again
		s.payForRanges(offset)
	}
	rs, _ := s.data.Ranges(e)
	return rs
}

// describe turns the scopes that were found in a unit into calls.
func (s *search) describe(unit *dwarf.Entry) {
	lines, files := s.lines(unit)
	for i, scopes := range s.scopes {
		call := lines[i]
		for _, e := range slices.Backward(scopes) {
			call.Name = s.name(e)
			s.calls[i] = append(s.calls[i], call)

			line, _ := e.Val(dwarf.AttrCallLine).(int64)
			call = Call{Line: int(line)}
			if n, _ := e.Val(dwarf.AttrCallFile).(int64); n > 0 && n < int64(len(files)) {
				call.File = files[n].Name
			}
		}
	}
}

// lines returns the file and line of each address in a unit, and the unit's files.
func (s *search) lines(unit *dwarf.Entry) ([]Call, []*dwarf.LineFile) {
	found := make([]Call, len(s.addresses))
	table := unit.AttrField(dwarf.AttrStmtList)
	if table == nil || !s.checkLineTable(table.Val.(int64)) {
		return found, nil
	}
	// Without the unit's folder, names stay as the compiler was given them.
	r, err := s.data.LineReader(&dwarf.Entry{Offset: unit.Offset, Field: []dwarf.Field{*table}})
	if err != nil {
		return found, nil
	}
	// LineReader.SeekPC needs sequences in order of address, which linkers do not keep.
	var row dwarf.LineEntry
	for last := row; r.Next(&row) == nil; last = row {
		for i, at := range s.addresses {
			if last.File != nil && !last.EndSequence && last.Address <= at && at < row.Address {
				found[i] = Call{File: last.File.Name, Line: last.Line}
			}
		}
	}
	return found, r.Files()
}

// name returns a function's name, which may be on its declaration.
func (s *search) name(e *dwarf.Entry) string {
	const maxLinks = 4
	for range maxLinks {
		if name, ok := e.Val(dwarf.AttrLinkageName).(string); ok && demangle(name) != name {
			return demangle(name)
		}
		if name, ok := e.Val(dwarf.AttrName).(string); ok {
			return name
		}
		link, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if link, ok = e.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		r := s.data.Reader()
		r.Seek(link)
		if e = s.next(r); e == nil {
			break
		}
	}
	return ""
}
