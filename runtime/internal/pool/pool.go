// Package pool lends instances that are in the state which start-up leaves, a bounded
// number at a time. Packages fresh and compute each give it a [Recipe].
package pool

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/pfx-mod/pfx/runtime"
)

var (
	// ErrClosed is the error for borrowing from a pool that has been closed.
	ErrClosed = errors.New("its pool of instances is closed")
	// ErrAgain is what a borrower returns to be lent another clean instance in the same turn.
	ErrAgain = errors.New("again, from the clean state")
)

// A Recipe says how to make and clean instances of T. B is what a new one needs to know
// of its borrower.
type Recipe[T, B any] struct {
	// Name is what they are instances of, for errors.
	Name string
	// Size is how many may be in use at once, or 0 for one on each CPU.
	Size int
	// Reentrant is set if an instance calls the game, which may then borrow another.
	Reentrant bool

	// Make returns a new, clean instance.
	Make func(context.Context, B) (*T, error)
	// Reset makes a used instance clean, and reports whether it could. It is nil if the
	// clean state cannot be kept, so that every loan needs a new instance.
	Reset func(*T) bool
	// Dead, which may be nil, reports whether an instance was closed while it lay idle.
	Dead func(*T) bool
	// Close frees an instance. It must not fail on a clean one.
	Close func(*T) error
}

// A Pool keeps idle instances, and counts those in use. Unlike a [sync.Pool] it
// closes those that it lets go of, since the collector cannot free a sandbox.
type Pool[T, B any] struct {
	recipe Recipe[T, B]
	turns  chan struct{}

	mu     sync.Mutex
	idle   []*T // a stack, so that the one in the CPU's cache is used first
	closed bool
}

// New returns an empty pool.
func New[T, B any](r Recipe[T, B]) *Pool[T, B] {
	if r.Size <= 0 {
		r.Size = goruntime.GOMAXPROCS(0)
	}
	return &Pool[T, B]{recipe: r, turns: make(chan struct{}, r.Size)}
}

// Lend waits for a turn, for as long as ctx allows, and gives use a clean instance. The
// error is the first from getting the instance, from use, or from closing it afterwards.
func (p *Pool[T, B]) Lend(ctx context.Context, borrower B, use func(*T) error) error {
	// A loan to an import could wait for ever on the one that it is part of. The
	// limit on nesting bounds these instead.
	if !p.recipe.Reentrant || runtime.Caller(ctx) == nil {
		if err := p.enter(ctx); err != nil {
			return fmt.Errorf("waiting for an instance of %s: %w", p.recipe.Name, err)
		}
		defer p.leave()
	}
	for {
		if err := p.lendOne(ctx, borrower, use); err != ErrAgain { //nolint:errorlint // a signal, never wrapped
			return err
		}
	}
}

func (p *Pool[T, B]) lendOne(ctx context.Context, borrower B, use func(*T) error) (err error) {
	x, open := p.take()
	if !open {
		return fmt.Errorf("%s cannot be called: %w", p.recipe.Name, ErrClosed)
	}
	if x == nil || p.recipe.Dead != nil && p.recipe.Dead(x) {
		if x, err = p.recipe.Make(ctx, borrower); err != nil {
			return err
		}
	}
	// Cleaning it now, and not at the next loan, leaves nothing of a call in an idle instance.
	defer func() {
		if p.recipe.Reset != nil && p.recipe.Reset(x) {
			p.Put(x)
		} else if closeErr := p.recipe.Close(x); err == nil {
			err = closeErr
		}
	}()
	return use(x)
}

func (p *Pool[T, B]) enter(ctx context.Context) error {
	select {
	case p.turns <- struct{}{}:
		return nil
	default:
	}
	select {
	case p.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Pool[T, B]) leave() { <-p.turns }

// take returns an idle instance, or nil if there is none.
func (p *Pool[T, B]) take() (x *T, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		x, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	}
	return x, !p.closed
}

// Put keeps a clean instance, or closes it if the pool is full or closed.
func (p *Pool[T, B]) Put(x *T) {
	p.mu.Lock()
	kept := !p.closed && len(p.idle) < cap(p.turns)
	if kept {
		p.idle = append(p.idle, x)
	}
	p.mu.Unlock()
	if !kept {
		_ = p.recipe.Close(x)
	}
}

// Close closes the idle instances, and the rest as they are put back.
func (p *Pool[T, B]) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, x := range idle {
		_ = p.recipe.Close(x)
	}
}
