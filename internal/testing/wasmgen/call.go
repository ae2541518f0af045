package wasmgen

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func (f *function) affords(target uint32) bool {
	return !f.isLeaf && f.cost+f.repeats*f.funcs[target].cost < maxCost
}

// callable picks an earlier function with the given results.
func (f *function) callable(results []wasm.ValType) (uint32, bool) {
	var targets []uint32
	for i := range f.index {
		if f.size >= 0 && f.affords(i) && slices.Equal(f.funcs[i].Results, results) {
			targets = append(targets, i)
		}
	}
	if len(targets) == 0 {
		return 0, false
	}
	return pick(f.generator, targets...), true
}

func (f *function) callStatement() {
	target := pick(f.generator, f.Uint32N(f.index), f.index-1-f.Uint32N(2))
	f.choose(
		option{when(f.affords(target), 8), func() {
			f.call(target, false)
			f.consume(f.funcs[target].Results)
		}},
		option{1, f.callLeaf},
		option{2, f.recurse},
	)
}

// call adds a call with its arguments, directly or through the table.
func (f *function) call(target uint32, tail bool) {
	f.size--
	callee := f.funcs[target]
	f.cost += f.repeats * callee.cost
	for _, t := range callee.Params {
		f.expr(t, f.IntN(2))
	}
	direct, indirect := wasm.OpCall, wasm.OpCallIndirect
	switch {
	case tail && (!fitsRegisters(callee.Params) || !fitsRegisters(callee.Results)):
		defer f.Op(wasm.OpReturn)
	case tail:
		direct, indirect = wasm.OpReturnCall, wasm.OpReturnCallIndirect
	}
	if !f.oneIn(3) {
		f.Index(direct, target)
		return
	}
	if !f.guarded() { // likely the wrong type, null, or out of bounds
		target = pick(f.generator, f.leaves[0], f.last(0), f.last(0)+1)
	}
	f.I32Const(int32(target)).Instr(&wasm.Instr{Op: indirect, Index: f.AddType(callee.FuncType), Table: callTable})
}

// fitsRegisters reports whether the meter lets a tail call pass these values.
func fitsRegisters(types []wasm.ValType) bool {
	floats := 0
	for _, t := range types {
		if t == wasm.F32 || t == wasm.F64 || t == wasm.V128 {
			floats++
		}
	}
	return floats <= 8 && len(types)-floats <= 6
}

// callLeaf calls whatever a slot of the changing table holds.
func (f *function) callLeaf() {
	slot := f.addLocal(wasm.I32)
	f.guardedBy(func() {
		f.bounded(tableSize)
		f.LocalTee(slot).Table(wasm.OpTableGet, leafTable).Op(wasm.OpRefIsNull, wasm.OpI32Eqz)
	}, func() {
		f.expr(wasm.I32, 0)
		f.LocalGet(slot).CallIndirect(f.AddType(leafType), leafTable)
		f.consume(leafType.Results)
	})
}

// recurse calls this function or a later one, if any recursions are left.
func (f *function) recurse() {
	target := pick(f.generator, f.index, f.index+f.Uint32N(f.last(reportFunc)-f.index))
	results := f.funcs[target].Results
	f.guardedBy(func() { f.GlobalGet(f.recursions) }, func() {
		f.GlobalGet(f.recursions).I32Const(1).Op(wasm.OpI32Sub).GlobalSet(f.recursions)
		f.call(target, slices.Equal(results, f.typ.Results) && f.oneIn(3))
		f.consume(results)
	})
}
