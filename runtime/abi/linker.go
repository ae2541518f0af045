package abi

import (
	"context"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Linker holds the game's side of its API: a Go function for each import. T
// is the game's state for one mod. Each interface's generated AddToLinker fills
// it in. The zero Linker is empty, and a Linker is safe for concurrent use.
type Linker[T any] struct{ imports[T] } //nolint:unused // inner.Of opens it

type imports[T any] = inner.Part[canon.Linker[T]] //nolint:unused // inner.Of opens it

// Func defines the import f, for generated code.
func (l *Linker[T]) Func(f *schema.Func, fn func(state T, c *Call) error) { inner.Of(l).Func(f, fn) }

// An ArgCheck looks at the arguments of a dynamic import before the game gets
// them. An error stops the mod.
type ArgCheck func(ctx context.Context, args []Value) error

// Dynamic defines the import f without generated code. fn returns the zero
// Value if f has no result, and an error to stop the mod. An import whose WIT
// has checks, such as @range, needs them passed here: see package runtime/checks.
func (l *Linker[T]) Dynamic(f *schema.Func, fn func(ctx context.Context, state T, args []Value) (Value, error), checks ...ArgCheck) {
	inner.Of(l).Dynamic(f, all(checks), func(ctx context.Context, state T, args canon.Value) (canon.Value, error) {
		result, err := fn(ctx, state, Value(args).Items())
		return canon.Value(result), err
	})
}

// all returns a check that makes each of checks in turn, or nil if there are none.
func all(checks []ArgCheck) func(context.Context, canon.Value) error {
	if len(checks) == 0 {
		return nil
	}
	return func(ctx context.Context, args canon.Value) error {
		for _, check := range checks {
			if err := check(ctx, Value(args).Items()); err != nil {
				return err
			}
		}
		return nil
	}
}

// Drop defines what happens to one of the game's resources when the mod that
// owns it drops it, or stops. id is the integer that the game picked for it.
func (l *Linker[T]) Drop(r *schema.Resource, fn func(ctx context.Context, state T, id uint64) error) {
	inner.Of(l).Drop(r, fn)
}
