package fresh

import (
	"math"
	"sync/atomic"

	"github.com/pfx-mod/pfx/runtime"
)

const unlimited = math.MaxInt64

// An instance is a mod with the accounts of the function that has borrowed it.
type instance[T any] struct {
	*runtime.Hosted[T]
	allowed atomic.Int64 // how many more exports may be called
	fuel    uint64       // of those before the last
}

func newInstance[T any](m *runtime.Hosted[T]) *instance[T] {
	in := &instance[T]{Hosted: m}
	m.Probe().Lend(in.admit)
	return in
}

func (in *instance[T]) begin(game T, calls int64) {
	in.Game, in.fuel = game, 0
	in.allowed.Store(calls)
}

// admit comes before each call to an export.
func (in *instance[T]) admit() error {
	if in.allowed.Add(-1) < 0 {
		return ErrUsed
	}
	in.fuel += in.FuelUsed()
	return nil
}

func (in *instance[T]) end() Usage {
	in.allowed.Store(0)
	return Usage{in.fuel + in.FuelUsed(), in.TakeLog(), in.DroppedLines()}
}
