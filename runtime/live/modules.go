package live

import (
	"context"
	"errors"
	"time"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
)

// maxEvents is how many events wait for a game that never takes them.
const maxEvents = 1024

// A StartFunc starts one mod. The Start of generated bindings is one.
type StartFunc[T any, M runtime.Member] = func(context.Context, *runtime.Host[T], *runtime.Package, func(*runtime.Mod) T) (M, error)

// Modules is a set of mods that takes new builds of them as it runs. It owns the
// mods and their packages, and closes each package that it replaces.
//
// [Modules.Swap], [Modules.Changed] and [Modules.Files] are safe on any goroutine.
// The other methods belong to the one that runs the game.
type Modules[M runtime.Member] struct {
	// Set is the modules that have started, stopped ones too.
	*runtime.Set[M]
	// Grace is how long the watcher lets a mod's folder be gone before the mod is
	// removed, so that one which is deleted and copied again keeps its state. It
	// starts as one second. Set it before [Modules.Watch].
	Grace time.Duration

	reconciler *reconcile.Reconciler
	noun       string // "module" or "mod"
	tick       uint64
	events     []Event
	seen       uint64 // the set's count of changes, when failures were last looked for
}

// Open loads and starts gameplay modules, which keep the order of files. newState
// makes the game's state for each, as for start.
//
// A module that is missing, is refused or fails to start is left off, with an
// event, until it has a build that works. The error is for the game's own mistakes.
func Open[T any, M runtime.Member](ctx context.Context, host *runtime.Host[T], files []File, start StartFunc[T, M], newState func(*runtime.Mod) T) (*Modules[M], error) {
	if err := checkUnique(files); err != nil {
		return nil, err
	}
	if err := inner.Of(host).Check(); err != nil {
		return nil, err
	}
	config := reconcile.Config{Extensions: func(string) []runtime.Extension { return nil }}
	for _, f := range files {
		config.Modules = append(config.Modules, reconcile.File(f))
	}
	m := newModules(host, &runtime.Set[M]{}, "module", config, start, newState)
	if err := m.reconciler.Update(ctx, reconcile.Edit.Rescan); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	m.reconciler.Apply(ctx)
	for _, e := range m.events {
		if _, stopped := errors.AsType[*runtime.ModError](e.Err); e.Kind == Failed && !stopped {
			return nil, errors.Join(e.Err, m.Close())
		}
	}
	return m, nil
}

// Follow takes over a set that was started from the mods folder dir, and keeps it in
// step with the folders, zips and installed mods there, as a new start would find them:
// a mod that changes is reloaded, a new one starts, and one that goes, or whose needs are
// no longer met, is removed. Nothing happens until [Modules.Watch] or [Modules.Changed].
//
// A mod that is there now and not in the set stays off, unless it was refused or failed
// to start. So does one that the game removes. Each build is held to the terms that its
// mod was loaded on: the extensions, the lock, and the features and pin of its entry.
func Follow[T any, M runtime.Member](host *runtime.Host[T], set *runtime.Set[M], dir string, start StartFunc[T, M], newState func(*runtime.Mod) T) *Modules[M] {
	m := newModules(host, set, "mod", reconcile.Config{Dirs: []string{dir}}, start, newState)
	m.reconciler.TakeOver()
	return m
}

func newModules[T any, M runtime.Member](
	host *runtime.Host[T], set *runtime.Set[M], noun string, config reconcile.Config, start StartFunc[T, M], newState func(*runtime.Mod) T,
) *Modules[M] {
	m := &Modules[M]{Set: set, Grace: time.Second, noun: noun}
	m.reconciler = reconcile.New(host, set, &runner[M]{m, func(ctx context.Context, pkg *runtime.Package) (M, error) {
		return start(ctx, host, pkg, newState)
	}}, config)
	return m
}

// Watch reads and compiles each new build on a goroutine of its own, until
// [Modules.Close]. Files and folders need not exist yet. A second Watch does nothing.
//
// The tick at which a build arrives depends on the clock, so lockstep peers should
// agree on one and call [Modules.Swap] instead.
func (m *Modules[M]) Watch() error { return m.reconciler.Watch(m.Grace, true) }

// Swap loads a build of the module with the given id, as [LoadModule] does, and
// queues it for the next [Modules.Tick]. It compiles on the caller's goroutine. A
// build that is refused is an event at that tick, and not an error.
func (m *Modules[M]) Swap(ctx context.Context, id string, module []byte) error {
	return m.reconciler.Offer(ctx, id, module)
}

// Changed is [Modules.Swap] for whatever is now at path, for a game or an editor
// that has its own watcher. It does nothing unless path is one of [Modules.Files]
// or, for a mods folder, lies within it.
func (m *Modules[M]) Changed(ctx context.Context, path string) error {
	return m.reconciler.Changed(ctx, path)
}

// Files returns what there is to watch: each module's file, or the mods folder.
func (m *Modules[M]) Files() []string {
	var paths []string
	for _, t := range m.reconciler.Trees() {
		paths = append(paths, t.Path)
	}
	return paths
}

// Tick is the tick's boundary, so call it before any module. It swaps in the
// builds that are ready, through [runtime.Mod.Reload], and then refills fuel and
// log lines as [runtime.Set.Tick] does. It never waits for the compiler.
func (m *Modules[M]) Tick(ctx context.Context) {
	m.noticeFailures()
	m.tick++
	m.reconciler.Apply(ctx)
	m.Set.Tick()
}

// TakeEvents returns what has happened since it was last called, oldest first. At
// most the latest 1,024 events wait to be taken. A fault that a supervisor from
// package faults reports is not among them.
func (m *Modules[M]) TakeEvents() []Event {
	m.noticeFailures()
	events := m.events
	m.events = nil
	return events
}

// Close stops watching, and closes the modules and their packages.
func (m *Modules[M]) Close() error {
	return errors.Join(m.reconciler.Close(), m.Set.Close())
}
