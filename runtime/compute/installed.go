package compute

import (
	"context"
	"errors"
	"os"

	"github.com/pfx-mod/pfx/runtime"
)

// An installation is the outcome of loading an installed module's files as they were at
// one time. A refusal is kept too, or a caller could have it compiled over and over.
type installation struct {
	fence  fence
	ready  chan struct{} // closed once the rest is set
	module *Module
	err    error
}

// findInstalled returns an installed module, which it loads again if its files have changed.
func (h *Host) findInstalled(ctx context.Context, id string) (*Module, error) {
	dir, err := h.Folder(id)
	if err != nil {
		return nil, err
	}
	f := folder{os.DirFS(dir), id}
	now := f.fence()

	h.mu.Lock()
	if h.modules == nil {
		h.mu.Unlock()
		return nil, InternalError.errorf("the host: %w", ErrClosed)
	}
	in := h.installed[id]
	if old := in; old == nil || !old.fence.equal(now) {
		in = &installation{fence: now, ready: make(chan struct{})}
		h.installed[id] = in
		// Others may come to wait for it, so it does not end with this caller's context.
		go h.loadInstalled(context.WithoutCancel(ctx), f, in, old)
	}
	h.mu.Unlock()

	select {
	case <-in.ready:
		return in.module, in.err
	case <-ctx.Done():
		return nil, InternalError.errorf("loading module `%s`: %w", id, ctx.Err())
	}
}

// loadInstalled fills in an installation, and then closes the one that it replaces.
func (h *Host) loadInstalled(ctx context.Context, f folder, in, old *installation) {
	var p Pair
	if p, in.err = f.read(&h.config.Limits); in.err == nil {
		in.module, in.err = h.Load(ctx, p)
	}
	// These may not happen again with the same files.
	if errors.Is(in.err, InternalError) || errors.Is(in.err, ModuleNotFound) || errors.Is(in.err, runtime.CauseDeadline) {
		h.mu.Lock()
		if h.installed[f.id] == in {
			delete(h.installed, f.id)
		}
		h.mu.Unlock()
	}
	close(in.ready)
	if old != nil {
		if <-old.ready; old.module != nil {
			old.module.Close()
		}
	}
}
