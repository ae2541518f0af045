package runtime

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/inner"
)

var errNested = fmt.Errorf("calls between mods nest at most %d deep: %w", inner.MaxNesting, ErrBusy)

// A scope is the context that a mod's imports get. It never changes, so they
// may keep it, and it is made again only when the game passes another context.
type scope struct {
	context.Context
	mod *Mod
}

type scopeKey struct{}

func (s *scope) Value(key any) any {
	switch key {
	case scopeKey{}:
		return s.mod
	case inner.CompanionKey{}:
		if c := (probe{s.mod}).Companion(); c != nil {
			return c
		}
		return s // it is an import's context, all the same
	}
	return s.Context.Value(key)
}

// Caller returns the mod whose import was given ctx, or nil.
//
// When an import calls another mod with that context, the other mod gets a
// fresh, full budget and the caller pays for what it used. So a mod cannot make
// work for free, nor drain the mods that it calls. They can drain it, though, so mods
// that do not trust each other should meet through events. Past 8 such calls, one
// inside another, the call fails with [ErrBusy]. Such a call is part of the first, so it
// goes ahead even if the context has ended since.
func Caller(ctx context.Context) *Mod {
	m, _ := ctx.Value(scopeKey{}).(*Mod)
	return m
}

// sameContext compares two interface values word for word. The == operator is
// slower, and panics on a context whose type cannot be compared.
func sameContext(a, b context.Context) bool {
	x, y := (*[2]unsafe.Pointer)(unsafe.Pointer(&a)), (*[2]unsafe.Pointer)(unsafe.Pointer(&b))
	return x[0] == y[0] && x[1] == y[1]
}

func (m *Mod) useContext(ctx context.Context) {
	if ctx == nil {
		ctx = context.Background() // the mod is claimed by now, and a panic would leave it so
	}
	m.ctx, m.imports.Context, m.outer = ctx, nil, Caller(ctx)
	m.slowEnter = m.outer != nil || m.timeLimit > 0 || m.admit != nil
	m.wary = ctx.Done() != nil || len(m.Package().dependencies) > 0
}

func (m *Mod) forgetContext() { m.ctx, m.imports.Context, m.outer = nil, nil, nil }

// checkContext says why nothing may begin with ctx. A call from an import is part of
// one that has begun, so it goes ahead even if the context has ended.
func (m *Mod) checkContext(ctx context.Context) (err error) {
	if ctx == nil {
		return nil
	}
	switch outer := Caller(ctx); {
	case outer == nil || outer.state.Load() != busy:
		err = ctx.Err()
	case outer.nesting.Load() >= inner.MaxNesting:
		err = errNested
	}
	return m.cannot("called", err)
}

// nestIn makes the current call part of outer's, if outer is still in one.
func (m *Mod) nestIn(outer *Mod) error {
	if outer == m || outer.state.Load() != busy {
		return nil
	}
	nesting := outer.nesting.Load() + 1
	if nesting > inner.MaxNesting {
		return errNested
	}
	m.nesting.Store(nesting)
	if m.caller, m.slowLeave = outer, true; outer.journal != nil {
		m.join(outer.journal)
	}
	return nil
}

func (m *Mod) unnest(used int64) {
	m.caller.owe(used)
	m.caller = nil
	m.nesting.Store(0)
}
