package live

import (
	"context"
	"errors"
	"time"

	"github.com/pfx-mod/pfx/internal/watch"
)

// Watch reads and compiles each new build on a goroutine of its own, until
// [Modules.Close]. Files and folders need not exist yet. A second Watch does nothing.
//
// The tick at which a build arrives depends on the clock, so lockstep peers should
// agree on one and call [Modules.Swap] instead.
func (m *Modules[M]) Watch() error {
	if m.stopWatching != nil {
		return nil
	}
	w, err := watch.New(m.builds.origin.trees()...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	m.stopWatching = func() error {
		cancel()
		<-done
		return w.Close()
	}
	go func(grace time.Duration) {
		defer close(done)
		m.builds.follow(ctx, w, grace)
	}(m.Grace)
	return nil
}

func (b *builds) follow(ctx context.Context, w *watch.Watcher, grace time.Duration) {
	// What was read before the watch began may have changed since.
	var err error
	for _, id := range b.known() {
		err = errors.Join(err, b.reread(ctx, id, grace))
	}
	for ctx.Err() == nil {
		if err != nil {
			_ = b.push(change{Event: Event{Kind: WatchFailed, Err: err}}) // it fails only once nobody is listening
		}
		var paths []string
		paths, err = w.Wait(ctx)
		for _, path := range paths {
			err = errors.Join(err, b.changed(ctx, path, grace))
		}
	}
}
