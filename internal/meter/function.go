package meter

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A rewriter rewrites functions one after another, reusing its memory.
type rewriter struct {
	body       body
	emitter    emitter
	validators map[*wasm.Module]*wasm.Validator
}

// rewrite meters the ith function that u defines, if the budget can bear it.
func (r *rewriter) rewrite(u *unit, i int, budget *budget) error {
	b := &r.body
	if r.validators[u.module] == nil {
		r.validators[u.module] = wasm.NewValidator(u.module)
	}
	if err := b.read(u, r.validators[u.module], i); err != nil {
		return err
	}
	b.runPasses()
	// This comes last, so that what the passes add is paid for.
	if u.first {
		if err := budget.spendOnFunction(b); err != nil {
			return err
		}
	}
	u.group.density.raise(density(b))
	e := &r.emitter
	e.function(b)
	u.group.setCode(u.funcs[b.index].index, &e.assembler, e.finishSites())
	return nil
}

// runPasses marks a body that has been read.
func (b *body) runPasses() {
	// These two are the rules, and must see the code as the mod shipped it.
	placeChecks(b)
	measureFrame(b)
	// From here on, a pass may change nothing that a mod or a game can observe.
	placeNaNs(b)
	foldComparisons(b)
	threadJumps(b)
	placePads(b)
	placeStubs(b)
	placeShortcuts(b)
	placeDetours(b)
	if b.unit.group.Workarounds&MaskCompare != 0 {
		hideMasks(b)
	}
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
	if err := rewriteUnits(ctx, first, b); err != nil {
		return err
	}
	return rewriteUnits(ctx, others, b)
}

// rewriteUnits uses every core, and gives up as soon as the budget is overspent.
func rewriteUnits(ctx context.Context, units []*unit, b *budget) error {
	type job struct {
		unit *unit
		i    int
	}
	var jobs []job
	size := 0
	for _, u := range units {
		size += u.codeSize
		for i := range u.module.Funcs {
			jobs = append(jobs, job{u, i})
		}
	}
	// The likeliest to be refused go first, which also keeps the workers even.
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(b.unit.tangles[b.i], a.unit.tangles[a.i]) })
	const bytesPerWorker = 16 << 10
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), 1+size/bytesPerWorker) {
		workers.Go(func() error {
			r := rewriter{validators: map[*wasm.Module]*wasm.Validator{}}
			for n := next.Add(1) - 1; n < int64(len(jobs)) && ctx.Err() == nil; n = next.Add(1) - 1 {
				if err := r.rewrite(jobs[n].unit, jobs[n].i, b); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}
