package runtime

import (
	"context"
	"fmt"
	"unsafe"
)

// MaxNesting is how many calls from one mod's import to another mod may be in
// progress at once.
const MaxNesting = 8

var errNested = fmt.Errorf("calls between mods nest at most %d deep: %w", MaxNesting, ErrBusy)

// A scope is the context that a mod's imports get. It never changes, so they
// may keep it, and it is made again only when the game passes another context.
type scope struct {
	context.Context
	mod *Mod
}

type scopeKey struct{}

func (s *scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s.mod
	}
	return s.Context.Value(key)
}

// Caller returns the mod whose import was given ctx, or nil.
//
// When an import calls another mod with that context, the other mod gets a
// fresh, full budget and the caller pays for what it used. So a mod cannot make
// work for free by raising events, nor drain the mods that it calls.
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
}

// nestIn makes the current call part of outer's, if outer is still in one.
func (m *Mod) nestIn(outer *Mod) error {
	if outer == m || outer.state.Load() != busy {
		return nil
	}
	nesting := outer.nesting.Load() + 1
	if nesting > MaxNesting {
		return errNested
	}
	m.nesting.Store(nesting)
	m.caller = outer
	return nil
}

func (m *Mod) unnest(used int64) {
	m.caller.owe(used)
	m.caller = nil
	m.nesting.Store(0)
}
