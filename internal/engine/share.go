package engine

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A job is a graph to compile, and the terms to compile it on.
type job struct {
	digest  [sha256.Size]byte
	graph   *wasm.Graph
	entries []wasm.Extern
	options Options
}

// key is equal for jobs that give the same code on one engine.
func (j job) key() string { return fmt.Sprintf("%x %v %#v", j.digest, j.entries, j.options) }

// codeBytes returns the size of the graph's function bodies.
func (j job) codeBytes() (n uint64) {
	for _, u := range j.graph.Units {
		for _, f := range u.Module.Funcs {
			n += uint64(len(f.Code))
		}
	}
	return n
}

// heapToInterpret bounds what wazero's interpreter allocates for the job's plan.
func (j job) heapToInterpret(plan *meter.Plan) uint64 {
	var operations uint64
	for _, g := range plan.Groups {
		operations += uint64(len(g.Binary))
	}
	for _, u := range j.graph.Units {
		for _, f := range u.Module.Funcs {
			operations += f.DeclaredLocals()
		}
	}
	return operations * heapPerOperation
}

// A sharedCode is the code for one job, for as long as a program has it or waits for it.
type sharedCode struct {
	users int // guarded by the engine's mu
	// turn is a mutex on code that a context can give up waiting for. If one load fails
	// or is cancelled, the next tries for itself.
	turn chan struct{}
	code *compiled
}

// Load is [Engine.Compile] for a graph that digest identifies. It shares the code of any
// open program that was loaded on the same terms, and otherwise goes through the disk
// cache. Each program is closed by itself.
func (e *Engine) Load(ctx context.Context, digest [sha256.Size]byte, g *wasm.Graph, entries []wasm.Extern, o Options) (*Program, error) {
	if !e.refs.acquire() {
		return nil, ErrClosed
	}
	defer e.refs.release()
	j := job{digest, g, entries, o}
	shared, leave := e.join(j.key())
	code, err := shared.get(ctx, func() (*compiled, error) {
		if e.cache.Path == "" {
			return e.compile(ctx, j, nil)
		}
		return e.compileCached(ctx, j)
	})
	if err != nil {
		leave()
		return nil, err
	}
	return newProgram(code, leave), nil
}

// join adds a user to the code for a key. The last to leave frees it.
func (e *Engine) join(key string) (s *sharedCode, leave func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s = e.shared[key]; s == nil {
		s = &sharedCode{turn: make(chan struct{}, 1)}
		e.shared[key] = s
	}
	s.users++
	return s, func() {
		e.mu.Lock()
		s.users--
		last := s.users == 0
		if last {
			delete(e.shared, key)
		}
		e.mu.Unlock()
		if last && s.code != nil {
			s.code.free()
		}
	}
}

// get returns the code, and calls compile if there is none yet.
func (s *sharedCode) get(ctx context.Context, compile func() (*compiled, error)) (_ *compiled, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.code == nil {
		if s.code, err = compile(); err == nil {
			s.code.dropBinaries()
		}
	}
	return s.code, err
}
