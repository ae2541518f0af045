package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// A rewriter rewrites functions one after another, reusing its memory.
type rewriter struct {
	body       body
	emitter    emitter
	validators map[*wasm.Module]*wasm.Validator
}

// analyse reads and marks the ith function that u defines. Given a budget, it returns the
// function's bill, and refuses one that is past a limit.
func (r *rewriter) analyse(u *unit, i int, budget *budget) (bill, error) {
	b := &r.body
	if r.validators[u.module] == nil {
		r.validators[u.module] = wasm.NewValidator(u.module)
	}
	if err := b.read(u, r.validators[u.module], i); err != nil {
		return bill{}, err
	}
	b.mark()
	if budget == nil {
		return bill{}, checkFrame(b)
	}
	return budget.price(b)
}

// rewrite is [rewriter.analyse], and then writes the function to its group.
func (r *rewriter) rewrite(u *unit, i int, budget *budget) (bill, error) {
	due, err := r.analyse(u, i, budget)
	if err != nil {
		return due, err
	}
	r.body.polish()
	e := &r.emitter
	e.function(&r.body)
	u.group.setCode(u.funcs[r.body.index].index, &e.assembler, e.finishSites())
	return due, nil
}

// mark runs the passes that a limit depends on, over a body that has been read.
func (b *body) mark() {
	// The published rules depend on these four.
	placeChecks(b)
	flattenLoops(b)
	threadJumps(b)
	weighValues(b)
	// From here on, a pass may change nothing that a mod or a game can observe.
	placeNaNs(b)
	splitEdges(b)
	placeStubs(b)
	inlineShims(b)
}

// polish runs the passes that add nothing to a function's price or to its frame.
func (b *body) polish() {
	foldComparisons(b)
	if b.unit.group.Browser {
		dropUnused(b)
	}
	if b.unit.group.Workarounds&MaskCompare != 0 {
		hideMasks(b)
	}
}
