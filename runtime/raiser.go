package runtime

import (
	"context"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/canon"
)

// This file finds the mod that raises an event when its import has passed some other
// context than its own. Go has no goroutine-local storage, so it takes two steps. Calls
// keep a hint, by which one load tells an event that no mod is in a call. If one is, the
// goroutine's stack tells whether the event comes from inside it.

// callHints are what a set knows of the calls in progress. Calls on several goroutines may
// spoil them, so that a raiser is missed, but not so that another goroutine's mod is named.
type callHints struct {
	// outermost is the last mod to be called while no other was in a call. It is nil if
	// hints are not kept.
	outermost atomic.Pointer[Mod]
	// nested counts the other calls. See Mod.nestedAt.
	nested atomic.Uint64
}

// nobody is a mod that is never in a call.
var nobody Mod

// KeepHints turns the hints on or off, between calls. They are off in a new set.
func (h *callHints) KeepHints(on bool) {
	if h.outermost.Store(nil); on {
		h.outermost.Store(&nobody)
	}
}

// noteCall keeps the hints as a call to a claimed mod begins.
func (m *Mod) noteCall() {
	if r := m.roster.Load(); r != nil {
		if outermost := r.outermost.Load(); outermost != m && outermost != nil {
			r.enter(m, outermost)
		}
	}
}

func (h *callHints) enter(m, outermost *Mod) {
	if outermost.state.Load() == busy {
		m.nestedAt = h.nested.Add(1)
	} else {
		publishMod(&h.outermost, m)
	}
}

// IsGameContext reports whether an event that is emitted with ctx is surely the game's: its
// own last call to the mod had that context, and no mod of the set is in a call. That is quicker
// to learn than [Caller]. The set must be keeping hints.
func (p probe) IsGameContext(ctx context.Context) bool {
	outermost := p.roster.Load().outermost.Load()
	return p.state.Load() == idle && sameContext(ctx, p.ctx) && p.outer == nil && (outermost == p.Mod || outermost.state.Load() != busy)
}

// ImportContext returns the context of the innermost import that the calling goroutine is
// in. It returns nil if there is none, or if another goroutine is in one of the mods too.
func (r *roster) ImportContext() context.Context {
	innermost := r.outermost.Load()
	if innermost == nil || innermost.state.Load() != busy {
		return nil
	}
	inside := make([]*Mod, 0, 8)
	for _, e := range r.entries {
		if e.mod != innermost && e.mod.state.Load() == busy {
			inside = append(inside, e.mod)
		}
	}
	if !canon.InImports(1 + len(inside)) {
		return nil
	}
	for i, m := range inside {
		if i == 0 || m.nestedAt > innermost.nestedAt {
			innermost = m
		}
	}
	return (*monitor)(innermost).Context()
}
