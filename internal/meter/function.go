package meter

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A rewriter rewrites functions one after another, reusing its memory.
type rewriter struct {
	body      body
	emitter   emitter
	estimator estimator
	// validator is for the unit of the last body.
	validator *wasm.Validator
}

// rewrite meters the ith function that u defines, and returns what it will cost
// to compile.
func (r *rewriter) rewrite(u *unit, i int) (work, error) {
	b := &r.body
	if b.unit == nil || b.unit.module != u.module {
		r.validator = wasm.NewValidator(u.module)
	}
	if err := b.read(u, r.validator, i); err != nil {
		return 0, err
	}
	// These two are the rules, and must see the code as the mod shipped it.
	placeChecks(b)
	measureFrame(b)
	// From here on, a pass may change nothing that a mod or a game can observe.
	placeNaNs(b)
	if u.group.Mend&MaskCompare != 0 {
		hideMasks(b)
	}
	e := &r.emitter
	e.function(b)
	u.group.setCode(u.funcs[b.index].index, &e.assembler, e.finishSites())
	return r.estimator.function(u.group, u.funcs[b.index].index), nil
}

// rewriteFunctions rewrites all the mod's functions, on every core. It gives up as
// soon as they are past the budget for compiling.
func (p *program) rewriteFunctions(ctx context.Context) error {
	type job struct {
		unit *unit
		i    int
	}
	var jobs []job
	size := 0
	for _, u := range p.units {
		size += u.codeSize
		for i := range u.module.Funcs {
			jobs = append(jobs, job{u, i})
		}
	}
	b := newBudget(size)
	for _, g := range p.groups {
		if err := b.spend(g.overhead()); err != nil {
			return err
		}
	}
	const bytesPerWorker = 16 << 10
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), 1+size/bytesPerWorker) {
		workers.Go(func() error {
			var r rewriter
			for n := next.Add(1) - 1; n < int64(len(jobs)) && ctx.Err() == nil; n = next.Add(1) - 1 {
				cost, err := r.rewrite(jobs[n].unit, jobs[n].i)
				if err == nil {
					err = b.spend(cost)
				}
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}
