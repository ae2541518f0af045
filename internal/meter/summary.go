package meter

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/eventloop"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A summary is what must be known about a module's code before any index can be
// assigned.
type summary struct {
	*wasm.Spaces
	module   *wasm.Module
	codeSize int
	// complexity is a rough guess at the work to compile each function that it defines.
	complexity []uint64
	// namedTypes marks the types that instructions name.
	namedTypes []bool
	// escaping holds the functions that a reference names, and those at either end
	// of a tail call.
	escaping map[uint32]bool
	// referenced lists the operands of ref.func, in order and with repeats.
	referenced []uint32
	// indirectTailCalls lists every return_call_indirect.
	indirectTailCalls []indirectTailCall
	dataUse, elemUse  []segmentUse
	growsMemory       bool
	growsTables       bool
	movesReferences   bool
	// changedTables holds the tables that an instruction writes or grows.
	changedTables map[uint32]bool
}

// A segmentUse says which instructions name a segment.
type segmentUse struct{ copied, dropped bool }

func summarize(m *wasm.Module) (*summary, error) {
	s := &summary{
		Spaces:     m.Spaces(),
		module:     m,
		namedTypes: make([]bool, len(m.Types)),
		escaping:   map[uint32]bool{},
		dataUse:    make([]segmentUse, len(m.Datas)),
		elemUse:    make([]segmentUse, len(m.Elems)),

		changedTables: map[uint32]bool{},
	}
	var d wasm.Decoder
	var pacer eventloop.Pacer
	for i, f := range m.Funcs {
		pacer.Did(len(f.Code), 128<<10)
		s.codeSize += len(f.Code)
		branches := uint64(1)
		for d.Reset(f.Code, f.Offset); d.Next(); {
			if d.Instr.Op <= wasm.OpReturnCallIndirect && d.Instr.Op != wasm.OpNop {
				branches += 1 + uint64(len(d.Instr.Labels))
			}
			if err := s.note(&d.Instr, s.Imported(wasm.KindFunc)+uint32(i)); err != nil {
				return nil, &wasm.Error{Offset: int(d.Instr.Offset), Err: err}
			}
		}
		s.complexity = append(s.complexity, branches*uint64(len(f.Code)))
	}
	for _, e := range m.Elems {
		for _, ref := range e.Init {
			if ref.Op == wasm.OpRefFunc {
				s.escaping[ref.Index] = true
			}
		}
	}
	for _, g := range m.Globals {
		if d.Reset(g.Init, 0); d.Next() && d.Instr.Op == wasm.OpRefFunc {
			s.escaping[d.Instr.Index] = true
		}
	}
	return s, nil
}

// note records one instruction of the function self.
func (s *summary) note(in *wasm.Instr, self uint32) error {
	switch in.Op {
	case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
		if in.Block >= 0 {
			s.namedTypes[in.Block] = true
		}
	case wasm.OpCallIndirect:
		s.namedTypes[in.Index] = true
	case wasm.OpReturnCallIndirect:
		s.namedTypes[in.Index], s.escaping[self] = true, true
		s.indirectTailCalls = append(s.indirectTailCalls, indirectTailCall{self, in.Offset, in.Index, in.Table})
		return checkTailCall(s.Types[in.Index])
	case wasm.OpReturnCall:
		s.escaping[in.Index], s.escaping[self] = true, true
		return checkTailCall(s.Func(in.Index))
	case wasm.OpRefFunc:
		s.escaping[in.Index] = true
		s.referenced = append(s.referenced, in.Index)
	case wasm.OpMemoryGrow:
		s.growsMemory = true
	case wasm.OpMemoryInit:
		s.dataUse[in.Index].copied = true
	case wasm.OpDataDrop:
		s.dataUse[in.Index].dropped = true
	case wasm.OpElemDrop:
		s.elemUse[in.Index].dropped = true
	case wasm.OpTableInit:
		s.elemUse[in.Index].copied, s.changedTables[in.Table], s.movesReferences = true, true, true
	case wasm.OpTableGrow:
		s.growsTables, s.changedTables[in.Table], s.movesReferences = true, true, true
	case wasm.OpTableSet, wasm.OpTableFill, wasm.OpTableCopy:
		s.changedTables[in.Table], s.movesReferences = true, true
	case wasm.OpGlobalSet:
		s.movesReferences = s.movesReferences || s.Globals[in.Index].Type.IsRef()
	}
	return nil
}

// The values that every one of wazero's compilers passes in registers. A tail
// call with more keeps its frame, or is handed a host address as an argument.
const (
	registerInts   = 6
	registerFloats = 8
)

func checkTailCall(t wasm.FuncType) error {
	for _, types := range [][]wasm.ValType{t.Params, t.Results} {
		if ints := countInts(types); ints > registerInts || len(types)-ints > registerFloats {
			return &wasm.FeatureError{Feature: fmt.Sprintf("tail calls that pass more than %d integers or %d floats", registerInts, registerFloats)}
		}
	}
	return nil
}

// countInts counts the values that live in general registers.
func countInts(types []wasm.ValType) int {
	n := 0
	for _, t := range types {
		if !isFloat(t) {
			n++
		}
	}
	return n
}

// isFloat reports whether a value of type t can hold a NaN.
func isFloat(t wasm.ValType) bool { return t == wasm.F32 || t == wasm.F64 || t == wasm.V128 }
