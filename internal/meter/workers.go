package meter

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/eventloop"
	"github.com/pfx-mod/pfx/internal/wasm"
)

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

// eachFunction uses every core, and pays each bill if b is not nil. It gives up at the error
// that one core would meet first.
func eachFunction(ctx context.Context, units []*unit, b *budget, do func(*rewriter, *unit, int, *budget) (bill, error)) error {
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
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(b.unit.complexity[b.i], a.unit.complexity[a.i]) })
	const bytesPerWorker = 16 << 10
	var next atomic.Int64
	accounts := ledger{budget: b, early: map[int64]outcome{}}
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), 1+codeSize(units)/bytesPerWorker) {
		workers.Go(func() error {
			r := rewriter{validators: map[*wasm.Module]*wasm.Validator{}}
			var pacer eventloop.Pacer
			for n := next.Add(1) - 1; n < int64(len(jobs)) && ctx.Err() == nil; n = next.Add(1) - 1 {
				pacer.Did(len(jobs[n].unit.module.Funcs[jobs[n].i].Code), 16<<10)
				due, err := do(&r, jobs[n].unit, jobs[n].i, b)
				if err := accounts.settle(n, outcome{due, err}); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

// An outcome is what came of one job.
type outcome struct {
	due bill
	err error
}

// A ledger takes the outcomes of jobs in their order, whichever ends first, so that a mod
// is refused in the same words on every run. It is safe for concurrent use.
type ledger struct {
	budget *budget

	mu      sync.Mutex
	next    int64             // the first job that is not settled
	early   map[int64]outcome // those that wait for it
	refusal error
}

// settle takes the outcome of the nth job, and returns the refusal if it is known by now.
func (l *ledger) settle(n int64, o outcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.early[n] = o; l.refusal == nil; l.next++ {
		o, ended := l.early[l.next]
		if !ended {
			break
		}
		delete(l.early, l.next)
		if l.refusal = o.err; o.err == nil && l.budget != nil {
			l.refusal = l.budget.pay(o.due)
		}
	}
	return l.refusal
}
