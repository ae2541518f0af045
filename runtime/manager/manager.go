package manager

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/internal/supervise"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A Manager runs a game's mods. M is the Mod of its bindings, such as *play.Mod[*Game].
//
// Enable, Move, Grant, Revoke, Set, Put, Delete and Rescan are safe on any goroutine. The
// rest belong to the one that runs the game. A Manager is a [runtime.Mods], so one
// call to package snapshot takes or restores all that it owns.
type Manager[M runtime.Member] struct {
	view
	set  *runtime.Set[M]
	core *core
	bus  *events.Bus // the same as core.bus, which spares Emit a load
}

// view is embedded under this name so that the set's own methods do not show.
type view = runtime.Mods

// A core is all of a manager but the type of its members. It has two halves, as its
// reconciler does:
//
//	planning, on any goroutine              running, on the game's
//
//	choices, grants, files                  Step
//	  | reconcile.Update compiles             | reconcile.Apply calls the runner
//	  v                                       v
//	outlook, with a listed for each id ---> a member for each mod that has started
//
// A mod's own state passes from one instance to the next as a [savefile.Record]: what its
// save returned, with its timers and waiting events. A reload hands one over at once, a member
// keeps one as its [checkpoint], and those of mods that have left are [parked].
type core struct {
	config   Config
	api      runtime.API
	limits   runtime.Limits
	sourceOf func(*runtime.Package) *runtime.Source
	// embedded has the game's own mods as Open found them, by folder.
	embedded map[string]packages.Entry
	// opened has the values of the context that Open was given, which every start gets.
	opened context.Context

	// These belong to the game's goroutine.
	mods       runtime.Mods
	launch     func(ctx context.Context, pkg *runtime.Package, prepare func(*runtime.Mod)) error
	evict      func(id string) error
	reconciler *reconcile.Reconciler
	supervisor *supervise.Supervisor
	bus        *events.Bus
	members    map[string]*member
	ordered    []*member // in the set's order, as of its count of changes
	changes    uint64
	parked     parked
	layers     []*layers.Layer // that the game was last given, or nil
	notices    []Notice
	closed     bool

	policy *sandbox.Policy
	// applied is the plan that is in force, and planned the latest.
	applied, planned atomic.Pointer[outlook]

	// choosing is held from making a choice to saving it, and guards written.
	choosing sync.Mutex
	written  map[string]tree // by [Manager.Put], under the name of each folder or zip
	// These belong to whichever goroutine is planning.
	choices choices
	details map[build]*details
	granted map[string][]sandbox.Grant // by id, as of the last check
	unsaved []func() error             // revocations
}

// grace is how long the watcher lets a mod's files be gone before the mod is removed.
const grace = time.Second

