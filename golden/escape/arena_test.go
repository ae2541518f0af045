package escape

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/pfx-mod/pfx/golden/internal/siege"
	"github.com/pfx-mod/pfx/golden/internal/siege/crowd"
	"github.com/pfx-mod/pfx/golden/internal/siege/game"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

type (
	host = runtime.Host[*state]
	mod  = siege.Mod[*state]
)

// An arena is the game under attack.
type arena struct {
	host    *host
	mods    []*mod
	blunder func(context.Context, *state) error
	// tokens counts those that have been made and not yet dropped.
	tokens atomic.Int64
}

func newArena(a attack) *arena {
	limits := runtime.DefaultLimits()
	limits.Log = runtime.DefaultLogLimits()
	if a.limits != nil {
		a.limits(&limits)
	}
	var options []runtime.Option
	if a.interpret {
		options = append(options, runtime.WithInterpreter())
	}
	h := must.Get(runtime.NewHost[*state](siege.API, limits, options...))
	game.AddToLinker(h.Linker(), func(s *state) game.Host { return s })
	crowd.AddToLinker(h.Linker(), func(s *state) crowd.Host { return s })
	return &arena{host: h, blunder: a.blunder}
}

const entryName = "mod.wasm"

func manifest(id string) string {
	return fmt.Sprintf("id = %q\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = %q\n", id, entryName)
}

func (a *arena) load(id string, component []byte) *runtime.Package {
	return must.Get(a.host.Load([]byte(manifest(id)), component))
}

func (a *arena) newState(m *runtime.Mod) *state { return &state{a, m} }

// start starts a mod that takes part in events.
func (a *arena) start(pkg *runtime.Package) (*mod, error) {
	m, err := siege.Start(context.Background(), a.host, pkg, a.newState)
	if err == nil {
		a.mods = append(a.mods, m)
	}
	return m, err
}

func (a *arena) add(id string, component []byte) *mod {
	return must.Get(a.start(a.load(id, component)))
}

// close ends the game, and returns an error if a mod has left its mark.
func (a *arena) close() error {
	errs := []error{a.host.Close()}
	if n := a.tokens.Load(); n != 0 {
		errs = append(errs, fmt.Errorf("left the game with %d tokens", n))
	}
	limits := a.host.Limits().Log
	for _, m := range a.mods {
		lines := m.TakeLog()
		text := strings.Join(lines, "")
		if len(lines) > limits.LinesPerTick || len(text) > len(lines)*limits.LineBytes || strings.Contains(text, "\n") {
			errs = append(errs, fmt.Errorf("logged %d lines: %.200q", len(lines), text))
		}
		errs = append(errs, checkPrintable(text))
	}
	return errors.Join(errs...)
}

// A state is the game's state for one mod, and serves its imports.
type state struct {
	arena *arena
	mod   *runtime.Mod
}

const theSeed = 42

func (*state) Ping(context.Context) error                     { return nil }
func (*state) Seed(context.Context) (uint64, error)           { return theSeed, nil }
func (*state) TakeText(context.Context, string) error         { return nil }
func (*state) TakeTexts(context.Context, []string) error      { return nil }
func (*state) TakeNumbers(context.Context, []uint64) error    { return nil }
func (*state) TakeChar(context.Context, rune) error           { return nil }
func (*state) TakeShapes(context.Context, []game.Shape) error { return nil }
func (*state) TakeTokens(context.Context, []game.Token) error { return nil }

func (s *state) NewToken(context.Context) (game.Token, error) {
	return game.Token(s.arena.tokens.Add(1)), nil
}

func (s *state) DropToken(context.Context, game.Token) error {
	s.arena.tokens.Add(-1)
	return nil
}

func (s *state) TakePair(ctx context.Context, _, given game.Token) error {
	return s.DropToken(ctx, given)
}

// GiveBytes charges before it works, as an import must whose work the mod chooses.
func (s *state) GiveBytes(_ context.Context, count uint32) ([]byte, error) {
	if err := s.mod.Charge(uint64(count)); err != nil {
		return nil, err
	}
	return make([]byte, count), nil
}

// Raise charges for going through the mods. Each listener's work is charged by pfx.
func (s *state) Raise(ctx context.Context) error {
	if err := s.mod.Charge(500 * uint64(len(s.arena.mods))); err != nil {
		return err
	}
	for _, m := range s.arena.mods {
		if m.Mod != s.mod {
			_ = m.CallOnEvent(ctx) // a listener that fails is stopped, which is its own affair
		}
	}
	return nil
}

func (s *state) Blunder(ctx context.Context) error { return s.arena.blunder(ctx, s) }
