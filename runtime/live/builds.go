package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/runtime"
)

var errClosed = errors.New("the modules are closed")

// builds is the half of a [Modules] that reads and compiles, on any goroutine, and
// queues the results for the game's.
type builds struct {
	origin  origin
	source  func(id string, module []byte) (*runtime.Source, error)
	compile func(context.Context, *runtime.Source) (*runtime.Package, error)

	// loading is held from reading a build to queueing it, so that an old build
	// cannot overtake a new one. A tick never takes it.
	loading sync.Mutex
	latest  map[string]reading

	mu     sync.Mutex
	queue  []change
	closed bool
}

// A reading is what was last found for a module, so that nothing is compiled or
// complained of twice in a row.
type reading struct {
	loaded    runtime.Fingerprint
	complaint complaint
	offered   bool // as bytes, so it may have no file
}

type complaint struct {
	about runtime.Fingerprint // if it was read at all
	text  string
}

// A change is a build to swap in, or else an event. That of [Removed] is yet to
// be carried out.
type change struct {
	Event
	pkg       *runtime.Package
	notBefore time.Time
}

// changed reads again whatever path may belong to.
func (b *builds) changed(ctx context.Context, path string, grace time.Duration) error {
	ids, err := b.origin.affected(path, b.known())
	for _, id := range ids {
		err = errors.Join(err, b.reread(ctx, id, grace))
	}
	return err
}

// known returns the ids that were last read from the origin, in order.
func (b *builds) known() []string {
	b.loading.Lock()
	defer b.loading.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.latest)), func(id string) bool { return b.latest[id].offered })
}

func (b *builds) reread(ctx context.Context, id string, grace time.Duration) error {
	b.loading.Lock()
	defer b.loading.Unlock()
	s, err := b.origin.read(id)
	if errors.Is(err, errGone) {
		if _, known := b.latest[id]; !known {
			return nil
		}
		delete(b.latest, id)
		return b.push(change{Event: Event{ID: id, Kind: Removed}, notBefore: time.Now().Add(grace)})
	}
	b.spare(id)
	return b.load(ctx, id, s, err)
}

func (b *builds) offer(ctx context.Context, id string, module []byte) error {
	b.loading.Lock()
	defer b.loading.Unlock()
	s, err := b.source(id, module)
	err = b.load(ctx, id, s, err)
	b.latest[id] = reading{loaded: b.latest[id].loaded, offered: true}
	return err
}

// load queues what comes of a source, or of the error in reading it.
func (b *builds) load(ctx context.Context, id string, s *runtime.Source, err error) error {
	last := b.latest[id]
	var read runtime.Fingerprint
	if err == nil {
		if read = s.Fingerprint(); read == last.loaded {
			b.latest[id] = reading{loaded: read}
			return nil
		}
		var pkg *runtime.Package
		if pkg, err = b.compile(ctx, s); err == nil {
			b.latest[id] = reading{loaded: read}
			return b.push(change{Event: Event{ID: id}, pkg: pkg})
		}
	}

	e := Event{ID: id, Kind: Refused, Err: err}
	if gone, ok := errors.AsType[*missingError](err); ok {
		e.Kind, e.path = Missing, gone.path
	} else if _, ok := errors.AsType[*runtime.Refusal](err); !ok {
		return err
	}
	if c := (complaint{read, err.Error()}); c != last.complaint {
		b.latest[id] = reading{loaded: last.loaded, complaint: c}
		return b.push(change{Event: e})
	}
	return nil
}

// push queues c in place of what it makes out of date. Bad news does not take the
// place of a build that loaded.
func (b *builds) push(c change) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		c.discard()
		return errClosed
	}
	b.drop(func(old change) bool { return old.ID == c.ID && (old.pkg == nil || c.Err == nil) })
	b.queue = append(b.queue, c)
	return nil
}

// spare calls off a mod's removal, since its folder is back.
func (b *builds) spare(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(func(c change) bool { return c.ID == id && c.Kind == Removed })
}

// putBack leaves a build for the next tick, unless something newer has come.
func (b *builds) putBack(c change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.ContainsFunc(b.queue, func(newer change) bool { return newer.ID == c.ID && newer.Err == nil }) {
		c.discard()
		return
	}
	b.queue = append(b.queue, c)
}

func (b *builds) takeReady() (ready []change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = slices.DeleteFunc(b.queue, func(c change) bool {
		due := !time.Now().Before(c.notBefore)
		if due {
			ready = append(ready, c)
		}
		return due
	})
	return ready
}

func (b *builds) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.drop(func(change) bool { return true })
}

// drop discards the queued changes that match. The caller holds mu.
func (b *builds) drop(match func(change) bool) {
	b.queue = slices.DeleteFunc(b.queue, func(c change) bool {
		if !match(c) {
			return false
		}
		c.discard()
		return true
	})
}

func (c change) discard() {
	if c.pkg != nil {
		c.pkg.Close()
	}
}