// Open finds the mods, and loads and starts them on all cores. start is the Start of the
// generated bindings, and newState, which may be nil, makes the game's state for each mod.
//
// A bad mod is never an error: the first [Manager.Step] has a notice for it. The error is
// for the game's own mistakes, a folder that cannot be listed, or the end of ctx.
//
// Mods that start later get the values of ctx too, such as its phase.
func Open[T any, M runtime.Member](
	ctx context.Context, host *runtime.Host[T],
	start func(context.Context, *runtime.Host[T], *runtime.Package, func(*runtime.Mod) T) (M, error),
	newState func(*runtime.Mod) T, config Config,
) (_ *Manager[M], err error) {
	homeless := config.Home != "" && config.Storage == nil && !disk.Exists()
	if !disk.Exists() {
		config.Dirs, config.Home, config.Watch = nil, "", false
	} else if config.Home != "" {
		config.Home = disk.Abs(config.Home) // the game may change its folder later
	}
	set := &runtime.Set[M]{}
	c := &core{
		config: config, api: host.API(), limits: host.Limits(), sourceOf: inner.Of(host).SourceOf, opened: context.WithoutCancel(ctx),
		mods: set, evict: set.Remove, members: map[string]*member{}, written: map[string]tree{},
	}
	c.launch = func(ctx context.Context, pkg *runtime.Package, prepare func(*runtime.Mod)) error {
		mod, err := start(ctx, host, set.Bind(pkg), func(mod *runtime.Mod) (state T) {
			if prepare(mod); newState != nil {
				state = newState(mod)
			}
			return state
		})
		if err != nil {
			return err
		}
		return set.Add(mod)
	}
	c.bus = events.New(set, c.api, []*schema.Func{builtin.OnSetting}, c.warnOfEvent)
	c.supervisor = supervise.New(set, supervise.Policy(cmp.Or(config.Faults, faults.Restart())))
	c.supervisor.Restart = c.restart
	inner.Of(set).Companion = companion{c}

	extensions := c.extensionsBeside(inner.Of(host).Extensions())
	if c.embedded, err = config.embedded(c.limits); err != nil {
		return nil, err
	}
	sources, err := config.sources(c.embedded)
	if err := cmp.Or(err, inner.Of(host).Check(extensions...)); err != nil {
		return nil, err
	}
	sources.Extensions, sources.Prepare = func(string) []runtime.Extension { return extensions }, c.prepare
	c.reconciler = reconcile.New(host, set, runner{c}, sources)

	if homeless {
		c.warn(errors.New("there is no disk, so the player's choices hold only for this run: give the manager a Storage"))
	}
	m := &Manager[M]{set, set, c, c.bus}
	inner.OpenManagers.Add(1)
	if err := c.open(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (c *core) open(ctx context.Context) error {
	if err := c.openHome(); err != nil {
		return err
	}
	// The watch begins first, so that nothing can change unseen.
	if c.config.Watch {
		if err := c.reconciler.Watch(grace, false); err != nil {
			runner{c}.Report(reconcile.Change{Kind: reconcile.WatchFailed, Err: err})
		}
	}
	if err := c.reconciler.Update(ctx, func(e reconcile.Edit) error {
		*e.Wishes = c.wishes()
		return e.Rescan()
	}); err != nil {
		return err
	}
	c.apply(context.WithoutCancel(ctx))
	for _, n := range c.notices {
		if _, stopped := errors.AsType[*runtime.ModError](n.Err); n.Kind == NoticeStopped && !stopped {
			return n.Err
		}
	}
	return nil
}

// Close stops watching, and closes the mods and their packages. It leaves the host open.
// The error is from the game's drop functions, for the resources that mods held.
func (m *Manager[M]) Close() error {
	if !m.core.closed {
		m.core.closed = true
		inner.OpenManagers.Add(-1)
	}
	return errors.Join(m.core.reconciler.Close(), m.set.Close())
}

// Running yields the mods that the game can call, in order: dependencies first, then the
// player's order, then id. It has local mods too, so a lockstep game must keep their
// answers out of its simulation: see [runtime.Manifest].
func (m *Manager[M]) Running() iter.Seq[M] { return m.set.Running() }

// All yields every mod that has started, in order: stopped, held and passive ones too.
func (m *Manager[M]) All() iter.Seq[M] { return m.set.All() }

// Get returns the mod with the given id, if it has started. It is the same value through
// reloads and restarts.
func (m *Manager[M]) Get(id string) (mod M, ok bool) { return m.set.Get(id) }

// Fingerprint identifies the mods that are there now: see [runtime.Set.Fingerprint].
func (m *Manager[M]) Fingerprint() runtime.Fingerprint { return m.set.Fingerprint() }

// Played identifies every build that has run, for a leaderboard: see [runtime.Set.Played].
func (m *Manager[M]) Played() runtime.Fingerprint { return m.set.Played() }

// IsEmpty reports whether the run is unmodded: no mod has run in it.
func (m *Manager[M]) IsEmpty() bool { return m.set.IsEmpty() }

// SyncKey covers all that lockstep peers must share for their mods to agree: the mods and
// their order, limits, permissions and settings. It leaves out local mods.
func (m *Manager[M]) SyncKey() runtime.Fingerprint { return m.set.SyncKey() }

// Emit is for generated code: see [abi.Emitter]. On a nil Manager, which is all that a
// game has until [Open] returns, it finds the manager from an import's context.
func (m *Manager[M]) Emit(ctx context.Context, f *schema.Func, export int) (d abi.Delivery, c *abi.Call) {
	var bus *events.Bus
	if m != nil {
		bus = m.bus
	}
	d, c = bus.Emit(ctx, f, export) // in this form the compiler inlines the method
	return
}

// Turns is for generated code, as [Manager.Emit] is.
func (m *Manager[M]) Turns(ctx context.Context, f *schema.Func, export int) iter.Seq[abi.Turn] {
	if m == nil {
		return nil
	}
	return m.bus.Turns(ctx, f, export)
}
