// Package pool lends a bounded number of instances to goroutines.
package pool

import (
	"context"
	"errors"
	goruntime "runtime"
	"sync"
)

// ErrClosed is the error for borrowing from a pool that has been closed.
var ErrClosed = errors.New("its pool of instances is closed")

// A Pool keeps idle instances, and counts those in use. Unlike a [sync.Pool] it
// says when it lets go of one, since the collector cannot free a sandbox.
type Pool[T any] struct {
	turns   chan struct{}
	discard func(*T)

	mu     sync.Mutex
	idle   []*T // a stack, so that the one in the CPU's cache is used first
	closed bool
}

// New returns an empty pool for size instances, or one for each CPU if size is 0.
func New[T any](size int, discard func(*T)) *Pool[T] {
	if size <= 0 {
		size = goruntime.GOMAXPROCS(0)
	}
	return &Pool[T]{turns: make(chan struct{}, size), discard: discard}
}

// Enter waits for a turn. Unless it fails, Leave must follow.
func (p *Pool[T]) Enter(ctx context.Context) error {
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

// Leave ends a turn.
func (p *Pool[T]) Leave() { <-p.turns }

// Take returns an idle instance, or nil if the caller is to make one.
func (p *Pool[T]) Take() (*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	var x *T
	if last := len(p.idle) - 1; last >= 0 {
		x, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	}
	return x, nil
}

// Put keeps a clean instance, or discards it if the pool is full or closed.
func (p *Pool[T]) Put(x *T) {
	p.mu.Lock()
	kept := !p.closed && len(p.idle) < cap(p.turns)
	if kept {
		p.idle = append(p.idle, x)
	}
	p.mu.Unlock()
	if !kept {
		p.discard(x)
	}
}

// Close discards the idle instances, and the rest as they are put back.
func (p *Pool[T]) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, x := range idle {
		p.discard(x)
	}
}
