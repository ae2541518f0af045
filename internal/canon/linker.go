package canon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Linker holds the game's side of its API: a Go function for each import. T
// is the game's state for one mod. Each interface's generated AddToLinker fills
// it in. The zero Linker is empty, and a Linker is safe for concurrent use.
type Linker[T any] struct {
	mu    sync.RWMutex
	funcs map[*schema.Func]func(T, *Call) error
	drops map[*schema.Resource]func(context.Context, T, uint64) error
	// unchecked marks the dynamic imports that were given no check.
	unchecked map[*schema.Func]bool
}

// Func defines the import f, for generated code. fn lifts its arguments from
// the Call, calls [Call.Begin], does its work and lowers its result.
func (l *Linker[T]) Func(f *schema.Func, fn func(state T, c *Call) error) { l.define(f, fn, false) }

func (l *Linker[T]) define(f *schema.Func, fn func(T, *Call) error, unchecked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.funcs == nil {
		l.funcs, l.unchecked = map[*schema.Func]func(T, *Call) error{}, map[*schema.Func]bool{}
	}
	l.funcs[f], l.unchecked[f] = fn, unchecked
}

// Dynamic defines the import f in terms of values. check, which may be nil, and then
// fn are given the tuple of the arguments.
func (l *Linker[T]) Dynamic(f *schema.Func, check func(context.Context, Value) error, fn func(context.Context, T, Value) (Value, error)) {
	isTable := annotation.RouteOf(f) == annotation.Table
	l.define(f, func(state T, c *Call) error {
		args := c.liftValue(c.fn.params, c.paramsIn())
		if check != nil && c.err == nil {
			if err := check(c.Context(), args); err != nil {
				return err
			}
		}
		if isTable && c.Row() {
			return nil
		}
		ctx, err := c.Begin()
		if err != nil {
			return err
		}
		result, err := fn(ctx, state, args)
		if err != nil {
			return err
		}
		c.lowerResult(result)
		return nil
	}, check == nil)
}

// Drop defines what happens to one of the game's resources when the mod that
// owns it drops it, or stops. id is the integer that the game picked for it.
func (l *Linker[T]) Drop(r *schema.Resource, fn func(ctx context.Context, state T, id uint64) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.drops == nil {
		l.drops = map[*schema.Resource]func(context.Context, T, uint64) error{}
	}
	l.drops[r] = fn
}

// Check returns an error that names the first of api's imports left undefined.
func (l *Linker[T]) Check(api schema.World) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	missing := func(i *schema.Interface, name string) error {
		cure := "call that interface's AddToLinker"
		if own, ok := strings.CutPrefix(i.Name, "pfx:mods/"); ok {
			own, _, _ = strings.Cut(own, "@")
			cure = fmt.Sprintf("add the extension that serves %s with host.Use", own)
		}
		return fmt.Errorf("the `%s` API imports `%s`, but the game has not registered it; %s before loading mods",
			api.Name, i.Qualify(name), cure)
	}
	for _, i := range api.Imports {
		for _, f := range i.Funcs {
			if l.funcs[f] == nil {
				return missing(i, f.Name)
			}
			if _, err := annotation.ParseRoute(f); err != nil {
				return fmt.Errorf("the `%s` API cannot import `%s`: %w", api.Name, i.Qualify(f.Name), err)
			}
			if l.unchecked[f] && (annotation.Checked(i.Meta) || annotation.Checked(f.Meta)) {
				return fmt.Errorf("the `%s` API has checks on `%s`, but the game has registered it without them; "+
					"pass checks.For to Dynamic", api.Name, i.Qualify(f.Name))
			}
		}
		for _, def := range i.Types {
			if def.Resource != nil && l.drops[def.Resource] == nil {
				return missing(i, def.Name)
			}
		}
	}
	return nil
}

// Imports are a [Linker]'s functions, bound to the game's state for one mod.
type Imports interface {
	call(f *schema.Func) func(*Call) error
	drop(ctx context.Context, r *schema.Resource, id uint64) error
}

// Bind returns l's functions as one mod sees them. They read *state at each
// call. What l does not define comes from rest, which may be nil.
func (l *Linker[T]) Bind(state *T, rest Imports) Imports { return &boundLinker[T]{l, state, rest} }

type boundLinker[T any] struct {
	*Linker[T]
	state *T
	rest  Imports
}

func (b *boundLinker[T]) call(f *schema.Func) func(*Call) error {
	b.mu.RLock()
	fn, state := b.funcs[f], b.state
	b.mu.RUnlock()
	switch {
	case fn != nil:
		return func(c *Call) error { return fn(*state, c) }
	case b.rest != nil:
		return b.rest.call(f)
	}
	return func(*Call) error { return errUndefined }
}

func (b *boundLinker[T]) drop(ctx context.Context, r *schema.Resource, id uint64) error {
	b.mu.RLock()
	fn := b.drops[r]
	b.mu.RUnlock()
	switch {
	case fn != nil:
		return fn(ctx, *b.state, id)
	case b.rest != nil:
		return b.rest.drop(ctx, r, id)
	}
	return errUndefined
}

var errUndefined = errors.New("the game has not registered it")
