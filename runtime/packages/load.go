package packages

import (
	"context"
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// An Option changes how [Load] goes about it.
type Option func(*options)

type options struct {
	progress   func(Progress)
	extensions []runtime.Extension
	beside     runtime.Mods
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

// Beside loads mods that are to join a set. The mods in it meet their needs, and are
// neither loaded again nor among the result. An entry with the id of one of them is a
// new build of it. An entry is refused if one of them could not run beside it.
//
//	loaded, err := packages.Load(ctx, host, entries, packages.Beside(mods))
//	for _, pkg := range loaded.Packages {
//		if m, err := play.Start(ctx, host, mods.Bind(pkg), newGame); err == nil {
//			err = mods.Add(m)
//		}
//	}
func Beside(running runtime.Mods) Option { return func(o *options) { o.beside = running } }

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
		loaded, err := load(context.Background(), host, found, nil, options)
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
//
// Of several entries with one id, it loads one if they have the same fingerprint, and
// otherwise none. It needs no file system, so it works on js/wasm.
func Load[T any](ctx context.Context, host *runtime.Host[T], entries []Entry, options ...Option) (runtime.Loaded, error) {
	return load(ctx, host, Found{Entries: entries}, nil, options)
}

// load loads what was found, under a lock if there is one.
func load[T any](ctx context.Context, host *runtime.Host[T], found Found, l *lock.Lock, list []Option) (loaded runtime.Loaded, _ error) {
	var o options
	for _, option := range list {
		option(&o)
	}
	// A game should hear of its own mistakes before a player has any mods.
	if err := inner.Of(host).Check(o.extensions...); err != nil {
		return loaded, err
	}
	entries, copies := found.Distinct(host.Limits())
	in := plan.Input{Refused: append(found.Refused, copies...), Keep: func(plan.Mod) bool { return true }, Protect: true}
	asked := map[string]bool{}
	for _, e := range entries {
		m := e.planned()
		if m.Extensions, asked[m.ID()] = o.extensions, true; l != nil {
			m = m.Under(*l)
		}
		in.Mods = append(in.Mods, m)
	}
	if done := 0; o.progress != nil {
		in.Progress = func(id string, r *runtime.Refusal) {
			if asked[id] {
				done++
				o.progress(Progress{ID: id, Refusal: r, Done: done, Total: len(entries)})
			}
		}
	}

	planner, running := plan.New(host), map[string]*runtime.Package{}
	for i := 0; o.beside != nil && i < inner.Of(o.beside).Len(); i++ {
		if m := inner.Of(o.beside).At(i); !asked[m.ID()] {
			as := plan.FactsOf(m.Package()).Mod
			as.Extensions = inner.Of(host).ExtensionsOf(m.Package())
			planner.Adopt(m.Package(), as)
			running[m.ID()] = m.Package()
		}
	}
	p, err := planner.Plan(ctx, in)
	if err != nil {
		return loaded, err
	}
	for _, pkg := range p.Packages {
		if id := pkg.Manifest().ID; asked[id] {
			loaded.Packages = append(loaded.Packages, pkg)
		} else if running[id] != pkg {
			pkg.Close() // it was loaded again only to check it against a new dependency
		}
	}
	for _, r := range p.Refused {
		if running[r.ID] == nil || slices.Contains(in.Refused, r.Refusal) {
			loaded.Refused = append(loaded.Refused, r.Refusal)
		}
	}

	// A watcher that takes over must hold the mods that never reached the planner to the same terms.
	if l != nil {
		o.extensions = append(o.extensions, plan.LockedTo(*l))
	}
	for _, r := range in.Refused {
		if id := plan.IDOf(r); !asked[id] {
			inner.Of(host).NoteLoad(id, true, o.extensions)
		}
	}
	inner.Of(host).NoteLoad("", false, o.extensions)
	return loaded, nil
}

// planned returns the entry as package plan takes it.
func (e Entry) planned() plan.Mod {
	return plan.Mod{
		Manifest: e.Manifest, Needs: e.Needs, Form: string(e.Form), Path: e.Path,
		Features: e.Features, Providers: e.Providers, Pin: e.Pin, Read: e.Read,
	}
}
