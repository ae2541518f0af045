package meter

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Place is an instruction in a module as the mod shipped it.
type Place struct {
	Unit   int
	Func   uint32 // index of the function, imports included
	Offset uint32 // byte offset from the start of the module
}

// A Stop says why an injected `unreachable` ran.
type Stop uint8

// The stops.
const (
	// NoStop is an instruction of the mod's own.
	NoStop Stop = iota
	// OutOfFuel leaves the complement of the check's offset in [FuelGlobal].
	OutOfFuel
	// OutOfStack leaves the overdrawn [StackBudget] in [StackGlobal].
	OutOfStack
)

// A site ties code of the output, from At up to the next site, to its source.
type site struct {
	At     uint32 // from the start of the function's code
	Offset uint32 // in the module as shipped, or a Stop
}

// An inlined is code of the output that does the work of a call's callee, which is to
// be reported as a frame of its own.
type inlined struct {
	From, To uint32 // from the start of the function's code
	Place    Place
}

// funcSites are the sites of one function. Injected functions have none.
type funcSites struct {
	Start   Place
	Sites   []site
	Inlined []inlined
	// At is where the code starts, from the start of the code section.
	At uint32
}

// Places finds the mod's own instruction for an offset in a group's code.
type Places struct{ Funcs []funcSites }

func newPlaces(funcs []wasm.Func, sites []funcSites) Places {
	lebSize := func(n int) int { return len(wasm.AppendU32(make([]byte, 0, 5), uint32(n))) }
	at := lebSize(len(funcs))
	for i, f := range funcs {
		header := lebSize(len(f.Locals))
		for _, l := range f.Locals {
			header += lebSize(int(l.Count)) + 1
		}
		at += lebSize(header+len(f.Code)) + header
		sites[i].At = uint32(at)
		at += len(f.Code)
	}
	return Places{sites}
}

// Find returns the place for an offset from the start of the code section, or
// false if that is in an injected function. For a [Stop] it is the place where
// the function starts.
func (p Places) Find(at uint32) (Place, Stop, bool) {
	f, ok := lastAtOrBefore(p.Funcs, at, func(f funcSites) uint32 { return f.At })
	if !ok {
		return Place{}, NoStop, false
	}
	s, ok := lastAtOrBefore(f.Sites, at-f.At, func(s site) uint32 { return s.At })
	if !ok || s.Offset <= uint32(OutOfStack) { // no code starts that early in a module
		return f.Start, Stop(s.Offset), ok
	}
	return Place{f.Start.Unit, f.Start.Func, s.Offset}, NoStop, true
}

// Callee returns the place of the frame within the one that [Places.Find] gives, or false
// if there is none.
func (p Places) Callee(at uint32) (Place, bool) {
	f, _ := lastAtOrBefore(p.Funcs, at, func(f funcSites) uint32 { return f.At })
	in, ok := lastAtOrBefore(f.Inlined, at-f.At, func(in inlined) uint32 { return in.From })
	return in.Place, ok && at-f.At < in.To
}

func lastAtOrBefore[T any](sorted []T, at uint32, key func(T) uint32) (found T, ok bool) {
	i, _ := slices.BinarySearchFunc(sorted, at+1, func(v T, at uint32) int { return cmp.Compare(key(v), at) })
	if i == 0 {
		return found, false
	}
	return sorted[i-1], true
}

// lineTable returns DWARF that puts all code in a file of the given name. Given
// that, wazero prints the offset and that name for each frame of a trap.
func lineTable(file string) []wasm.Custom {
	le := binary.LittleEndian
	sized := func(b []byte) []byte { return append(le.AppendUint32(nil, uint32(len(b))), b...) }
	const low, high = 1, 0x7fffffff // wazero takes an address of 0 for deleted code

	// One compile unit without children: a line table, and its first and last address.
	abbrev := []byte{1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x01, 0, 0, 0}
	// Version 4, abbreviations at 0, addresses of 4 bytes; then that unit.
	info := []byte{4, 0, 0, 0, 0, 0, 4, 1, 0, 0, 0, 0}
	info = le.AppendUint32(le.AppendUint32(info, low), high)

	// Instruction sizes, the special opcodes' base and range, one standard opcode, no folders.
	header := []byte{1, 1, 1, 0, 1, 2, 0, 0}
	header = append(append(header, file...), 0, 0, 0, 0, 0)
	line := append([]byte{4, 0}, sized(header)...)
	line = append(le.AppendUint32(append(line, 0, 5, 2), low), 1)        // a row at low
	line = append(le.AppendUint32(append(line, 0, 5, 2), high), 0, 1, 1) // the last at high

	return []wasm.Custom{
		{Name: ".debug_abbrev", Data: abbrev},
		{Name: ".debug_info", Data: sized(info)},
		{Name: ".debug_line", Data: sized(line)},
	}
}
