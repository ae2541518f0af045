package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// Compilers negate a comparison, or widen it and test it again, and wazero computes each
// step. Such a chain is written as one comparison, which wazero can join to a branch.

// opposites gives the negation of each comparison of two integers.
var opposites = func() (ops [wasm.NumOps]wasm.Op) {
	for _, pair := range [][2]wasm.Op{
		{wasm.OpI32Eq, wasm.OpI32Ne}, {wasm.OpI64Eq, wasm.OpI64Ne},
		{wasm.OpI32LtS, wasm.OpI32GeS}, {wasm.OpI64LtS, wasm.OpI64GeS},
		{wasm.OpI32LtU, wasm.OpI32GeU}, {wasm.OpI64LtU, wasm.OpI64GeU},
		{wasm.OpI32GtS, wasm.OpI32LeS}, {wasm.OpI64GtS, wasm.OpI64LeS},
		{wasm.OpI32GtU, wasm.OpI32LeU}, {wasm.OpI64GtU, wasm.OpI64LeU},
	} {
		ops[pair[0]], ops[pair[1]] = pair[1], pair[0]
	}
	return ops
}()

func isEqz(op wasm.Op) bool { return op == wasm.OpI32Eqz || op == wasm.OpI64Eqz }

// foldComparisons marks the start of each chain, and the steps that it takes in.
func foldComparisons(b *body) {
	for i := 0; i < len(b.code); i++ {
		first := &b.code[i]
		if !isEqz(first.Op) && opposites[first.Op] == wasm.OpUnreachable {
			continue
		}
		for {
			step := b.code[i+1 : i+2]
			if step[0].Op == wasm.OpI64ExtendI32U {
				step = b.code[i+1 : i+3]
			}
			if !isEqz(step[len(step)-1].Op) {
				break
			}
			for j := range step {
				step[j].folded = true
			}
			first.negated, i = !first.negated, i+len(step)
		}
	}
}

// negation writes the opposite of a comparison.
func (e *emitter) negation(op wasm.Op) {
	switch op {
	case wasm.OpI32Eqz:
		e.I32Const(0).Op(wasm.OpI32Ne)
	case wasm.OpI64Eqz:
		e.I64Const(0).Op(wasm.OpI64Ne)
	default:
		e.Op(opposites[op])
	}
}
