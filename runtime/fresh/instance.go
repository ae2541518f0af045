package fresh

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

const unlimited = math.MaxInt64

// An instance is a mod with the accounts of the function that has borrowed it.
type instance[M Bindings[T], T any] struct {
	*runtime.Mod
	bindings *M
	allowed  atomic.Int64 // how many more exports may be called
	fuel     uint64       // of those before the last
}

func (p *Pool[M, T]) newInstance(ctx context.Context, pkg *runtime.Package, newState func(*runtime.Mod) T) (*instance[M, T], error) {
	bindings, err := p.start(ctx, pkg, newState)
	if err != nil {
		return nil, err
	}
	in := &instance[M, T]{Mod: runtime.Hosted[T](*bindings).Mod, bindings: bindings}
	inner.Of(in).Lend(in.admit)
	return in, nil
}

func (in *instance[M, T]) setGame(game T) {
	*in.bindings = M(runtime.Hosted[T]{Mod: in.Mod, Game: game})
}

func (in *instance[M, T]) begin(game T, calls int64) {
	in.setGame(game)
	in.fuel = 0
	in.allowed.Store(calls)
}

// admit comes before each call to an export, or batch of them.
func (in *instance[M, T]) admit(calls int) error {
	if in.allowed.Add(-int64(calls)) < 0 {
		return ErrUsed
	}
	in.fuel += in.FuelUsed()
	return nil
}

func (in *instance[M, T]) end() Usage {
	in.allowed.Store(0)
	return Usage{in.fuel + in.FuelUsed(), in.TakeLog(), in.DroppedLines()}
}
