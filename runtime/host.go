package runtime

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/mods/log"
)

// An API is a game's mod API: its world's name and version, and the type of
// every import and export. Generated bindings hold one, such as play.API.
type API = schema.World

// ErrClosed is returned by a [Host] that has been closed.
var ErrClosed = errors.New("the host is closed")

// A Host loads and starts mods for one API. T is the game's state for one mod.
// It is safe for concurrent use, and different mods may run on different
// goroutines.
//
// It compiles equal components once, whatever their ids, and shares that code for as
// long as a package or a running mod has it.
type Host[T any] struct {
	*hostCore
	linker abi.Linker[T]
}

// hostCore is the part of a Host that does not depend on the game's types.
type hostCore struct {
	api     API
	exports *exportList
	limits  Limits
	engine  *engine.Engine
	spares  spareStates

	components *component.Interner
	// checkImports returns an error if the game has left one of the imports undefined.
	checkImports func(API) error
	hostPart     //nolint:unused // inner.Of opens it

	mu         sync.Mutex
	extensions []Extension
	attempts   map[string]attempt
	closed     bool
	users      int // loads in progress and running mods, which need the engine
	mods       map[*Mod]uint64
	starts     uint64 // numbers the mods, so that they close in a fixed order
}

// NewHost returns a host for api. The game then registers its imports with the
// [Host.Linker]; the host registers pfx:mods/log itself, if limits turn it on.
func NewHost[T any](api API, limits Limits, options ...Option) (*Host[T], error) {
	if err := limits.check(); err != nil {
		return nil, err
	}
	if api.Version != "" && !schema.ValidVersion(api.Version) {
		return nil, fmt.Errorf("the `%s` API's version %q is not a semantic version", api.Name, api.Version)
	}
	o, err := newOptions(options)
	if err != nil {
		return nil, err
	}
	e := engine.New(o.engine)
	if err := e.Check(limits.forEngine()); err != nil {
		return nil, errors.Join(err, e.Close())
	}

	h := &Host[T]{hostCore: &hostCore{
		api: api, exports: listExports(api), limits: limits, engine: e, components: &component.Interner{},
		mods: map[*Mod]uint64{}, attempts: map[string]attempt{},
	}}
	inner.Of(h).hostCore, h.checkImports = h.hostCore, inner.Of(&h.linker).Check
	h.api.Imports = slices.DeleteFunc(slices.Clone(api.Imports), func(i *schema.Interface) bool { return isLog(i.Name) })
	if limits.Log != (LogLimits{}) {
		h.api.Imports = append(h.api.Imports, withNotesOf(api, log.Interface))
		log.AddToLinker(&h.linker, func(T) log.Host { return logHost{} })
	}
	return h, nil
}

func isLog(name string) bool { return strings.HasPrefix(name+"@", "pfx:mods/log@") }

// Linker returns where the game registers its imports, before it loads a mod.
func (h *Host[T]) Linker() *abi.Linker[T] { return &h.linker }

// API returns the API as mods see it: with pfx:mods/log if the log is on, and
// without if it is off, and with what each [Extension] provides.
func (h *Host[T]) API() API { return offering(h.api, provided(h.extensionsAnd(nil))...) }

// Limits returns the limits that the host was made with.
func (h *Host[T]) Limits() Limits { return h.limits }

// Serves returns an error unless the host was made for api. Generated code
// asks, since it calls exports by number.
func (h *Host[T]) Serves(api API) error {
	if !slices.Equal(api.Exports, h.api.Exports) {
		return fmt.Errorf("the host was not made with these bindings' `%s` API, but with another, `%s`", api.Name, h.api.Name)
	}
	return nil
}

// Close stops every mod and frees all that the host holds. A mod that is in a
// call stops when it next leaves its own code. The error is from the game's
// drop functions, for the resources that mods held.
func (h *Host[T]) Close() error {
	if h.acquire() != nil {
		return nil
	}
	h.mu.Lock()
	h.closed = true
	mods := slices.SortedFunc(maps.Keys(h.mods), func(a, b *Mod) int { return int(h.mods[b] - h.mods[a]) })
	h.mu.Unlock()

	var errs []error
	for _, m := range mods {
		errs = append(errs, m.Close())
	}
	return errors.Join(append(errs, h.release(nil))...)
}

// acquire keeps the engine open until release.
func (h *hostCore) acquire() error { return h.acquireFor(nil) }

// acquireFor does so for m, which Close then stops.
func (h *hostCore) acquireFor(m *Mod) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return ErrClosed
	}
	if h.users++; m != nil {
		h.starts++
		h.mods[m] = h.starts
	}
	return nil
}

func (h *hostCore) release(m *Mod) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.mods, m)
	if h.users--; h.users == 0 && h.closed {
		return h.engine.Close()
	}
	return nil
}
