package wasmgen

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

var (
	scalars  = []wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64}
	allTypes = []wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64, wasm.V128, wasm.FuncRef, wasm.ExternRef}

	// fixedOps are the instructions whose types the table gives. producers holds
	// those with a result, by its type, and effects the rest.
	fixedOps, producers, effects = classify()
)

func classify() (fixed []wasm.Op, producers map[wasm.ValType][]wasm.Op, effects []wasm.Op) {
	producers = map[wasm.ValType][]wasm.Op{}
	for op := range wasm.Ops() {
		info := op.Info()
		if info.Dynamic {
			continue
		}
		fixed = append(fixed, op)
		if len(info.Out) == 0 {
			effects = append(effects, op)
		} else {
			producers[info.Out[0]] = append(producers[info.Out[0]], op)
		}
	}
	return fixed, producers, effects
}

// A style is the bias of one program. A fault in a compiler tends to need one
// instruction many times over, in one kind of setting, so programs that each
// overdo a few things find more than programs that all do a little of each.
type style struct {
	// types has the types of most values, repeated by weight.
	types []wasm.ValType
	// favorites are the instructions to use most, by the type of their result.
	favorites map[wasm.ValType][]wasm.Op
	// The weights of some constructs.
	selects, control, calls, exits int
	// live is the least number of locals that a large function keeps live.
	live int
	// nesting is how deep expressions go.
	nesting int
	// One value in edgeOdds is an edge case, such as a NaN.
	edgeOdds int
	// focus, unless it is OpUnreachable, is the instruction in most statements.
	focus wasm.Op
	// risky programs leave out some of the guards that keep them from trapping.
	risky bool
}

func (g *generator) chooseStyle() {
	g.style = style{
		favorites: map[wasm.ValType][]wasm.Op{},
		selects:   pick(g, 1, 4, 20),
		control:   pick(g, 1, 2, 4),
		calls:     pick(g, 2, 4, 10),
		exits:     pick(g, 1, 1, 8),
		live:      pick(g, 15, 15, 15, 30),
		nesting:   pick(g, 1, 1, 2, 3),
		edgeOdds:  pick(g, 2, 4, 30),
		risky:     g.oneIn(6),
	}
	main := pick(g, [][]wasm.ValType{
		{wasm.F32}, {wasm.F64}, {wasm.F64}, {wasm.V128}, {wasm.V128}, {wasm.V128},
		{wasm.F32, wasm.F64, wasm.V128}, {wasm.F32, wasm.F64, wasm.V128}, {wasm.I32, wasm.I64}, {wasm.I32, wasm.I64}, scalars, allTypes[:5],
	}...)
	g.types = append(slices.Repeat(main, 48/len(main)), allTypes...)

	for _, t := range allTypes[:5] {
		// Instructions that combine values of their own type spread them the most,
		// and those on floats are where NaNs come from.
		var combining, floating []wasm.Op
		for _, op := range producers[t] {
			in := op.Info().In
			if len(in) > 1 && in[0] == t {
				combining = append(combining, op)
			}
			if op.String()[0] == 'f' && len(in) > 0 {
				floating = append(floating, op)
			}
		}
		from := pick(g, producers[t], combining, combining, floating)
		if len(from) == 0 {
			from = combining
		}
		for range pick(g, 2, 4, 8) {
			g.favorites[t] = append(g.favorites[t], pick(g, from...))
		}
	}
}

// guarded reports whether to keep the next instruction from trapping.
func (g *generator) guarded() bool { return !g.risky || !g.oneIn(40) }
