package meter

import (
	"bytes"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// An assembler builds the code of one function, and hands out its locals.
type assembler struct {
	wasm.Code
	locals []wasm.Locals
	next   uint32
	spare  map[spareLocal]uint32
}

type spareLocal struct {
	typ wasm.ValType
	n   int
}

func newAssembler(params int) *assembler { return &assembler{next: uint32(params)} }

// declare adds locals, and returns the first.
func (a *assembler) declare(t wasm.ValType, count uint32) uint32 {
	if last := len(a.locals) - 1; last >= 0 && a.locals[last].Type == t {
		a.locals[last].Count += count
	} else if count > 0 {
		a.locals = append(a.locals, wasm.Locals{Count: count, Type: t})
	}
	a.next += count
	return a.next - count
}

// scratch returns the nth scratch local of a type. What it holds does not outlast
// the rewriting of one instruction.
func (a *assembler) scratch(t wasm.ValType, n int) uint32 {
	local, ok := a.spare[spareLocal{t, n}]
	if !ok {
		if a.spare == nil {
			a.spare = map[spareLocal]uint32{}
		}
		local = a.declare(t, 1)
		a.spare[spareLocal{t, n}] = local
	}
	return local
}

// spill moves values from the stack to scratch locals, and returns those.
func (a *assembler) spill(types []wasm.ValType) []uint32 {
	locals := make([]uint32, len(types))
	for i, t := range slices.Backward(types) {
		locals[i] = a.scratch(t, i)
		a.LocalSet(locals[i])
	}
	return locals
}

func (a *assembler) finish() ([]wasm.Locals, []byte) { return a.locals, bytes.Clone(a.Bytes()) }
