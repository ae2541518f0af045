package wasmgen

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

const (
	maxNesting = 7
	maxRepeats = 60 // of a loop, with those around it
)

// A label is the target of a branch.
type label struct {
	types []wasm.ValType
	// Every branch to a loop takes one from the local counter, and happens only
	// if some is left. That is what ends every loop.
	isLoop  bool
	counter uint32
}

// statement adds code that leaves the stack as it was.
func (f *function) statement() {
	f.size--
	inner := len(f.labels) > 1
	f.piece(nil, func() {
		f.choose(
			option{when(f.focus != wasm.OpUnreachable, 10), f.focused},
			option{when(f.focus != wasm.OpUnreachable, 120), f.join},
			option{when(f.focus == wasm.OpUnreachable, 35) + 5, func() {
				t := pick(f.generator, f.types...)
				f.expr(t, f.nesting)
				f.consume([]wasm.ValType{t})
			}},
			option{3, func() { f.apply(pick(f.generator, effects...), f.nesting) }},
			option{1, f.changeTable},
			option{1, f.moveBase},
			option{1, func() { f.LocalGet(f.bits).I32Const(7).Op(wasm.OpI32Rotl).LocalSet(f.bits) }},
			option{when(!f.isLeaf, f.calls), f.callStatement},
			option{3 * f.control, func() {
				results := f.blockTypes()
				f.construct(results)
				f.consume(results)
			}},
			option{when(len(f.labels) <= maxNesting, f.control), f.ladder},
			option{when(len(f.labels) <= maxNesting && 2*f.repeats <= maxRepeats, f.control), f.dispatch},
			option{when(inner, 2*f.control), f.branchIf},
			option{when(inner, f.control), func() { f.guardedBy(f.condition, f.branch) }},
			option{f.exits, func() { f.guardedBy(f.seldom, f.exit) }},
			option{1, func() { // operands that wait on the stack
				types := f.typeList(f.types, 6)
				f.values(types, 1)
				f.statements()
				f.consume(types)
			}},
		)
	})
}

func (f *function) statements() {
	for n := f.IntN(7); n > 0 && f.size > 0; n-- {
		f.statement()
	}
}

func (f *function) blockTypes() []wasm.ValType {
	return f.typeList(f.types, pick(f.generator, 0, 0, 1, 4))
}

// open starts a block, loop or if, which close ends.
func (f *function) open(op wasm.Op, t wasm.FuncType, l label) {
	block := wasm.Void
	switch {
	case len(t.Params) > 0 || len(t.Results) > 1:
		block = wasm.BlockType(f.AddType(t))
	case len(t.Results) == 1:
		block = wasm.BlockOf(t.Results[0])
	}
	f.Instr(&wasm.Instr{Op: op, Block: block})
	f.labels = append(f.labels, l)
}

func (f *function) close() {
	f.End()
	f.labels = f.labels[:len(f.labels)-1]
}

func (f *function) guardedBy(condition, then func()) {
	condition()
	f.open(wasm.OpIf, wasm.FuncType{}, label{})
	then()
	f.close()
}

// seldom pushes a condition that holds one time in eight.
func (f *function) seldom() {
	f.LocalGet(f.bits).I32Const(7<<f.IntN(28)).Op(wasm.OpI32And, wasm.OpI32Eqz)
}

// construct adds a block, if, loop or switch that leaves results.
func (f *function) construct(results []wasm.ValType) {
	f.size--
	if len(f.labels) > maxNesting {
		f.values(results, 0)
		return
	}
	t := wasm.FuncType{Params: pick(f.generator, nil, nil, f.blockTypes(), results), Results: results}
	f.values(t.Params, 1)
	f.choose(
		option{2, func() {
			f.open(wasm.OpBlock, t, label{types: results})
			f.arm(t)
			f.close()
		}},
		option{4, func() {
			f.condition()
			f.open(wasm.OpIf, t, label{types: results})
			f.arm(t)
			if !slices.Equal(t.Params, results) || f.oneIn(2) {
				f.Else()
				f.arm(t)
			}
			f.close()
		}},
		option{3, func() { f.loop(t) }},
		option{1, func() { f.consume(t.Params); f.cases(results) }},
	)
}

// arm turns the parameters of a block into its results.
func (f *function) arm(t wasm.FuncType) {
	if slices.Equal(t.Params, t.Results) && f.oneIn(2) {
		f.statements()
		return
	}
	f.consume(t.Params)
	f.statements()
	f.values(t.Results, 1)
}

// countDown takes one from a loop's counter, and pushes whether any is left.
func (f *function) countDown(l label) {
	f.LocalGet(l.counter).I32Const(1).Op(wasm.OpI32Sub).LocalTee(l.counter).I32Const(0).Op(wasm.OpI32GtS)
}

func (f *function) loop(t wasm.FuncType) {
	l := label{types: t.Params, isLoop: true, counter: f.addLocal(wasm.I32)}
	trips := 1 + f.IntN(min(11, maxRepeats/f.repeats))
	f.I32Const(int32(trips))
	if f.oneIn(2) {
		f.LocalGet(f.bits).I32Const(3).Op(wasm.OpI32And, wasm.OpI32Sub)
	}
	f.LocalSet(l.counter)
	f.repeats *= trips
	defer func() { f.repeats /= trips }()

	again := wasm.FuncType{Params: t.Params, Results: t.Params}
	if f.oneIn(3) { // the test is at the top
		f.open(wasm.OpBlock, again, label{types: t.Params})
		f.open(wasm.OpLoop, again, l)
		f.countDown(l)
		f.Op(wasm.OpI32Eqz).BrIf(1)
		f.arm(again)
		f.Br(0)
		f.close()
		f.close()
		f.arm(t)
		return
	}
	f.open(wasm.OpLoop, t, l)
	f.arm(again)
	f.countDown(l)
	f.BrIf(0)
	if !slices.Equal(t.Params, t.Results) {
		f.arm(t)
	}
	f.close()
}

