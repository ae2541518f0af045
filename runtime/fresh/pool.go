package fresh

import (
	"context"
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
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

// A Pool has clean instances of one package. It is safe for concurrent use.
type Pool[M Bindings[T], T any] struct {
	pkg       *runtime.Package
	start     func(context.Context, *runtime.Package, func(*runtime.Mod) T) (*M, error)
	newState  func(*runtime.Mod) T
	instances *pool.Pool[instance[M, T], T]

	startup Usage
	// clean is the state that start-up leaves, or nil if each call needs a start of its own.
	clean *inner.State[runtime.ModError]
	keeps bool // whether start-up keeps any of the game's resources
}

// An Option configures a [Pool].
type Option func(*options)

type options struct{ instances int }

// WithInstances sets how many calls may run at once, and so bounds the memory that
// the pool holds. The default is GOMAXPROCS. Raise it if imports block.
func WithInstances(n int) Option { return func(o *options) { o.instances = n } }

// NewPool starts pkg and keeps its state. start is the world's generated Start, and
// newState, which may be nil, makes the game's state for the imports that start-up calls.
//
// It gives a [*runtime.Refusal] for a mod that calls other mods, since their state
// would carry over from one call to the next.
func NewPool[M Bindings[T], T any](
	ctx context.Context, host *runtime.Host[T], pkg *runtime.Package,
	start func(context.Context, *runtime.Host[T], *runtime.Package, func(*runtime.Mod) T) (*M, error),
	newState func(*runtime.Mod) T, opts ...Option,
) (*Pool[M, T], error) {
	if err := checkAlone(pkg); err != nil {
		return nil, err
	}
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	p := &Pool[M, T]{
		pkg: pkg, newState: newState,
		start: func(ctx context.Context, pkg *runtime.Package, newState func(*runtime.Mod) T) (*M, error) {
			return start(ctx, host, pkg, newState)
		},
	}
	in, err := p.newInstance(ctx, pkg, newState)
	if err != nil {
		return nil, err
	}
	p.startup = Usage{in.FuelUsed(), in.TakeLog(), in.DroppedLines()}
	m := inner.Of(in)
	m.Renew()
	recipe := pool.Recipe[instance[M, T], T]{
		Name: "mod `" + pkg.Manifest().ID + "`", Size: o.instances, Reentrant: true,
		Make: p.restart,
		Dead: func(in *instance[M, T]) bool { return in.Stopped() }, // as it is once the host has closed
		// The error is from the game's drop functions, for the resources that a call left in the mod.
		Close: func(in *instance[M, T]) error { return in.Close() },
	}
	if p.keeps = m.HoldsResources(); p.keeps || m.Program().Code().MovesReferences() {
		p.instances = pool.New(recipe)
		return p, m.Close()
	}
	p.clean = new(inner.State[runtime.ModError])
	if err := m.Capture(p.clean); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	resumed := inner.Of(host).Resuming(pkg, p.clean)
	recipe.Make = func(ctx context.Context, _ T) (*instance[M, T], error) { return p.newInstance(ctx, resumed, nil) }
	recipe.Reset = p.reset
	p.instances = pool.New(recipe)
	p.instances.Put(in)
	return p, nil
}

func checkAlone(pkg *runtime.Package) error {
	if pkg == nil || len(inner.Of(pkg).Calls) == 0 {
		return nil
	}
	r := runtime.RefusedPolicy.Because("calls %s, whose state would carry over, so its calls cannot be fresh; build that code into the mod itself",
		text.List(inner.Of(pkg).Calls))
	r.ID, r.Folder = pkg.Manifest().ID, pkg.Folder()
	return r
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

// restart runs start-up again, and then gives the mod a full budget.
func (p *Pool[M, T]) restart(ctx context.Context, game T) (*instance[M, T], error) {
	in, err := p.startFor(ctx, game)
	if err == nil {
		inner.Of(in).Renew()
	}
	return in, err
}

// startFor starts an instance that will not bring game a resource which it never gave out.
func (p *Pool[M, T]) startFor(ctx context.Context, game T) (*instance[M, T], error) {
	if !p.keeps {
		in, err := p.newInstance(ctx, p.pkg, p.newState)
		if err != nil || !inner.Of(in).HoldsResources() {
			return in, err
		}
		if err := in.Close(); err != nil {
			return nil, err
		}
	}
	return p.newInstance(ctx, p.pkg, func(*runtime.Mod) T { return game })
}

// reset makes a used instance clean, if it can.
func (p *Pool[M, T]) reset(in *instance[M, T]) bool {
	if m := inner.Of(in); m.Stopped() || m.Package() != p.pkg || m.HoldsResources() || m.Reset(p.clean) != nil {
		return false
	}
	in.setGame(*new(T))
	return true
}
