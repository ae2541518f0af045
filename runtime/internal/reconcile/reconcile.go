// Package reconcile keeps a running set in step with the mods on disk and the player's
// wishes. It is the machinery of both package live and the manager.
//
// It has two halves. On any goroutine, a change to the files or the wishes makes a new
// [Plan], which may take seconds to compile. On the game's, [Reconciler.Apply] takes the
// latest plan, and starts, reloads and removes mods until the set matches it. That half
// never waits for the first.
package reconcile

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// ErrClosed is the error for a change after [Reconciler.Close].
var ErrClosed = errors.New("the mods have been closed")

// A Config says where mods come from.
type Config struct {
	Dirs    []string
	Entries []packages.Entry
	Modules []File
	// Data, if it is set, has a folder for the data of each mod in memory: see [Edit.Hold].
	Data string
	// Own, if it is set, reports whether an entry is one of the game's own mods, which no
	// other of its id displaces.
	Own func(packages.Entry) bool
	// Lock, if there is one, holds for every entry that is not Exempt, and for the modules that it names.
	Lock   *lock.Lock
	Exempt func(packages.Entry) bool
	// Extensions returns those to load a mod with, after the host's.
	Extensions func(id string) []runtime.Extension
	// Prepare, if it is set, sees each plan as it is made. What it returns is called
	// just before the plan is applied, unless a later plan has overtaken it.
	Prepare func(*Plan) (begin func())
}

// A File is where a gameplay module is built.
type File struct{ ID, Path string }

// Wishes are what the player or the game has decided about the mods.
type Wishes struct {
	// Off reports whether a mod is turned off. Of a manifest that could not be read, it
	// is given only the id.
	Off func(runtime.Manifest) bool
	// Order has the ids that come first, after the modules.
	Order []string
}

// A Plan is what the set is to become.
type Plan struct {
	plan.Plan
	// Found has a mod for each id whose manifest was read, and Off the ids that are turned off.
	Found []plan.Mod
	Off   map[string]bool
	// Order has the ids that were to come first.
	Order []string

	begin   func()
	commits []func()
	heard   int // how many of the game's own changes to the set it takes account of
}

// A Reconciler serves one set. Its methods are safe on any goroutine, but for those that
// say that they are for the game's.
type Reconciler struct {
	config       Config
	limits       runtime.Limits
	mods         runtime.Mods
	runner       Runner
	sourceOf     func(*runtime.Package) *runtime.Source
	extensionsOf func(*runtime.Package) []runtime.Extension
	lastAttempt  func(id string) (_ []runtime.Extension, failed bool)

	// planning is held from reading a build to queueing its plan, so that an old build
	// cannot overtake a new one. It guards the next fields.
	planning sync.Mutex
	planner  *plan.Planner
	catalog  *catalog
	wishes   Wishes
	commits  []func()
	heard    int

	mu       sync.Mutex
	next     *Plan
	inbox    []func() // the game's own changes to the set, for the planner to hear of
	failures []error  // of the watcher
	open     map[*runtime.Package]bool
	inUse    map[*runtime.Package]bool
	tried    map[string]*runtime.Mod     // the mods of the slots, with nil for one that did not start
	pinned   map[string]*runtime.Package // those that were in use when the planner began
	closed   bool
	due      atomic.Bool // whether next or failures has anything

	applier
	stopWatching func() error
}

// New returns a reconciler that has read nothing yet.
func New[T any](host *runtime.Host[T], mods runtime.Mods, runner Runner, config Config) *Reconciler {
	return &Reconciler{
		config: config, limits: host.Limits(), mods: mods, runner: runner,
		sourceOf: inner.Of(host).SourceOf, extensionsOf: inner.Of(host).ExtensionsOf, lastAttempt: inner.Of(host).LastAttempt,
		planner: plan.New(host), open: map[*runtime.Package]bool{},
		catalog: newCatalog(config, host.Limits(), func(id string, module []byte) (*runtime.Source, error) {
			return coremodule.Source(host, id, module)
		}),
		applier: applier{slots: map[string]*slot{}, complaints: map[complaint]bool{}},
	}
}

