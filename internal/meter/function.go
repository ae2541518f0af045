package meter

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/eventloop"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A rewriter rewrites functions one after another, reusing its memory.
type rewriter struct {
	body       body
	emitter    emitter
	validators map[*wasm.Module]*wasm.Validator
}

// analyse reads and marks the ith function that u defines, and pays for it if the budget
// is not nil. It refuses a function that is past a limit.
func (r *rewriter) analyse(u *unit, i int, budget *budget) error {
	b := &r.body
	if r.validators[u.module] == nil {
		r.validators[u.module] = wasm.NewValidator(u.module)
	}
	if err := b.read(u, r.validators[u.module], i); err != nil {
		return err
	}
	b.mark()
	// What the passes add is paid for, and the price bounds the time for finding phis.
	if budget != nil {
		if err := budget.spendOnFunction(b); err != nil {
			return err
		}
	}
	if measureFrame(b); b.weight > maxFrameWeight {
		return b.tooLarge("bytes of stack frame", maxFrameWeight)
	}
	if budget == nil {
		return nil
	}
	if err := budget.spendOn(b, estimateMerges(b)); err != nil {
		return err
	}
	return budget.spendOnOverhead(b)
}

// rewrite is [rewriter.analyse], and then writes the function to its group.
func (r *rewriter) rewrite(u *unit, i int, budget *budget) error {
	if err := r.analyse(u, i, budget); err != nil {
		return err
	}
	r.body.polish()
	e := &r.emitter
	e.function(&r.body)
	u.group.setCode(u.funcs[r.body.index].index, &e.assembler, e.finishSites())
	return nil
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

// tooLarge returns the refusal of a function that is past a limit.
func (b *body) tooLarge(what string, limit uint64) error {
	return b.unit.module.FuncTooLarge(b.index, what, limit)
}

// rewriteFunctions rewrites all the mod's functions. A module's first instance pays
// for the others, so they wait until nothing more can be refused.
func (p *program) rewriteFunctions(ctx context.Context, b *budget) error {
	var first, others []*unit
	for _, u := range p.units {
		if u.first {
			first = append(first, u)
		} else {
			others = append(others, u)
		}
	}
	if codeSize(first) > eagerBytes {
		if err := eachFunction(ctx, first, b, (*rewriter).analyse); err != nil {
			return err
		}
		b = nil
	}
	if err := eachFunction(ctx, first, b, (*rewriter).rewrite); err != nil {
		return err
	}
	return eachFunction(ctx, others, nil, (*rewriter).rewrite)
}

// eagerBytes is the most code that is written out before all of it is known to be within
// the limits. More is analysed twice, so that a refusal is quick.
const eagerBytes = 4 << 20

func codeSize(units []*unit) (size int) {
	for _, u := range units {
		size += u.codeSize
	}
	return size
}

// eachFunction uses every core, and gives up at the first error.
func eachFunction(ctx context.Context, units []*unit, b *budget, do func(*rewriter, *unit, int, *budget) error) error {
	type job struct {
		unit *unit
		i    int
	}
	var jobs []job
	for _, u := range units {
		for i := range u.module.Funcs {
			jobs = append(jobs, job{u, i})
		}
	}
	// The likeliest to be refused go first, which also keeps the workers even.
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(b.unit.complexity[b.i], a.unit.complexity[a.i]) })
	const bytesPerWorker = 16 << 10
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), 1+codeSize(units)/bytesPerWorker) {
		workers.Go(func() error {
			r := rewriter{validators: map[*wasm.Module]*wasm.Validator{}}
			var pacer eventloop.Pacer
			for n := next.Add(1) - 1; n < int64(len(jobs)) && ctx.Err() == nil; n = next.Add(1) - 1 {
				pacer.Did(len(jobs[n].unit.module.Funcs[jobs[n].i].Code), 16<<10)
				if err := do(&r, jobs[n].unit, jobs[n].i, b); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}