// ladder adds a block with several ways out, which is how compilers write conditions.
func (f *function) ladder() {
	f.open(wasm.OpBlock, wasm.FuncType{}, label{})
	for range 1 + f.IntN(3) {
		f.condition()
		f.BrIf(0)
		f.statements()
	}
	if f.oneIn(4) {
		f.branch()
	}
	f.close()
}

// dispatch adds a loop whose parts jump to each other through a table, as Go's do.
func (f *function) dispatch() {
	l, next, other := label{isLoop: true, counter: f.addLocal(wasm.I32)}, f.addLocal(wasm.I32), f.addLocal(wasm.I32)
	f.I32Const(2).LocalSet(l.counter)
	f.bounded(2)
	f.LocalSet(next)
	f.repeats *= 2
	defer func() { f.repeats /= 2 }()

	head, parts := len(f.labels), 2+f.Uint32N(3)
	f.open(wasm.OpLoop, wasm.FuncType{}, l)
	var table []uint32
	for part := range parts {
		f.open(wasm.OpBlock, wasm.FuncType{}, label{})
		table = append(table, part)
	}
	f.LocalGet(next).BrTable(table[:parts-1], parts-1)
	for part := range parts {
		f.close()
		f.statements()
		// Only a jump that leads on is free of the counter.
		to, local, condition := f.Uint32N(parts+1), pick(f.generator, next, next, next, other), f.condition
		if min(to, parts-1) <= part || local == other {
			condition = func() { f.countDown(l) }
		}
		f.guardedBy(condition, func() { f.I32Const(int32(to)).LocalSet(local).Br(uint32(len(f.labels) - 1 - head)) })
	}
	f.close()
}

// cases adds a switch, as compilers make one.
func (f *function) cases(results []wasm.ValType) {
	carried := f.blockTypes()
	n := 1 + f.IntN(4)
	f.open(wasm.OpBlock, wasm.FuncType{Results: results}, label{types: results})
	for range n {
		f.open(wasm.OpBlock, wasm.FuncType{Results: carried}, label{types: carried})
	}
	f.branchTable(0)
	for n > 0 {
		n--
		f.close()
		f.consume(carried)
		f.statements()
		if n == 0 || f.oneIn(2) { // or else fall into the next case
			f.values(results, 1)
			f.Br(uint32(n))
		} else {
			f.values(carried, 1)
		}
	}
	f.close()
}

func (f *function) label(depth uint32) label { return f.labels[len(f.labels)-1-int(depth)] }

// target picks a label. It is seldom the function's own, so that most of a
// function runs.
func (f *function) target() uint32 {
	if f.oneIn(12) {
		return uint32(len(f.labels) - 1)
	}
	return uint32(f.IntN(len(f.labels) - 1))
}

func (f *function) branchIf() {
	depth := f.target()
	l := f.label(depth)
	f.values(l.types, 1)
	f.condition()
	if l.isLoop {
		f.Op(wasm.OpI32Eqz)
		f.countDown(l)
		f.Op(wasm.OpI32And)
	}
	f.BrIf(depth)
	f.consume(l.types)
}

func (f *function) branch() {
	f.statements()
	depth := f.target()
	switch l := f.label(depth); {
	case l.isLoop:
		f.guardedBy(func() { f.countDown(l) }, func() {
			f.values(l.types, 1)
			f.Br(depth + 1)
		})
	case f.oneIn(2):
		f.branchTable(depth)
	default:
		f.values(l.types, 1)
		f.Br(depth)
		f.deadCode()
	}
}

// branchTable adds a br_table whose default is a label that is not a loop's.
func (f *function) branchTable(otherwise uint32) {
	types := f.label(otherwise).types
	var targets, loops []uint32
	for range f.IntN(12) {
		depth := f.target()
		l := f.label(depth)
		if !slices.Equal(l.types, types) {
			continue
		}
		if l.isLoop {
			loops = append(loops, depth)
		}
		targets = append(targets, depth)
	}
	f.values(types, 1)
	f.bounded(pick[int32](f.generator, 2, 4, 8))
	for _, depth := range loops { // take the default if a loop is spent
		f.I32Const(-1)
		f.countDown(f.label(depth))
		f.Op(wasm.OpSelect)
	}
	f.BrTable(targets, otherwise)
	f.deadCode()
}

// exit leaves the function, in any of the ways that there are.
func (f *function) exit() {
	if f.oneIn(2) {
		f.record()
	}
	target, ok := f.callable(f.typ.Results)
	f.choose(
		option{2, func() { f.values(f.typ.Results, 1); f.Op(wasm.OpReturn) }},
		option{1, func() { f.values(f.typ.Results, 1); f.Br(uint32(len(f.labels) - 1)) }},
		option{when(ok, 5), func() { f.call(target, true) }},
		option{when(f.risky, 1), func() { f.Op(wasm.OpUnreachable) }},
	)
	f.deadCode()
}

// deadCode may add code that never runs and takes operands from nowhere.
func (f *function) deadCode() {
	if f.oneIn(4) {
		f.Op(pick(f.generator, wasm.OpSelect, wasm.OpF32Add, wasm.OpF64x2Mul, wasm.OpMemoryGrow, wasm.OpRefIsNull), wasm.OpDrop)
		f.statements()
		f.Op(wasm.OpUnreachable)
	}
}
