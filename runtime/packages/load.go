package packages

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// An Option changes how [Load] goes about it.
type Option func(*options)

type options struct {
	progress   func(Progress)
	extensions []runtime.Extension
}

// Progress says that one more mod has loaded or been refused.
type Progress struct {
	ID      string
	Refusal *runtime.Refusal // nil if it loaded
	// Done counts up to Total, which leaves out duplicates.
	Done, Total int
}

// WithProgress calls f as each mod is done: on any goroutine, but one at a time.
func WithProgress(f func(Progress)) Option { return func(o *options) { o.progress = f } }

// WithExtensions applies extensions to this load alone, after the host's.
func WithExtensions(extensions ...runtime.Extension) Option {
	return func(o *options) { o.extensions = append(o.extensions, extensions...) }
}

// LoadDir is [runtime.Host.LoadDir] for a mods folder that may also hold zips,
// installed mods and mods that need each other: it loads all that [Scan] finds.
// The installed mods are those of one whole generation: if that is collected part
// way through, it starts again, and so does its progress.
func LoadDir[T any](host *runtime.Host[T], dir string, options ...Option) (runtime.Loaded, error) {
	for {
		found, err := Scan(host.Limits(), dir)
		if err != nil {
			return runtime.Loaded{}, err
		}
		loaded, err := load(context.Background(), host, found, options)
		if !slices.ContainsFunc(loaded.Refused, func(r *runtime.Refusal) bool { return errors.Is(r, errCollected) }) {
			return loaded, err
		}
		for _, pkg := range loaded.Packages {
			pkg.Close()
		}
	}
}

// Load loads the entries, on all cores. A mod whose needs they do not meet is
// refused, and so are those that need it. The packages are in the order to start
// them: dependencies first, and otherwise by id.
//
// The error is for the game's own mistake, or is that of ctx, if it ends first.
func Load[T any](ctx context.Context, host *runtime.Host[T], entries []Entry, options ...Option) (runtime.Loaded, error) {
	return load(ctx, host, Found{Entries: entries}, options)
}

// A loader is one call of [Load].
type loader[T any] struct {
	options
	*graph
	host  *runtime.Host[T]
	cores chan struct{} // holds a token for each mod that is being read or compiled

	mu   sync.Mutex
	done int
}

func load[T any](ctx context.Context, host *runtime.Host[T], found Found, options []Option) (runtime.Loaded, error) {
	// With nothing to load, this fails only for the game's own mistakes, which it
	// should hear of before a player has any mods.
	if err := inner.Of(host).Check(); err != nil {
		return runtime.Loaded{}, err
	}
	entries, copies := found.Distinct(host.Limits())
	loaded := runtime.Loaded{Refused: append(found.Refused, copies...)}
	refusedIDs := map[string]bool{}
	for _, r := range loaded.Refused {
		refusedIDs[cmp.Or(r.ID, filepath.Base(r.Folder))] = true
	}

	l := &loader[T]{graph: newGraph(entries, refusedIDs), host: host, cores: make(chan struct{}, goruntime.GOMAXPROCS(0))}
	for _, option := range options {
		option(&l.options)
	}
	err := l.loadAll(ctx)
	admitted := slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return n.pkg == nil })
	if err != nil {
		for _, n := range admitted {
			n.pkg.Close()
		}
		return runtime.Loaded{}, err
	}

	enableFeatures(admitted)
	for _, n := range inOrder(admitted, (*node).met) {
		loaded.Packages = append(loaded.Packages, n.pkg)
	}
	for _, n := range l.nodes {
		if n.refusal != nil {
			loaded.Refused = append(loaded.Refused, withHint(n, admitted))
		}
	}
	sortRefusals(loaded.Refused)
	return loaded, nil
}

func (l *loader[T]) loadAll(ctx context.Context) error {
	group, inner := errgroup.WithContext(ctx)
	for _, n := range l.nodes {
		group.Go(func() error {
			defer close(n.done)
			for _, other := range n.after {
				<-other.done
			}
			err := l.loadOne(inner, n)
			if n.refusal = refusalIn(n.own(err)); err != nil && n.refusal == nil {
				return err
			}
			l.report(n)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (l *loader[T]) loadOne(ctx context.Context, n *node) error {
	l.cores <- struct{}{}
	defer func() { <-l.cores }()
	if err := ctx.Err(); err != nil {
		return err
	}
	if r := l.judge(n); r != nil {
		return r
	}
	s, err := n.Read(l.host.Limits())
	if err != nil {
		return err
	}
	n.admission = newAdmission(n, l.host.API())
	n.pkg, err = l.host.LoadSource(ctx, s, append(slices.Clip(l.extensions), n.admission)...)
	return err
}

func (l *loader[T]) report(n *node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done++; l.progress != nil {
		l.progress(Progress{ID: n.id(), Refusal: n.refusal, Done: l.done, Total: len(l.nodes)})
	}
}
