package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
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

	builds *builds
	start  func(context.Context, *runtime.Package) (M, error)

	tick     uint64
	events   []Event
	reported map[string]error // why each stopped module did, once it has had its event

	stopWatching func() error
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
	m := newModules(host, &runtime.Set[M]{}, &project[T]{host, slices.Clone(files)}, start, newState)
	for _, f := range files {
		if err := m.builds.reread(ctx, f.ID, 0); err != nil {
			return nil, errors.Join(err, m.Close())
		}
	}
	m.applyChanges(ctx)
	for _, e := range m.events {
		if _, stopped := errors.AsType[*runtime.ModError](e.Err); e.Kind == Failed && !stopped {
			return nil, errors.Join(e.Err, m.Close())
		}
	}
	return m, nil
}

// Follow takes over a set that was started from the mods folder dir, and keeps it
// in step with the folder: a mod that changes is reloaded, a new one starts, and
// one whose folder goes is removed. Nothing happens until [Modules.Watch] or
// [Modules.Changed].
func Follow[T any, M runtime.Member](host *runtime.Host[T], set *runtime.Set[M], dir string, start StartFunc[T, M], newState func(*runtime.Mod) T) *Modules[M] {
	f := &folder[T]{host: host, dir: dir}
	m := newModules(host, set, f, start, newState)
	extensions := map[string][]runtime.Extension{}
	for mod := range set.All() {
		pkg := inner.Of(mod).Package()
		extensions[inner.Of(mod).ID()] = inner.Of(host).ExtensionsOf(pkg)
		// A mod that is zipped or installed has no files there to follow.
		if _, err := os.Stat(filepath.Join(pkg.Folder(), "mod.toml")); f.holds(pkg) && err == nil {
			m.builds.latest[inner.Of(mod).ID()] = reading{loaded: pkg.Fingerprint()}
		}
	}
	m.builds.compile = func(ctx context.Context, s *runtime.Source) (*runtime.Package, error) {
		return host.LoadSource(ctx, s, extensions[s.Manifest().ID]...)
	}
	return m
}

func newModules[T any, M runtime.Member](host *runtime.Host[T], set *runtime.Set[M], from origin, start StartFunc[T, M], newState func(*runtime.Mod) T) *Modules[M] {
	return &Modules[M]{
		Set: set, Grace: time.Second, reported: map[string]error{},
		start: func(ctx context.Context, pkg *runtime.Package) (M, error) { return start(ctx, host, pkg, newState) },
		builds: &builds{
			origin: from, latest: map[string]reading{},
			source: func(id string, module []byte) (*runtime.Source, error) { return coremodule.Source(host, id, module) },
			compile: func(ctx context.Context, s *runtime.Source) (*runtime.Package, error) {
				return host.LoadSource(ctx, s, coremodule.Adapter{})
			},
		},
	}
}

// Swap loads a build of the module with the given id, as [LoadModule] does, and
// queues it for the next [Modules.Tick]. It compiles on the caller's goroutine. A
// build that is refused is an event at that tick, and not an error.
func (m *Modules[M]) Swap(ctx context.Context, id string, module []byte) error {
	return m.builds.offer(ctx, id, module)
}

// Changed is [Modules.Swap] for whatever is now at path, for a game or an editor
// that has its own watcher. It does nothing unless path is one of [Modules.Files]
// or, for a mods folder, lies within it.
func (m *Modules[M]) Changed(ctx context.Context, path string) error {
	return m.builds.changed(ctx, path, 0)
}

// Files returns what there is to watch: each module's file, or the mods folder.
func (m *Modules[M]) Files() []string {
	var paths []string
	for _, t := range m.builds.origin.trees() {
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
	m.applyChanges(ctx)
	m.Set.Tick()
}

// TakeEvents returns what has happened since it was last called, oldest first. At
// most the latest 1,024 events wait to be taken.
func (m *Modules[M]) TakeEvents() []Event {
	m.noticeFailures()
	events := m.events
	m.events = nil
	return events
}

// Close stops watching, and closes the modules and their packages.
func (m *Modules[M]) Close() error {
	var err error
	if m.stopWatching != nil {
		err, m.stopWatching = m.stopWatching(), nil
	}
	m.builds.close()
	for mod := range m.All() {
		inner.Of(mod).Package().Close()
	}
	return errors.Join(err, m.Set.Close())
}

func (m *Modules[M]) applyChanges(ctx context.Context) {
	for _, c := range m.builds.takeReady() {
		switch mod, running := m.Get(c.ID); {
		case c.pkg == nil && c.Kind != Removed:
			m.emit(c.Event)
		case c.pkg != nil && running:
			m.reload(ctx, mod, c)
		case c.pkg != nil:
			m.join(ctx, c.pkg)
		case running && m.builds.origin.holds(inner.Of(mod).Package()):
			m.emit(Event{ID: c.ID, Kind: Removed, Err: m.Remove(c.ID)})
			inner.Of(mod).Package().Close()
			delete(m.reported, c.ID)
		}
	}
}

func (m *Modules[M]) reload(ctx context.Context, mod M, c change) {
	old := inner.Of(mod).Package()
	if old.Fingerprint() == c.pkg.Fingerprint() {
		c.pkg.Close()
		return
	}
	swapped, err := inner.Of(mod).Reload(ctx, c.pkg)
	switch {
	case errors.Is(err, runtime.ErrBusy) && inner.Of(mod).Err() == nil:
		m.builds.putBack(c)
		return
	case err != nil:
		m.reported[c.ID] = inner.Of(mod).Err()
		m.emit(Event{ID: c.ID, Kind: Failed, Err: err})
	default:
		m.emit(Event{ID: c.ID, Kind: Swapped, Swapped: swapped})
	}
	if inner.Of(mod).Package() == c.pkg {
		old.Close()
	} else {
		c.pkg.Close()
	}
}

// join starts a module, and puts it where it would be had it been there at first.
func (m *Modules[M]) join(ctx context.Context, pkg *runtime.Package) {
	id := pkg.Manifest().ID
	mod, err := m.start(ctx, m.Bind(pkg))
	if err == nil {
		place := 0
		for other := range m.All() {
			if m.builds.origin.before(id, inner.Of(other).ID()) {
				break
			}
			place++
		}
		err = m.Insert(place, mod)
	}
	if err != nil {
		pkg.Close()
		m.emit(Event{ID: id, Kind: Failed, Err: err})
		return
	}
	m.emit(Event{ID: id, Kind: Started})
}

// noticeFailures gives an event for each module that has stopped, unless the game
// closed it.
func (m *Modules[M]) noticeFailures() {
	for mod := range m.All() {
		//nolint:errorlint // each stop has an error of its own, so this asks whether it is the same stop
		if stop, ok := inner.Of(mod).Err().(*runtime.ModError); ok && stop != m.reported[stop.ID] && stop.Cause != runtime.CauseDisabled {
			m.reported[stop.ID] = stop
			m.emit(Event{ID: stop.ID, Kind: Failed, Err: stop})
		}
	}
}

func (m *Modules[M]) emit(e Event) {
	e.Tick, e.noun = m.tick, m.builds.origin.noun()
	m.events = append(m.events[max(len(m.events)+1-maxEvents, 0):], e)
}