// An Edit is a change that is being made, for [Reconciler.Update].
type Edit struct {
	Wishes *Wishes
	r      *Reconciler
	undo   *func()
}

// OnFailure has undo called if no plan comes of the change.
func (e Edit) OnFailure(undo func()) { *e.undo = undo }

// Rescan reads every mod again.
func (e Edit) Rescan() error { return e.r.catalog.refresh(everything, 0) }

// Reread reads one mod again.
func (e Edit) Reread(id string) { e.r.catalog.reread(id) }

// Recheck puts mods before the extensions again, as after a change to their grants.
func (e Edit) Recheck(which func(plan.Mod) bool) { e.r.planner.Recheck(which) }

// Retry has a mod that failed to start tried again, although its files are the same.
func (e Edit) Retry(id string) {
	e.Commit(func() {
		if s := e.r.slots[id]; s != nil && s.failure != nil {
			s.pkg = nil
		}
	})
}

// Commit has f called just before the resulting plan, or a later one, is applied.
func (e Edit) Commit(f func()) { e.r.commits = append(e.r.commits, f) }

// Update calls change and, unless that fails, makes a plan on this goroutine.
func (r *Reconciler) Update(ctx context.Context, change func(Edit) error) error {
	r.planning.Lock()
	defer r.planning.Unlock()
	r.mu.Lock()
	inbox, closed := r.inbox, r.closed
	r.inbox, r.pinned = nil, map[string]*runtime.Package{}
	for pkg := range r.inUse {
		r.pinned[pkg.Manifest().ID] = pkg
	}
	r.mu.Unlock()
	for _, hear := range inbox {
		hear()
		r.heard++
	}
	switch {
	case closed:
		return ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	}
	p, undo := &Plan{heard: r.heard}, func() {}
	err := change(Edit{&r.wishes, r, &undo})
	if err == nil {
		p.Plan, err = r.planner.Plan(ctx, r.input(p))
	}
	if err != nil {
		undo()
		return err
	}
	if r.config.Prepare != nil {
		p.begin = r.config.Prepare(p)
	}
	p.commits, r.commits = r.commits, nil
	r.publish(p)
	return nil
}

// Changed reads again whatever path may belong to, and does nothing if that is no mod.
func (r *Reconciler) Changed(ctx context.Context, path string) error {
	if !r.config.concerns(path) {
		return nil
	}
	return r.Update(ctx, func(Edit) error { return r.catalog.refresh(near(path), 0) })
}

// Offer makes some bytes the build of a module, until its file next changes.
func (r *Reconciler) Offer(ctx context.Context, id string, module []byte) error {
	return r.Update(ctx, func(e Edit) error {
		r.catalog.offer(id, module)
		e.Commit(func() { r.forgetComplaints(id) }) // each offer gets an answer
		return nil
	})
}

// publish queues a plan in place of the one that is waiting.
func (r *Reconciler) publish(p *Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pinned = nil; r.next != nil {
		p.commits = append(r.next.commits, p.commits...)
	}
	for _, pkg := range p.Packages {
		r.open[pkg] = true
	}
	r.next = p
	r.due.Store(true)
	r.closeUnused()
}

// closeUnused closes the packages that neither the set nor the next plan has. The caller holds mu.
func (r *Reconciler) closeUnused() {
	planned := map[*runtime.Package]bool{}
	if r.next != nil {
		for _, pkg := range r.next.Packages {
			planned[pkg] = true
		}
	}
	for pkg := range r.open {
		if !planned[pkg] && !r.inUse[pkg] && r.pinned[pkg.Manifest().ID] != pkg {
			pkg.Close()
			delete(r.open, pkg)
		}
	}
}

// Close stops watching, and closes the packages. It is for the game's goroutine.
func (r *Reconciler) Close() (err error) {
	if r.stopWatching != nil {
		err, r.stopWatching = r.stopWatching(), nil
	}
	r.noticeOutsiders()
	r.planning.Lock()
	defer r.planning.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pinned = nil
	r.closed, r.next, r.inUse, r.applied = true, nil, nil, nil
	r.closeUnused()
	clear(r.slots)
	return err
}
