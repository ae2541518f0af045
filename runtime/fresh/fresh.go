// Package fresh calls a mod on a clean instance each time, for rules that must be
// pure functions. Start-up runs once, and every call begins from the state that it
// left.
//
//	pool, err := fresh.NewPool(ctx, host, pkg, play.Start, newGame)
//	defer pool.Close()
//
//	r, err := fresh.Call(ctx, pool, game, func(m *play.Mod[*Game]) (uint32, error) {
//		return m.CallBump(ctx, 1)
//	})
//	fmt.Println(r.Value, r.Fuel, r.Log)
package fresh

import (
	"context"
	"errors"
)

// ErrUsed is the error for a second export in one [Call], which would see what the
// first had left, and for calling a mod that was kept after its function returned. Each
// element of a batch counts as an export.
var ErrUsed = errors.New("this fresh instance has been used; make another fresh.Call, or use fresh.Sequence for exports that share state")

// Usage is what a mod used and logged.
type Usage struct {
	Fuel uint64
	Log  []string
	// DroppedLines counts those past [runtime.LogLimits.LinesPerTick].
	DroppedLines uint64
}

// A Result is the outcome of a call. Its Usage is set even if the call failed.
type Result[R any] struct {
	Value R
	Usage
}

// Call gives f a clean instance, on which it may call one export. The mod has a full
// budget of fuel and of log, and its imports are called on game. f must not keep it.
//
// The error is f's. A [*runtime.ModError] ends only this call. While every instance
// is in use Call waits, for as long as ctx allows.
//
// A call made with an import's context never waits. The game's resources that the call leaves
// in the mod are dropped, on game, and handles to the mod's own become stale.
//
// An instance is reset in place, unless the call failed or grew its memory, which cannot
// shrink. To avoid that, a mod can allocate and free a block during start-up.
func Call[R any, M Bindings[T], T any](ctx context.Context, p *Pool[M, T], game T, f func(*M) (R, error)) (Result[R], error) {
	return lend(ctx, p, game, 1, f)
}

// Sequence is [Call] for several exports that share one instance, such as a
// resource's constructor and its methods. Only the first finds it clean.
func Sequence[R any, M Bindings[T], T any](ctx context.Context, p *Pool[M, T], game T, f func(*M) (R, error)) (Result[R], error) {
	return lend(ctx, p, game, unlimited, f)
}

func lend[R any, M Bindings[T], T any](ctx context.Context, p *Pool[M, T], game T, calls int64, f func(*M) (R, error)) (r Result[R], err error) {
	err = p.instances.Lend(ctx, game, func(in *instance[M, T]) (err error) {
		in.begin(game, calls)
		defer func() { r.Usage = in.end() }()
		r.Value, err = f(in.bindings)
		return err
	})
	return r, err
}
