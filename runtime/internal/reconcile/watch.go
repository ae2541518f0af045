package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/watch"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// Trees returns what there is to watch.
func (r *Reconciler) Trees() []watch.Tree { return r.config.trees() }

func (c Config) trees() (trees []watch.Tree) {
	for _, f := range c.Modules {
		trees = append(trees, watch.Tree{Path: f.Path, Skip: func([]string) bool { return true }})
	}
	for _, dir := range c.Dirs {
		trees = append(trees, watch.Tree{Path: dir, Each: true, Skip: outsideMods, Source: modfolder.Staging})
	}
	for _, e := range c.Entries {
		if e.Form != packages.Embedded {
			trees = append(trees, watch.Tree{Path: e.Path, Skip: outsideMod})
		}
	}
	return trees
}

// concerns reports whether a change at path could change a mod.
func (c Config) concerns(path string) bool {
	return slices.ContainsFunc(c.trees(), func(t watch.Tree) bool {
		inside, ok := watch.Beneath(t.Path, path)
		return ok && (len(inside) == 0 || !t.Skip(inside))
	})
}

// outsideMods reports whether a path in a mods folder is no part of any mod.
func outsideMods(path []string) bool {
	if path[0] == installed.Dir {
		return len(path) > 1 && path[1] != installed.Generations
	}
	return modfolder.IsClutter(path[0]) || len(path) > 1 && outsideMod(path[1:])
}

// outsideMod is the same for a mod's own folder, whose entry may have any name.
func outsideMod(path []string) bool {
	return slices.ContainsFunc(path, modfolder.IsClutter) || path[0] == "data" || len(path) > 1 && path[0] != "assets" && path[0] != script.Folder
}

// Watch reads and compiles each new build on a goroutine of its own, until
// [Reconciler.Close]. A mod whose files have gone is removed after the time of grace.
// It is for the game's goroutine, and does nothing the second time.
//
// With recheck it begins by reading everything again, since what was read before the
// watch began may have changed.
func (r *Reconciler) Watch(grace time.Duration, recheck bool) error {
	if r.stopWatching != nil {
		return nil
	}
	w, err := watch.New(r.Trees()...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	r.stopWatching = func() error {
		cancel()
		<-done
		return w.Close()
	}
	go func() {
		defer close(done)
		var leaving time.Time
		if recheck {
			leaving = r.follow(ctx, everything, grace, nil)
		}
		for ctx.Err() == nil {
			paths, err := wait(ctx, w, leaving)
			leaving = r.follow(ctx, near(paths...), grace, err)
		}
	}()
	return nil
}

// wait returns the paths that have changed, or none at the deadline, unless that is zero.
func wait(ctx context.Context, w *watch.Watcher, deadline time.Time) ([]string, error) {
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	if paths, err := w.Wait(ctx); len(paths) > 0 {
		return paths, err
	}
	return nil, nil
}

// follow makes a plan after a change, and returns when the next mod's grace runs out.
func (r *Reconciler) follow(ctx context.Context, changed scope, grace time.Duration, watchErr error) (leaving time.Time) {
	err := r.Update(ctx, func(Edit) error {
		if err := r.catalog.refresh(changed, grace); err != nil {
			return err
		}
		for _, when := range r.catalog.leaving {
			if leaving.IsZero() || when.Before(leaving) {
				leaving = when
			}
		}
		return nil
	})
	if err = errors.Join(watchErr, err); err != nil && ctx.Err() == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, err)
		r.due.Store(true)
	}
	return leaving
}
