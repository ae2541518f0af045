package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/examples/game/driver"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
)

// A watcher keeps a match's mods in step with their folder.
type watcher struct {
	*live.Modules[*driver.Mod[*seat]]
	notices []string // of the latest tick that had any
}

// watch makes the match take each new build in dir. A driver that exports `save`
// and `restore` keeps its state, and every car keeps its place and its score.
func (m *match) watch(host *runtime.Host[*seat], dir string) error {
	m.watcher = &watcher{Modules: live.Follow(host, m.mods, dir, driver.Start, m.seat)}
	return m.watcher.Watch()
}

// swapIn starts a tick, with the builds that have been compiled since the last.
func (m *match) swapIn(ctx context.Context) {
	m.watcher.Tick(ctx)
	var notices []string
	for _, e := range m.watcher.TakeEvents() {
		if e.Kind != live.Failed { // the panel and the report show those
			notices = append(notices, e.String())
			m.refused = slices.DeleteFunc(m.refused, func(r *runtime.Refusal) bool { return r.ID == e.ID })
		}
	}
	if notices != nil {
		m.watcher.notices = notices
	}
	m.review()
}

// narrate plays in real time without drawing, and prints each notice.
func narrate(ctx context.Context, m *match, ticks uint, w io.Writer) {
	quit, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	frames := time.Tick(time.Second / ticksPerSecond)
	for range ticks {
		select {
		case <-quit.Done():
			return
		case <-frames:
		}
		m.tick(ctx)
		for _, notice := range m.watcher.notices {
			fmt.Fprintln(w, notice)
		}
		m.watcher.notices = nil
	}
}
