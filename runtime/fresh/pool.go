package fresh

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/pool"
)

// ErrClosed is the error for a call on a [Pool] that has been closed.
var ErrClosed = pool.ErrClosed

// Bindings is the Mod type of any generated world, or [runtime.Hosted].
type Bindings[T any] interface {
	~struct {
		*runtime.Mod
		Game T
	}
}

// The constraint gives the two types one layout, but Go cannot convert a pointer to a
// type parameter.
func asBindings[M Bindings[T], T any](m *runtime.Hosted[T]) *M { return (*M)(unsafe.Pointer(m)) }
func asHosted[M Bindings[T], T any](m *M) *runtime.Hosted[T] {
	return (*runtime.Hosted[T])(unsafe.Pointer(m))
}

// A Pool has clean instances of one package. It is safe for concurrent use.
type Pool[M Bindings[T], T any] struct {
	host      *runtime.Host[T]
	pkg       *runtime.Package
	newState  func(*runtime.Mod) T
	instances *pool.Pool[instance[T]]

	startup Usage
	clean   *runtime.State // nil if each call needs a start of its own
	keeps   bool           // whether start-up keeps any of the game's resources
}

// An Option configures a [Pool].
type Option func(*options)

type options struct{ instances int }

// WithInstances sets how many calls may run at once, and so bounds the memory that
// the pool holds. The default is GOMAXPROCS. Raise it if imports block.
func WithInstances(n int) Option { return func(o *options) { o.instances = n } }

// NewPool starts pkg and keeps its state. start is the world's generated Start, and
// newState, which may be nil, makes the game's state for the imports that start-up calls.
func NewPool[M Bindings[T], T any](
	ctx context.Context, host *runtime.Host[T], pkg *runtime.Package,
	start func(context.Context, *runtime.Host[T], *runtime.Package, func(*runtime.Mod) T) (*M, error),
	newState func(*runtime.Mod) T, opts ...Option,
) (*Pool[M, T], error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	started, err := start(ctx, host, pkg, newState)
	if err != nil {
		return nil, err
	}
	m := asHosted(started)
	p := &Pool[M, T]{
		host: host, pkg: pkg, newState: newState,
		// An idle instance holds none of the game's resources, so closing it cannot fail.
		instances: pool.New(o.instances, func(in *instance[T]) { _ = in.Close() }),
		startup:   Usage{m.FuelUsed(), m.TakeLog(), m.DroppedLines()},
	}
	m.Probe().Renew()
	if p.keeps = m.Probe().HoldsResources(); p.keeps || m.Probe().Program().Code().MovesReferences() {
		return p, m.Close()
	}
	p.clean = new(runtime.State)
	if err := m.Probe().Capture(p.clean); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	p.instances.Put(newInstance(m))
	return p, nil
}

// Startup returns what start-up used and logged.
func (p *Pool[M, T]) Startup() Usage { return p.startup }

// Restarts reports whether start-up runs again for every call, which is slower. It
// must if the mod's code can change a table, or if start-up keeps one of the game's
// resources, since neither can be copied. Calls then begin alike only if the game's
// imports answer each start-up alike. A start-up that keeps a resource runs on the
// call's own game, since a resource means nothing to another.
func (p *Pool[M, T]) Restarts() bool { return p.clean == nil }

// Close frees the pool's instances. Calls that are under way finish first.
func (p *Pool[M, T]) Close() { p.instances.Close() }

func (p *Pool[M, T]) take(ctx context.Context, game T) (*instance[T], error) {
	in, err := p.instances.Take()
	switch {
	case err != nil:
		return nil, fmt.Errorf("mod `%s` cannot be called: %w", p.pkg.Manifest().ID, err)
	case in != nil && !in.Stopped(): // as it is once the host has closed
		return in, nil
	}
	var m *runtime.Hosted[T]
	if p.Restarts() {
		if m, err = p.restart(ctx, game); err == nil {
			m.Probe().Renew()
		}
	} else {
		m, err = p.host.StartFrom(p.pkg, p.clean)
	}
	if err != nil {
		return nil, err
	}
	return newInstance(m), nil
}

// restart runs start-up again. A mod must not bring game a resource that it never gave out.
func (p *Pool[M, T]) restart(ctx context.Context, game T) (*runtime.Hosted[T], error) {
	if !p.keeps {
		m, err := p.host.Start(ctx, p.pkg, p.newState)
		if err != nil || !m.Probe().HoldsResources() {
			return m, err
		}
		if err := m.Close(); err != nil {
			return nil, err
		}
	}
	return p.host.Start(ctx, p.pkg, func(*runtime.Mod) T { return game })
}

// recycle makes a used instance clean, or closes it. The error is from the game's
// drop functions, for the resources that the call left in the mod.
func (p *Pool[M, T]) recycle(in *instance[T]) error {
	if p.Restarts() || in.Stopped() || in.Package() != p.pkg || in.Probe().HoldsResources() || in.Probe().Rewind(p.clean) != nil {
		return in.Close()
	}
	in.Game = *new(T)
	p.instances.Put(in)
	return nil
}
