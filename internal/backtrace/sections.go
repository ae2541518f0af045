package backtrace

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// Package dwarf is not made for hostile input. It believes the counts in version
// 5's line tables, and reads a shared string or table again at each mention. So it
// is given only versions 2 to 4, which compilers write for WebAssembly, in shapes
// that keep each of its steps small.
const (
	maxSection    = 8 << 20
	maxAbbrevs    = 1 << 20 // bytes
	maxAttributes = 64      // of one entry
	maxString     = 1024
	maxFolder     = 256 // bytes in the name of one
	// maxWork is counted in attributes, ranges and bytes of line table.
	maxWork = 2_000_000
)

// sections holds what is needed to keep the reading of DWARF in bounds.
type sections struct {
	line, rangeLists []byte
	units            []span
	work             int
}

// A span is where the entries of a compilation unit lie.
type span struct{ first, end dwarf.Offset }

func (s *sections) spend(n int) {
	if s.work += n; s.work > maxWork {
		panic("too much debug information")
	}
}

// open returns a module's DWARF, or nil if it has none that is safe to read.
func open(m *wasm.Module) (*sections, *dwarf.Data) {
	section := func(name string) []byte {
		if b, _ := m.Custom(".debug_" + name); len(b) <= maxSection {
			return b
		}
		return nil
	}
	abbrev, info := section("abbrev"), section("info")
	s := &sections{line: section("line"), rangeLists: section("ranges")}
	if len(info) == 0 || len(abbrev) > maxAbbrevs || !s.findUnits(info, abbrevTables(abbrev)) {
		return nil, nil
	}
	data, _ := dwarf.New(abbrev, nil, nil, info, s.line, nil, s.rangeLists, shortStrings(section("str")))
	return s, data
}

// abbrevTables returns where each table of abbreviations starts, up to the first
// that is damaged or has an entry with too many attributes.
func abbrevTables(b []byte) map[uint32]bool {
	const implicitConst = 0x21 // the one form that has an operand here
	starts := map[uint32]bool{}
	for r := wasm.NewReader(b); r.Len() > 0; {
		start := r.Offset()
		for r.U64() != 0 {
			r.U64()  // the tag
			r.Byte() // whether it has children
			for n := 0; ; n++ {
				name, form := r.U64(), r.U64()
				if n > maxAttributes || form == implicitConst {
					return starts
				}
				if name == 0 && form == 0 {
					break
				}
			}
		}
		starts[uint32(start)] = r.Err() == nil
	}
	return starts
}

// findUnits notes each unit, and reports whether they are all of an old version,
// with 32-bit addresses and a whole table.
func (s *sections) findUnits(info []byte, tables map[uint32]bool) bool {
	const maxUnits, header = 50_000, 11
	for at := 0; at < len(info); {
		unit, ok := oldUnit(info[at:])
		if !ok || len(s.units) == maxUnits || len(unit) < header || unit[10] != 4 || !tables[binary.LittleEndian.Uint32(unit[6:])] {
			return false
		}
		s.units = append(s.units, span{dwarf.Offset(at + header), dwarf.Offset(at + len(unit))})
		at += len(unit)
	}
	return true
}

// payForRanges spends the length of the list at an offset. Its entries need not
// all be ranges, so the number of those says nothing of the work.
func (s *sections) payForRanges(offset int64) {
	for list := s.rangeLists[offset:]; len(list) >= 8 && binary.LittleEndian.Uint64(list) != 0; list = list[8:] {
		s.spend(1)
	}
}

// oldUnit returns the compilation unit or line table that b starts with. Both
// open with a length, a version and a 32-bit offset.
func oldUnit(b []byte) ([]byte, bool) {
	const header = 10
	if len(b) < header {
		return nil, false
	}
	size := 4 + uint64(binary.LittleEndian.Uint32(b))
	if size < header || size > uint64(len(b)) || binary.LittleEndian.Uint16(b[4:]) > 4 {
		return nil, false
	}
	return b[:size], true
}

// checkLineTable reports whether the table at an offset is of an old version and
// has short names for its folders, which are copied for each of its files.
func (s *sections) checkLineTable(offset int64) bool {
	table, ok := oldUnit(s.line[offset:])
	if !ok {
		return false
	}
	s.spend(len(table))
	opcodes := 14 // where the number of standard opcodes lies, before their lengths
	if table[4] == 4 {
		opcodes++
	}
	if table[opcodes] == 0 {
		return false
	}
	for folders := table[opcodes+int(table[opcodes]):]; ; {
		n := bytes.IndexByte(folders, 0)
		if n <= 0 || n > maxFolder {
			return n == 0
		}
		folders = folders[n+1:]
	}
}

// shortStrings returns a table of strings with the long ones cut.
func shortStrings(b []byte) []byte {
	b = bytes.Clone(b)
	for text := range bytes.SplitSeq(b, []byte{0}) {
		for i := maxString; i < len(text); i += maxString {
			text[i] = 0
		}
	}
	return b
}
