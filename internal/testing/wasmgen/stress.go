package wasmgen

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// stressed are the instructions that [Stress] takes.
var stressed = append(slices.DeleteFunc(slices.Clone(fixedOps), func(op wasm.Op) bool { return len(op.Info().In) == 0 }), wasm.OpSelect)

func (g *generator) stress(op wasm.Op) {
	main := slices.Concat(op.Info().In, op.Info().Out)
	if op == wasm.OpSelect {
		main = []wasm.ValType{pick(g, allTypes[:5]...)}
	}
	g.types = main
	g.focus, g.nesting, g.risky = op, 0, false
	g.control, g.calls = 8, 12
	g.edgeOdds = pick(g, 4, 30)
}

// focused adds the instruction under stress, and records its result before other
// code can overwrite it.
func (f *function) focused() {
	results := f.focus.Info().Out
	if f.focus == wasm.OpSelect {
		results = f.types[:1]
		f.selection(results[0], 0)
	} else {
		f.apply(f.focus, 0)
	}
	for _, t := range results {
		local, slot := f.variable(t), uint32(0)
		f.LocalSet(local)
		if f.oneIn(2) {
			f.write(&slot, t, func() { f.LocalGet(local) })
			f.advance(slot)
		}
	}
}

// join adds two short paths that meet, and runs both. A register allocator that
// has laid out one path must make the other end alike, and is then at its worst
// when it has to reload what a call spilled.
func (f *function) join() {
	path := func() {
		if !f.isLeaf && f.oneIn(2) {
			f.I32Const(0).Call(f.leaves[0]).Op(wasm.OpDrop)
		}
		for range 1 + f.IntN(6) {
			f.piece(nil, f.focused)
		}
	}
	l := label{isLoop: true, counter: f.addLocal(wasm.I32)}
	f.I32Const(2).LocalSet(l.counter)
	f.open(wasm.OpLoop, wasm.FuncType{}, l)
	f.LocalGet(l.counter)
	f.mask(2)
	f.open(wasm.OpIf, wasm.FuncType{}, label{})
	path()
	f.Else()
	path()
	f.close()
	f.countDown(l)
	f.BrIf(0)
	f.close()
	f.size -= 2
}
