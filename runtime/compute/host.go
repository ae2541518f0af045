package compute

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/engine"
)

// ErrClosed is in the [InternalError] for using a host or a module that has been closed.
var ErrClosed = errors.New("it has been closed")

// A Config configures a [Host]. The zero value is a read-only host with the default limits.
type Config struct {
	// Home has the installed modules, in .pfx/modules. Default: $PFX_HOME, or else the user's home.
	Home string
	// Limits default to [DefaultLimits].
	Limits Limits
	// Now is the clock for created_at. Default: [time.Now].
	Now func() time.Time
	// Settle commits a receipt, for a [Request] that asks. If it is nil the host is read-only.
	Settle func(context.Context, Request, Receipt) error
	// Interpreter is for a platform that forbids generated machine code.
	Interpreter bool
	// Cache is a folder in which to keep compiled modules, which it may share with
	// [runtime.WithCache]. Empty keeps none. What is in there is machine code: whoever
	// can write it can do anything that the server can.
	Cache string
	// CacheBytes bounds the size of the cache. Default: 1 GiB.
	CacheBytes int64
}

// A Host loads and runs compute modules. It is safe for concurrent use.
type Host struct {
	config Config
	engine *engine.Engine

	mu        sync.Mutex
	modules   map[*Module]bool // nil once closed
	installed map[string]*installation
}

// NewHost returns a host, which is to be closed.
func NewHost(c Config) (*Host, error) {
	if c.Limits == (Limits{}) {
		c.Limits = DefaultLimits()
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	cache := diskcache.Dir{Path: c.Cache, MaxBytes: cmp.Or(c.CacheBytes, diskcache.DefaultMaxBytes)}
	if path, err := filepath.Abs(c.Cache); c.Cache != "" && err == nil {
		cache.Path = path // the server may change its folder later
	}
	e := engine.New(engine.Config{Interpreter: c.Interpreter, Cache: engine.Cache{Dir: cache}})
	if err := errors.Join(c.Limits.check(), e.Check(c.Limits.forEngine(Budget{}))); err != nil {
		return nil, InternalError.errorf("%w", errors.Join(err, e.Close()))
	}
	return &Host{config: c, engine: e, modules: map[*Module]bool{}, installed: map[string]*installation{}}, nil
}

// Load checks a pair, compiles it and runs its start-up. The module lasts until it or
// the host is closed.
func (h *Host) Load(ctx context.Context, p Pair) (*Module, error) {
	m, err := h.newModule(ctx, p)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	open := h.modules != nil
	if open {
		h.modules[m] = true
	}
	h.mu.Unlock()
	if !open {
		m.Close()
		return nil, m.failure(engine.ErrClosed)
	}
	return m, nil
}

// LoadFolder is [Host.ReadFolder] and then [Host.Load].
func (h *Host) LoadFolder(ctx context.Context, dir string) (*Module, error) {
	p, err := h.ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	return h.Load(ctx, p)
}

func (h *Host) forget(m *Module) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.modules, m)
}

// Close closes the host and all its modules.
func (h *Host) Close() error {
	h.mu.Lock()
	modules := slices.Collect(maps.Keys(h.modules))
	h.modules = nil
	h.mu.Unlock()
	for _, m := range modules {
		m.Close()
	}
	return h.engine.Close()
}
